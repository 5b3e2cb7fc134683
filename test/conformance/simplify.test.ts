import { mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { countNodes } from "../../server/ir/walk";
import { randomGraph } from "../rewrite/random-graph";
import { scratchFolder } from "../support/files";
import { filesUnder, lab, labModels, labPython, publishedModel, runPython } from "../support/lab";
import { optimizeFile } from "../support/passes";

/** The fewest nodes that onnxslim, onnxscript or ONNX Runtime leave in a model that is still right. */
const bestPeer: Record<string, number> = {
  bert: 728,
  gpt2: 1103,
  llama: 1181,
  lstm: 19,
  mask_rcnn: 816,
  mobilenet_v3_small: 122,
  resnet18: 49,
  resnet50_qdq: 329,
  ssdlite: 636,
  swin_tiny: 1235,
  t5_encoder: 554,
  unet: 113,
  vit_functions: 97,
};

/** The model's file and its data files. */
const filesOf = (path: string) =>
  readdirSync(dirname(path))
    .filter((name) => name.startsWith(basename(path)))
    .map((name) => join(dirname(path), name));

const sizeOf = (path: string) => filesOf(path).reduce((sum, file) => sum + statSync(file).size, 0);

test("real models keep their outputs, end smaller than any peer's, and do not change again", async () => {
  const [first, second] = [scratchFolder(), scratchFolder()];
  let total = 0;
  const pairs = [];
  for (const path of [...labModels(), publishedModel]) {
    const [name, once] = [basename(path, ".onnx"), await optimizeFile(path, first(basename(path)))];
    const twice = await optimizeFile(once, second(basename(path)));
    const [ones, others] = [once, twice].map((each) => Buffer.concat(filesOf(each).map((file) => readFileSync(file))));
    expect(ones.equals(others), name).toBe(true);
    expect(sizeOf(once) / sizeOf(path), name).toBeLessThan(1.01);
    const nodes = countNodes(loadModel(once));
    if (path !== publishedModel) {
      expect(nodes, name).toBeLessThanOrEqual(bestPeer[name]);
      total += nodes;
    }
    pairs.push([path, once, false]);
  }
  expect(total).toBeLessThanOrEqual(5000);
  expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
});

test("with `exact`, real models whose weights are computed keep every bit", async () => {
  const [at, pairs] = [scratchFolder(), []];
  for (const name of ["bert.onnx", "llama.onnx", "lstm.onnx"]) {
    const path = join(lab, "models", name);
    pairs.push([path, await optimizeFile(path, at(name), undefined, { exact: true }), true]);
  }
  expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
});

test("the traps and random graphs pass the lab's judge", async () => {
  const at = scratchFolder();
  const random = Array.from({ length: Number(process.env.SEEDS ?? 100) }, (_, seed) => {
    writeFileSync(at(`random${seed}.onnxtxt`), randomGraph(1_000_000 + seed));
    saveModel(loadModel(at(`random${seed}.onnxtxt`)), at(`random${seed}.onnx`));
    return at(`random${seed}.onnx`);
  });
  const models = [...filesUnder("test/cases/traps", ".onnxtxt"), ...random];
  const pairs = [];
  for (const path of models) pairs.push([path, await optimizeFile(path, at(`after-${basename(path)}.onnx`)), false]);
  expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
});

test("each backend test that ONNX Runtime passes still passes, also with its inputs as constants", async () => {
  const [before, after] = [scratchFolder(), scratchFolder()];
  const cases = runPython<string[][]>(labPython, "simplify_backend.py", {
    tests: join(lab, "onnx-tests"),
    into: before(),
  });
  expect(cases.length).toBeGreaterThan(2000);
  const check = [];
  for (const [folder, path] of cases) {
    // A save lists its folder, so each gets a small one.
    const output = join(mkdtempSync(after("case-")), basename(path));
    await optimizeFile(path, output);
    if (!readFileSync(output).equals(readFileSync(path))) check.push([folder, output]);
  }
  expect(check.length).toBeGreaterThan(500);
  expect(runPython(labPython, "simplify_backend.py", { check })).toEqual([]);
});
