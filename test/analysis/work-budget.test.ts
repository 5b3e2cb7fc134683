import { expect, test } from "vitest";
import { WorkBudget } from "../../server/analysis/work-budget";
import { countNodes } from "../../server/ir/walk";
import { parse } from "../support/models";
import { inferText } from "../support/shapes";

const IMPORTS = 'opset_import: ["" : 21, "local" : 1]';
const RESERVE = 1000;

/** Each function calls the next twice, so the text stands for about 3 * 2^depth nodes. */
function callTree(depth: number, leaf = "Neg (a)") {
  const functions = Array.from({ length: depth + 1 }, (_, index) => {
    const next = `local.f${index + 1}`;
    const body = index < depth ? `b = ${next} (a) c = ${next} (b)` : `c = ${leaf}`;
    return `<domain: "local", ${IMPORTS}> f${index} (a) => (c) { ${body} }`;
  });
  return `<ir_version: 10, ${IMPORTS}> g (float[n,3] x) => (y) { y = local.f0 (x) } ${functions.join("\n")}`;
}

test.each([
  ["a tree that a reserve can see the end of", callTree(16), RESERVE],
  ["a tree twice that size", callTree(17), 0],
  ["a tree of 2^40 calls", callTree(40), 0],
  ["a small recursion", callTree(3, "local.f0 (a)"), RESERVE],
])("the reserve of %s", (_, text, reserve) => {
  const model = parse(text);
  const budget = new WorkBudget(model, () => RESERVE);
  budget.spend(20 * countNodes(model) + reserve);
  expect(budget.isExhausted).toBe(false);
  budget.spend(1);
  expect(budget.isExhausted).toBe(true);
  budget.refill();
  expect(budget.isExhausted).toBe(false);
});

test("calls with equal arguments keep their shapes without a reserve", () => {
  expect(inferText(callTree(40)).type("y")).toBe("float[n,3]");
});
