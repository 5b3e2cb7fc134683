import { expect, test } from "vitest";
import { ruleCodes } from "../../../server/passes/rules/codes";
import { canonical, withHeader } from "../../support/models";
import { afterRules, findingsWith, header, pair, SWISH, swishModel } from "./support";

const vendor = (inputs: string, attributes = "") => `y = com.acme.Op ${attributes} (${inputs})`;
const nodesOf = (text: string) =>
  canonical(text)
    .split("\n")
    .filter((line) => /^ +\S.* = .*\)$/.test(line))
    .map((line) => line.trim());

test("a subgraph becomes a vendor's operator, whose domain is imported and whose result keeps its type", async () => {
  const { text, notes } = await afterRules(header() + SWISH, swishModel);
  expect(nodesOf(text)).toEqual(["act = com.acme.Swish (x)", "y = Neg (act)"]);
  expect(text).toMatch(/"com.acme" : 3/);
  expect(text).toContain("float[n,4] act");
  expect(notes).toEqual([
    "The rule `r` was applied in 1 place, and could not be checked by running. ONNX Runtime has no `com.acme.Swish` for the CPU.",
  ]);
});

test.each<[string, string, string, string[]]>([
  [
    "a variable takes an attribute, or else its default",
    pair("<a> (x) => (y) { y = LeakyRelu <alpha = @a> (x) }", `<a> (x) => (y) { ${vendor("x", "<slope = @a>")} }`),
    "g (float[4] x) => (float[4] y) { t = LeakyRelu <alpha = 0.25> (x)  y = LeakyRelu (t) }",
    ["t = com.acme.Op <slope = 0.25> (x)", "y = com.acme.Op <slope = 0.01> (t)"],
  ],
  [
    "a variable without a value is left out, unless the pattern gives it a default",
    pair(
      "<p, q: ints = [9]> (x) => (y) { t = Transpose <perm = @p> (x)  y = Transpose <perm = @q> (t) }",
      `<p, q> (x) => (y) { ${vendor("x", "<p = @p, q = @q>")} }`,
    ),
    "g (float[2,3] x) => (float[2,3] y) { t = Transpose (x)  y = Transpose (t) }",
    ["y = com.acme.Op <q = [9]> (x)"],
  ],
  [
    "a constant becomes an attribute, whether it is a node or an initializer",
    pair(
      "<k> (x) => (y) { c = Constant <value_float = @k> ()  y = Mul (x, c) }",
      `<k> (x) => (y) { ${vendor("x", "<k = @k>")} }`,
    ),
    "g (float[4] x) => (float[4] y) <float a = {2}> { b = Constant <value = float {3}> ()  t = Mul (a, x)  y = Mul (t, b) }",
    ["t = com.acme.Op <k = 2.0> (x)", "y = com.acme.Op <k = 3.0> (t)"],
  ],
  [
    "one constant of the pattern matches equal twins, and a float may differ in its seventh digit",
    pair(
      "(x) => (y) { c = Constant <value_float = 1.414214> ()  t = Div (x, c)  y = Sub (t, c) }",
      `(x) => (y) { ${vendor("x")} }`,
    ),
    "g (float[4] x) => (float[4] y) <float a = {1.4142135}, float b = {1.4142135}> { t = Div (x, a)  y = Sub (t, b) }",
    ["y = com.acme.Op (x)"],
  ],
  [
    "an attribute at its default equals one that is left out, across opsets that mean the same",
    pair("(x, s) => (y) { y = Reshape (x, s) }", `(x, s) => (y) { ${vendor("x, s")} }`),
    "g (float[4] x, int64[1] s) => (float[4] y) { y = Reshape <allowzero = 0> (x, s) }",
    ["y = com.acme.Op (x, s)"],
  ],
  [
    "declared types choose among the orders of a commutative operator",
    pair("(float[m,n] x, float[n] b) => (y) { y = Add (x, b) }", `(x, b) => (y) { ${vendor("x, b")} }`),
    "g (float[k,4] x, float[4] b) => (float[k,4] y) { y = Add (b, x) }",
    ["y = com.acme.Op (x, b)"],
  ],
  [
    "a pattern may have several outputs, whose readers then follow the new node",
    pair(
      "(x, z) => (y, sum) { sum = Add (x, z)  y = Relu (sum) }",
      "(x, z) => (y, sum) { y, sum = com.acme.Op (x, z) }",
    ),
    "g (float[4] x, float[4] z) => (float[4] y, float[4] n) { s = Add (x, z)  n = Neg (s)  y = Relu (s) }",
    ["y, s = com.acme.Op (x, z)", "n = Neg (s)"],
  ],
  [
    "siblings match through the value that they share",
    pair(
      "(x, v, w) => (a, b) { a = MatMul (x, v)  b = MatMul (x, w) }",
      "(x, v, w) => (a, b) { a, b = com.acme.Op (x, v, w) }",
    ),
    "g (float[2,2] x, float[2,2] v, float[2,2] w) => (float[2,2] y) { p = MatMul (x, v)  u = Neg (w)  q = MatMul (x, u)  y = Sub (p, q) }",
    ["u = Neg (w)", "q, p = com.acme.Op (x, u, v)", "y = Sub (p, q)"],
  ],
  [
    "a pattern may take Q and DQ nodes that it names",
    pair(
      "(x, s, z) => (y) { d = DequantizeLinear (x, s, z)  r = Relu (d)  y = QuantizeLinear (r, s, z) }",
      `(x, s, z) => (y) { ${vendor("x, z")} }`,
    ),
    "g (uint8[4] x, float s, uint8 z) => (uint8[4] y) { d = DequantizeLinear (x, s, z)  r = Relu (d)  y = QuantizeLinear (r, s, z) }",
    ["y = com.acme.Op (x, z)"],
  ],
  [
    "a later rule takes what an earlier one has made, custom operators included",
    SWISH + pair("(x) => (y) { s = com.acme.Swish (x)  y = Neg (s) }", `(x) => (y) { ${vendor("x")} }`, "second"),
    "g (float[4] x) => (float[4] y) { s = Sigmoid (x)  t = Mul (x, s)  y = Neg (t) }",
    ["y = com.acme.Op (x)"],
  ],
  [
    "a rule that saves no node leaves its own result alone",
    pair("(x) => (y) { y = Relu (x) }", `(x) => (y) { r = Relu (x)  ${vendor("r")} }`),
    "g (float[4] x) => (float[4] y) { y = Relu (x) }",
    ["y_Relu = Relu (x)", "y = com.acme.Op (y_Relu)"],
  ],
])("%s", async (_, rule, model, expected) => {
  expect(
    nodesOf(
      (await afterRules(header(13).replace("13", rule.includes("Reshape") ? "13" : "21") + rule, withHeader(model)))
        .text,
    ),
  ).toEqual(expected);
});

