import { expect, test } from "vitest";
import { countNodes } from "../../../server/ir/walk";
import { defaultSettings } from "../../../server/passes/options/shared";
import { functionUsage, specialize } from "../../../server/passes/specialize";
import { canonical, parse } from "../../support/models";
import { applied, applyPass, edited, findingsOf } from "../../support/passes";
import {
  caseText,
  doublingNest,
  functionsOf,
  modelWith,
  operatorsOf,
  refusalOf,
  repeat,
  resultOf,
  step,
} from "./support";

const withKey = (text: string, key: string) =>
  edited(text, (editor) => applyPass(specialize, editor, defaultSettings, { findings: [key] }));

const threeCalls = modelWith(
  `<int64 n = {2}> {
    a = l.Rep <body = ${step("twice = Add (s, s)\n next = Neg (twice)")}> (n, x)
    c = l.Rep <body = ${step("next = Add (s, s)")}> (n, a)
    y = l.Rep <body = ${step("[named] other = Add (s, s)\n next = Neg (other)")}> (n, c) }`,
  repeat,
);
const scale = `Sc <k: float = 2.0> (v) => (r) { c = Constant <value_float: float = @k> ()\n r = Mul (v, c) }`;

test("three calls with two distinct arguments, up to renaming, make two clones", async () => {
  expect(findingsOf(specialize, threeCalls).map(({ message }) => message)).toEqual([
    "3 calls of `l.Rep` can use 2 clones with `body` and `n` built in.",
  ]);
  const after = applied(specialize, threeCalls);
  expect(functionsOf(after)).toEqual(["l.Rep_spec1", "l.Rep_spec2"]);
  expect(canonical(after)).toContain(") {\n  a = l.Rep_spec1 (x)\n  c = l.Rep_spec2 (a)\n  y = l.Rep_spec1 (c)");
  expect(await resultOf(after)).toEqual([64, 128]);
});

test("one call at a time leaves the others, and finds a clone that an earlier action made", () => {
  const next = (text: string, index: number) =>
    withKey(text, [...findingsOf(specialize, text)[0]!.memberActions!][index]!.key);
  const after = next(next(threeCalls, 0), 1);
  const usage = [...functionUsage(parse(after))].map(([fn, { calls, clones, cloneOf }]) => [
    fn.opType,
    calls.length,
    clones.length,
    cloneOf,
  ]);
  expect(usage).toEqual([
    ["Rep", 1, 1, undefined],
    ["Rep_spec1", 2, 0, "l.Rep"],
  ]);
});

test("the action for a function takes nested calls in turn, and no other function's", () => {
  const text = `${caseText("forwarded_argument").replace("(n1, x) }", "(n1, x)\n z = l.Sc (x) }")}
    <domain: "l", opset_import: ["" : 18]> ${scale}`;
  const findings = findingsOf(specialize, text);
  expect(functionsOf(withKey(text, findings[0]!.key))).toEqual(["l.Sc", "l.Twice_spec1", "l.Rep_spec1"]);
  expect(findings.at(-1)).toMatchObject({ code: "specialize-not-constant", severity: "hint" });
});

test("a default shares the clone of the same value given", () => {
  const text = modelWith(`{ u = l.Sc <k = 2.0> (x)\n y = l.Sc (u) }`, scale);
  expect(functionsOf(applied(specialize, text))).toEqual(["l.Sc_spec1"]);
});

test("arguments that capture different values in the same way share a clone", async () => {
  const call = (captured: string, input: string) =>
    `l.Rep <body = ${step(`next = Sub (s, ${captured})`)}> (n, ${input})`;
  const text = modelWith(`<int64 n = {2}> { v = Neg (x)\n u = ${call("v", "x")}\n y = ${call("x", "u")} }`, repeat);
  const after = applied(specialize, text);
  expect(canonical(after)).toContain("u = l.Rep_spec1 (x, v)\n  y = l.Rep_spec1 (u, x)");
  expect(await resultOf(after)).toEqual([1, 2]);
});

test("captures follow inputs that the call omits", async () => {
  const text = modelWith(
    `<int64 n = {1}> { y = l.F <body = ${step("next = Add (s, x)")}> (n, x) }`,
    `F <body> (n, v, low) => (r) { u = Clip (v, low)\n r = Loop (n, "", u) <body: graph = @body> }`,
  );
  expect(await resultOf(applied(specialize, text))).toEqual([2, 4]);
});

