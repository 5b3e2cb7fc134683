import { expect, test } from "vitest";
import type { Condition } from "../../server/targets/definition";
import { rulesOf } from "../../server/targets/rules";

test.each<[Condition, string]>([
  [{ input: 0, type: ["float", "int8"] }, "input 0 must be of type float or int8"],
  [{ input: 0, type: { not: ["uint8"] } }, "input 0 must have a type other than uint8"],
  [{ input: 0, output: 0, scale: { same: true } }, "input 0 and output 0 must have the same scale"],
  [{ input: 0, scale: { above: 0 } }, "input 0 must have a scale above 0"],
  [{ input: 0, dims: { not: [0] } }, "input 0 must have a length other than 0 along every static axis"],
  [{ input: 2, axis: 0, dims: 1 }, "input 2 must have a length of 1 along axis 0"],
  [{ input: 1, size: 1 }, "input 1 must have 1 element"],
  [{ input: 1, size: { min: 1, max: 5 } }, "input 1 must have 1 to 5 elements"],
  [{ input: 1, size: { not: [0] } }, "input 1 must have an element count other than 0"],
  [{ inputCount: { min: 2 } }, "the node must have at least 2 inputs"],
  [{ input: 0, constant: true, when: [{ input: 1, rank: 2 }] }, "input 0 must be constant when input 1 has rank 2"],
  [
    { input: 0, rank: 2, when: [{ input: [1, 2], constant: true }] },
    "input 0 must have rank 2 when input 1 and input 2 are constant",
  ],
])("%j reads: %s", (condition, text) => {
  expect(rulesOf([condition]).map((rule) => rule.describe())).toEqual([text]);
});
