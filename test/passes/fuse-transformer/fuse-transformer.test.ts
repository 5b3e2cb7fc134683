import { describe, expect, test } from "vitest";
import { nodeOf } from "../../../server/ir/finding";
import { fuseTransformer } from "../../../server/passes/fuse-transformer";
import { legalize } from "../../../server/passes/legalize";
import { withHeader } from "../../support/models";
import { afterRecipe, applied, findingsOf } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { operatorsIn } from "../legalize/support";
import { attentionCases, loneRms, projected, refusalCases, rotaryCases, skipLayer, skipRms } from "./cases";

const fused = (text: string, target?: string) => applied(fuseTransformer, text, { target });
const count = (text: string, opType: string) =>
  operatorsIn(text)
    .split(" ")
    .filter((each) => each === opType).length;

describe.each([
  [18, "com.microsoft."],
  [23, " "],
])("at opset %d", (opset, prefix) => {
  test.each(Object.entries(attentionCases))("attention fuses: %s", async (_, graph) => {
    const before = withHeader(graph, opset);
    const after = fused(before);
    expect(after).toContain(opset === 23 ? " Attention <" : `${prefix}MultiHeadAttention <`);
    expect(operatorsIn(after)).not.toMatch(/Softmax|MatMul|IsNaN/);
    await expectSameOutputs(before, after);
  });

  test.each(Object.entries(rotaryCases))("a rotary embedding fuses: %s", async (_, graph) => {
    const before = withHeader(graph, opset);
    const after = fused(before);
    expect(after).toContain(`${prefix}RotaryEmbedding <`);
    expect(operatorsIn(after)).not.toMatch(/Neg|Add/);
    await expectSameOutputs(before, after);
  });

  test.each([
    attentionCases["a boolean mask with its guard"],
    attentionCases["a cache"],
    rotaryCases["one table for the batch"],
    rotaryCases["a table for each sequence"],
    rotaryCases.interleaved,
    rotaryCases["half of the channels"],
    skipRms,
  ])("legalize spells the operators out again, case %#", async (graph) => {
    const before = withHeader(graph, opset);
    const after = applied(legalize, fused(before), { target: "test/passes/fuse-transformer/unfused.json" });
    expect(operatorsIn(after)).not.toMatch(/Attention|Rotary|Skip/);
    await expectSameOutputs(before, after);
  });
});

test.each([
  ["scaled after the product", "MultiHeadAttention"],
  ["scaled on both sides before it", "MultiHeadAttention"],
  ["one projection for all three", "Split MultiHeadAttention"],
])("no reshaping is left around attention %s", (name, operators) => {
  expect(operatorsIn(fused(withHeader(attentionCases[name], 18)))).toBe(operators);
});

test("grouped keys and a cache are not copied", () => {
  expect(count(fused(withHeader(attentionCases["a cache"], 18)), "Expand")).toBe(0);
});

test("the mask is expanded over the heads only for the bundle that needs it", async () => {
  const before = withHeader(attentionCases["a mask of the lowest float"], 18);
  expect(fused(before, "webgpu")).toMatch(/int64\[1\] \S+ = \{4\}/);
  expect(fused(before, "webgpu-native")).not.toMatch(/int64\[1\] \S+ = \{4\}/);
  await expectSameOutputs(before, fused(before, "webgpu"));
});

test("the three projections become one, with zeros for the missing biases", async () => {
  const before = withHeader(projected, 18);
  expect(operatorsIn(fused(before))).toBe("MatMul Add Split MultiHeadAttention");
  await expectSameOutputs(before, fused(before));
});

test.each([
  [skipRms, "cpu", "SkipSimplifiedLayerNormalization"],
  [skipRms, "webgpu", "SkipSimplifiedLayerNormalization"],
  [skipLayer, "webgpu", "SkipLayerNormalization"],
  [loneRms("b,s,16"), "cpu", "SkipSimplifiedLayerNormalization"],
  [loneRms("2,3,4,16"), "cpu", "Reshape SkipSimplifiedLayerNormalization Reshape"],
])("normalizations fuse, case %#", async (graph, target, operators) => {
  const before = withHeader(graph, 18);
  expect(operatorsIn(fused(before, target))).toBe(operators);
  await expectSameOutputs(before, fused(before, target));
});

test.each(refusalCases)("%s is found at the node that breaks the pattern, case %#", (code, graph, name, target) => {
  const text = withHeader(graph, 18);
  const finding = findingsOf(fuseTransformer, text, { target }).find((each) => each.code === code);
  expect(finding?.kind).toBe("refusal");
  expect(nodeOf(finding.related?.[0]?.subject ?? finding.subjects[0]).name).toBe(name);
  expect(operatorsIn(fused(text, target))).not.toMatch(/Attention|Rotary|Skip/);
});

test("a quick fix fuses its layer, and leaves the rest of the model alone", async () => {
  const before = withHeader(
    attentionCases["a mask of the keys alone"].replace(
      /y = Reshape \(back, rows\)/,
      "z = Reshape (back, rows)\nidle = Identity (z)\ny = Relu (idle)",
    ),
    18,
  );
  const after = applied(fuseTransformer, before, { choose: ({ code }) => code === "fuse-attention" });
  expect(operatorsIn(after)).toMatch(/MultiHeadAttention Identity Relu$/);
  await expectSameOutputs(before, after);
});

test("the notes say whose operators were written, and the opset stays", async () => {
  const { text, notes } = await afterRecipe(withHeader(projected, 18), [{ pass: "fuse-transformer" }]);
  expect(notes.join(" ")).toMatch(/1 `com.microsoft.MultiHeadAttention`.*Only ONNX Runtime/);
  expect(text).toContain('"" : 18');
});

test("a target without fused operators gets neither offers nor rewrites", () => {
  const text = withHeader(projected, 18);
  expect(findingsOf(fuseTransformer, text, { target: "nnapi" })).toEqual([]);
  expect(count(fused(text, "nnapi"), "Softmax")).toBe(1);
});
