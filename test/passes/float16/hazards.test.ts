import { describe, expect, test } from "vitest";
import { describeFinding } from "../../../server/ir/wording";
import { repairFloat16 } from "../../../server/passes/float16/hazards";
import { codes } from "../../../server/passes/float16/hazards/codes";
import { findOverflows } from "../../../server/passes/float16/hazards/findings";
import { canonical, parse } from "../../support/models";
import { afterRecipe, findingsOf } from "../../support/passes";
import { runtime, verifyWarm } from "../../support/run-models";

/** The text syntax writes a float16 by its bits. */
const BITS = { one: 15360, two: 16384, epsilon: 168, tiniest: 1, lowest: 64511, largest: 31743, thousand: 25552 };

const norm = (
  epsilon: number,
) => `g (float16[2,8] x) => (float16[2,8] y) <float16 e = {${epsilon}}, int64[1] last = {-1}> {
  a = Abs (x)  s = Mul (a, a)  m = ReduceMean (s, last)  v = Add (m, e)  r = Sqrt (v)  n = Div (a, r)  y = Neg (n) }`;
const masked = (
  declaration: string,
  nodes: string,
) => `g (float16[2,4] x, bool[2,4] hide) => (float16[2,4] y) <${declaration}> {
  ${nodes}  y = Softmax (masked) }`;
const scaled = (operator: string, constant: string) =>
  `g (float16[3] x) => (float16[3] y) <${constant}> { y = ${operator} (x, c) }`;

const cases: [code: string, text: string, says: string, repaired?: string][] = [
  ["float16-spelled-out-norm", norm(BITS.epsilon), "at `s`", "Abs Cast Mul ReduceMean Add Sqrt Div Cast Neg"],
  [
    "float16-tiny-epsilon",
    `g (float16[3] x, float16[3] n) => (float16[3] y) <float16 e = {${BITS.tiniest}}> { d = Max (n, e)  y = Div (x, d) }`,
    "with 6e-8",
    "Cast Max Cast Div Cast",
  ],
  [
    "float16-mask-fill",
    masked(`float16 fill = {${BITS.lowest}}, float16 zero = {0}`, "m = Where (hide, fill, zero)  masked = Add (x, m)"),
    "-65,504, which overflows",
    "Where Add Softmax",
  ],
  [
    "float16-mask-fill",
    masked(
      "float fill = {-3e38}, float zero = {0}",
      "m = Where (hide, fill, zero)  h = Cast <to = 10> (m)  masked = Add (x, h)",
    ),
    "infinite in float16",
    "Where Cast Add Softmax",
  ],
  [
    "float16-long-sum",
    "g (float16[1,1,64,64] x) => (float16[1,1,1,1] y) { y = GlobalAveragePool (x) }",
    "average 16",
    "Cast GlobalAveragePool Cast",
  ],
  [
    "float16-long-product",
    "g (float16[1,4096] x, float16[4096,1] w) => (float16[1,1] y) { y = MatMul (x, w) }",
    "4,096 terms",
    "Cast Cast MatMul Cast",
  ],
  [
    "float16-positions",
    `g (int64[3] at) => (float16[1,3] y) <float16 f = {${BITS.two}}, int64[1] first = {0}> {
      p = Cast <to = 10> (at)  u = Unsqueeze (p, first)  a = Mul (u, f)  s = Sin (a)  y = Neg (s) }`,
    "with sizes or positions",
    "Cast Unsqueeze Mul Sin Cast Neg",
  ],
  ["float16-damaged-constant", scaled("Mul", `float16 c = {${BITS.largest}}`), "probably clamped"],
  ["float16-damaged-constant", scaled("Add", `float16[3] c = {28898, 28898, ${BITS.one}}`), "stops at 10,000"],
  ["float16-damaged-constant", scaled("Mul", `float16 c = {${BITS.tiniest}}`), "is 6e-8"],
  ["float16-damaged-constant", scaled("Div", "float16 c = {0}"), "too small"],
  ["float16-damaged-constant", norm(0), "is 0 in float16"],
];

const operatorsIn = (text: string) =>
  parse(text)
    .graph.nodes.map(({ opType }) => opType)
    .join(" ");
const repaired = (text: string, key: string) =>
  afterRecipe(text, [{ pass: repairFloat16.id, selection: { findings: [key] } }]);

describe.each(cases)("%s, case %#", (code, text, says, after) => {
  test("is found, and a repair removes it and keeps the results", async () => {
    const finding = findingsOf(repairFloat16, text).find((each) => each.code === code);
    expect(describeFinding(finding)).toContain(says);
    expect(finding.action !== undefined).toBe(after !== undefined);
    if (!after) return;
    const result = await repaired(text, finding.key);
    expect(operatorsIn(result.text)).toBe(after);
    expect(findingsOf(repairFloat16, result.text)).toEqual([]);
    if (code === "float16-spelled-out-norm") expect((await verifyWarm(text, result.text)).verdict).toBe("same");
  });
});

test("every code has a case", () => {
  expect(new Set([...cases.map(([code]) => code), "float16-overflow"])).toEqual(new Set(Object.keys(codes.entries)));
});

test.each([
  ["a norm in float32", norm(1).replaceAll("float16", "float")],
  ["a fill that replaces the scores", masked(`float16 fill = {${BITS.lowest}}`, "masked = Where (hide, fill, x)")],
  ["a bound at the end of the range", scaled("Min", `float16 c = {${BITS.largest}}`)],
  ["a short sum", "g (float16[1,1,7,7] x) => (float16[1,1,1,1] y) { y = GlobalAveragePool (x) }"],
])("%s is no hazard", (_, text) => expect(findingsOf(repairFloat16, text)).toEqual([]));

test("the whole pass leaves a long product alone", async () => {
  const [, text] = cases.find(([code]) => code === "float16-long-product");
  expect(canonical((await afterRecipe(text, [{ pass: repairFloat16.id }])).text)).toBe(canonical(text));
});

test("a run finds an overflow that the CPU hides, and the repair moves only the nodes that meet it", async () => {
  const text = `g (float16[4] x) => (float16[4] y) <float16 k = {${BITS.thousand}}> {
    e = Exp (x)  a = Add (e, k)  big = Mul (a, k)  root = Sqrt (big)  y = Neg (root) }`;
  const [finding, ...others] = await findOverflows(parse(text), { runtime });
  expect([finding.message, others]).toEqual([expect.stringMatching(/^`big` reaches 1e6 on generated inputs/), []]);
  const result = await repaired(text, finding.key);
  expect(operatorsIn(result.text)).toBe("Exp Add Cast Mul Sqrt Cast Neg");
  expect(await findOverflows(parse(result.text), { runtime })).toEqual([]);
});

test("the whole pass mends the types that a converter has left wrong", async () => {
  const text = `g (bool[1,2] c, float16[1,2] x) => (float16[1,4] y) <float16[1,2] a, float16[2] s = {${BITS.one}, ${BITS.two}}> {
    a = Cast <to = 1> (c)  b = Add (a, x)  y = Resize (b, "", s) }`;
  const result = await afterRecipe(text, [{ pass: repairFloat16.id }]);
  expect(result.notes).toContain("Mended 2 wrong types.");
  expect([operatorsIn(result.text), result.text]).toEqual([
    "Cast Add Cast Resize",
    expect.stringContaining("Cast <to = 10> (c)"),
  ]);
});
