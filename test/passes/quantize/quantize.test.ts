import { afterAll, expect, test } from "vitest";
import { printModel } from "../../../server/formats/text/print-model";
import { chooseScheme } from "../../../server/passes/quantize/choose";
import { readRecipe, writeRecipe } from "../../../server/passes/recipes/file";
import { Runtime } from "../../../server/runtime/runtime";
import { loadTarget } from "../../../server/targets/load";
import { scratchFolder } from "../../support/files";
import { parse, withHeader } from "../../support/models";
import { runOn } from "../../support/passes";
import { verifyWarm } from "../../support/run-models";
import { countOf, initializer, largeTensorsOf, numbers, operatorsOf, samplesOf, tiedWeights, weight } from "./support";

const runtime = new Runtime("auto", 1);
afterAll(() => runtime.stop());

async function quantized(text: string, options: Record<string, unknown>, inputs: string[] = []) {
  const model = parse(text);
  const run = await runOn(model, [{ pass: "quantize", options }], { runs: { runtime, inputs } });
  const { plan, units } = run.results[0].result.accuracy!;
  return { model, run, levels: units.map(({ unit, step }) => plan.units[unit].levels[step]) };
}

/** The weights of the channel in which `samplesOf` has its outliers are small, as they are in trained models. */
function network(seed = 1) {
  const first = numbers(128 * 256, seed).map((each, at) => (Math.floor(at / 256) === 3 ? each / 64 : each));
  return `g (float[16,128] x) => (float[16,128] y)
  <${initializer("a", [128, 256], first)}, ${initializer("b", [256], numbers(256, 2))}, ${weight("c", 256, 128, 3)}> {
    [up] h = MatMul (x, a)
    biased = Add (h, b)

    [down] y = MatMul (biased, c)
  }`;
}

test("only the layer with outliers gets care, and its recipe replays without samples", async () => {
  const { model, run, levels } = await quantized(network(), { minSqnr: 31 }, [samplesOf(128, 64)]);
  expect(levels).toEqual([expect.stringMatching(/^dynamic\+smoothed/), "dynamic"]);
  expect(run.results[0].result.accuracy!.plan.units[0].reason).toMatch(/^one channel of its input is \d+ times/);
  expect((await verifyWarm(network(), model, { minSqnr: 31, inputs: [samplesOf(128, 64, 200)] })).verdict).toBe("same");

  const path = scratchFolder()("recipe.json");
  writeRecipe(path, run.replay);
  const same = parse(network());
  await runOn(same, readRecipe(path));
  expect(printModel(same)).toBe(printModel(model));
});

test("retrained weights get their nearest codes, and not those that were tuned for the old ones", async () => {
  const { run } = await quantized(network(), { bits: 4, minSqnr: 5 }, [samplesOf(128, 64)]);
  const retrained = parse(network(7));
  const { notes } = await runOn(retrained, run.replay);
  expect(notes.join()).toContain("The weights of `up` have changed since the plan was made");
  expect((await verifyWarm(network(7), retrained, { minSqnr: 15, inputs: [samplesOf(128, 64)] })).verdict).toBe("same");
});

test("4 bits become 8 where the budget needs it, and stay float where the target has no 8", async () => {
  const options = { bits: 4, minSqnr: 21.5 };
  expect((await quantized(network(), options)).levels.toSorted()).toEqual(["blocks4", "blocks8"]);
  const { levels } = await quantized(network(), { ...options, target: "webgpu" });
  expect(levels.toSorted()).toEqual(["blocks4", "float32"]);
});

test("a layer that cannot be int8 takes 16 bits, which simplifying keeps, but those alone are no result", async () => {
  const text = `g (float[16,128] x) => (float[16,128] y) <${weight("a", 128, 128, 1)}, ${weight("b", 128, 128, 2)},
    float small = {0.01}> { p = MatMul (x, a)  x2 = Mul (x, small)  q = MatMul (x2, b)  y = Add (p, q) }`;
  const { model, levels } = await quantized(text, { minSqnr: 60 });
  expect(levels).toEqual(["folded16", "dynamic"]);
  await runOn(model);
  expect(largeTensorsOf(model).toSorted()).toEqual(["int16[128,128]", "int8[128,128]"]);
  expect((await verifyWarm(text, model, { minSqnr: 60 })).verdict).toBe("same");
  await expect(quantized(network(), { minSqnr: 70 })).rejects.toThrow("The budget of 70 dB cannot be met");
});

