import { describe, expect, test } from "vitest";
import { currentShapes } from "../../../server/analysis/current-shapes";
import { checkValidity } from "../../../server/analysis/validity";
import { encodeMinifloat, minifloatFormats } from "../../../server/ir/minifloat";
import { Tensor } from "../../../server/ir/tensor";
import { allNodes } from "../../../server/ir/walk";
import { convert } from "../../../server/passes/float16/convert";
import { minimumCut } from "../../../server/passes/float16/min-cut";
import { inOtherPrecision } from "../../../server/passes/float16/tensors";
import { seededRandom } from "../../../server/runtime/data";
import { outline } from "../../rewrite/outline";
import { parse, withHeader } from "../../support/models";
import { edited } from "../../support/passes";
import { verifyWarm } from "../../support/run-models";
import { convertUnmeasured, weights } from "./support";

const converted = (text: string, kept: string[] = []) => edited(text, (editor) => convertUnmeasured(editor, kept));
const nodesOf = (text: string) =>
  outline(parse(text)).replaceAll("Cast<to=10>", "down").replaceAll("Cast<to=1>", "up").replaceAll("_float", "_");

async function expectSound(before: string, after: string) {
  const model = parse(after);
  expect(checkValidity(model, currentShapes(model)).map(({ message }) => message)).toEqual([]);
  expect((await verifyWarm(before, after, { minSqnr: 40, skipOptimizedRun: true })).verdict).toBe("same");
}

const X = "g (float[2,4] x) => (float[2,4] y)";
const HOUSE = `<ir_version: 10, opset_import: ["" : 21, "house" : 1]>`;

describe("casts", () => {
  test.each([
    [
      "stand only at the ports",
      `${X} <float c = {3}> { a = Mul (x, c) y = Add (a, x) }`,
      [],
      "x_16 = down(x); a = Mul(x_16, 3); y_16 = Add(a, x_16); y = up(y_16)",
    ],
    [
      "come before a Split whose parts are all kept",
      `${X} { a = Neg (x) p, q = Split <axis = 1, num_outputs = 2> (a) e = Exp (p) f = Exp (q) y = Concat <axis = 1> (e, f) }`,
      ["e", "f"],
      "x_16 = down(x); a = Neg(x_16); a_32 = up(a); p, q = Split<axis=1 num_outputs=2>(a_32); e = Exp(p); f = Exp(q); y = Concat<axis=1>(e, f)",
    ],
    [
      "do not round a value between two kept nodes",
      `${X} { a = Exp (x) t = Identity (a) b = Log (t) c = Neg (t) y = Add (b, c) }`,
      ["a", "b"],
      "a = Exp(x); t = Identity(a); t_16 = down(t); b = Log(t); b_16 = down(b); c = Neg(t_16); y_16 = Add(b_16, c); y = up(y_16)",
    ],
    [
      "of the model's own are retyped, or go",
      "g (uint8[4] x) => (float[4] y) { f = Cast <to = 1> (x) a = Neg (f) same = Cast <to = 1> (a) y = Abs (same) }",
      [],
      "f = down(x); a = Neg(f); y_16 = Abs(a); y = up(y_16)",
    ],
    [
      "leave a small constant in both types",
      `${X} <float c = {0.1}> { a = Mul (x, c) y = Add (a, c) }`,
      ["a"],
      "a = Mul(x, 0.1); a_16 = down(a); y_16 = Add(a_16, 0.1); y = up(y_16)",
    ],
    [
      "leave the scales of Resize alone",
      "g (float[1,2] x) => (float[1,4] y) <float[2] s = {1,2}> { y = Resize (x, , s) }",
      [],
      "x_16 = down(x); y_16 = Resize(x_16, _, {1,2}); y = up(y_16)",
    ],
    [
      "surround sizes",
      `g (float[N] x) => (float[N] y) { n = Size (x) f = Cast <to = 1> (n) r = Sqrt (f) y = Div (x, r) }`,
      [],
      "n = Size(x); f = up(n); r = Sqrt(f); r_16 = down(r); x_16 = down(x); y_16 = Div(x_16, r_16); y = up(y_16)",
    ],
  ])("%s", async (_, before, kept, expected) => {
    const after = converted(before, kept);
    expect(nodesOf(after)).toBe(expected);
    await expectSound(before, after);
  });
});

