// Each treatment's nodes, written without a search and run against the original.
import { expect, test } from "vitest";
import { Spill } from "../../../server/formats/files/spill";
import { printModel } from "../../../server/formats/text/print-model";
import { Editor } from "../../../server/ir/editor";
import { Tensor } from "../../../server/ir/tensor";
import { findLayers } from "../../../server/passes/quantize/products/layers";
import { suits, treat } from "../../../server/passes/quantize/products/treated";
import { treatmentWithId } from "../../../server/passes/quantize/products/treatments";
import { Writer } from "../../../server/passes/quantize/products/write";
import { parse, withHeader } from "../../support/models";
import { verifyWarm } from "../../support/run-models";
import { countOf, initializer, largeTensorsOf, numbers, operatorsOf, tiedWeights, weight } from "./support";

const dialect = { leastOpset: 11, tiesTables: true, isSymmetric: false, roundsActivations: false };

function written(text: string, id: string, keep: string[] = []) {
  const model = parse(text);
  const [writer, treatment] = [new Writer(new Editor(model), dialect, keep), treatmentWithId(id)!];
  for (const layer of findLayers(model, true).filter((each) => suits(each, treatment))) {
    const factors = Float32Array.from(numbers(layer.width, 5), (each) => 2 ** (each / 2));
    writer.write(
      treat(layer, treatment, { smoothing: Tensor.of("float", [layer.width], factors) }, dialect, new Spill()),
    );
  }
  writer.finish();
  return model;
}

async function checked(text: string, id: string, minSqnr = id.includes("4") ? 15 : 30) {
  const model = written(text, id);
  const report = await verifyWarm(text, model, { minSqnr, skipOptimizedRun: true });
  expect(report.verdict, JSON.stringify(report)).toBe("same");
  return model;
}

const CAREFUL = "dynamic+smoothed+rotated+per-token";

