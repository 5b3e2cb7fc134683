import { expect, test } from "vitest";
import { allNodes } from "../../server/ir/walk";
import { inlineSubgraph } from "../../server/rewrite/inline-subgraph";
import { canonical } from "../support/models";
import { edited } from "../support/passes";
import { expectSameOutputs } from "../support/run-models";

async function withThenBranch(text: string) {
  const after = edited(text, (editor) => {
    const holder = allNodes(editor.model).find((node) => node.is("If"));
    inlineSubgraph(editor, holder!.subgraph("then_branch")!);
  });
  await expectSameOutputs(text, after);
  return canonical(after);
}

test("a branch's nodes and initializers take the If's place, and its outputs keep their names", async () => {
  const after = await withThenBranch(`g (float[2] x) => (float[2] y, float[2] z) <bool yes = {1}> {
    y, z = If (yes) <
      then_branch = a () => (float[2] sum, float[2] w) <float[2] w = {1, 2}, float[2] flipped> {
        flipped = Neg (x)
        sum = Add (flipped, w)
      },
      else_branch = b () => (float[2] p, float[2] q) { p = Abs (x) q = Abs (x) }>
  }`);
  expect(after).toBe(
    canonical(`g (float[2] x) => (float[2] y, float[2] z) <bool yes = {1}, float[2] w = {1, 2}, float[2] flipped> {
      flipped = Neg (x)
      y = Add (flipped, w)
      z = Identity (w)
    }`),
  );
});

test("names that the enclosing graph uses later are changed", async () => {
  const after = await withThenBranch(`g (float[2] x) => (float[2] z) <bool yes = {1}> {
    y = If (yes) <
      then_branch = a () => (float[2] o) { [step] t = Neg (x) o = Exp (t) },
      else_branch = b () => (float[2] p) { p = Abs (x) }>
    [step] t = Sin (y)
    z = Add (t, y)
  }`);
  expect(after).toContain("[step_1] t_1 = Neg (x)\n  y = Exp (t_1)");
});

test("in a function, a branch's initializers become Constant nodes", async () => {
  const after = await withThenBranch(`<ir_version: 8, opset_import: ["" : 18, "l" : 1]>
    g (float[2] x) => (float[2] y) { y = l.F (x) }
    <domain: "l", opset_import: ["" : 18]>
    F (v) => (r) {
      yes = Constant <value = bool {1}> ()
      r = If (yes) <
        then_branch = a () => (float[2] o) <float[2] w = {1, 2}> { o = Add (v, w) },
        else_branch = b () => (float[2] p) { p = Abs (v) }>
    }`);
  expect(after).toContain("w = Constant <value = float[2] {1.0, 2.0}> ()\n  r = Add (v, w)");
});
