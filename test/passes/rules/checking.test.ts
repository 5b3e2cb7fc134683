import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Rejection } from "../../../server/ir/errors";
import { parse, withHeader } from "../../support/models";
import { runOn } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { afterRules, header, pair, rulesFile } from "./support";

/** The native runtime starts several times faster. */
const runs = { runtime: "auto", inputs: [] };

const run = (text: string, model: string) =>
  runOn(parse(withHeader(model)), [{ pass: "rules" }], { rules: [rulesFile(header() + text)], runs });

test("right rules are run at each place, with computed shapes, and a shrinking one takes its own results", async () => {
  const text =
    pair("(x) => (y) { a = Relu (x)  y = Relu (a) }", "(x) => (y) { y = Relu (x) }", "once") +
    pair("(x) => (y) { a = Neg (x)  y = Neg (a) }", "(x) => (y) { y = Identity (x) }", "cancel") +
    pair(
      "(x, s) => (y) { a = Reshape (x, s)  y = Abs (a) }",
      "(x, s) => (y) { a = Abs (x)  y = Reshape (a, s) }",
      "swap",
    );
  const model = withHeader(`g (float[n,6] x) => (float[n,2,3] y) <int64[2] rest = {2,3}> {
    batch = Shape <end = 1> (x)
    sizes = Concat <axis = 0> (batch, rest)
    split = Reshape (x, sizes)
    a = Abs (split)  b = Neg (a)  c = Neg (b)  d = Relu (c)  e = Relu (d)  y = Relu (e)
  }`);
  const after = await afterRules(header() + text, model, { runs });
  expect(after.notes).toEqual(
    ["`once` was applied in 2 places", "`cancel` was applied in 1 place", "`swap` was applied in 1 place"].map(
      (start) => `The rule ${start}, where both sides agree on generated inputs.`,
    ),
  );
  expect(parse(after.text).graph.nodes.map(({ opType }) => opType)).toEqual([
    "Shape",
    "Concat",
    "Abs",
    "Reshape",
    "Relu",
  ]);
  await expectSameOutputs(model, after.text);
});

test("a rule that holds for one weight and not for the next is rejected, with its place and the model's", async () => {
  const weights = (value: number) => `{${Array(300).fill(value).join()}}`;
  const model = `g (float[300] x) => (float[300] y) <float[300] zeros = ${weights(0)}, float[300] ones = ${weights(1)}> { t = Sub (x, zeros)  y = Sub (t, ones) }`;
  const failure = await run(pair("(x, b) => (y) { y = Sub (x, b) }", "(x) => (y) { y = Identity (x) }"), model).catch(
    (error) => error,
  );
  expect(failure).toBeInstanceOf(Rejection);
  expect(failure.message).toMatch(/house\.onnxrules:5:1: The rule `r` is wrong at `y`, so no rule was applied\. .*`y`/);
});

test("a rule that holds only for a batch of 1 is rejected", async () => {
  const rule = pair(
    "(x) => (y) { y = ReduceMax (x) }",
    "(x) => (y) { a = Constant <value_ints = [1]> ()  y = ReduceMax (x, a) }",
  );
  await expect(run(rule, "g (float[batch,4] x) => (float[1,1] y) { y = ReduceMax (x) }")).rejects.toThrow(
    "is wrong at `y`",
  );
});

test("an approximation is held to the accuracy that it states, and the run changes numbers", async () => {
  const rule = pair("(x) => (y) { y = Gelu (x) }", "(x) => (y) { y = com.microsoft.FastGelu (x) }");
  const model = "g (float[8,32] x) => (float[8,32] y) { y = Gelu (x) }";
  const stating = (decibels: number) => rule.replace('"replacement"', `"replacement", min_sqnr: ${decibels}`);
  await expect(run(stating(120), model)).rejects.toThrow("is wrong at `y`");
  const { notes, changes } = await run(stating(50), model);
  expect([notes.join(), changes]).toEqual([expect.stringContaining("agree to 50 dB"), "numbers"]);
});

test("a saved plan replays, says what it has not checked, and refuses a rule that has changed", async () => {
  const rule = pair("(x) => (y) { a = Abs (x)  y = Abs (a) }", "(x) => (y) { y = Abs (x) }");
  const path = rulesFile(header() + rule);
  const modelFor = (name: string) =>
    parse(withHeader(`g (float[4] x) => (float[4] ${name}) { a = Abs (x)  ${name} = Abs (a) }`));
  const { replay, notes } = await runOn(modelFor("y"), [{ pass: "rules" }], { rules: [path], runs });
  writeFileSync(path, `# A comment changes no rule.\n${header()}${rule}`);
  expect((await runOn(modelFor("y"), replay)).notes).toEqual(notes);
  expect((await runOn(modelFor("other"), replay)).notes.join()).toContain("plan was made for another model");
  writeFileSync(path, header() + rule.replace("y = Abs (x)", "y = Neg (x)"));
  await expect(runOn(modelFor("y"), replay)).rejects.toThrow("is not as it was when it was checked");
});

test("a saved plan does not vouch for other weights under the same names", async () => {
  const path = rulesFile(header() + pair("(x, b) => (y) { y = Sub (x, b) }", "(x) => (y) { y = Identity (x) }"));
  const modelWith = (bias: number) =>
    parse(withHeader(`g (float[4] x) => (float[4] y) <float b = {${bias}}> { y = Sub (x, b) }`));
  const { replay } = await runOn(modelWith(0), [{ pass: "rules" }], { rules: [path], runs });
  expect((await runOn(modelWith(1), replay)).notes.join()).toContain("could not be checked");
});