const choosing = `Pick (mode, v) => (r) {
  one = Constant <value_int = 1> ()
  c = Equal (mode, one)
  costly = Exp (v)
  r = If (c) <then_branch = a () => (float[2] o) { o = Neg (v) }, else_branch = b () => (float[2] o) { o = Abs (costly) }> }`;

test("a constant that picks a branch leaves only that branch's nodes", () => {
  expect(operatorsOf(applied(specialize, caseText("constant_selects_operator")), 0)).toEqual(["Neg"]);
  const text = modelWith(
    `<int64 m1 = {1}, int64 m2 = {2}, int64 m3 = {3}> { a = l.Pick (m1, x)\n b = l.Pick (m2, a)\n y = l.Pick (m3, b) }`,
    choosing,
  );
  const after = applied(specialize, text);
  expect([0, 1, 2].map((index) => operatorsOf(after, index))).toEqual([["Neg"], ["Exp", "Abs"], undefined]);
  expect(parse(after).graph.initializers.size).toBe(0);
  expect(parse(applied(specialize, text, { keep: ["m2"] })).graph.initializers.size).toBe(1);
});

test("an argument that nothing reads, a large constant and a float vector make no clone", () => {
  const text = modelWith(
    `<int64 unread = {1}, int64[9] many = {0, 0, 0, 0, 0, 0, 0, 0, 0}, float[2] w = {1, 2}> { y = l.F <a = 1> (unread, many, w, x) }`,
    `F <a> (k, many, w, v) => (r) { u = l.G <b: int = @a> (k, v)\n g = Gather (w, many)\n r = Add (u, w) }`,
    `G <b> (k, v) => (r) { r = Neg (v) }`,
  );
  expect([findingsOf(specialize, text), applied(specialize, text)]).toEqual([[], text]);
});

test("a graph that the function never reads is dropped without a clone, since its names can stop a runtime", async () => {
  const text = modelWith(
    `{ next = l.F <body = ${step("next = Add (s, x)")}> (x)\n y = Abs (next) }`,
    `F <body> (v) => (r) { r = Neg (v) }`,
  );
  const [offer] = findingsOf(specialize, text);
  expect(offer?.code).toBe("unread-graph-argument");
  const after = withKey(text, offer!.key);
  expect([after, functionsOf(after)]).toEqual([applied(specialize, text), ["l.F"]]);
  expect(await resultOf(after)).toEqual([1, 2]);
});

test("our own partitions are left alone", () => {
  const text = caseText("constant_selects_operator")
    .replaceAll('"l"', '"graphwright"')
    .replace("l.Act", "graphwright.Act");
  expect([findingsOf(specialize, text), applied(specialize, text)]).toEqual([[], text]);
});

test("a selector that is not constant says why", () => {
  const fed = modelWith(`{ y = l.Pick (m, x) }`, choosing).replace("(float[2] x)", "(float[2] x, int64 m)");
  expect(refusalOf(specialize, "specialize-not-constant", fed).message).toBe(
    "`m` picks a branch in `l.Pick`, but is not constant: `m` is an input.",
  );
  const overridable = fed.replace("{ y =", "<int64 m = {1}> { y =");
  expect(refusalOf(specialize, "specialize-not-constant", overridable).message).toContain("a caller can override");
});

test("a graph argument is not moved to an opset where it means something else", () => {
  const text = modelWith(
    `<int64 n = {1}> { y = l.Rep <body = ${step("next = Softmax (s)")}> (n, x) }`,
    `<domain: "l", opset_import: ["" : 11]> ${repeat}`,
  );
  refusalOf(specialize, "specialize-opset-conflict", text);
});

test("growth stops at the cap, says so, and does not go on in a second run", () => {
  const after = applied(specialize, doublingNest(30));
  expect(countNodes(parse(after))).toBeLessThan(5000);
  const { message, memberActions } = refusalOf(specialize, "specialize-growth-cap", after);
  expect(message).toMatch(/would need \d+ clones, which would add more than the cap of 2,000 nodes/);
  expect([...memberActions!].length).toBeGreaterThan(1);
});

test("the default pipeline multiplies a body only where that adds no nodes", () => {
  const sparingly = (model: string) => applied(specialize, model, { sparing: true });
  const text = caseText("constant_attribute");
  expect(sparingly(text)).toBe(text);
  expect(functionsOf(sparingly(caseText("omitted_attribute")))).toEqual(["l.Lk_spec1"]);
  const picking = modelWith(`<int64 m1 = {1}, int64 m2 = {2}> { a = l.Pick (m1, x)\n y = l.Pick (m2, a) }`, choosing);
  expect(functionsOf(sparingly(picking))).toHaveLength(2);
});
