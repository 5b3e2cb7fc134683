import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { currentShapes } from "../../../server/analysis/current-shapes";
import type { Model } from "../../../server/ir/model";
import { allNodes, allTensors } from "../../../server/ir/walk";
import { seededRandom } from "../../../server/runtime/data";
import { Runtime } from "../../../server/runtime/runtime";
import { scratchFolder } from "../../support/files";
import { canonical, parse, withHeader } from "../../support/models";
import { npy, npzBytes } from "../../support/numpy";
import { runOn } from "../../support/passes";
import { printModel } from "../../../server/formats/text/print-model";
import { weights } from "./support";

const runtime = new Runtime("auto");

/** Each scale gives one sample, in which `x` has 16 numbers of up to that size. */
function samples(scales: number[]) {
  const [at, random] = [scratchFolder(), seededRandom("samples")];
  return scales.map((scale, index) => {
    const numbers = Float32Array.from({ length: 16 }, () => scale * (2 * random() - 1));
    writeFileSync(at(`${index}.npz`), npzBytes({ x: npy("<f4", "(1, 16)", numbers) }));
    return at(`${index}.npz`);
  });
}

async function run(text: string, options: Record<string, unknown> = {}, inputs: string[] = []) {
  const model = parse(text);
  const done = await runOn(model, [{ pass: "float16", options }], { runs: { runtime, inputs } });
  const { accuracy } = done.results[0].result;
  const reasons = Object.fromEntries(accuracy?.plan.units.map(({ name, reason }) => [name, reason]) ?? []);
  return { model, done, accuracy, reasons };
}

/** The nodes that compute in float32. */
function keptIn(model: Model) {
  const shapes = currentShapes(model);
  const isKept = ({ opType, outputs }: ReturnType<typeof allNodes>[number]) =>
    !/^(Cast|Constant)$/.test(opType) && shapes.elementTypeOf(outputs[0]!) === "float";
  return allNodes(model)
    .filter(isKept)
    .map(({ label }) => label);
}

const X = "g (float[1,16] x) => (float[1,16] y)";
const RMS_NORM = withHeader(
  `${X} <float two = {2}, float eps = {1e-6}, ${weights("gain", [16])}> { h = Neg (x)
    square = Pow (h, two) mean = ReduceMean <axes = [-1]> (square) sum = Add (mean, eps)
    root = Sqrt (sum) unit = Div (h, root) y = Mul (gain, unit) }`,
  17,
);

describe("overflow", () => {
  test("a spelled-out norm stays float32, with what was measured, and its recipe replays without a runtime", async () => {
    const { model, done, reasons } = await run(RMS_NORM, {}, samples([1, 1, 1100, 1]));
    expect(keptIn(model)).toEqual(["square", "mean", "sum", "root", "unit"]);
    expect(reasons.square).toMatch(/^it reaches 1(\.\d)?e6 on .*2\.npz, and float16 ends at 65,504$/);
    expect(reasons.unit).toContain("an epsilon of 1e-6");
    const again = parse(RMS_NORM);
    await runOn(again, done.replay);
    expect(printModel(again)).toBe(printModel(model));
  });

  test("it is fused instead, for a target that runs the fused operator", async () => {
    const { model } = await run(RMS_NORM, { target: "webgpu" }, samples([1100, 1100]));
    expect(allNodes(model).map(({ opType }) => opType)).toEqual([
      "Cast",
      "Neg",
      "SimplifiedLayerNormalization",
      "Cast",
    ]);
  });

  test("a layer is scaled down, and a sample that only judges is measured once it overflows", async () => {
    const text = `${X} <${weights("w", [16, 16], 100)}> { a = MatMul (x, w) y = Neg (a) }`;
    const { model, accuracy, done } = await run(text, {}, samples([1, 1, 1, 3000]));
    expect(keptIn(model)).toEqual(["a", "y"]);
    expect(allNodes(model).find(({ label }) => label === "a")?.opType).toBe("Mul");
    expect(done.notes.join()).toContain("scaled 1 layer down");
    expect(accuracy?.plan.basis.isHeldOut).toBe(false);
  });

  test("a late iteration of a loop and the second call of a function count", async () => {
    const { model, reasons } = await run(`<ir_version: 10, opset_import: ["" : 21, "house" : 1]>
      g (float[1,16] x) => (float[1,16] y, float[1,16] z) <int64 n = {20}, bool on = {1}> { small = house.F (x)
        y = Loop (n, on, small) <body = b (int64 i, bool go, float[1,16] v) => (bool more, float[1,16] w) {
          more = Identity (go) w = Add (v, v) }> z = house.F (y) }
      <domain: "house", opset_import: ["" : 21]> F (u) => (r) { r = Abs (u) }`);
    expect(keptIn(model)).toEqual(expect.arrayContaining(["w", "r"]));
    expect([reasons.w, reasons.r]).toEqual([
      expect.stringContaining("it reaches"),
      expect.stringContaining("it reaches"),
    ]);
  });
});

