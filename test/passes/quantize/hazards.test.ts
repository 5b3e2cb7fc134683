import { expect, test } from "vitest";
import { describeFinding } from "../../../server/ir/wording";
import { inspectQuantized } from "../../../server/passes/quantize/hazards";
import { parse } from "../../support/models";

const told = (text: string, target?: string) =>
  inspectQuantized(parse(text), target).map((finding) => `${finding.code}: ${describeFinding(finding)}`);

const pair = (from: string, to: string, zero = "z") =>
  `${to}_q = QuantizeLinear (${from}, s, ${zero})  ${to} = DequantizeLinear (${to}_q, s, ${zero})`;

const layer = (nodes: string, { codes = "1,2,3,4", dims = "1,2,1,2", type = "uint8", biasScale = 0.25 } = {}) =>
  `g (float[1,2,2,2] x) => (y) <float s = {0.5}, ${type} z = {0}, uint8 middle = {128}, int8[${dims}] codes = {${codes}},
    int32[1] counts = {3}, float bs = {${biasScale}}> {
    w = DequantizeLinear (codes, s)  b = DequantizeLinear (counts, bs)  ${pair("x", "a")}  ${nodes} }`;
const CONV = `c = Conv (a, w, b)  ${pair("c", "y")}`;
const rectified = (zero: string) => layer(`c = Conv (a, w, b)  r = Relu (c)  ${pair("r", "y", zero)}`);

const dynamic = (codes: string, dims: string, scaling = "t = Mul (s, ws)  y = Mul (c, t)") =>
  `g (float[1,${dims[0]}] x) => (y) <int8[${dims}] w = {${codes}}, float ws = {0.5}> {
    q, s, z = DynamicQuantizeLinear (x)  p = MatMulInteger (q, w, z)  c = Cast <to = 1> (p)  ${scaling} }`;

test.each([
  ["a fused Conv", layer(CONV)],
  ["a Relu that the range repeats", rectified("z")],
  [
    "a float operator between two fused ones",
    layer(`c = Conv (a, w, b)  ${pair("c", "d")}  t = Tanh (d)  ${pair("t", "e")}  u = Sigmoid (e)  ${pair("u", "y")}`),
  ],
  ["large codes that the kernel does not pair", dynamic("1,127,127,1", "4,1")],
  ["a pair that adds up to 128", dynamic("127,-128,1,0", "2,2")],
  ["large codes at neighbouring positions of a filter", layer(CONV, { codes: "127,127,1,1" })],
  ["a depthwise filter", layer(CONV.replace("Conv", "Conv <group = 1>"), { codes: "127,127", dims: "1,1,1,2" })],
])("%s has no finding", (_, text) => expect(told(text)).toEqual([]));

test.each([
  [
    layer("y = Conv (a, w, b)"),
    /^quantized-layer-not-fused: CPU runs `y` in float, because its result `y` is used as float/,
  ],
  [layer(CONV, { type: "uint16" }), /layer-not-fused: .* its input is uint16/],
  [layer(CONV, { biasScale: 0.5 }), /layer-not-fused: .* its bias's scale/],
  [layer(`${CONV}  other = Neg (a)`, { type: "int8" }), /layer-not-fused: .* is int8 and has several readers/],
  [rectified("middle"), /layer-not-fused: .* the range after its `Relu`/],
  [
    layer(`t = Tanh (a)  ${pair("t", "y")}`),
    /pair-not-fused: .* after `x` .*\(2 places\).* `Tanh` has no integer kernel/,
  ],
  [dynamic("1,2", "2,1", "t = Mul (c, s)  y = Mul (t, ws)"), /layer-not-fused: .* one after the other/],
  [
    `g (int64[1] i) => (y) <int8[256] codes = {${Array(256).fill(1)}}, float s = {1}> { t = DequantizeLinear (codes, s)  y = Gather (t, i) }`,
    /layer-not-fused: All of the table/,
  ],
  [
    "g (uint8[1,1,2,2] x) => (y) <int8[1,1,1,1] w = {1}> { y = ConvInteger (x, w) }",
    /conv-integer-is-slow: .* several times/,
  ],
  [dynamic("1,-127,1,-2", "2,2"), /can-saturate: .* -127 next to -2/],
  [layer(CONV, { codes: "127,1,2,1" }), /can-saturate: .* 127 next to 2/],
])("case %# is explained", (text, expected) => expect(told(text)).toEqual([expect.stringMatching(expected)]));

test("what is wrong depends on the target", () => {
  const wide = layer(CONV, { codes: "127,1,2,1" });
  expect([told(wide, "wasm"), told(layer(CONV, { type: "uint16" }), "qnn")]).toEqual([[], []]);
  expect(told(wide, "coreml")).toEqual([expect.stringContaining("Core ML computes no QDQ model in integers")]);
});
