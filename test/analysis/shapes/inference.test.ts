import { expect, test } from "vitest";
import { inspectedValues } from "../../../server/analysis/inspected-values";
import { sameShape } from "../../../server/analysis/shapes";
import { Editor } from "../../../server/ir/editor";
import { Tensor } from "../../../server/ir/tensor";
import { inferText } from "../../support/shapes";

const withHouse = (graph: string, opset = 21) =>
  `<ir_version: 10, opset_import: ["" : ${opset}, "house" : 1]>\n${graph}`;

test("-1, a placeholder and a missing size are unknown, and unequal to each other", () => {
  const { shapes, value, type, contents } = inferText(`g (float[-1,"?",3] x, float[-1,"?",3] z) => (y) {
    y = Shape (x)
    r = Relu (x)
  }`);
  expect([type("x"), contents("y")]).toEqual(["float[?,?,3]", "?,?,3"]);
  expect(sameShape(shapes.shapeOf(value("x")), shapes.shapeOf(value("r")))).toBe(true);
  expect(sameShape(shapes.shapeOf(value("x")), shapes.shapeOf(value("z")))).toBe(false);
});

test("an unknown size is still itself after a cast to int32 and back", () => {
  const { shapes, value } = inferText(`g (float[-1,3] x) => (y) {
    s = Shape (x)
    narrow = Cast <to = 6> (s)
    wide = Cast <to = 7> (narrow)
    y = Reshape (x, wide)
  }`);
  expect(sameShape(shapes.shapeOf(value("x")), shapes.shapeOf(value("y")))).toBe(true);
});

test("sizes can be given", () => {
  const { type } = inferText("g (float[N,M] x) => (y) { y = Flatten <axis = 0> (x) }", { dims: { N: 8 } });
  expect(type("y")).toBe("float[1,8 * M]");
});

test("an initializer that a caller can override is no constant, except before IR 4", () => {
  const at = (version: number) =>
    inferText(`<ir_version: ${version}, opset_import: ["" : 9]>
      g (float[6] x, int64[2] s = {2, 3}) => (y) { y = Reshape (x, s) }`).type("y");
  expect([at(3), at(4)]).toEqual(["float[2,3]", "float[<data>,<data>]"]);
});

test("a declaration does not override or complete inference", () => {
  const { type } = inferText(`g (float[N] x) => (int64[1,5] y) <float[1] r> {
    r = Relu (x)
    y = NonZero (r)
  }`);
  expect([type("r"), type("y")]).toEqual(["float[N]", "int64[1,<data>]"]);
});

test("typical shapes trust declarations after an unknown operator, but only the inputs' symbols mean anything", () => {
  const { type } = inferText(
    withHouse(`g (float[N] x) => (y, float[N,2] late) <float[N,other,4] h> {
      h = house.Relu (x)
      y = Transpose (h)
      bare = house.Relu (x)
      late = Relu (bare)
    }`),
    { typical: true },
  );
  expect([type("y"), type("bare"), type("late")]).toEqual(["float[4,?,N]", "?", "float[N,2]"]);
});

test("an opset that is newer than ours is not guessed at", () => {
  const { type, shapes } = inferText(withHouse("g (float[N] x) => (float[N,7] y) { y = Relu (x) }", 999), {
    typical: true,
  });
  expect([type("y"), shapes.conflicts()]).toEqual(["float[N,7]", []]);
});

test("unsorted nodes, undefined names and cycles leave the rest known", () => {
  const { type } = inferText(`g (float[N] x) => (y) {
    y = Neg (t)
    t = Relu (x)
    a = Add (b, x)
    b = Relu (a)
    c = Add (missing, x)
  }`);
  expect(["y", "a", "c"].map(type)).toEqual(["float[N]", "float[]", "float[]"]);
});

test("an If has its taken branch's shape, or else what both have in common", () => {
  const branches = `<then_branch = t () => (p) { p = Relu (x) }, else_branch = e () => (q) { q = Concat <axis = 0> (x, x) }>`;
  const { type } = inferText(`g (float[N,3] x, bool c) => (y) {
    n = Size (x)
    same = Equal (n, n)
    y = If (same) ${branches}
    z = If (c) ${branches}
  }`);
  expect([type("y"), type("z")]).toEqual(["float[N,3]", "float[<data>,3]"]);
});

