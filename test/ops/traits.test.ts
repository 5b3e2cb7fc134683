import { expect, test } from "vitest";
import { newestOpset, schemasAt } from "../../server/ops/schemas";
import { isQuantizationBoundary, isRandom } from "../../server/ops/traits";
import { parse } from "../support/models";

const nodeOf = (call: string) =>
  parse(`g (float[2] x, bool mode) => () <bool on = {1}, bool off = {0}> { y = ${call} }`).graph.nodes[0];

test.each([
  ["RandomUniformLike <seed = 1.0> (x)", 21, true],
  ["Bernoulli (x)", 21, true],
  ["house.Bernoulli (x)", 21, false],
  ["com.microsoft.BiasDropout (x, x)", 21, true],
  ["Relu (x)", 21, false],
  ["Dropout (x)", 21, false],
  ['Dropout (x, "", off)', 21, false],
  ['Dropout (x, "", on)', 21, true],
  ['Dropout (x, "", mode)', 21, true],
  ["Dropout (x)", 6, true],
  ["Dropout <is_test = 1> (x)", 6, false],
])("%s at opset %d is random: %s", (call, opset, expected) => {
  expect(isRandom(nodeOf(call), opset, (value) => value.tensor)).toBe(expected);
});

test("every operator that ONNX marks as not deterministic is random, or is known not to be by itself", () => {
  const opset = newestOpset();
  const others = schemasAt("", opset)
    .filter(
      ({ opType, deterministic }) =>
        deterministic === false && !isRandom(nodeOf(`${opType} (x)`), opset, () => undefined),
    )
    .map(({ opType }) => opType);
  // All but Dropout, which is not training here, have a body or are defined by one that has a Loop or an If.
  expect(others).toEqual(["AffineGrid", "Dropout", "If", "Loop", "Scan", "SequenceMap"]);
});

test.each([
  ["QuantizeLinear", true],
  ["DynamicQuantizeLinear", true],
  ["com.microsoft.DequantizeLinear", true],
  ["trt.TRT_FP8DequantizeLinear", true],
  ["QLinearMatMul", false],
])("%s is a quantization boundary: %s", (operator, expected) => {
  expect(isQuantizationBoundary(nodeOf(`${operator} (x)`))).toBe(expected);
});
