import { expect, test } from "vitest";
import { nameForOperator } from "../../server/rewrite/node-names";
import { parse } from "../support/models";
import { afterRecipe } from "../support/passes";
import { expectSameOutputs } from "../support/run-models";

test.each([
  ["/layer.0/Mul_1", "Mul", "/layer.0/Gelu"],
  ["/Mul/Mul", "Mul", "/Mul/Gelu"],
  ["Mul_12", "Mul", "Gelu_12"],
  ["node_Mul_12", "Mul", "node_Gelu_12"],
  ["node_view_3", "Reshape", "node_Gelu_3"],
  ["model/dense_1/BiasAdd", "Add", "model/dense_1/Gelu"],
  ["model/concat/ConcatV2", "Concat", "model/concat/Gelu"],
  ["p2o.Mul.7", "Mul", "p2o.Gelu.7"],
  ["stage1_mul0_fwd", "Mul", "stage1_Gelu0_fwd"],
  ["/Mul/activation", "Mul", undefined],
  ["Multiplexer", "Mul", undefined],
  ["node_7", "Mul", undefined],
  ["", "Mul", undefined],
])("%s, which was a %s, is %s as a Gelu", (name, from, expected) => {
  expect(nameForOperator(name, from, "Gelu")).toBe(expected);
});

const named = (text: string) =>
  parse(text).graph.nodes.map(({ name, opType, outputs }) => `${opType} ${name} ${outputs[0]?.name}`);

test("a fused node is named after its operator, and its value keeps its name", async () => {
  const before = `g (float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
    ["/fc/MatMul"] p = MatMul (x, w)
    ["/fc/Add_1"] "/fc/Add_1_output_0" = Add (p, b)
    ["/fc/MatMul_1"] q = MatMul ("/fc/Add_1_output_0", w)
    ["/fc/Add_2"] r = Add (q, b)
    ["/fc/MatMul_2"] s = MatMul (r, w)
    ["head"] y = Add (s, b)
  }`;
  const { text } = await afterRecipe(before, [{ pass: "simplify", options: { only: ["fuse-matmul-add"] } }]);
  expect(named(text)).toEqual(["Gemm /fc/Gemm /fc/Add_1_output_0", "Gemm /fc/Gemm_1 r", "Gemm head y"]);
  await expectSameOutputs(before, text);
});

test("each node of an expansion is named after its own operator, and so are the values between them", async () => {
  const before = `g (float[3, n] x) => (float[n] y) <int64 i = {1}> { ["/pick/Gather_4"] y = Gather (x, i) }`;
  const { text } = await afterRecipe(before, [{ pass: "legalize" }], { target: "coreml" });
  expect(named(text)).toEqual(["Gather /pick/Gather_4 /pick/Gather_4_out", "Squeeze /pick/Squeeze y"]);
});
