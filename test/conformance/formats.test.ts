import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { loadModelFile } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { Storage } from "../../server/formats/view/storage";
import { openView, saveView } from "../../server/formats/view/view";
import { scratchFolder } from "../support/files";
import { backendModels, labModels, newestOnnxPython, runPython } from "../support/lab";

function convert(from: string, to: string) {
  const origin = loadModelFile(from);
  return saveModel(origin.model, to, { origin }).notes;
}

test.each([
  ["backend tests", backendModels, 1951],
  ["lab's models", labModels, 13],
])("the %s come back from binary, from text and from the view", (_, modelsOf, count) => {
  const at = scratchFolder();
  const storage = new Storage(at("storage"));
  const models = modelsOf();
  expect(models).toHaveLength(count);

  const triples = models.flatMap((original, index) => {
    mkdirSync(at(String(index)));
    const [copy, text, back, viewed] = [basename(original), "m.onnxtxt", "back.onnx", "viewed.onnx"].map((name) =>
      at(join(String(index), name)),
    );
    convert(original, copy);
    for (const ending of ["", ".data"].filter((ending) => existsSync(original + ending))) {
      expect(readFileSync(copy + ending).equals(readFileSync(original + ending)), original).toBe(true);
    }
    expect(convert(original, text).join(), original).not.toContain("only Graphwright");
    convert(text, back);
    saveView(openView(copy, storage, false), viewed, storage);
    return [
      [original, text, true],
      [original, back, true],
      [original, viewed, false],
    ];
  });
  expect(runPython(newestOnnxPython, "same_meaning.py", triples)).toEqual([]);
});

test("the comparison notices a changed weight", () => {
  const at = scratchFolder();
  const original = backendModels().find((path) => path.includes("test_Conv2d"))!;
  const storage = new Storage(at("storage"));
  copyFileSync(original, at("m.onnx"));
  saveView(openView(at("m.onnx"), storage, false).replace(/= \{-?0\.\d/, "= {7.7"), at("m.onnx"), storage);
  expect(runPython(newestOnnxPython, "same_meaning.py", [[original, at("m.onnx"), false]])).toHaveLength(1);
});
