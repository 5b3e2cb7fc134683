import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Editor } from "../../server/ir/editor";
import { MemoryContent, Tensor } from "../../server/ir/tensor";
import { defaultSettings } from "../../server/passes/options/shared";
import { simplify } from "../../server/passes/simplify";
import { Spill } from "../../server/formats/files/spill";
import { outline } from "../rewrite/outline";
import { filesUnder } from "../support/lab";
import { parse, withHeader } from "../support/models";
import { applied, applyPass, edited, findingsOf } from "../support/passes";
import { expectSameOutputs } from "../support/run-models";

const simplified = (text: string, options = {}) => outline(parse(applied(simplify, text, options)));
const HOUSE = `<ir_version: 10, opset_import: ["" : 21, "house" : 1, "graphwright" : 1]>`;
const inHouse = `<domain: "house", opset_import: ["" : 21]>`;

test.each(filesUnder("test/cases/traps", ".onnxtxt"))("%s keeps its outputs", async (path) => {
  const before = readFileSync(path, "utf8");
  const after = applied(simplify, before);
  expect(applied(simplify, after)).toBe(after);
  await expectSameOutputs(before, after);
});

describe("findings", () => {
  const text = `g (float[4] x) => (float[4] y) <float one = {1}> {
    a = Identity (x) b = Identity (a) [scale] c = Mul (b, one) d = Identity (c) y = Neg (d) }`;

  test("there is one for each rule, with an action for each member", () => {
    const [identities, product] = findingsOf(simplify, text);
    expect(identities).toMatchObject({ code: "drop-identity", action: { gain: { nodes: 3 } } });
    expect(Array.from(identities.memberActions!, ({ title }) => title)).toEqual(Array(3).fill("Remove the Identity"));
    expect(product).toMatchObject({ code: "drop-no-op-arithmetic", action: { gain: { nodes: 1, bytes: 4 } } });
  });

  test("a member's key rewrites that node alone, and a finding's key all its members", () => {
    const [{ key, memberActions }] = findingsOf(simplify, text);
    const withKey = (chosen: string) =>
      outline(parse(edited(text, (editor) => applyPass(simplify, editor, defaultSettings, { findings: [chosen] }))));
    expect(withKey([...memberActions!][1].key)).toBe("a = Identity(x); c = Mul(a, 1); d = Identity(c); y = Neg(d)");
    expect(withKey(key)).toBe("c = Mul(x, 1); y = Neg(c)");
  });

  test("skipped rules are silent, and kept nodes and values stay with a reason", () => {
    expect(simplified(text, { skip: ["drop-identity"] })).toBe(
      "a = Identity(x); b = Identity(a); d = Identity(b); y = Neg(d)",
    );
    expect(findingsOf(simplify, text, { skip: ["drop-identity"] })).toHaveLength(1);
    expect(simplified(text, { keep: ["a", "scale"] })).toBe("a = Identity(x); c = Mul(a, 1); y = Neg(c)");
    const refusal = findingsOf(simplify, text, { keep: ["scale"] }).find(({ kind }) => kind === "refusal");
    expect(refusal?.message).toContain("`scale` is on the list of names to keep");
  });
});

describe("scopes", () => {
  test("a function's body gets Constant nodes, and relies only on what holds for all calls", async () => {
    const before = `${HOUSE} g (float[2,2] x, float[3,2] z) => (float[] y, float[] w) {
      y = house.F <order = [0, 1]> (x) w = house.F <order = [1, 0]> (z) }
      ${inHouse} F <order> (v) => (r) {
        t = Transpose <perm: ints = @order> (v)
        rows = Shape <end = 1> (v) columns = Shape <start = 1> (v)
        both = Mul (rows, columns) f = Cast <to = 1> (both) r = Mul (t, f) }`;
    const after = applied(simplify, before);
    expect(outline(parse(after))).toContain(
      "t = Transpose<perm>(v); rows = Shape<end=1>(v); columns = Constant<value>()",
    );
    await expectSameOutputs(before, after);
  });

  test("an input that some call omits is not taken for a constant", async () => {
    const before = `${HOUSE} g (float[4] x) => (float[4] y) <float k = {0}> { a = house.F (x, k) b = house.F (x) y = Add (a, b) }
      ${inHouse} F (v, low) => (r) { r = Clip (v, low) }`;
    await expectSameOutputs(before, applied(simplify, before));
  });

  test("calls of a function are merged, unless it draws random numbers", () => {
    const calls = (body: string) =>
      simplified(`${HOUSE} g (float[4] x) => (float[4] y) { a = house.F (x) b = house.F (x) y = Sub (a, b) }
        ${inHouse} F (v) => (r) { r = ${body} (v) }`);
    expect(calls("Neg")).toContain("y = Sub(a, a)");
    expect(calls("RandomUniformLike")).toContain("y = Sub(a, b)");
  });

  test("no reader is sent to a name that its own scope hides", async () => {
    const before = `g (float[4] x) => (float[4] y) <int64 n = {2}, bool go = {1}> {
      a = Identity (x)
      y = Loop (n, go, x) <body = b (int64 i, bool c, float[4] x) => (bool d, float[4] r) { d = Identity (c) r = Add (x, a) }> }`;
    const after = applied(simplify, before);
    expect(outline(parse(after))).toContain("r = Add(x, a)");
    await expectSameOutputs(before, after);
  });

  test("a constant that becomes an initializer gives up a name that an earlier subgraph has", () => {
    const after = applied(
      simplify,
      `g (float[4] x, bool c) => (float[4] y) {
        a = If (c) <then_branch = t () => (float[4] k) { k = Neg (x) }, else_branch = e () => (float[4] l) { l = Abs (x) }>
        k = Constant <value_float = 2.0> () y = Mul (a, k) }`,
    );
    expect(after).toContain("y = Mul (a, k_1)");
  });

  test("before IR 4, new initializers are listed as inputs, and subgraphs get none", async () => {
    const before = `<ir_version: 3, opset_import: ["" : 9]> g (float[4] x, bool c, float k = {2}) => (float[4] y) {
      n = Neg (k)
      y = If (c) <then_branch = t () => (float[4] a) { m = Abs (n) a = Mul (x, m) }, else_branch = e () => (float[4] b) { b = Add (x, n) }> }`;
    const after = applied(simplify, before);
    expect(parse(after).graph.inputs.map(({ value }) => value.name)).toEqual(["x", "c", "n"]);
    expect(outline(parse(after))).toContain("m = Constant<value>()");
    await expectSameOutputs(before, after);
  });
});

