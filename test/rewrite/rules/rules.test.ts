import { describe, expect, test } from "vitest";
import { simplify } from "../../../server/passes/simplify";
import { parse, withHeader } from "../../support/models";
import { applied, findingsOf } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { outline } from "../outline";
import { refusals } from "./refusals";
import { graph, rewrites } from "./rewrites";

describe.each(Object.entries(rewrites))("%s", (id, cases) => {
  test.each(cases)("gives the same outputs in fewer steps, case %#", async (text, expected, opset = 21) => {
    const before = withHeader(text, opset);
    expect(findingsOf(simplify, before).map(({ code }) => code)).toContain(id);
    const after = applied(simplify, before, { only: [id] });
    expect(outline(parse(after))).toBe(expected);
    expect(applied(simplify, after, { only: [id] })).toBe(after);
    // What the option `exact` lets through must keep every bit.
    const exact = applied(simplify, before, { only: [id], exact: true }) === after;
    await expectSameOutputs(before, after, { exact });
  });
});

describe.each(Object.entries(refusals))("%s", (code, cases) => {
  test.each(cases)("leaves the nodes and says why, case %#", (text, message, opset = 21) => {
    const before = withHeader(text, opset);
    const found = findingsOf(simplify, before).filter((finding) => finding.code === code);
    expect(found.map((finding) => finding.message).join("\n")).toContain(message);
    expect(outline(parse(applied(simplify, before)))).toBe(outline(parse(before)));
  });
});

test.each([
  ["narrow-shape", rewrites["narrow-shape"][0][0], "Python tools"],
  ["fuse-matmul-add", rewrites["fuse-matmul-add"][0][0], "4-bit quantizer"],
  [
    "merge-reshapes",
    graph(
      "int64[N,4] x",
      "int64[1] one = {1}, int64[1] two = {2}, float unit = {1}",
      "a = Unsqueeze (x, one) b = Unsqueeze (a, two) c = Cast <to = 1> (b) y = Sub (unit, c)",
    ),
    "transformer optimizer",
  ],
])("%s waits to be chosen where it would hinder ONNX Runtime's tools", (code, text, reason) => {
  const before = withHeader(text);
  const finding = findingsOf(simplify, before).find((each) => each.code === code);
  expect(finding).toMatchObject({ severity: "hint", action: { mustBeChosen: true } });
  expect(finding.notes.join()).toContain(reason);
  expect(outline(parse(applied(simplify, before)))).toBe(outline(parse(before)));
  const chosen = applied(simplify, before, { choose: (each) => each.code === code });
  expect(parse(chosen).graph.nodes.length).toBe(parse(before).graph.nodes.length - 1);
});

const header = `<ir_version: 10, opset_import: ["" : 21, "house" : 1]>`;
const fn = (name: string, body: string) =>
  `<domain: "house", opset_import: ["" : 21, "house" : 1]> ${name} (v) => (r) { ${body} }`;
const ROWS = "float[N,4] x";

/** The rules that look at the whole model: a text, and a part of it that goes. */
const leftovers: Record<string, [string, string | RegExp]> = {
  "remove-unused-initializer": [graph(ROWS, "float spare = {1}", "y = Neg (x)"), "spare"],
  "remove-unused-function": [
    `${header} ${graph(ROWS, "", "y = house.Outer (x)")} ${fn("Outer", "r = house.Inner (v)")} ${fn("Inner", "r = Neg (v)")} ${fn("Spare", "r = Abs (v)")}`,
    "Spare",
  ],
  "remove-unused-import": [`${header} ${graph(ROWS, "", "y = Neg (x)")}`, "house"],
  "remove-stale-value-info": [
    graph(ROWS, "float[N,5] a", "s = Shape (x) t = Abs (s) a = Reshape (x, t) y = Exp (a)"),
    "[N,5]",
  ],
  "sort-nodes": [graph(ROWS, "", "y = Exp (a) a = Neg (x)"), /Exp[^]*Neg/],
};

test.each(Object.entries(leftovers))("%s", async (id, [before, gone]) => {
  const after = applied(simplify, before, { choose: ({ code }) => code === id });
  expect(before).toMatch(gone);
  expect(after).not.toMatch(gone);
  await expectSameOutputs(before, after);
});

test("with `exact`, a rewrite that rounds leaves the nodes and says why", () => {
  const [[text, , opset = 21]] = rewrites["fuse-gelu"];
  const before = withHeader(text, opset);
  const refusal = findingsOf(simplify, before, { exact: true }).find(({ code }) => code === "simplify-not-exact");
  expect(refusal?.message).toContain("may not keep every bit");
  expect(applied(simplify, before, { exact: true })).not.toContain("Gelu");
});

test("every code has a case", () => {
  const codes = Object.keys(simplify.codes.entries);
  // The driver's tests have the veto.
  const covered = [...[rewrites, refusals, leftovers].flatMap(Object.keys), "simplify-not-exact", "simplify-vetoed"];
  expect(covered.sort()).toEqual(codes.toSorted());
});