test("products that read one input share its quantization, in the form that the runtime fuses", () => {
  const text = `g (float[n,8] x) => (float[n,8] q, float[n,8] k) <${weight("a", 8, 8, 1)}, ${weight("b", 8, 8, 2)}> {
    q = MatMul (x, a)
    k = MatMul (x, b)
  }`;
  const lines = printModel(written(text, "dynamic")).match(/^.* = [A-Z].*\(.*$/gm)!;
  expect(lines.map((line) => line.trim().replaceAll("q_DynamicQuantizeLinear", "d"))).toEqual([
    "d, d_1, d_2 = DynamicQuantizeLinear (x)",
    "q_MatMulInteger = MatMulInteger (d, a_quantized, d_2)",
    "q_Cast = Cast <to = 1> (q_MatMulInteger)",
    "q_Mul = Mul (d_1, a_scale)",
    "q = Mul (q_Cast, q_Mul)",
    "k_MatMulInteger = MatMulInteger (d, b_quantized, d_2)",
    "k_Cast = Cast <to = 1> (k_MatMulInteger)",
    "k_Mul = Mul (d_1, b_scale)",
    "k = Mul (k_Cast, k_Mul)",
  ]);
});

const gemms = (width: number) =>
  `g (float[3,${width}] x) => (float[3,24] y, float[3,24] z)
  <${weight("a", 24, width, 1)}, ${weight("b", width, 24, 2)}, ${initializer("c", [24], numbers(24, 3))}> {
    y = Gemm <transB = 1, alpha = 0.5, beta = 2.0> (x, a, c)
    z = Gemm (x, b)
  }`;

test.each([
  [CAREFUL, 48, 17],
  ["dynamic+per-token", 45, 18],
  ["blocks4+smoothed", 96, 21],
  ["blocks4", 75, 21],
  ["blocks8", 75, 21],
  ["standard4", 128, 21],
  ["standard8", 45, 21],
])("%s computes Gemm with a width of %i at opset %i", async (id, width, opset) => {
  const model = await checked(withHeader(gemms(width), opset), id);
  expect(operatorsOf(model)).not.toContain("Gemm");
  expect(largeTensorsOf(model).join()).not.toContain("float");
});

test.each([CAREFUL, "blocks8"])("%s keeps float16 inputs and outputs", async (id) => {
  const text = `g (float16[2,3,64] x) => (float16[2,3,32] y) <${weight("w", 64, 32, 1)}> {
    half = Cast <to = 10> (w)
    y = MatMul (x, half)
  }`;
  expect(largeTensorsOf(await checked(text, id))).toHaveLength(1);
});

test.each([
  [CAREFUL, 64, "int8[64,80]"],
  ["blocks4+smoothed", 64, "uint8[80,2,16]"],
  ["blocks4", 96, "uint8[80,3,16]"],
  ["blocks8", 64, "uint8[80,1,64]"],
  ["standard8", 64, "int8[64,80]"],
])("with %s a table of width %i and its transpose are stored once", async (id, width, stored) => {
  const text = `g (int64[2,5] ids) => (float[2,5,${width}] rows, float[2,5,80] y) <${tiedWeights(width)}> {
    rows = Gather (table, ids)
    y = MatMul (rows, head)
  }`;
  expect(largeTensorsOf(await checked(text, id))).toEqual([stored]);
});

test.each(["rows", "blocks4"])("%s dequantizes only what it gathers, along either axis", async (id) => {
  const text = `g (int64[2,5] ids) => (float[2,5,64] rows, float[64,2,5] columns) <${tiedWeights(64)}> {
    rows = Gather (table, ids)
    columns = Gather <axis = 1> (head, ids)
  }`;
  expect(largeTensorsOf(await checked(text, id))).toEqual([id === "rows" ? "int8[80,64]" : "uint8[80,32]"]);
});

test("a table that was merged with the head is read with one Transpose", async () => {
  const text = `g (int64[2,5] ids) => (float[2,5,80] y) <${weight("head", 64, 80, 1)}> {
    columns = Gather <axis = 1> (head, ids)
    rows = Transpose <perm = [1, 2, 0]> (columns)
    y = MatMul (rows, head)
  }`;
  const model = await checked(text, CAREFUL);
  expect([countOf(model, "Transpose"), ...largeTensorsOf(model)]).toEqual([1, "int8[64,80]"]);
});

test("a weight that two branches read, one through a Transpose, is stored once", async () => {
  const text = `g (bool c, float[3,64] x) => (float[3,80] y) <${weight("w", 80, 64, 1)}> {
    y = If (c) <
      then_branch = t () => (float[3,80] a) { wt = Transpose (w)  a = MatMul (x, wt) },
      else_branch = e () => (float[3,80] b) { r = Relu (x)  b = Gemm <transB = 1> (r, w) }>
  }`;
  const model = await checked(text, CAREFUL);
  expect(largeTensorsOf(model)).toEqual(["int8[64,80]"]);
  expect(operatorsOf(model)).not.toContain("Transpose");
});

const normed = (outputs = "") => `g (float[3,64] x) => (float[3,32] y${outputs})
  <${weight("w", 64, 32, 1)}, ${initializer("s", [64], numbers(64, 2))}, ${initializer("b", [64], numbers(64, 3))}> {
    n = LayerNormalization (x, s, b)
    y = MatMul (n, w)
  }`;

test("smoothing goes into the norm's weights, unless something else needs its result", async () => {
  expect(countOf(await checked(normed(), "dynamic+smoothed"), "Mul")).toBe(2);
  expect(countOf(await checked(normed(", float[3,64] n"), "dynamic+smoothed"), "Mul")).toBe(3);
  expect(countOf(written(normed(), "dynamic+smoothed", ["n"]), "Mul")).toBe(3);
});

test("a weight that a caller can override, and a narrow one, are no layers", () => {
  const text = `g (float[3,16] x, float[16,16] w) => (float[3,16] y, float[3,2] z)
    <${weight("w", 16, 16, 1)}, ${weight("v", 16, 2, 2)}> { y = MatMul (x, w)  z = MatMul (x, v) }`;
  expect(findLayers(parse(text), true)).toEqual([]);
});