test("rules apply in branches and in functions, which import the domain too", async () => {
  const body = (x: string, y: string) => `s_${y} = Sigmoid (${x})  ${y} = Mul (${x}, s_${y})`;
  const model = `<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
    g (float[4] x, bool c) => (float[4] y) {
      y = If (c) <then_branch = t () => (float[4] a) { ${body("x", "a")} }, else_branch = e () => (float[4] b) { b = local.F (x) }>
    }
    <domain: "local", opset_import: ["" : 21]>
    F (p) => (q) { ${body("p", "q")} }`;
  const { text } = await afterRules(header() + SWISH, model);
  expect([text.match(/com.acme.Swish/g)?.length, text.match(/"com.acme" : 3/g)?.length]).toEqual([2, 2]);
  expect(text).not.toContain("Sigmoid");
});

const unary = (body: string, signature = "(x)") =>
  pair(`${signature} => (y) { ${body} }`, `(x) => (y) { ${vendor("x")} }`);
const CHAIN = unary("a = Abs (x)  b = Neg (a)  y = Relu (b)");
const TIMES_TWO = unary("c = Constant <value_float = 2.0> ()  a = Mul (x, c)  b = Neg (a)  y = Relu (b)");
const onVector = (body: string, rest = "") => `g (float[4] x${rest}) => (float[4] y) { ${body} }`;