describe("bodies", () => {
  const branch = (name: string, operator: string) =>
    `${name} () => (float[2,4] ${name}_out) { ${name}_out = ${operator} (a) }`;

  test.each([
    [
      "both branches of an If",
      `g (float[2,4] x, bool c) => (float[2,4] y) { a = Neg (x)
        r = If (c) <then_branch = ${branch("t", "Abs")}, else_branch = ${branch("e", "Tanh")}> y = Neg (r) }`,
    ],
    [
      "a Loop with a carried value, a capture and a scan output",
      `g (float[2,4] x) => (float[3,2,4] y) <int64 n = {3}, bool on = {1}> { a = Neg (x)
        last, all = Loop (n, on, a) <body = b (int64 i, bool go, float[2,4] v) => (bool more, float[2,4] w, float[2,4] s) {
          more = Identity (go) w = Add (v, a) s = Abs (w) }> y = Add (all, last) }`,
    ],
    [
      "a Scan",
      `${X} <float[4] zero = {0,0,0,0}> { a = Neg (x) last, all = Scan <num_scan_inputs = 1,
        body = b (float[4] v, float[4] row) => (float[4] w, float[4] s) { w = Add (v, row) s = Abs (w) }> (zero, a) y = Neg (all) }`,
    ],
    [
      "a sequence",
      `${X} { a = Neg (x) none = SequenceEmpty () s = SequenceInsert (none, a) r = ConcatFromSequence <axis = 0> (s) y = Neg (r) }`,
    ],
    [
      "a function with two calls",
      `${HOUSE} ${X} { a = house.F (x) y = house.F (a) }
       <domain: "house", opset_import: ["" : 21]> F (v) => (r) { c = Constant <value_float = 0.5> () r = Mul (v, c) }`,
    ],
  ])("%s needs no casts but the ports'", async (_, before) => {
    const after = converted(before);
    expect(allNodes(parse(after)).filter((node) => node.is("Cast"))).toHaveLength(2);
    await expectSound(before, after);
  });

  test("a kept node in one branch is cast there", async () => {
    const before = `g (float[2,4] x, bool c) => (float[2,4] y) { a = Neg (x)
      r = If (c) <then_branch = ${branch("t", "Abs")}, else_branch = ${branch("e", "Tanh")}> y = Neg (r) }`;
    const after = converted(before, ["e_out"]);
    expect(nodesOf(after)).toContain("e_out = Tanh(a_32); e_out_16 = down(e_out)");
    await expectSound(before, after);
  });

  test.each([
    [
      "a function that is also called with integers",
      `${HOUSE} g (float[4] x, int64[4] i) => (float[4] y, int64[4] j) { a = Abs (x) y = house.F (a) j = house.F (i) }
       <domain: "house", opset_import: ["" : 21]> F (v) => (r) { r = Add (v, v) }`,
      "x_16 = down(x); a = Abs(x_16); a_32 = up(a); y = F(a_32); j = F(i); r = Add(v, v)",
    ],
    [
      "a sequence that the model returns",
      "g (float[4] x) => (seq(float[4]) y) { a = Abs (x) y = SequenceConstruct (a) }",
      "x_16 = down(x); a = Abs(x_16); a_32 = up(a); y = SequenceConstruct(a_32)",
    ],
    [
      "an unknown operator",
      `${HOUSE} ${X} { a = Abs (x) y = house.Secret (a) }`,
      "x_16 = down(x); a = Abs(x_16); a_32 = up(a); y = Secret(a_32)",
    ],
    [
      "an operator that the opset has only for float32",
      withHeader(`${X} <int64 axis = {1}> { y = CumSum (x, axis) }`, 13),
      "y = CumSum(x, 1)",
    ],
  ])("%s stays float32", (_, before, expected) => {
    expect(nodesOf(converted(before))).toBe(expected);
  });
});

test("a weight that a kept node reads too is stored once, in float32", () => {
  const before = `g (float[2,16] x) => (float[2,16] y) <${weights("w", [16, 16])}> { a = MatMul (x, w) y = MatMul (a, w) }`;
  const after = converted(before, ["a"]);
  expect(nodesOf(after)).toBe(
    "a = MatMul(x, <16x16>); a_16 = down(a); w_16 = down(<16x16>); y_16 = MatMul(a_16, w_16); y = up(y_16)",
  );
  expect(parse(after).graph.initializers.size).toBe(1);
});

test("the way back leaves no cast", () => {
  const before = `${X} <float c = {3}> { a = Mul (x, c) y = Exp (a) }`;
  const back = edited(converted(before), (editor) => convert(editor, { to: "float", treatmentOf: () => "convert" }));
  expect(nodesOf(back)).toBe(nodesOf(before));
  expect(back).not.toContain("float16");
});

test("weights round as the standard says, but stay finite and do not become 0", () => {
  const random = seededRandom("float16");
  const halfway = [1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 ** -14 - 2 ** -26, 3 * 2 ** -25];
  const usual = Float32Array.from([
    ...halfway,
    0,
    -0,
    65504,
    -Infinity,
    NaN,
    ...Array.from({ length: 5000 }, () => (random() < 0.5 ? -1 : 1) * 2 ** (39 * random() - 24)),
  ]);
  const narrowed = (numbers: Float32Array) => inOtherPrecision(Tensor.of("float", [numbers.length], numbers));
  const patterns = new Uint16Array(narrowed(usual).bytes().slice().buffer);
  expect([...patterns]).toEqual(Array.from(usual, (number) => encodeMinifloat(number, minifloatFormats.float16!)));
  expect(inOtherPrecision(narrowed(Float32Array.of(-1e9, 1e-12))).numbers()).toEqual([-65504, 2 ** -24]);
});

test("the cut is as small as any", () => {
  const random = seededRandom("cuts");
  const vertex = () => Math.floor(8 * random());
  for (let round = 0; round < 100; round++) {
    const nets = Array.from({ length: 9 }, () => Array.from({ length: 2 + Math.floor(2 * random()) }, vertex));
    const costOf = (isKept: (member: number) => boolean) =>
      nets.filter((net) => new Set(net.map(isKept)).size > 1).length;
    const all = Array.from({ length: 64 }, (_, bits) => costOf((member) => Boolean(((bits << 2) + 1) & (1 << member))));
    const side = minimumCut(nets, 0, 1);
    expect(costOf((member) => side.has(member))).toBe(Math.min(...all));
  }
});
