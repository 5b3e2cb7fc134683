import { expect, test } from "vitest";
import { inline } from "../../../server/passes/inline";
import { defaultSettings } from "../../../server/passes/options/shared";
import { canonical } from "../../support/models";
import { applied, applyPass, edited, findingsOf } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { doublingNest, functionsOf, modelWith, refusalOf, resultOf } from "./support";

const nest = modelWith(
  `{ u = l.Outer (x)\n y = l.Outer (u) }`,
  `Outer (v) => (r) { u = l.Inner (v)\n r = Add (u, v) }`,
  `Inner (v) => (r) { r = Mul (v, v) }`,
  `Idle (v) => (r) { r = Abs (v) }`,
);

test("the model's calls are inlined to the bottom, and only functions that this left unused go", async () => {
  const after = applied(inline, nest);
  expect(canonical(after)).toContain(
    "Outer_u = Mul (x, x)\n  u = Add (Outer_u, x)\n  Outer_u_1 = Mul (u, u)\n  y = Add (Outer_u_1, u)",
  );
  expect(functionsOf(after)).toEqual(["l.Idle"]);
  await expectSameOutputs(nest, after, { exact: true });
});

test("each function has one hint, with actions for all its calls and for each", async () => {
  const [outer, inner, ...others] = findingsOf(inline, nest);
  expect([outer?.severity, outer?.action?.title, others]).toEqual(["hint", "Inline 2 calls of `l.Outer`", []]);
  const after = (key: string) =>
    edited(nest, (editor) => applyPass(inline, editor, defaultSettings, { findings: [key] }));
  expect(functionsOf(after(outer!.key))).toEqual(["l.Inner", "l.Idle"]);
  expect(functionsOf(after(inner!.key))).toEqual(["l.Outer", "l.Idle"]);
  const second = after([...outer!.memberActions!][1]!.key);
  expect(canonical(second)).toContain("u = l.Outer (x)\n  Outer_u = l.Inner (u)\n  y = Add (Outer_u, u)");
  await expectSameOutputs(nest, second, { exact: true });
});

test("outputs may be inputs, repeated or left out, and inputs may be omitted", async () => {
  const text = modelWith(
    `<float top = {1.5}> { a, b, c = l.F (x, "", top)\n d = l.F (x)\n y = Sum (a, b, c, d) }`,
    `F (v, low, high) => (r, v, r, spare) { r = Clip (v, low, high)\n spare = Neg (r) }`,
  );
  const after = applied(inline, text);
  expect(canonical(after)).toContain(`a = Clip (x, "", top)`);
  expect(canonical(after)).toContain(`d = Clip (x)`);
  expect(await resultOf(after)).toEqual([4, 7]);
});

test("a function's imports are merged if its operators mean the same", async () => {
  const text = modelWith(
    `{ y = l.F (x) }`,
    `<domain: "l", opset_import: ["" : 14, "ai.onnx.ml" : 1]> F (v) => (r) { u = Relu (v)\n r = ai.onnx.ml.Binarizer <threshold = 1.5> (u) }`,
  );
  const after = applied(inline, text);
  expect(after).toContain(`opset_import: ["" : 18, "ai.onnx.ml" : 1]`);
  expect(await resultOf(after)).toEqual([0, 1]);
});

test("an operator that changed between the two opsets is refused", () => {
  const text = modelWith(`{ y = l.F (x) }`, `<domain: "l", opset_import: ["" : 11]> F (v) => (r) { r = Softmax (v) }`);
  expect(refusalOf(inline, "inline-opset-conflict", text).message).toContain("`Softmax` may not mean at version 18");
});

test("a forwarded attribute keeps the callee's default", async () => {
  const text = modelWith(
    `{ u = Neg (x)\n y = l.Stage (u) }`,
    `Stage <leak> (v) => (r) { r = l.Act <slope: float = @leak> (v) }`,
    `Act <slope: float = 0.5> (v) => (r) { r = LeakyRelu <alpha: float = @slope> (v) }`,
  );
  expect(findingsOf(inline, text).map(({ code }) => code)).toEqual(["inlinable-call", "inline-lost-default"]);
  expect(await resultOf(applied(inline, text))).toEqual([-0.5, -1]);
});

test("a nest that would expand to a billion nodes is refused, and one call of it can still be inlined", () => {
  const text = doublingNest(30);
  const { memberActions } = refusalOf(inline, "inline-growth-cap", text);
  const after = edited(text, (editor) =>
    applyPass(inline, editor, defaultSettings, { findings: [[...memberActions!][0]!.key] }),
  );
  expect(functionsOf(after)).not.toContain("l.F0");
});

test("a kept call stays", () => {
  const text = modelWith(`{ [mine] y = l.F (x) }`, `F (v) => (r) { r = Neg (v) }`);
  expect(refusalOf(inline, "inline-pinned-name", text, ["mine"]).message).toContain("`mine`");
});

test("a function's declared types come along only after unknown operators, and without its symbols", () => {
  const text = modelWith(
    `{ y = l.F (x) }`,
    `F (v) => (r) <float[n,3] a, float[7] b> { a = l.Custom (v)\n b = Neg (a)\n r = Abs (b) }`,
  );
  expect(applied(inline, text)).toMatch(/"l" : 1\]>\nmain .* <\s*float\[\?,3\] F_a\s*> \{/);
});

test("undoing a partition and a holder gives the names back and drops our import", () => {
  const text = `<ir_version: 10, opset_import: ["" : 18, "graphwright" : 1]>
    main (float[N] x) => (float[N] y) { w = graphwright.merged1 ()\n [group] y = graphwright.part (x, w) }
    <domain: "graphwright", opset_import: ["" : 18]>
    merged1 () => (w) { w = Constant <value_float = 2.0> () }
    <domain: "graphwright", opset_import: ["" : 18]>
    part (x, w) => (y) <float[N] scaled> { [scale] scaled = Mul (x, w)\n [act] y = Relu (scaled) }`;
  expect(canonical(applied(inline, text, { keep: ["scaled"] }))).toBe(
    canonical(`<ir_version: 10, opset_import: ["" : 18]>
      main (float[N] x) => (float[N] y) <float[N] scaled> {
        w = Constant <value_float = 2.0> ()
        [scale] scaled = Mul (x, w)
        [act] y = Relu (scaled)
      }`),
  );
});
