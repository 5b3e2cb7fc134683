import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import type { Node } from "../../server/ir/node";
import { defaultSettings } from "../../server/passes/options/shared";
import { exportParts, partition, planPartitions } from "../../server/passes/partition";
import { assignLevels } from "../../server/passes/partition/levels";
import { stepsOf } from "../../server/passes/partition/steps";
import { editorForPasses, type RunSettings } from "../../server/passes/run";
import { loadTarget, targetNames } from "../../server/targets/load";
import type { Verdict } from "../../server/targets/verdict";
import { scratchFolder } from "../support/files";
import { filesUnder, lab, labModels, labPython, runPython } from "../support/lab";
import { applyPass } from "../support/passes";

const labModel = (name: string) => join(lab, "models", `${name}.onnx`);

function expectSameWhenSplit(cases: [model: string, settings: Partial<RunSettings>][]) {
  const at = scratchFolder();
  const written = cases.map(([path, overrides], index) => {
    const [model, settings] = [loadModel(path), { ...defaultSettings, ...overrides }];
    const folder = at(`${index}-${basename(path)}-${settings.target}`);
    const hasParts = planPartitions(model, settings).parts.length > 0;
    if (hasParts) exportParts(model, settings, folder);
    applyPass(partition, editorForPasses(model), settings);
    saveModel(model, `${folder}.onnx`);
    return [path, `${folder}.onnx`, hasParts ? folder : null];
  });
  expect(runPython(labPython, "partition_parts.py", written)).toEqual([]);
}

/** Each target once. `GRAPHWRIGHT_FULL=1` takes every model with every target. */
const spread = {
  tensorrt: "mask_rcnn",
  coreml: "vit_functions",
  qnn: "resnet50_qdq",
  nnapi: "ssdlite",
  webgpu: "llama",
  "webgpu-native": "lstm",
  cann: "mobilenet_v3_small",
  cuda: "unet",
  openvino: "gpt2",
};
const batches = process.env.GRAPHWRIGHT_FULL
  ? labModels().map((path) => ({ name: basename(path), pairs: targetNames.map((target) => [path, target]) }))
  : [{ name: "real models", pairs: Object.entries(spread).map(([target, name]) => [labModel(name), target]) }];

test.each(batches)("$name: the partitioned model and the exported parts keep the outputs exactly", ({ pairs }) => {
  expectSameWhenSplit(pairs.map(([path, target]) => [path, { target }]));
});

test("so do the traps", () => {
  const traps = filesUnder("test/cases/traps", ".onnxtxt");
  expectSameWhenSplit(
    traps.flatMap((path) => ["tensorrt", "coreml"].map((target): [string, object] => [path, { target }])),
  );
});

test("resnet50_qdq splits by class only when that is asked for", () => {
  const model = loadModel(labModel("resnet50_qdq"));
  const classesWith = (splitByClass: boolean) =>
    planPartitions(model, { keep: [], target: "qnn", splitByClass }).partitions.map((part) => part.class);
  expect(classesWith(false)).toEqual([undefined]);
  // Every operator of it is in a unit, though all of them read and write floats.
  expect(classesWith(true)).toEqual(["int8"]);

  // Without the Q and DQ between them, the last pooling and the Flatten are float operators.
  const [pool, flatten] = ["GlobalAveragePool", "Flatten"].map(
    (type) => model.graph.nodes.filter((node) => node.is(type))[0],
  );
  editorForPasses(model).setInput(flatten, 0, pool.outputs[0]);
  expect(classesWith(false)).toEqual([undefined]);
  expect(classesWith(true)).toEqual(["int8", "float", "int8"]);
});

test("given the same supported nodes, there are no more partitions than the usability checker makes", () => {
  const paths = labModels();
  const theirs = runPython<number[][][][]>(labPython, "partition_usability.py", paths);
  expect(theirs.flat(2).length).toBeGreaterThan(100);
  paths.forEach((path, index) => {
    const model = loadModel(path);
    const { nodes } = model.graph;
    for (const groups of theirs[index]) {
      const supported = new Set(groups.flat().map((position) => nodes[position]));
      const verdictOf = (node: Node): Verdict =>
        supported.has(node)
          ? { kind: "accepted", class: "float", unit: [node] }
          : { kind: "refused", failures: [], doubts: [], unit: [node] };
      const { stages } = assignLevels(stepsOf(model, nodes, verdictOf).steps, loadTarget("cann").grouping);
      const ours = stages.filter(({ device }) => device === "accelerator");
      expect(
        ours.flatMap(({ steps }) => steps),
        path,
      ).toHaveLength(supported.size);
      expect(ours.length, path).toBeLessThanOrEqual(groups.length);
    }
  });
});

test("no real model has more than 30 findings for any target", () => {
  for (const path of labModels()) {
    const model = loadModel(path);
    for (const target of targetNames) {
      const findings = [...partition.inspect(model, { ...defaultSettings, target })];
      expect(findings.length, `${path} ${target}`).toBeLessThanOrEqual(30);
    }
  }
});
