import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModel } from "../../../server/formats/load";
import { allTensors } from "../../../server/ir/walk";
import { graphwright, scratchFolder } from "../../support/files";
import { parse, withHeader } from "../../support/models";
import { weightOf, writeSumModel } from "../../support/protobuf";
import { expectSameOutputs } from "../../support/run-models";
import { after, list, signatureOf, UNCHECKED } from "./support";

/** With a plan, the pass starts no runtime of its own. */
function composed(first: string, second: string, connect = {}, isChecked = false) {
  const path = scratchFolder()("second.onnxtxt");
  writeFileSync(path, withHeader(second));
  return after(first, "compose", { second: path, connect }, isChecked ? undefined : UNCHECKED);
}

test("names and functions that clash stay apart, and the opsets are brought together", async () => {
  const model = (opset: number, graph: string, body: string) =>
    `<ir_version: 8, opset_import: ["" : ${opset}, "local" : 1]>\n${graph}\n<domain: "local", opset_import: ["" : ${opset}]> F (i) => (o) { o = ${body} (i) }`;
  const first = model(
    11,
    "g (float[N,3] x) => (float[N,1,3] y, float[N,3] t) <float w = {2}> { z = Mul (x, w)  t = local.F (z)  y = Unsqueeze <axes = [1]> (t) }",
    "Neg",
  );
  const second = model(
    18,
    `g (float[M,1,3] x, float[N] k) => (float[M,3] z, float[N] t) <${list("w", 1)}> { y = Squeeze (x, w)  z = local.F (y)  t = Abs (k) }`,
    "Exp",
  );
  const { text, notes } = await composed(first, second, { y: "x" }, true);
  expect(signatureOf(text)).toBe("float[N,3] x, float[N_2] k => float[N,3] t, float[N,3] z, float[N_2] t_1");
  expect(notes).toEqual([
    "Moved the first model from opset 11 to 18.",
    "`y` feeds `x`.",
    "The second model's `t` is now `t_1`.",
    "The result also takes `k`.",
    "Same: on generated inputs, the result gives what the two models give when they are run in turn.",
  ]);
  const byHand = `g (float[N,3] x, float[N_2] k) => (float[N,3] t, float[N,3] z, float[N_2] t_1) <float w = {-2}> { t = Mul (x, w)  z = Exp (t)  t_1 = Abs (k) }`;
  await expectSameOutputs(byHand, text);
});

test("without connections, the only two ports that fit are joined, and a common input is asked for once", async () => {
  const first = "g (float[N,2] x, bool[N,2] mask) => (float[N,2] y) { y = Neg (x) }";
  const second =
    "g (float[M,2] a, bool[M,2] mask) => (float[M,2] a, float[M,2] b) { e = Exp (a)  b = Where (mask, a, e) }";
  const { text } = await composed(first, second);
  const byHand =
    "g (float[N,2] x, bool[N,2] mask) => (float[N,2] a, float[N,2] b) { a = Neg (x)  e = Exp (a)  b = Where (mask, a, e) }";
  await expectSameOutputs(byHand, text);
});

test("a size that the second model needs is fixed in the inputs", async () => {
  const { text, notes } = await composed(
    "g (float[N] x) => (float[N] y) { y = Neg (x) }",
    "g (float[2] a) => (float[2] b) { b = Abs (a) }",
  );
  expect([signatureOf(text), notes[0]]).toEqual(["float[2] x => float[2] b", expect.stringMatching(/^Fixed `N`/)]);
});

test("a model from before IR 4 does not get its weights as inputs", async () => {
  const old = `<ir_version: 3, opset_import: ["" : 8]> g (float[2] a, float w) => (float[2] b) <float w = {2}> { b = Mul (a, w) }`;
  const { text } = await composed("g (float[2] x) => (float[2] y) { y = Neg (x) }", old);
  expect([signatureOf(text), parse(text).opset()]).toEqual(["float[2] x => float[2] b", 21]);
});

test.each([
  ["g (int64[2] a) => (int64[2] b) { b = Neg (a) }", {}, "`y` is float[2], and cannot feed `a`, which is int64[2]."],
  ["g (float[3] a) => (float[3] b) { b = Neg (a) }", { y: "a" }, "Their shapes differ."],
  ["g (float[2] a, float[2] c) => (float[2] b) { b = Sub (a, c) }", {}, "Say which output feeds which input"],
  ["g (float[2] a) => (float[2] b) { b = Neg (a) }", { y: "b" }, "The second model has no input `b`."],
  ["g (float[2] a) => (float[2] b) { b = Neg (a) }", { hidden: "a" }, "The first model has no value `hidden`."],
  ["g (float[2] a) => (float[2] b) { b = Neg (a) }", { y: "a", x: "a" }, "cannot be fed by both"],
  ["g (float[2] a) => (float[2] b) { b = Neg (c) }", {}, "is not a valid model"],
])("%s is refused with %o", async (second, connect, reason) => {
  await expect(composed("g (float[2] x) => (float[2] y) { y = Neg (x) }", second, connect)).rejects.toThrow(reason);
});

test("the command gathers the weights of two data files of one name", () => {
  const at = scratchFolder();
  for (const [seed, folder] of ["a", "b"].entries()) {
    mkdirSync(at(folder));
    writeSumModel(at(`${folder}/model.onnx`), { w: weightOf(seed) }, [
      at(`${folder}/model.onnx.data`),
      "model.onnx.data",
    ]);
  }
  const { status, stdout } = graphwright(
    "compose",
    at("a/model.onnx"),
    at("b/model.onnx"),
    "-o",
    at("whole.onnx"),
    "--connect",
    "y=x",
    "--head",
    "softmax",
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining("`probabilities`")]);
  for (const folder of ["a", "b"]) rmSync(at(folder), { recursive: true });
  expect(readdirSync(at())).toEqual(["whole.onnx", "whole.onnx.data"]);
  expect(allTensors(loadModel(at("whole.onnx"))).map((tensor) => tensor.numbers())).toEqual(
    [0, 1].map((seed) => [...weightOf(seed)]),
  );
});
