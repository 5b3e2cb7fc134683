// Graphs that come close to a rule's pattern, and for which its usual replacement would be wrong.
import { expect, test } from "vitest";
import { simplify } from "../../../server/passes/simplify";
import { applied } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { graph } from "./rewrites";

test.each([
  [
    "a piece of a Split that is the target of a Reshape, and not its data",
    `g (float[M,N] z, float[1,N] x) => (int64 rows, float[N] y) <int64[1] first = {0}> {
      shape = Shape (z)
      m, n = Split <num_outputs = 2> (shape)
      rows = Squeeze (m, first)
      y = Reshape (x, n)
    }`,
  ],
  [
    "a Gemm whose transB is true without being 1",
    graph(
      "float[N,2] x",
      "float[2,2] w = {1, 2, 3, 4}, float[2] s = {2, 5}",
      "a = Gemm <transB = 2> (x, w) y = Mul (a, s)",
    ),
  ],
  [
    "a SplitToSequence with both a split and keepdims = 0",
    graph("float[3,2] x", "int64 one = {1}", "s = SplitToSequence <keepdims = 0> (x, one) y = SequenceAt (s, one)"),
  ],
])("%s keeps its outputs", (_, before) => expectSameOutputs(before, applied(simplify, before)));

test("a Resize with empty sizes goes by its scales, which may keep the shape without being 1", () => {
  const constants = "float[4] scales = {1, 1, 1.2, 1.2}, int64[0] sizes = {}";
  const before = graph("float[1,1,3,3] x", constants, 'y = Resize <mode = "linear"> (x, "", scales, sizes)');
  expect(applied(simplify, before)).toContain("Resize");
});
