import { writeFileSync } from "node:fs";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { printModel } from "../../../server/formats/text/print-model";
import { placeOutcomes } from "../../../server/ide/measured/precision";
import type { Model } from "../../../server/ir/model";
import type { Value } from "../../../server/ir/value";
import * as timing from "../../../server/measure/profile/speedup";
import { outcomesOf } from "../../../server/passes/budget/reasons";
import type { Harms } from "../../../server/passes/quantize/static/harms";
import { withHeadroom } from "../../../server/passes/quantize/static/headroom";
import { fitRange, Histogram } from "../../../server/passes/quantize/static/histogram";
import { readRecipe, writeRecipe } from "../../../server/passes/recipes/file";
import { distributionOf, patchesOf } from "../../../server/runtime/observations";
import { Runtime } from "../../../server/runtime/runtime";
import { currentJudge } from "../../../server/targets/judge";
import { loadTarget } from "../../../server/targets/load";
import { scratchFolder } from "../../support/files";
import { parse, withHeader } from "../../support/models";
import { npy } from "../../support/numpy";
import { runOn } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { constant, sampleFolder } from "./static-support";
import { largeTensorsOf, numbers } from "./support";

const runtime = new Runtime("auto", 1);
afterAll(() => runtime.stop());

const IMAGE = [2, 3, 8, 8];

async function quantized(text: string, options: object, folder = sampleFolder(IMAGE, 100)) {
  const model = parse(text);
  const step = { pass: "quantize", options: { scheme: "static", minSqnr: 15, ...options } };
  const run = await runOn(model, [step], { runs: { runtime, inputs: folder ? [folder] : [] } });
  const { plan, units } = run.results[0].result.accuracy!;
  return { model, run, plan, levels: units.map(({ unit, step }) => plan.units[unit].levels[step]) };
}

/** The operators that read activations, with `Q` and `DQ` for the two of a pair. */
const outline = ({ graph }: Model) =>
  graph.nodes
    .filter(({ inputs, opType }) => opType !== "DequantizeLinear" || !inputs[0].initializer)
    .map(({ opType }) => ({ QuantizeLinear: "Q", DequantizeLinear: "DQ" })[opType] ?? opType)
    .join(" ")
    .replaceAll("Q DQ", "|");

const nodeNamed = (model: Model, name: string) => model.graph.nodes.find((node) => node.name === name);
const quantizationOf = ({ producer }: Value) => {
  const [codes, scales, zeroPoints] = producer.inputs.map(({ tensor }) => tensor);
  return { codes, scales: scales.numbers(), zeroPoints: zeroPoints.numbers(), type: zeroPoints.elementType };
};

/** On samples that the pass has not seen. */
const expectAccurate = (text: string, model: Model, minSqnr: number, folder = sampleFolder(IMAGE, 200)) =>
  expectSameOutputs(text, model, { minSqnr, inputs: [folder], skipOptimizedRun: false });

function expectTaken(model: Model, target: string) {
  const judge = currentJudge(model, loadTarget(target));
  const inner = model.graph.nodes.filter(({ opType }) => !opType.endsWith("uantizeLinear"));
  expect(inner.filter((node) => judge.verdictOf(node).kind !== "accepted").map(({ label }) => label)).toEqual([]);
}

const residual = (seed = 1) =>
  withHeader(
    `g (float[2,3,8,8] x) => (float[2,10] y) <${constant("a", [8, 3, 3, 3], seed)}, ${constant("b", [8], 2)},
      ${constant("c", [8, 8, 3, 3], 3)}, ${constant("d", [10, 8], 4)}, ${constant("e", [10], 5)}> {
    [stem] s = Conv <pads = [1, 1, 1, 1]> (x, a, b)
    r = Relu (s)
    [pool] p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
    [block] k = Conv <pads = [1, 1, 1, 1]> (p, c)
    sum = Add (k, p)
    t = Relu (sum)
    m = GlobalAveragePool (t)
    f = Flatten (m)
    [head] y = Gemm <transB = 1> (f, d, e)
  }`,
    13,
  );

