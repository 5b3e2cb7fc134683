// The conformance suite shows with the same cases that ONNX Runtime has each fault.
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadModel } from "../../../server/formats/load";
import { allNodes } from "../../../server/ir/walk";
import { simplify } from "../../../server/passes/simplify";
import { specialize } from "../../../server/passes/specialize";
import { scratchFolder } from "../../support/files";
import { parse } from "../../support/models";
import { applied, findingsOf, runOn } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { outline } from "../outline";
import { EXTERNAL_DATA, faultCases } from "./cases";

const { "external-sizes": externalCases, ...otherCases } = faultCases;
const operatorsOf = (text: string) => allNodes(parse(text)).map(({ opType }) => opType);

describe.each(Object.entries(otherCases))("%s", (_, cases) => {
  test.each(cases)("is stepped around, and a second run leaves it at that, case %#", async ({ before, operators }) => {
    const after = applied(simplify, before);
    expect(operatorsOf(after).join(" ")).toBe(operators);
    expect(findingsOf(simplify, after).flatMap(({ action, code }) => (action ? code : []))).toEqual([]);
    await expectSameOutputs(before, after, { skipOptimizedRun: false });
  });
});

test.each(externalCases)(
  "sizes from a data file are stored in the model once they are read directly, case %#",
  async ({ before }) => {
    const at = scratchFolder();
    writeFileSync(at("external.bin"), EXTERNAL_DATA);
    writeFileSync(at("model.onnxtxt"), before);
    const model = loadModel(at("model.onnxtxt"));
    await runOn(model);
    const tensors = allNodes(model).flatMap((node) => node.tensor("value") ?? node.inputs[1]?.tensor ?? []);
    expect(tensors.map((tensor) => [tensor.numbers(), tensor.external])).toEqual([[[3, 4], undefined]]);
  },
);

test("a fault that the original meets too gets no copy", () => {
  const [{ careless }] = faultCases["pad-before-max-pool"];
  expect(operatorsOf(applied(simplify, careless))).toEqual(["Pad", "MaxPool"]);
});

test("one offer alone steps around a fault too", () => {
  const [{ before }] = faultCases["double-swish"];
  const after = applied(simplify, before, { choose: ({ code }) => code === "drop-identity" });
  expect(operatorsOf(after)).toEqual(["Sigmoid", "Expand", "Mul"]);
});

const SQUEEZE_IF = (condition: string) => `y = If (${condition}) <
  then_branch = t () => (a) { a = Squeeze (x, axes) }, else_branch = e () => (b) { b = Neg (x) }>`;

test("a failing branch that is known to be untaken holds nothing up, unless it stays", () => {
  const before = `g (float[2] x) => (float[?] y) <int32[1] narrow = {0}, bool never = {0}> {
    axes = Cast <to = 7> (narrow)  ${SQUEEZE_IF("never")} }`;
  expect(outline(parse(applied(simplify, before)))).toBe("y = Neg(x)");
  expect(operatorsOf(applied(simplify, before, { skip: ["inline-known-if"] }))).toContain("Cast");
});

test("an argument that hides a failing branch of a function is neither folded nor bound", () => {
  const before = `<ir_version: 10, opset_import: ["" : 18, "house" : 1]>
    g (float[2] x, bool c) => (float[?] y) <int32[1] narrow = {0}> { axes = Cast <to = 7> (narrow)  y = house.F (x, axes, c) }
    <domain: "house", opset_import: ["" : 18]> F (x, axes, c) => (y) { ${SQUEEZE_IF("c")} }`;
  for (const pass of [simplify, specialize]) expect(outline(parse(applied(pass, before)))).toBe(outline(parse(before)));
});

test("a branch loses a declared shape that the checker could come to see is wrong", async () => {
  const before = `g (float[2,3] x, bool c) => (float[?,?] y) <int32[2] narrow = {3, 2}> { y = If (c) <
    then_branch = t () => (float[2,3] a) { s = Cast <to = 7> (narrow)  a = Reshape (x, s) },
    else_branch = e () => (b) { b = Neg (x) }> }`;
  const after = applied(simplify, before);
  expect(after).toContain("(float[] a)");
  expect(operatorsOf(after)).toEqual(["If", "Reshape", "Neg"]);
  await expectSameOutputs(before, after);
});
