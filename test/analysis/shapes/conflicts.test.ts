import { expect, test } from "vitest";
import { inferText } from "../../support/shapes";

const conflictsOf = (body: string) =>
  inferText(`g (float[2,3] a, float[4,5] b, float[N,M] s) => (y) <int64[2] seven = {7, -1}, int64[1] minus = {-2}> {
    ${body}
  }`).shapes.conflicts();

test.each([
  ["y = Add (a, b)", "broadcast", { index: 1 }, "`a` [2,3] and `b` [4,5] cannot broadcast."],
  [
    "y = MatMul (a, b)",
    "dimension",
    { index: 1 },
    "`a` [2,3] and `b` [4,5] differ in the inner dimension: 3 against 4.",
  ],
  [
    "y = DepthToSpace <blocksize = 2> (a)",
    "rank",
    { index: 0 },
    "DepthToSpace needs rank 4 here, but `a` [2,3] has rank 2.",
  ],
  [
    "y = Softmax <axis = 2> (a)",
    "axis",
    { name: "axis" },
    "Axis 2 is out of range for `a` [2,3]: it must lie between -2 and 1.",
  ],
  [
    "y = Reshape (a, seven)",
    "reshape",
    { index: 1 },
    "`a` [2,3] cannot be reshaped to [7,-1]: its 6 elements are no multiple of 7.",
  ],
  ["y = ConstantOfShape (minus)", "argument", { index: 0 }, "`minus` [1] holds [-2], but a size cannot be negative."],
])("%s", (body, kind, subject, message) => {
  expect(conflictsOf(body)).toMatchObject([{ kind, subject, message }]);
});

test("what fails only at some sizes is no conflict", () => {
  expect(conflictsOf("t = Add (a, s)\nu = MatMul (s, b)\ny = Reshape (s, seven)")).toEqual([]);
});

test("one fault is reported once, and not again at each reader", () => {
  expect(conflictsOf("t = Add (a, b)\nu = Add (t, a)\ny = Add (u, b)")).toHaveLength(1);
});

test("a branch that is never taken may be wrong", () => {
  const guarded = (truth: number) =>
    conflictsOf(`c = Constant <value = bool {${truth}}> ()
      y = If (c) <then_branch = t () => (p) { p = Add (a, b) }, else_branch = e () => (q) { q = Neg (a) }>`);
  expect([guarded(0).length, guarded(1).length]).toEqual([0, 1]);
});

test("a fault in a function is reported at the call that causes it, or in the body if all do", () => {
  const labels = (second: string) =>
    inferText(`<ir_version: 10, opset_import: ["" : 21, "house" : 1]>
      g (float[2] a, float[3] b) => (y, z) {
        y = house.Plus (a, b)
        z = house.Plus (a, ${second})
      }
      <domain: "house", opset_import: ["" : 21]>
      Plus (p, q) => (out) { out = Add (p, q) }`)
      .shapes.conflicts()
      .map((conflict) => "node" in conflict && conflict.node.label);
  expect([labels("a"), labels("b")]).toEqual([["y"], ["out"]]);
});

test("a declaration that cannot be true comes with the type to declare", () => {
  const { shapes } = inferText(`g (float[N,3] x) => (float[N,4] y, int64[N,3] z, float[1,K] fine) {
    y = Concat <axis = 0> (x, x)
    z = Relu (x)
    fine = Relu (x)
  }`);
  expect(shapes.conflicts()).toMatchObject([
    {
      kind: "declared-shape",
      message: "`y` is declared as float[N,4], but is float[2 * N,3].",
      inferred: { shape: [undefined, 3] },
    },
    { kind: "declared-type", inferred: { elementType: "float", shape: ["N", 3] } },
  ]);
});