const refusals: [code: string, rule: string, model: string, says: string, settings?: object][] = [
  [
    "rule-structure-differs",
    CHAIN,
    onVector("a = Exp (x)  b = Neg (a)  y = Relu (b)"),
    "`a` comes from `Exp`, where the pattern has `Abs`",
  ],
  [
    "rule-structure-differs",
    unary("a = Sub (x, x)  b = Neg (a)  y = Relu (b)"),
    onVector("a = Sub (x, z)  b = Neg (a)  y = Relu (b)", ", float[4] z"),
    "`x` would be both `x` and `z`",
  ],
  [
    "rule-attribute-differs",
    unary("y = Softmax <axis = 0> (x)"),
    onVector("y = Softmax (x)"),
    "`axis` of `y` is `-1`, where the pattern has `0`",
  ],
  [
    "rule-attribute-differs",
    unary("y = Elu (x)"),
    onVector("y = Elu <alpha = 2.0> (x)"),
    "`alpha` of `y` is `2.0`, where the pattern has `1.0`",
  ],
  [
    "rule-attribute-differs",
    unary("t = Elu <alpha = @a> (x)  y = Elu <alpha = @a> (t)", "<a> (x)"),
    onVector("t = Elu <alpha = 2.0> (x)  y = Elu (t)"),
    "where `@a` is `1.0` already",
  ],
  [
    "rule-attribute-differs",
    pair(
      "<p> (x) => (y) { y = Transpose <perm = @p> (x) }",
      `<p> (x) => (y) { c = Constant <value_ints = @p> ()  ${vendor("x, c")} }`,
    ),
    onVector("y = Transpose (x)"),
    "`@p` is not set",
  ],
  [
    "rule-constant-differs",
    TIMES_TWO,
    onVector("k = Constant <value_float = 2.00001> ()  a = Mul (x, k)  b = Neg (a)  y = Relu (b)"),
    "`k` is `float {2.00001}`, where the pattern has `float {2",
  ],
  [
    "rule-constant-differs",
    TIMES_TWO,
    onVector("a = Mul (x, k)  b = Neg (a)  y = Relu (b)", ", float k = {2}"),
    "`k` can be overridden",
  ],
  [
    "rule-type-differs",
    unary("y = Relu (x)", "(float16[] x)"),
    onVector("y = Relu (x)"),
    "`x` is `float[4]`, which is not known to fit the pattern's `float16[]`",
  ],
  [
    "rule-type-differs",
    unary("y = Relu (x)", "(float[n,n] x)"),
    "g (float[a,b] x) => (float[a,b] y) { y = Relu (x) }",
    "`float[n,n]`",
  ],
  [
    "rule-opset-differs",
    unary("y = Softmax (x)").replace('"pattern"', '"pattern", opset_import: ["" : 11]'),
    onVector("y = Softmax (x)"),
    "`Softmax` changed in opset 13",
  ],
  [
    "rule-makes-cycle",
    pair("(x, z) => (a, y) { a = Abs (x)  y = Sub (a, z) }", "(x, z) => (a, y) { a, y = com.acme.Op (x, z) }"),
    onVector("a = Abs (x)  n = Neg (a)  y = Sub (a, n)"),
    "the pattern computes `a`",
  ],
  [
    "rules-value-is-shared",
    SWISH,
    onVector("s = Sigmoid (x)  t = Mul (x, s)  y = Add (t, s)"),
    "`s` is also read by `y`",
  ],
  [
    "rules-name-must-stay",
    SWISH,
    onVector("s = Sigmoid (x)  t = Mul (x, s)  y = Neg (t)"),
    "names to keep",
    { keep: ["t"] },
  ],
  [
    "rules-keeps-quantization",
    unary("y = Relu (x)"),
    "g (uint8[4] q, float s) => (uint8[4] y) { x = DequantizeLinear (q, s)  r = Relu (x)  y = QuantizeLinear (r, s) }",
    "forms a unit",
  ],
  [
    "rules-keeps-randomness",
    unary("y = RandomNormalLike (x)"),
    onVector("y = RandomNormalLike (x)"),
    "draws new numbers",
  ],
  [
    "rules-strands-node",
    pair("(x, z) => (y) { y = Sub (x, z) }", `(x) => (y) { ${vendor("x")} }`),
    onVector("z = com.microsoft.nchwc.Foreign (x)  y = Sub (x, z)"),
    "Nothing would read `z`",
  ],
  [
    "rules-opset-lacks-operator",
    pair("(x) => (y) { y = Relu (x) }", "(x) => (y) { y = Swish (x) }").replace(
      '"replacement"',
      '"replacement", opset_import: ["" : 24]',
    ),
    onVector("y = Relu (x)"),
    "Opset 21 has no Swish",
  ],
  ["rules-rounds-before-step", SWISH, onVector("s = Sigmoid (x)  t = Mul (x, s)  y = Floor (t)"), "a whole step"],
  [
    "rules-runtime-fault",
    pair(
      "(x) => (y) { y = Abs (x) }",
      "(x) => (y) { y = AveragePool <kernel_shape = [2, 2], pads = [0, 0, 1, 1], count_include_pad = 1> (x) }",
    ),
    "g (float[1,1,4,4] x) => (float[1,1,?,?] y) { y = Abs (x) }",
    "miscounts the padding",
  ],
];

