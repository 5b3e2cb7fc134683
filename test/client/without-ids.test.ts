import { expect, test } from "vitest";
import { withoutIds } from "../../client/without-ids";

test.for([
  ["the base line", '@base "3f9a0c"\n<ir_version: 10>', "<ir_version: 10>"],
  ["a node's id, but not its label", 'y = Relu (x)  @"/l.0/Relu" @k3f9.12', 'y = Relu (x)  @"/l.0/Relu"'],
  ["a tensor's reference", 'float[64] w = @k3f9.7 in "m.data",', 'float[64] w = {…} in "m.data",'],
  ["nothing in a string", 'y = F <s = "a \\" @b.c"> (x)', 'y = F <s = "a \\" @b.c"> (x)'],
  ["no attribute reference", "y = Elu <alpha: float = @k> (x)", "y = Elu <alpha: float = @k> (x)"],
])("a diff drops %s", ([, view, expected]) => {
  expect(withoutIds(view)).toBe(expected);
});
