import { expect, test } from "vitest";
import { inferShapes } from "../../../server/analysis/shapes";
import { inferText } from "../../support/shapes";

test("like nodes share one result, and nodes that differ in an attribute or a constant do not", () => {
  const { shapes, value, type } = inferText(`g (float[2,3,4] x, float[2,3,4] z) => (a)
    <int64[2] wide = {2, 12}, int64[2] tall = {12, 2}> {
    a = Transpose <perm = [0, 2, 1]> (x)
    b = Transpose <perm = [0, 2, 1]> (z)
    c = Transpose <perm = [1, 0, 2]> (x)
    d = Reshape (x, wide)
    e = Reshape (x, tall)
  }`);
  expect(shapes.typeOf(value("b"))).toBe(shapes.typeOf(value("a")));
  expect(["b", "c", "d", "e"].map(type)).toEqual(["float[2,4,3]", "float[3,2,4]", "float[2,12]", "float[12,2]"]);
});

test("like nodes get different unknown sizes", () => {
  const { shapes, value } = inferText(`g (float[4] x, float[4] z) => (a) { a = NonZero (x) b = NonZero (z) }`);
  expect(shapes.shapeOf(value("a"))?.[1]).not.toEqual(shapes.shapeOf(value("b"))?.[1]);
});

test("constants that differ in the sign of zero stay apart", () => {
  const { shapes, value } = inferText(`g () => (a) {
    a = Constant <value_floats = [0.0]> ()
    b = Constant <value_floats = [-0.0]> ()
    c = Constant <value = float {0.0}> ()
    d = Constant <value = float {-0.0}> ()
  }`);
  expect(["a", "b", "c", "d"].map((name) => shapes.constantOf(value(name))?.numbers())).toEqual([[0], [-0], [0], [-0]]);
});

test("a node proves its requirement though a like one in a branch came first, and in each later inference", () => {
  const { model, shapes, value } = inferText(`g (bool c, float[2,N] x, float[M,2] w) => (y) {
    u = If (c) <then_branch = t () => (p) { p = MatMul (x, w) }, else_branch = e () => (q) { q = MatMul (x, w) }>
    y = MatMul (x, w)
  }`);
  for (const each of [shapes, inferShapes(model)]) {
    expect(each.shapeOf(value("x"))?.[1]).toEqual(each.shapeOf(value("w"))?.[0]);
  }
});

test("a fault that depends on where the inputs come from is found after a like node without it", () => {
  const { shapes, value } = inferText(`g () => (a) <int64[1] one = {1}, int64[1] nine = {9}> {
    copy = Identity (nine)
    a = Range (one, copy, one)
    b = Range (one, nine, one)
  }`);
  expect(shapes.failures().map(({ node }) => node.outputs[0])).toEqual([value("b")]);
});

test("layers that differ in small weights share one result, and the weights of a constant sum are still added", () => {
  const { shapes, value } = inferText(`g (float[2,8] x) => (a)
    <float[8] w = {1, 2, 3, 4, 5, 6, 7, 8}, float[8] v = {1, 1, 1, 1, 1, 1, 1, 1}> {
    a = Add (x, w)
    b = Add (x, v)
    c = Add (w, v)
    d = Add (v, v)
  }`);
  expect(shapes.typeOf(value("b"))).toBe(shapes.typeOf(value("a")));
  expect(["c", "d"].map((name) => shapes.constantOf(value(name))?.numbers()?.[7])).toEqual([9, 2]);
});