describe("pairs go by the target's rules", () => {
  test.each([
    ["cpu", "uint8", "| Conv | MaxPool | Conv | Add | GlobalAveragePool | Flatten | Gemm"],
    ["qnn", "uint8", "| Conv | MaxPool | Conv | Add | GlobalAveragePool | Flatten | Gemm |"],
    ["nnapi", "uint8", "| Conv | MaxPool DQ Conv | Add Relu GlobalAveragePool Flatten | Gemm |"],
    ["tensorrt", "int8", "| Conv Relu MaxPool | Conv Add Relu GlobalAveragePool Flatten | Gemm"],
    ["openvino", "uint8", "| Conv Relu MaxPool | Conv Add Relu GlobalAveragePool Flatten | Gemm"],
  ])("%s", async (target, type, expected) => {
    const { model } = await quantized(residual(), { target });
    expect(outline(model)).toBe(expected);
    const [data, weight] = nodeNamed(model, "stem").inputs.slice(0, 2).map(quantizationOf);
    expect([data.type, weight.type, weight.scales.length]).toEqual([type, "int8", 8]);
    expect(data.zeroPoints[0] === 0).toBe(target === "tensorrt");
    expectTaken(model, target);
    await expectAccurate(residual(), model, 30);
  });

  test("a custom target has its own types, and a layer that it refuses stays float", async () => {
    const path = scratchFolder()("house.json");
    const rules = { activations: ["uint16"], weights: ["uint8"], pairs: "every-operator" };
    const operators = { Gemm: { conditions: [{ inUnit: false }] } };
    writeFileSync(path, JSON.stringify({ extends: "qnn", title: "House", precisions: { static: rules }, operators }));
    const { model, plan, levels } = await quantized(residual(), { target: path });
    expect(levels).toEqual(["int16", "int16", "float"]);
    expect(plan.units[2].reason).toMatch(/^House would refuse it otherwise. For `Gemm`/);
    const [data, weight] = nodeNamed(model, "stem").inputs.slice(0, 2).map(quantizationOf);
    expect([data.type, weight.type, weight.zeroPoints]).toEqual(["uint16", "uint8", [128]]);
    await expectAccurate(residual(), model, 35);
  });
});

test("no two neighbouring weights can saturate on the CPU, and a bias has the scale of its products", async () => {
  const { model } = await quantized(residual(), {});
  for (const name of ["stem", "block"]) {
    const [data, weight, bias] = nodeNamed(model, name).inputs.map(quantizationOf);
    expect(bias.scales).toEqual(weight.scales.map((scale) => Math.fround(scale * data.scales[0])));
    const [[rows, channels], codes] = [weight.codes.dims, weight.codes.numbers()];
    const at = (row: number, k: number) => codes[(row * channels + (k % channels)) * 9 + Math.floor(k / channels)];
    const pairs = Array.from({ length: rows }, (_, row) =>
      Array.from({ length: (9 * channels) >> 1 }, (_, pair) => Math.abs(at(row, 2 * pair) + at(row, 2 * pair + 1))),
    );
    expect(Math.max(...pairs.flat())).toBe(128);
  }
});

test("a float layer between two integer ones is guarded from the runtime's own quantizer", async () => {
  const text = `g (float[2,3,8,8] x) => (float[2,4,2,2] y)
    <${constant("a", [8, 3, 3, 3], 1)}, ${constant("b", [8, 8, 3, 3], 2)}, ${constant("c", [4, 8, 3, 3], 3)}> {
    p = Conv (x, a)  [middle] q = Conv (p, b)  r = Relu (q)  y = Conv (r, c)
  }`;
  const { model } = await quantized(text, { highPrecision: ["middle"] });
  expect(outline(model)).toBe("| Conv | Max Conv Relu | Conv |");
  await expectAccurate(text, model, 30);
});

test("narrow groups stay float on the CPU, which is slower with them in integers", async () => {
  const text = `g (float[2,3,8,8] x) => (float[2,8,4,4] y) <${constant("a", [8, 3, 3, 3], 1)}, ${constant("b", [8, 2, 3, 3], 2)}> {
    p = Conv (x, a)  y = Conv <group = 4> (p, b)
  }`;
  const { levels, plan } = await quantized(text, {});
  expect([...levels, plan.units[1].reason]).toEqual([
    "int8",
    "folded8",
    expect.stringMatching(/^groups of 2 channels/),
  ]);
  await expectAccurate(text, (await quantized(text, { target: "qnn" })).model, 30);
});

test("a result that is slower than float gives way to one with 8-bit weights alone", async () => {
  const slower = { verdict: "slower", speedup: 0.8 } as timing.Speedup;
  const measure = vi.spyOn(timing, "measureSpeedup").mockResolvedValue(slower);
  onTestFinished(() => measure.mockRestore());
  const text = `g (float[1,3,72,72] x) => (float[1,16,72,10] y)
    <${constant("a", [16, 3, 3, 3], 1)}, ${constant("b", [16, 16, 3, 3], 2)}, ${constant("c", [72, 10], 3)}> {
    p = Conv <pads = [1, 1, 1, 1]> (x, a)  q = Conv <pads = [1, 1, 1, 1]> (p, b)  y = MatMul (q, c)
  }`;
  const folder = sampleFolder([1, 3, 72, 72], 100);
  const { model, plan } = await quantized(text, { target: "wasm" }, folder);
  expect(outline(measure.mock.calls[0][1] as Model)).toContain("| Conv |");
  expect(outline(model)).toBe("Cast Mul Conv Cast Mul Conv Cast Mul MatMul");
  expect(largeTensorsOf(model)).toEqual(["int8[16,16,3,3]"]);
  expect(plan.notes[0]).toContain("took 1.25 times as long as in float");
  await expectAccurate(text, model, 33, folder);
});

