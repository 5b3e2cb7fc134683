import { expect, test } from "vitest";
import { Constants } from "../../server/analysis/constants";
import { allGraphs, valuesDefinedIn } from "../../server/ir/walk";
import { parse } from "../support/models";

function analyse(body: string, maxElements = 100) {
  const model = parse(
    `g (float x, float bias, bool c) => () <float bias = {1}, float w = {3}, int8 q = {2}> { ${body} }`,
  );
  const y = allGraphs(model)
    .flatMap(valuesDefinedIn)
    .find(({ name }) => name === "y")!;
  const constants = new Constants(model, maxElements);
  const culprit = constants.culpritOf(y);
  return {
    culprit: culprit && `${culprit.reason} ${"node" in culprit ? culprit.node.label : culprit.value.name}`,
    numbers: constants.tensorOf(y)?.numbers(),
  };
}

test("a subgraph of literals has a value, sorted or not", () => {
  const body = "y = Add (a, a) a = Mul (w, k) k = Constant <value_float = 2.0> ()";
  expect(analyse(body)).toEqual({ culprit: undefined, numbers: [12] });
});

test("a subgraph may capture a constant", () => {
  const branches = "then_branch = t () => (float y) { y = Neg (a) }, else_branch = e () => (float n) { n = Neg (x) }";
  expect(analyse(`a = Neg (w) r = If (c) <${branches}>`).numbers).toEqual([3]);
});

test.each([
  ["a = Neg (x) y = Add (a, w)", "input x"],
  ["y = Add (w, bias)", "overridable bias"],
  ["y = Add (bias, x)", "input x"],
  ["r = RandomNormalLike (w) y = Neg (r)", "random r"],
  ["d = DequantizeLinear (q, w) y = Neg (d)", "quantization d"],
  ["h = house.Neg (w) y = Neg (h)", "not-evaluated h"],
  ["y = Neg (nowhere)", "undefined nowhere"],
  ["k = Constant <value = float[2] {1}> () y = Neg (k)", "unreadable k"],
  ["a = Neg (y) y = Neg (a)", "cycle a"],
])("%s is not constant because of %s", (body, culprit) => {
  expect(analyse(body)).toEqual({ culprit, numbers: undefined });
});

test("a constant beyond the cap has no value", () => {
  const body = "s = Constant <value_ints = [5]> () big = Expand (w, s) y = ReduceSum (big)";
  expect(analyse(body, 5).numbers).toEqual([15]);
  expect(analyse(body, 4)).toEqual({ culprit: undefined, numbers: undefined });
});

test("a long chain does not overflow the stack", () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => `v${index + 1} = Neg (v${index})`).join("\n");
  expect(analyse(`v0 = Neg (w) ${chain} y = Neg (v20000)`).numbers).toEqual([3]);
});
