// Compares the two WebGPU tables with where ONNX Runtime Web really places each node of models with open sizes.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { devDependencies } from "../../package.json";
import { inferShapes } from "../../server/analysis/shapes";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { groupBy } from "../../server/ir/group-by";
import { allNodes } from "../../server/ir/walk";
import { legalize } from "../../server/passes/legalize";
import { defaultSettings } from "../../server/passes/options/shared";
import { contextFor, editorForPasses } from "../../server/passes/run";
import { simplify } from "../../server/passes/simplify";
import { Judge } from "../../server/targets/judge";
import { loadTarget } from "../../server/targets/load";
import { Oracle } from "../probe/back-end";
import { onWeb, reference } from "../probe/back-ends";
import { caseModel } from "../probe/case-model";
import { difference, placesOf } from "../probe/compare";
import { kernelCases } from "../probe/kernel-cases";
import { labModels } from "../support/lab";
import { applyPass } from "../support/passes";

const folder = mkdtempSync(join(tmpdir(), "graphwright-webgpu-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

let models;
beforeAll(() => {
  models = labModels().map((source) => {
    const model = loadModel(source);
    const editor = editorForPasses(model);
    applyPass(simplify, editor);
    // The runtime decorates the names of nodes that it inlines or converts, and this part survives.
    allNodes(model).forEach((node, index) => editor.setNodeName(node, `node${index}x`));
    const path = join(folder, basename(source));
    saveModel(model, path);
    return { model, path, shapes: inferShapes(model) };
  });
});

async function placements(name: string) {
  const oracle = new Oracle(onWeb(name, "disabled"), false);
  onTestFinished(() => oracle.close());
  const answers = await Promise.all(
    models.map(({ path }) => oracle.ask(Buffer.from(path), () => path, undefined, 300)),
  );
  return answers.map((answer) => {
    if (!answer.lacking) throw new Error(answer.error);
    const places = placesOf(answer);
    // The parts of expanded operators are the only nodes without a name.
    for (const node of answer.lacking) if (!places.has(node)) places.set(node, places.get(""));
    return places;
  });
}

/** A node that is taken and then goes wrong is on the GPU all the same. "Cannot tell" agrees with nothing. */
function isPlacedOnGpu(verdict) {
  if (verdict.kind === "cannot-tell") return undefined;
  return verdict.kind === "accepted" || verdict.failures.every(({ effect }) => effect !== "falls-back");
}

test.each(["wasm", "webgpu", "webgpu-native"])("%s describes the release that the project has", (name) => {
  expect(loadTarget(name).version).toBe(`ONNX Runtime Web ${devDependencies["onnxruntime-web"]}`);
});

test.each(["webgpu", "webgpu-native"])(
  "%s agrees with the provider on 99.9 percent of the simplified models' nodes",
  async (name) => {
    const disagreements = [];
    const gone = [];
    let compared = 0;
    (await placements(name)).forEach((places, index) => {
      const { model, shapes, path } = models[index];
      const judge = new Judge(model, shapes, loadTarget(name));
      for (const node of allNodes(model)) {
        const found = places.get(node.name);
        if (node.is("Constant") || model.functionCalledBy(node)) continue;
        if (!found) {
          gone.push(node.opType);
          continue;
        }
        // The provider is asked with its optimizations off, so it also places the nodes that we call free.
        const usual = judge.verdictOf(node);
        const verdict = usual.kind === "free" ? judge.examine(node) : usual;
        compared++;
        if (isPlacedOnGpu(verdict) === found.isTaken) continue;
        disagreements.push(`${basename(path)} ${node.opType} ${node.outputs[0]?.name}: ${verdict.kind}`);
      }
    });
    const removed = [...groupBy(gone, String)].map(([opType, { length }]) => `${length} ${opType}`).join(", ");
    console.log(`${name}: ${compared - disagreements.length} of ${compared} agree; the runtime removed ${removed}`);
    if (disagreements.length > 0) console.log(disagreements.join("\n"));
    expect(gone.length).toBeLessThan(compared / 10);
    expect(disagreements.length / compared).toBeLessThanOrEqual(0.001);
  },
);

const FIXES_FOR_FAULTS = [
  "causal-to-bias",
  "dequantize-by-axis",
  "expand-attention-mask",
  "gather-unsigned-codes",
  "shrink-blocks",
  "split-8-bit-product",
  "write-default-attribute",
];
const settings = { ...defaultSettings, target: "webgpu" };

test("what legalize makes of a node that the default bundle gets wrong is right there", async () => {
  const [gpu, cpu] = [onWeb("webgpu"), reference].map((backEnd) => new Oracle(backEnd, false));
  onTestFinished(() => [gpu, cpu].forEach((oracle) => oracle.close()));
  const more = [
    "DequantizeLinear (uint8[2,8], float=0.5, uint8=3) @21 !",
    "DequantizeLinear (int8[2,8], float=0.5) @21 !",
  ];
  const used = new Set();
  for (const [index, line] of [...kernelCases, ...more].entries()) {
    const { model, feeds } = caseModel(line);
    const ask = (oracle: Oracle, name: string) => {
      const path = join(folder, `${name}${index}.onnx`);
      saveModel(model, path);
      return oracle.ask(Buffer.from(path), () => path, feeds, 120);
    };
    applyPass(simplify, editorForPasses(model));
    const offer = [...legalize.inspect(model, contextFor(legalize, settings))].find(({ code }) =>
      FIXES_FOR_FAULTS.includes(code),
    );
    const right = offer && (await ask(cpu, "before"));
    if (!right?.outputs) continue;
    applyPass(legalize, editorForPasses(model), settings);
    const { outputs, error, refused } = await ask(gpu, "after");
    expect([error, refused], line).toEqual([undefined, []]);
    expect(difference(right.outputs[0], outputs[0], undefined), line).toBeUndefined();
    used.add(offer.code);
  }
  expect([...used].sort()).toEqual(FIXES_FOR_FAULTS);
});