test("a detector's joined boxes and scores stay float, and so does what follows its choice of boxes", async () => {
  const text = `g (float[2,3,8,8] x) => (float[2,8,6,6] joined, float[N,4] refined)
    <${constant("a", [4, 3, 3, 3], 1)}, ${constant("b", [4, 4], 2)}, float pixels = {640}, float half = {0.5}> {
    p = Conv (x, a)  scores = Sigmoid (p)  boxes = Mul (p, pixels)  joined = Concat <axis = 1> (boxes, scores)
    likely = Greater (scores, half)  places = NonZero (likely)  rows = Transpose (places)  real = Cast <to = 1> (rows)
    [second] refined = Gemm (real, b)
  }`;
  const { model, plan } = await quantized(text, { target: "qnn" });
  expect(outline(model)).toMatch(/^\| Conv \| Sigmoid \| Mul \| Concat Greater NonZero Transpose Cast Gemm$/);
  expect(plan.notes).toContain("`second` stayed as before, since the error there is not measured.");
});

test("a tight budget gets 16-bit activations before it gets float", async () => {
  const { model, levels } = await quantized(residual(), { target: "qnn", minSqnr: 47 });
  expect(levels).toContain("int16");
  expect(levels).not.toContain("float");
  expect(model.opset()).toBe(21);
  await expectAccurate(residual(), model, 45);
});

test("a mask's fill does not spoil the range of the scores", async () => {
  const text = `g (float[1,8,16] x, bool[1,1,8] seen) => (float[1,8,16] y)
    <${constant("w", [16, 16], 1)}, ${constant("gain", [16], 2, (each) => 1 + each / 4)}, ${constant("shift", [16], 3)},
     float zero = {0}, float fill = {-3.4e38}> {
    q = MatMul (x, w)
    k = Transpose <perm = [0, 2, 1]> (x)
    [scores] s = MatMul (q, k)
    mask = Where (seen, zero, fill)
    masked = Add (s, mask)
    p = Softmax (masked)
    mixed = MatMul (p, x)
    [norm] y = LayerNormalization (mixed, gain, shift)
  }`;
  const seen = (sample: number) => ({ seen: npy("|b1", "(1, 1, 8)", new Uint8Array(8).fill(1, 0, 3 + (sample % 4))) });
  const { model, levels } = await quantized(text, { target: "qnn", minSqnr: 30 }, sampleFolder([1, 8, 16], 100, seen));
  expect(levels).not.toContain("float");
  // QNN would cut the one to 8 bits by itself, and refuses the other unless it is symmetric.
  expect(quantizationOf(nodeNamed(model, "scores").inputs[1]).type).toBe("uint8");
  expect(quantizationOf(nodeNamed(model, "norm").inputs[1]).zeroPoints).toEqual([32768]);
  await expectAccurate(text, model, 27, sampleFolder([1, 8, 16], 200, seen));
});

test("uneven channels are equalized, and sizes and shared weights are left whole", async () => {
  const loud = (channel: number) => (channel === 0 ? 200 : 1);
  const text = `g (float[N,3,8,8] x) => (float[N,16,2,2] y, float[4] size)
    <${constant("a", [16, 3, 1, 1], 1, (each, at) => each * loud(Math.floor(at / 3)))},
     ${constant("b", [16, 1, 3, 3], 2, (each, at) => each / loud(Math.floor(at / 9)))},
     ${constant("twice", [16, 16, 3, 3], 3)}, float third = {0.333}> {
    p = Conv (x, a)  r = Relu (p)  d = Conv <group = 16> (r, b)  e = Conv (d, twice)  y = Conv (e, twice)
    shape = Shape (x)  real = Cast <to = 1> (shape)  size = Mul (real, third)
  }`;
  const { model, plan, levels } = await quantized(text, { target: "qnn", minSqnr: 27 });
  expect(levels).toEqual(["int8", "int8", "int8", "int8"]);
  expect(Number(/equalized across layers, which gained (\S+) dB/.exec(plan.notes.join())![1])).toBeGreaterThan(8);
  expect(largeTensorsOf(model)).toEqual(["int8[16,16,3,3]"]);
  expect(model.graph.outputs[1].value.producer.opType).toBe("Mul");
  await expectAccurate(text, model, 25);
});