test("a table of a mask's fills stays float", async () => {
  const fills = numbers(64 * 64, 1).map((each, at) => (at === 64 * 64 - 1 ? -3e38 : each));
  const text = `g (int64[4] ids) => (float[4,64] y) <${initializer("mask", [64, 64], fills)}, ${weight("a", 64, 64, 2)}> {
    rows = Gather (mask, ids)  p = Softmax (rows)  y = MatMul (p, a) }`;
  const { run, levels } = await quantized(text, { minSqnr: 10 });
  expect(levels).toEqual(["float32", "dynamic"]);
  expect(run.results[0].result.accuracy!.plan.units[0].reason).toContain("a mask's fill");
});

const tied = withHeader(
  `g (int64[2,5] ids) => (float[2,5,80] y) <${tiedWeights(64)}> { rows = Gather (table, ids)  y = MatMul (rows, head) }`,
  13,
);

test("each target gets the form that it runs", async () => {
  const onWebGpu = await quantized(tied, { target: "webgpu", minSqnr: 10 });
  expect(operatorsOf(onWebGpu.model)).toEqual(["Gather", "MatMulNBits"]);
  const onTensorRt = await quantized(tied, { target: "tensorrt", scheme: "weights", minSqnr: 10 });
  expect(largeTensorsOf(onTensorRt.model)).toEqual(["float[80,64]", "int4[64,80]"]);
});

test("simplifying the result does not store a tied table twice again", async () => {
  const { model } = await quantized(tied, { bits: 4, minSqnr: 10 });
  await runOn(model);
  expect(largeTensorsOf(model)).toEqual(["uint8[80,2,16]"]);
});

test("products in functions and loops are measured and quantized", async () => {
  const text = `<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
  g (float[16,64] x) => (float[16,64] y) <${weight("a", 64, 64, 1)}, ${weight("b", 64, 64, 2)}, int64 trips = {2}> {
    h = local.Dense (x, a)
    y = Loop (trips, "", h) <body = body (int64 i, bool go, float[16,64] s) => (bool more, float[16,64] next) {
      more = Identity (go)
      next = local.Dense (s, b)
    }>
  }
  <domain: "local", opset_import: ["" : 17]>
  Dense (x, w) => (y) { y = MatMul (x, w) }`;
  const { model, run } = await quantized(text, {}, [samplesOf(64, 1)]);
  expect(countOf(model, "MatMulInteger")).toBe(2);
  expect(run.notes.join()).toContain("Inlined 1 function");
  expect(run.notes.join()).not.toContain("No sample reaches");
  expect((await verifyWarm(text, model, { minSqnr: 25 })).verdict).toBe("same");
});

const convolution = `g (float[1,8,32,32] x) => (float[1,8,32,32] y) <${initializer("w", [8, 8, 1, 1], numbers(64, 1))}> {
  y = Conv (x, w)
}`;
const schemeFor = (text: string, target: string, options = {}) =>
  chooseScheme(parse(text), loadTarget(target), { scheme: "auto", bits: undefined, dims: {}, ...options });

test("the scheme follows the target and the model", () => {
  const targets = ["cpu", "wasm", "qnn", "tensorrt", "webgpu", "cuda"];
  expect(targets.map((target) => schemeFor(tied, target)).join()).toBe("dynamic,dynamic,static,static,weights,weights");
  expect(schemeFor(convolution, "cpu")).toBe("static");
  expect(schemeFor(tied, "wasm", { bits: 4 })).toBe("weights");
});

test("what cannot be done is refused with the reason", async () => {
  expect(() => schemeFor(tied, "webgpu", { scheme: "dynamic" })).toThrow("does not run the scheme `dynamic`");
  expect(() => schemeFor(tied, "webgpu", { bits: 8 })).toThrow("runs weights in 4 bits, and not in 8");
  expect(() => schemeFor(tied, "coreml")).toThrow("The pass `float16` halves");
  expect(() => schemeFor(tied, "cpu", { scheme: "dynamic", bits: 4 })).toThrow("Only `weights` has 4");
  await expect(quantized(convolution, { scheme: "dynamic" })).rejects.toThrow("`static` quantizes convolutions");
});
