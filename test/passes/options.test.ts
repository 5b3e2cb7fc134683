import { resolve } from "node:path";
import { expect, test } from "vitest";
import { settingsFrom } from "../../server/lsp/settings";
import { readText } from "../../server/passes/options/option";
import { allOptions } from "../../server/passes/registry";
import { withHeader } from "../support/models";
import { afterRecipe } from "../support/passes";
import { expectSameOutputs } from "../support/run-models";

test.each([
  ["dims", " a = 1 ,, b=0,", { a: 1, b: 0 }],
  ["dims", ",X[0]=1,past + 1=3", { "X[0]": 1, "past + 1": 3 }],
  ["dims", "a=1,max(a, b)=2,(c)=3", { a: 1, "max(a, b)": 2, "(c)": 3 }],
  ["dims", "constructor=2,__proto__=3", JSON.parse('{"constructor":2,"__proto__":3}')],
  ["dims", "a=b=2", { "a=b": 2 }],
  ["budget", "1.5 GiB", 1.5 * 2 ** 30],
  ["opset", "17", 17],
])("the option %s reads %s", (name, typed, value) => {
  expect(JSON.stringify(readText(allOptions[name], typed))).toBe(JSON.stringify(value));
});

test.each([
  ...["a", "a,b=2", "=1", "a=", "a=x,b=2", "a=-1", "a=1.5", "a=1e3", "a=99999999999999999"].map((typed) => [
    "dims",
    typed,
  ]),
  ...["", "-1", "1.5", "0x10"].map((typed) => ["opset", typed]),
  ...["", "lots", "-1"].map((typed) => ["budget", typed]),
])("the option %s refuses %s", (name, typed) => {
  expect(() => readText(allOptions[name], typed)).toThrow(/^Give /);
});

test("a setting loses only its bad entries, and one of the wrong form has its default", () => {
  const section = {
    keep: ["a", 3],
    skip: ["fuse-gelu", "nonsense"],
    dims: { n: 2, m: "3", k: -1 },
    target: 5,
    budget: "lots",
    fences: "no",
    minimumPartition: null,
  };
  expect(settingsFrom(section, "")).toEqual({
    ...settingsFrom({}, ""),
    keep: ["a"],
    skip: ["fuse-gelu"],
    dims: { n: 2 },
  });
});

test.each([
  [" None ", undefined],
  ["", undefined],
  [" CoreML ", "CoreML"],
  ["npu.target.json", resolve("/root", "npu.target.json")],
])("the setting of the target reads %j", (target, expected) => {
  expect(settingsFrom({ target }, "/root").target).toBe(expected);
});

const operatorsIn = (after: string) => after.match(/(?<== )[A-Z]\w+/g);

test("`exact` takes the rewrites that keep every bit, and leaves those that round or turn -0.0 into 0.0", async () => {
  const text =
    withHeader(`g (float[3,2] x) => (float[3,2] y, float[3,2] z) <float[2,2] w = {0.1, 0.2, 0.3, 0.7}, float[2] b = {0.3, 0.9}, float zero = {0}> {
    same = Identity (x)
    m = Gemm (same, w)
    y = Add (m, b)
    n = Neg (x)
    z = Add (n, zero)
  }`);
  expect(operatorsIn((await afterRecipe(text)).text)).toEqual(["Gemm", "Neg"]);
  const { text: exact } = await afterRecipe(text, undefined, { exact: true });
  expect(operatorsIn(exact)).toEqual(["Gemm", "Add", "Neg", "Add"]);
  await expectSameOutputs(text, exact, { exact: true });
});

test("`exact` leaves a weight computed, since the runtime multiplies by a stored one in another order", async () => {
  const elements = Array.from({ length: 600 }, (_, index) => Math.sin(index).toFixed(4));
  const text = withHeader(`g (float[4,300] x) => (float[4,2] y) <float[2,300] w = {${elements}}> {
    copy = Identity (w)
    t = Transpose (copy)
    y = MatMul (x, t)
  }`);
  const { text: exact } = await afterRecipe(text, undefined, { exact: true });
  expect(operatorsIn(exact)).toEqual(["Transpose", "MatMul"]);
  await expectSameOutputs(text, exact, { exact: true });
});

test("`exact` keeps a scale that becomes constant from the MatMul into which the runtime would move it", async () => {
  const text = withHeader(`g (float[n,3] x, float[3,3] w) => (float[n,3] y) {
    size = Shape <start = 1> (x)
    scale = Cast <to = 1> (size)
    scaled = Div (x, scale)
    y = MatMul (scaled, w)
  }`);
  expect(operatorsIn((await afterRecipe(text)).text)).toEqual(["Div", "MatMul"]);
  const { text: exact } = await afterRecipe(text, undefined, { exact: true });
  expect(operatorsIn(exact)).toEqual(["Div", "Expand", "MatMul"]);
  expect((await afterRecipe(exact, undefined, { exact: true })).text).toBe(exact);
  await expectSameOutputs(text, exact, { exact: true, skipOptimizedRun: false });
});