test("a layer shows at its convolution in the original, though a norm was folded into that", async () => {
  const text = `g (float[N,3,8,8] x) => (float[N,4,8,8] y)
    <${constant("a", [4, 3, 1, 1], 1)}, float[4] ones = {1, 1, 1, 1}, float[4] shift = {0.1, 0.2, 0.3, 0.4}> {
    n = Neg (x)  p = Conv (n, a)  y = BatchNormalization (p, ones, shift, shift, ones)
  }`;
  const { run } = await quantized(text, {});
  const placed = placeOutcomes(parse(text), outcomesOf(run.results[0].result.accuracy!), false);
  expect(Array.from(placed.keys(), ({ opType }) => opType)).toEqual(["Conv", "BatchNormalization"]);
});

test("a recipe replays without samples, and leaves retrained weights in float", async () => {
  const { model, run } = await quantized(residual(), { target: "qnn" });
  const path = scratchFolder()("recipe.json");
  writeRecipe(path, run.replay);
  const [same, retrained] = [parse(residual()), parse(residual(7))];
  await runOn(same, readRecipe(path));
  expect(printModel(same)).toBe(printModel(model));
  const { notes } = await runOn(retrained, readRecipe(path));
  expect(notes.join()).toContain("The plan was made for other weights of `stem`, so 1 layer stayed in float.");
  expect(nodeNamed(retrained, "stem").inputs[1].tensor.elementType).toBe("float");
});

test("generated inputs are refused, and so is a model without layers", async () => {
  await expect(quantized(residual(), {}, "")).rejects.toThrow("takes each value's range from real inputs");
  const bare = "g (float[2,3,8,8] x) => (float[2,3,8,8] y) { y = Relu (x) }";
  await expect(quantized(bare, {})).rejects.toThrow("so there is nothing to quantize");
});

test("a range leaves out a lone outlier, and what the next function flattens", () => {
  const values = Float32Array.from(numbers(200_000, 1), (each, at) => (at === 0 ? 4 : 2 * each));
  const histogram = new Histogram();
  histogram.add(distributionOf({ dims: [values.length], numbers: values }, { hasChannels: false }));
  const masses = histogram.masses();
  expect(masses.range[1]).toBe(4);
  expect(fitRange(masses, 8, false).range[1]).toBeLessThan(3.6);
  expect(fitRange(masses, 8, false, (x) => Math.max(-1, x)).range[0]).toBeGreaterThan(-1.1);
  expect(fitRange(masses, 16, false).range[1]).toBeGreaterThan(4);
});

test("a range has room for louder inputs if the samples differ in loudness, and none if the value is bounded", () => {
  const highOf = (gains: number[]) => {
    const histogram = new Histogram();
    for (const gain of gains) {
      const values = Float32Array.from({ length: 20_000 }, (_, at) => (gain * (at % 101)) / 100);
      histogram.add(distributionOf({ dims: [values.length], numbers: values }, { hasChannels: false }));
    }
    return fitRange(histogram.expectedMasses(), 8, false).range[1];
  };
  expect(highOf([1, 1, 1, 1])).toBe(1);
  expect(highOf([0.7, 0.8, 0.8, 1])).toBeGreaterThan(1.4);
});

test("only a layer that does little harm gets headroom, and a shared value goes by the more harmful layer", () => {
  const layerOf = (...names: string[]) => ({
    operations: [{ operands: [], results: names.map((name) => ({ name })) }],
  });
  const harms = new Map([
    [layerOf("early", "between"), new Map([[8, 1e-3]])],
    [layerOf("between", "late"), new Map([[8, 1e-6]])],
  ]) as unknown as Harms;
  const ranges = ["early", "between", "late"].map((value) => ({ value, 8: [-1, 3] as [number, number] }));
  const widened = withHeadroom({ ranges, weights: [] }, harms, 2e-3).ranges;
  expect(widened.map((each) => each[8].join())).toEqual(["-1,3", "-1,3", "-2,6"]);
});

test("a patch lists the window's positions, each with all channels", () => {
  const image = { dims: [1, 2, 2, 3], numbers: Float32Array.of(1, 2, 3, 4, 5, 6, 10, 20, 30, 40, 50, 60) };
  const window = [
    { size: 2, stride: 1, dilation: 1, before: 0, after: 0 },
    { size: 2, stride: 2, dilation: 1, before: 1, after: 0 },
  ];
  const { count, rows } = patchesOf(image, { window, count: 9, wantsRows: true }, Math.random);
  expect([count, ...rows]).toEqual([2, 0, 0, 1, 10, 0, 0, 4, 40, 2, 20, 3, 30, 5, 50, 6, 60]);
});
