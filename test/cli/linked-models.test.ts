import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { weightOf, weightsIn, writeSumModel } from "../support/protobuf";

test("the commands read a model and its data through the links of a Hugging Face cache", () => {
  const at = scratchFolder();
  for (const folder of ["blobs", "snapshots/main/onnx", "work"]) mkdirSync(at(folder), { recursive: true });
  const inSnapshot = (name: string) => at(`snapshots/main/onnx/${name}`);
  const model = inSnapshot("model.onnx");
  // The text form keeps its weights in a data file, and so does the binary that is made from it.
  writeSumModel(at("work/plain.onnx"), { w: weightOf(1) });
  graphwright("convert", at("work/plain.onnx"), at("work/text.onnxtxt"));
  graphwright("convert", at("work/text.onnxtxt"), model);

  // A blob is named by its hash, without an extension, and has no neighbour of the name that the model refers to.
  const files = readdirSync(inSnapshot(""));
  expect(files).toHaveLength(2);
  for (const [index, name] of files.entries()) {
    renameSync(inSnapshot(name), at(`blobs/f00${index}`));
    symlinkSync(`../../../blobs/f00${index}`, inSnapshot(name));
  }
  const blobs = () => readdirSync(at("blobs")).map((name) => readFileSync(at(`blobs/${name}`)));
  const before = blobs();

  const result = at("work/result.onnx");
  expect(graphwright("check", model).status).toBe(0);
  expect(graphwright("optimize", model, "-o", result, "--verify").status).toBe(0);
  expect(weightsIn(result)).toEqual({ w: weightOf(1) });
  expect(graphwright("diff", model, result).status).toBe(0);

  expect(graphwright("optimize", model, "-o", model, "--opset", "22").status).toBe(0);
  expect(weightsIn(model)).toEqual({ w: weightOf(1) });
  expect(blobs()).toEqual(before);
});