test("a value that grows in a Loop has no fixed size, inside or after", () => {
  const { type } = inferText(`g (float[N,3] x) => (y) <int64 four = {4}, bool go = {1}> {
    y, kept, all = Loop (four, go, x, x) <body = b (int64 i, bool c, float[1,3] v, w) => (d, longer, same, each) {
      d = Identity (c)
      longer = Concat <axis = 0> (v, x)
      same = Relu (w)
      each = Neg (x)
    }>
  }`);
  expect(["v", "y", "kept", "all"].map(type)).toEqual([
    "float[<data>,3]",
    "float[<data>,3]",
    "float[N,3]",
    "float[4,N,3]",
  ]);
});

test("each call binds its own attributes and arguments, and the body has what they share", () => {
  const { type, shapes, value, model } = inferText(
    withHouse(`g (float[N,3] x, float[N,5] z) => (a, b) {
      a = house.Twice <along = 0> (x)
      b = house.Twice (z)
    }
    <domain: "house", opset_import: ["" : 21]>
    Twice <along: int = 1> (v) => (out) { out = Concat <axis: int = @along> (v, v) }`),
    { typical: true },
  );
  expect(["a", "b", "v", "out"].map(type)).toEqual(["float[2 * N,3]", "float[N,10]", "float[N,?]", "float[]"]);
  expect(shapes.insideCall(model.graph.nodes[1])?.shapeOf(value("v"))?.[1]).toBe(5);
});

test("two calls do not share a size that depends on data", () => {
  const { shapes, value } = inferText(
    withHouse(`g (float[N] x, float[N] z) => (a, b) {
      a = house.Find (x)
      b = house.Find (z)
    }
    <domain: "house", opset_import: ["" : 21]>
    Find (v) => (out) { out = NonZero (v) }`),
  );
  expect(sameShape(shapes.shapeOf(value("a")), shapes.shapeOf(value("b")))).toBe(false);
});

test("an argument that a call leaves out is left out inside", () => {
  const { type } = inferText(
    withHouse(`g (float[2,3] x) => (a) { a = house.Total (x) }
    <domain: "house", opset_import: ["" : 21]>
    Total (v, axes) => (out) { out = ReduceSum (v, axes) }`),
  );
  expect([type("a"), type("out")]).toEqual(["float[1,1]", "float[1,1]"]);
});

test("recursion and huge trees of calls come to an end", () => {
  const tree = (leaf: string, depth: number) => {
    const header = `<domain: "house", opset_import: ["" : 21, "house" : 1]>`;
    const levels = Array.from(
      { length: depth },
      (_, level) => `${header}
      F${level} (v) => (out) { t = house.F${level + 1} (v)
        out = house.F${level + 1} (t) }`,
    );
    const graph = "g (float[1] x) => (y) { y = house.F0 (x) }";
    return inferText(withHouse(`${graph}\n${levels.join("\n")}\n${header} F${depth} (v) => (out) { ${leaf} }`)).type(
      "y",
    );
  };
  expect(tree("out = Relu (v)", 60)).toBe("float[1]");
  expect(tree("out = house.F0 (v)", 60)).toBe("?");
  expect(tree("out = Relu (v)", 2000)).toBe("?");
  expect(tree("p = Constant <value_ints = [0, 1]> ()\nout = Pad (v, p)", 40)).toMatch(/^(\?|float\[\])$/);
});

test("update follows new nodes and new initializers", () => {
  const { model, shapes, value, type } = inferText("g (float[N,6] x, int64[2] s) => (y) { y = Reshape (x, s) }");
  const [reshape] = model.graph.nodes;
  expect(type("y")).toBe("float[<data>,<data>]");

  const editor = new Editor(model);
  const [fixed, copy] = [editor.newValue(model.graph, "fixed"), editor.newValue(model.graph, "copy")];
  editor.setInitializer(fixed, Tensor.ofInt64([2], [-1, 2]));
  editor.addNode({ opType: "Identity", inputs: [fixed], outputs: [copy] }, { before: reshape });
  editor.setInputs(reshape, [value("x"), copy]);
  shapes.update(reshape);
  expect(type("y")).toBe("float[3 * N,2]");
});

test("the values of inspect", () => {
  const { model, shapes } = inferText(`g (float["my batch",4] x, float[] u) => (y) {
    y = Concat <axis = 0> (x, x)
    i = NonZero (x)
    q = SequenceConstruct (u)
  }`);
  expect(inspectedValues(model, shapes)).toEqual({
    x: { type: "float", shape: ["my batch", 4] },
    u: { type: "float", shape: null },
    y: { type: "float", shape: ["2 * `my batch`", 4] },
    i: { type: "int64", shape: [2, null] },
    q: { type: "seq(float[])", shape: null },
  });
});