test("the budget keeps the nodes that lose digits, and no others", async () => {
  const { model } = await run(`${X} <float big = {3000}, ${weights("v", [16, 16])}, ${weights("w", [16, 16])}> {
    a = MatMul (x, v) b = Tanh (a) up = Add (b, big) down = Sub (up, big) c = MatMul (down, w) y = Tanh (c) }`);
  expect(keptIn(model)).toEqual(["up", "down"]);
});

test("a sum that a CPU gets right stays float32, since a GPU would lose its terms, and its weight is still halved", async () => {
  const text = `g (float[1,16] x) => (float[1,2] y) <int64[2] times = {1,256}, float one = {1}, ${weights("w", [4096, 2], 0.1, 1)}> {
    a = Sigmoid (x) wide = Tile (a, times) y = MatMul (wide, w) }`;
  const { model, reasons } = await run(text, { minSqnr: 40 });
  expect(keptIn(model)).toContain("y");
  expect(reasons.y).toContain("4,096 terms");
  expect(allTensors(model).find(({ elementCount }) => elementCount === 8192)?.elementType).toBe("float16");
});

describe("options", () => {
  const LAYER = `g (float[1,16] x, float[1,16] past_key) => (float[1,16] y, float[2,16] present_key) <${weights("w", [16, 16])}> {
    y = MatMul (x, w) present_key = Concat <axis = 0> (past_key, y) }`;
  const portTypes = ({ graph }: Model) =>
    [...graph.inputs, ...graph.outputs].map(({ type }) => type?.kind === "tensor" && type.elementType);

  test("named ports become float16, which changes the interface, and the way back restores the model", async () => {
    const { model, done } = await run(LAYER, { convertPorts: ["p*_key"] });
    expect(portTypes(model)).toEqual(["float", "float16", "float", "float16"]);
    expect(done.changes).toBe("interface");
    const back = await run(printModel(model), { toFloat32: true, convertPorts: ["*"] });
    expect(printModel(back.model).replace(/\{[^}]*,[^}(]*\}/, "")).toBe(
      canonical(LAYER).replace(/\{[^}]*,[^}(]*\}/, ""),
    );
  });

  test.each([{}, { weightsOnly: true }, { highPrecision: ["r"] }])(
    "a weight that a call is given is halved with %o",
    async (options) => {
      const { model } = await run(
        `<ir_version: 10, opset_import: ["" : 21, "house" : 1]>
      ${X} <${weights("w", [16, 16])}> { a = house.F (x, w) y = Neg (a) }
      <domain: "house", opset_import: ["" : 21]> F (u, v) => (r) { r = MatMul (u, v) }`,
        options,
      );
      expect(allTensors(model).map(({ elementType }) => elementType)).toEqual(["float16"]);
    },
  );

  test("only the weights are stored in float16", async () => {
    const { model } = await run(LAYER, { weightsOnly: true });
    expect(keptIn(model)).toEqual(["y", "present_key"]);
    expect(allTensors(model).map(({ elementType }) => elementType)).toEqual(["float16"]);
  });

  test.each([
    [LAYER, { convertPorts: ["past_kye"] }, "There is no input or output `past_kye`. Did you mean `past_key`?"],
    [LAYER, { weightsOnly: true, toFloat32: true }, "not both"],
    [LAYER, { toFloat32: true }, "no float16 values"],
    [
      "g (int64[2] i, float[2] x) => (float[2] y) { y = Gather (x, i) }",
      { convertPorts: ["i"] },
      "`i` does not have the float type",
    ],
    [withHeader(`${X} { y = Neg (x) }`, 6), {}, "needs opset 7 or later"],
  ])("refusal %#", async (text, options, message) => {
    await expect(run(text, options)).rejects.toThrow(message);
  });
});