test.each(refusals)("%s, case %#", (code, rule, model, says, settings) => {
  const text = withHeader(model).replace('"" : 21', '"" : 21, "com.microsoft.nchwc" : 1');
  const findings = findingsWith(header() + rule, text, settings);
  expect(findings.map((finding) => finding.code)).toEqual([code]);
  expect(findings[0].message).toContain(says);
});

test("a symmetric pattern is offered once for its nodes", () => {
  const rule = pair("(x) => (a, b) { a = Neg (x)  b = Neg (x) }", "(x) => (a, b) { a, b = com.acme.Op (x) }");
  const [finding] = findingsWith(header() + rule, withHeader(onVector("a = Neg (x)  b = Neg (x)  y = Sub (a, b)")));
  expect(finding.subjects).toHaveLength(1);
});

test("every refusal has a case", () => {
  const codes = Object.entries(ruleCodes.entries).flatMap(([code, { kind }]) => (kind === "refusal" ? code : []));
  expect([...new Set(refusals.map(([code]) => code))].sort()).toEqual(codes.sort());
});

test("less than half of a pattern is silence, and a run says that the rule found nothing", async () => {
  const model = withHeader(onVector("b = Exp (x)  y = Relu (b)"));
  expect(findingsWith(header() + CHAIN, model)).toEqual([]);
  expect(await afterRules(header() + CHAIN, model)).toEqual({
    text: model,
    notes: ["The pattern of the rule `r` is nowhere in the model."],
  });
});

test("a deep symmetric pattern that almost matches is given up in time", () => {
  const ladder = (first: string) =>
    `v0 = ${first} (x)  ${Array.from({ length: 40 }, (_, at) => `c${at} = Constant <value_float = ${at}.0> ()  v${at + 1} = Add (v${at}, c${at})`).join("  ")}  y = Neg (v40)`;
  const findings = findingsWith(header() + unary(ladder("Abs")), withHeader(onVector(ladder("Exp"))));
  expect(findings.map(({ code }) => code)).toEqual(["rule-structure-differs"]);
});
