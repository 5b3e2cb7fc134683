// The rules that only the passes for lower precision and for transformers use.
import { describe, expect, test } from "vitest";
import type { Rule } from "../../../server/rewrite/rule";
import { RuleSet } from "../../../server/rewrite/rule-set";
import { lowerMaskFill } from "../../../server/rewrite/rules/mask-fills";
import { fuseSimplifiedNormalization } from "../../../server/rewrite/rules/simplified-normalization";
import { parse, withHeader } from "../../support/models";
import { edited } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { outline } from "../outline";

const rewritten = (rule: Rule, text: string) => edited(text, (editor) => new RuleSet("test", [rule]).apply(editor));

describe("lower-mask-fill", () => {
  const masked = (fill: string, body: string) => `g (float[2,3] x) => (float[2,3] y)
    <float fill = {${fill}}, float zero = {0}, float one = {1}, bool[3] seen = {1,0,1}, int64[1] size = {3}> { ${body} }`;
  const softmax = "s = Add (x, mask) y = Softmax (s)";

  test.each([
    ["-3.4e38", `mask = Where (seen, zero, fill) ${softmax}`],
    ["-inf", "s = Where (seen, x, fill) y = Softmax (s)"],
    ["-1e9", `m = Cast <to = 1> (seen) hidden = Sub (one, m) mask = Mul (hidden, fill) ${softmax}`],
    ["1e9", `m = Cast <to = 1> (seen) hidden = Sub (m, one) mask = Mul (hidden, fill) ${softmax}`],
    ["0", `full = ConstantOfShape <value = float[1] {-1e9}> (size) mask = Where (seen, fill, full) ${softmax}`],
  ])("lowers %s in %s", async (fill, body) => {
    const before = masked(fill, body);
    const after = rewritten(lowerMaskFill, before);
    expect(after).toMatch(/\{-?10000(\.0)?\}/);
    await expectSameOutputs(before, after);
  });

  test.each([
    ["-1e9", "s = Where (seen, x, fill) y = LogSoftmax (s)"],
    ["-1e9", "s = Where (seen, x, fill) p = Softmax (s) y = Add (p, s)"],
    ["-1e9", "mask = Mul (x, fill) y = Softmax (mask)"],
    ["1e9", "s = Where (seen, x, fill) y = Softmax (s)"],
    ["-inf", "s = Where (seen, x, fill) p = Softmax (s) bad = IsNaN (p) y = Where (bad, zero, p)"],
  ])("leaves %s in %s", (fill, body) => {
    expect(rewritten(lowerMaskFill, masked(fill, body))).not.toContain("10000");
  });
});

describe("fuse-simplified-layer-normalization", () => {
  const norm = `g (float[2,4] x) => (float[2,4] y) <float two = {2}, float eps = {1e-6}, float[4] gain = {1,2,3,4}> {
    square = Pow (x, two) mean = ReduceMean <axes = [-1]> (square) sum = Add (mean, eps)
    root = Sqrt (sum) unit = Div (x, root) y = Mul (gain, unit) }`;

  test("gives the same outputs from one node", async () => {
    const before = withHeader(norm, 17);
    const after = rewritten(fuseSimplifiedNormalization, before);
    expect(outline(parse(after))).toMatch(/^y = SimplifiedLayerNormalization/);
    await expectSameOutputs(before, after);
  });
});