test.each([
  ["a newer opset", withHeader("g (float[4] x) => (float[4] y) { a = Identity (x) y = Neg (a) }", 99)],
  [
    "a namesake",
    `${HOUSE} g (float[4] x) => (float[4] y) { a = house.Identity (x) b = house.Identity (x) y = Add (a, b) }`,
  ],
  [
    "duplicates for recomputing",
    "g (float[4] x) => (float[4] y) { a = Neg (x) gw_recompute_a = Neg (x) y = Add (a, gw_recompute_a) }",
  ],
  [
    "a partition",
    `${HOUSE} g (float[4] x) => (float[4] y) { y = graphwright.Part (x) }
     <domain: "graphwright", opset_import: ["" : 21]> Part (v) => (r) { a = Identity (v) r = Neg (a) }`,
  ],
  [
    "a malformed node",
    "g (float[2,2] x) => (float[] y) { a = Transpose <perm = [0, 0]> (x) b = Transpose (a) y = Reshape (b) }",
  ],
])("the nodes stay in a model with %s", (_, text) => {
  expect(simplified(text)).toBe(outline(parse(text)));
});

describe("weights", () => {
  function withWeight(text: string, type: "float" | "float16", data: ArrayBufferView) {
    const editor = new Editor(parse(text));
    const content = new MemoryContent(new Uint8Array(data.buffer));
    const weight = new Tensor({ elementType: type, dims: [40, 50], content, external: { location: "w.data" } });
    editor.setInitializer([...editor.model.graph.initializers][0], weight);
    return editor;
  }
  const numbers = Float32Array.from({ length: 2000 }, (_, index) => index);

  test("what is made from an external weight is external unless it is small, and is worked out when it is read", () => {
    const editor = withWeight(
      `g (float[N,50] x) => (float[] y) <float w = {0}, float k = {2}> {
        t = Transpose (w) p = MatMul (x, t) q = Mul (p, k) y = Neg (q) }`,
      "float",
      numbers,
    );
    applyPass(simplify, editor);
    const [{ tensor }] = editor.model.graph.initializers;
    expect(tensor).toMatchObject({ dims: [50, 40], external: { location: "w.data" } });
    expect(tensor!.content).not.toBeInstanceOf(MemoryContent);
    const expected = Array.from(numbers, (_, index) => 2 * ((index % 40) * 50 + Math.floor(index / 40)));
    expect(tensor!.numbers()).toEqual(expected);
    expect(tensor!.content.read(162, 8)).toEqual(tensor!.bytes().slice(162, 170));
  });

  test("folded weights beyond the memory's share are read back from disk unchanged", () => {
    const spill = new Spill();
    spill.hold(Tensor.of("uint8", [32 << 20], new Uint8Array(32 << 20)));
    const [first, second] = [numbers, numbers.toReversed()].map((each) => spill.hold(Tensor.of("float", [2000], each)));
    expect(second.content).not.toBeInstanceOf(MemoryContent);
    expect([first.numbers(), second.numbers()]).toEqual([[...numbers], [...numbers].reverse()]);
    expect(Buffer.concat([...second.content.chunks()]).equals(second.bytes())).toBe(true);
  });

  test("a small part of an external weight is stored in the model", () => {
    const editor = withWeight(
      "g (float[50] x) => (float[] y) <float w = {0}, int64 i = {1}> { r = Gather (w, i) y = Add (x, r) }",
      "float",
      numbers,
    );
    applyPass(simplify, editor);
    expect([...editor.model.graph.initializers].map(({ tensor }) => [tensor?.dims, tensor?.external])).toEqual([
      [[50], undefined],
    ]);
  });

  test.each([
    [0x3c00, 1],
    [0x7800, 2],
  ])("half-precision weights of bits %i are scaled only if they stay finite", (bits, nodesLeft) => {
    // 17408 is the bit pattern of 4.
    const text =
      "g (float16[N,40] x) => (float16[] y) <float16 w = {0}, float16 k = {17408}> { p = MatMul (x, w) y = Mul (p, k) }";
    const editor = withWeight(text, "float16", new Uint16Array(2000).fill(bits));
    applyPass(simplify, editor);
    expect(editor.model.graph.nodeCount).toBe(nodesLeft);
  });
});
