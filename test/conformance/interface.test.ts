import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadModelFile } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { Editor } from "../../server/ir/editor";
import type { Model } from "../../server/ir/model";
import { extractModel } from "../../server/rewrite/interface/extract";
import { fixableSymbols, fixDimensions } from "../../server/rewrite/interface/fix-dimensions";
import { scratchFolder } from "../support/files";
import { lab, labPython } from "../support/lab";

const labModel = (name: string) => loadModelFile(join(lab, `models/${name}.onnx`)).model;

const LOAD = `import sys, onnx, onnxruntime
for path in sys.argv[1:]:
    onnx.checker.check_model(path, full_check=True)
    onnxruntime.InferenceSession(path)`;

function expectToLoad(models: Model[]) {
  const folder = scratchFolder();
  const paths = models.map((model, index) => {
    saveModel(model, folder(`${index}.onnx`), {});
    return folder(`${index}.onnx`);
  });
  const { status, stderr } = spawnSync(labPython, ["-c", LOAD, ...paths], { encoding: "utf8" });
  expect(status, stderr).toBe(0);
}

test("the middle third of a real model is a model that ONNX Runtime loads", () => {
  const parts = ["vit_functions", "llama", "lstm", "gpt2"].map(labModel).map((model) => {
    const { nodes } = model.graph;
    return extractModel(model, nodes.slice(nodes.length / 3, (2 * nodes.length) / 3));
  });
  expectToLoad(parts);
});

test("real models load with all their dimensions fixed", () => {
  const models = ["vit_functions", "llama", "lstm"].map(labModel);
  for (const model of models) {
    const symbols = fixableSymbols(model).filter((symbol) => /^\w+$/.test(symbol));
    fixDimensions(new Editor(model), Object.fromEntries(symbols.map((symbol) => [symbol, 2])));
    expect(fixableSymbols(model)).toEqual([]);
  }
  expectToLoad(models);
});
