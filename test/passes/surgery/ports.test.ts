import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { answered, offeredAction } from "../../../server/ide/pass-actions";
import { defaultSettings } from "../../../server/passes/options/shared";
import { passes } from "../../../server/passes/registry";
import { contextFor } from "../../../server/passes/run";
import { scratchFolder } from "../../support/files";
import { parse, withHeader } from "../../support/models";
import { npy, npzBytes } from "../../support/numpy";
import { afterRecipe } from "../../support/passes";
import { expectSameOutputs, verifyWarm } from "../../support/run-models";
import { after, list, operatorsOf, signatureOf, weight, withoutRecord } from "./support";

/** The result agrees with a model that was written by hand, and with its source through the change. */
async function expectLike(source: string, result: string, byHand: string) {
  expect(signatureOf(result)).toBe(signatureOf(byHand));
  await expectSameOutputs(byHand, withoutRecord(result));
  await expectSameOutputs(source, result);
}

test("the editor offers at each port what suits it, and asks for the mean before the scale", () => {
  const model = parse("g (float[1,3,2,2] x) => (float[1,12] y) { y = Flatten (x) }");
  const offered = ({ value }) =>
    passes.flatMap((pass) =>
      (pass.actionsAt?.(model, { value, symbols: [] }, contextFor(pass, defaultSettings)) ?? []).map((action) =>
        offeredAction(pass, action),
      ),
    );
  const [atInput, atOutput] = [model.graph.inputs[0], model.graph.outputs[0]].map(offered);
  expect(atInput.map(({ source }) => source)).toEqual(["free-dim", "normalize", "layout", "retype", "rename"]);
  expect(atOutput.map(({ source }) => source)).toEqual(["add-head", "add-head", "retype", "rename"]);
  const first = answered({ ...atInput[1], uri: "", version: 0 }, "1, 2, 3", defaultSettings);
  const second = answered(first, "255", defaultSettings);
  expect([second.options, second.question]).toEqual([{ mean: { x: [1, 2, 3] }, scale: { x: [255] } }, undefined]);
});

describe("rename", () => {
  const source = "g (float[2] a, float[2] b) => (float[2] y) { t = Sub (a, b)  y = Neg (t) }";

  test("swaps two names, and takes one from an inner value", async () => {
    const { text, notes } = await after(source, "rename", { rename: { a: "b", b: "a", y: "t" } });
    expect([signatureOf(text), ...notes]).toEqual([
      "float[2] b, float[2] a => float[2] t",
      "The inner value `t` is now `t_1`.",
    ]);
    await expectLike(source, text, "g (float[2] b, float[2] a) => (float[2] t) { t = Sub (a, b) }");
  });

  test.each([
    [{ a: "b" }, "`a` and `b` would both be named `b`."],
    [{ t: "u" }, "The model has no input or output `t`."],
  ])("refuses %o", async (rename, reason) => {
    await expect(after(source, "rename", { rename })).rejects.toThrow(reason);
  });

  test("by another tool is a difference, until the names are matched", async () => {
    const other = source.replaceAll(/\by\b/g, "z");
    expect((await verifyWarm(source, other)).verdict).toBe("different");
    await expectSameOutputs(source, other, { rename: { y: "z" } });
  });

  test("of an exposed value to a dropped output's name is compared with that value", async () => {
    const { text } = await afterRecipe(source, [
      { pass: "expose", options: { expose: ["t"] } },
      { pass: "drop-output", options: { dropOutput: ["y"] } },
      { pass: "rename", options: { rename: { t: "y" } } },
    ]);
    await expectSameOutputs(source, text);
  });

  test("does not hide a fault from `verify`", async () => {
    const { text } = await after(source, "rename", { rename: { y: "z" } });
    const { verdict, changes } = await verifyWarm(source, text.replace("Neg", "Abs"));
    expect([verdict, changes]).toEqual(["different", ["`y` renamed to `z`"]]);
  });
});

test("`verify` goes through sizes that were fixed on purpose", async () => {
  const source = "g (float[N] x) => (float[N] y) { y = Neg (x) }";
  await expectSameOutputs(source, (await after(source, "fix-dim", { fixDim: { N: 2 } })).text);
});

describe("retype", () => {
  test("gives Gather int32 ids as they are", async () => {
    const model = (type: string) =>
      `g (${type}[1,3] ids) => (float[1,3,2] y) <${weight("table", 4, 2)}> { y = Gather (table, ids) }`;
    const { text } = await after(model("int64"), "retype", { retype: { ids: "int32" } });
    expect(operatorsOf(text)).toBe("Gather");
    await expectLike(model("int64"), text, model("int32"));
  });

  test("rounds and clamps an output that becomes an integer", async () => {
    const source = "g (float[8] x) => (float[8] y, float[8] z) <float k = {150}> { y = Mul (x, k)  z = Neg (y) }";
    const { text } = await after(source, "retype", { retype: { y: "uint8" } });
    const byHand = `g (float[8] x) => (uint8[8] y, float[8] z) <float k = {150}, float zero = {0}, float most = {255}, float half = {0.5}> {
      m = Mul (x, k)  a = Max (m, zero)  b = Min (a, most)  c = Add (b, half)  y = Cast <to = 2> (c)  z = Neg (m) }`;
    await expectLike(source, text, byHand);
  });

  test.each([
    ["g (float[2] x) => (float[2] y) { y = Neg (x) }", "float32", "`x` is float already."],
    ["g (float[2] x) => (float[2] y) { y = Neg (x) }", "flaot", "Did you mean `float`?"],
    ["g (float[2] x) => (float[2] y) { y = Neg (x) }", "string", "no Cast converts numbers and string"],
    ["g (float[2] x = {1, 2}) => (float[2] y) { y = Neg (x) }", "uint8", "has an initializer"],
    ["g (float[2] x) => (float[2] x) {}", "uint8", "both an input and an output"],
  ])("refuses %s as %s", async (text, type, reason) => {
    await expect(after(text, "retype", { retype: { x: type } })).rejects.toThrow(reason);
  });
});

describe("layout", () => {
  const source = "g (float[N,3,2,4] x) => (float[N,3,2,4] y) { y = Softmax <axis = 1> (x) }";

  test("moves the channels of an input and an output", async () => {
    const { text } = await after(source, "layout", { layout: { x: "NHWC", y: "nchw:nhwc" } });
    await expectLike(source, text, "g (float[N,2,4,3] x) => (float[N,2,4,3] y) { y = Softmax <axis = 3> (x) }");
  });

  test.each([
    ["NCHW", "seems to be NCHW already"],
    ["HWC", "has rank 4, and the layout has 3 axes"],
    ["NCHW:NHWD", "is no change of layout"],
  ])("refuses %s", async (layout, reason) => {
    await expect(after(source.replaceAll("2,4", "2,5"), "layout", { layout: { x: layout } })).rejects.toThrow(reason);
  });
});

describe("normalize", () => {
  const numbers = { mean: { "": [100, 120, 140] }, scale: { x: [50, 60, 70] } };
  const constants = `${weight("w", 2, 3, 2, 2)}, float[3,1,1] mean = {100, 120, 140}, float[3,1,1] scale = {50, 60, 70}`;
  const model = (nodes: string, input = "float[1,3,4,4] x") =>
    `g (${input}) => (float[1,2,?,?] y) <${constants}> { ${nodes} }`;
  const normalized = "c = Sub (x, mean)  n = Div (c, scale)";

  test.each([
    ["y = Conv (x, w)", "Conv"],
    ["y = Conv <pads = [1,1,0,0]> (x, w)", "Sub Conv"],
    ['y = Conv <auto_pad = "SAME_UPPER"> (x, w)', "Sub Conv"],
    ["r = Relu (x)  y = Conv (r, w)", "Sub Div Relu Conv"],
  ])("folds what is exact into %s", async (nodes, operators) => {
    const { text } = await after(model(nodes), "normalize", numbers);
    expect(operatorsOf(text)).toBe(operators);
    await expectLike(model(nodes), text, model(`${normalized}  ${nodes.replace("(x", "(n")}`));
  });

  test("leaves a weight alone that another node reads", async () => {
    const nodes = (input: string) => `a = Conv (${input}, w)  s = ReduceSum (w)  y = Add (a, s)`;
    const { text } = await after(model(nodes("x")), "normalize", numbers);
    await expectLike(model(nodes("x")), text, model(`${normalized}  ${nodes("n")}`));
  });

  test("finds the channels behind another type and layout, and `verify` converts the source's samples", async () => {
    const source = model("y = Conv (x, w)");
    const { text } = await afterRecipe(source, [
      { pass: "layout", options: { layout: { x: "NHWC" } } },
      { pass: "retype", options: { retype: { x: "uint8" } } },
      { pass: "normalize", options: numbers },
    ]);
    expect(operatorsOf(text)).toBe("Cast Transpose Conv");
    const nodes = `f = Cast <to = 1> (x)  t = Transpose <perm = [0,3,1,2]> (f)  ${normalized.replace("(x", "(t")}  y = Conv (n, w)`;
    await expectLike(source, text, model(nodes, "uint8[1,4,4,3] x"));
    const inputs = scratchFolder()("sample.npz");
    writeFileSync(
      inputs,
      npzBytes({
        x: npy(
          "<f4",
          "(1, 3, 4, 4)",
          Float32Array.from({ length: 48 }, (_, index) => Math.cos(index)),
        ),
      }),
    );
    await expectSameOutputs(source, text, { inputs });
  });

  test.each([
    [{ mean: { x: [1, 2] } }, "no axis of 2 channels"],
    [{ mean: { x: [1, 2, 3] }, scale: { x: [1, 2] } }, "The mean has 3 numbers, and the scale has 2."],
    [{ scale: { x: [0] } }, "cannot be 0"],
    [{ mean: { y: [1] } }, "no input `y`"],
  ])("refuses %o", async (options, reason) => {
    await expect(after(model("y = Conv (x, w)"), "normalize", options)).rejects.toThrow(reason);
  });
});

describe("a head", () => {
  const tokens = (outputs: string, nodes: string, opset = 21) =>
    withHeader(
      `g (float[B,T,4] x, int64[B,T] attention_mask) => (${outputs}) <${list("one", 1)}, ${list("two", 2)}> { h = Tanh (x)  ${nodes} }`,
      opset,
    );
  const source = tokens("float[B,T,4] h", "");

  test.each([
    [
      ["mean-pool"],
      "float[B,4] sentence_embedding",
      `f = Cast <to = 1> (attention_mask)  m = Unsqueeze (f, two)  kept = Mul (h, m)  sum = ReduceSum <keepdims = 0> (kept, one)
       count = ReduceSum (f, one)  mean = Div (sum, count)  sentence_embedding = LpNormalization (mean)`,
    ],
    [
      ["last-token", "softmax", "top-k"],
      "float[B,2] top_values, int64[B,2] top_indices",
      `count = ReduceSum (attention_mask, one)  at = Sub (count, one)  last = GatherND <batch_dims = 1> (h, at)
       p = Softmax (last)  top_values, top_indices = TopK (p, two)`,
    ],
  ])("computes %s", async (head, outputs, nodes) => {
    await expectLike(source, (await after(source, "add-head", { head, topK: 2 })).text, tokens(outputs, nodes));
  });

  test("takes an image's classes along its channels, at an old opset too, and keeps the order of the outputs", async () => {
    const model = (opset: number, first: string, nodes = "") =>
      withHeader(
        `g (float[1,3,2,2] x) => (float[1,3,2,2] ${first}, float[1,3,2,2] z) { y = Neg (x)  z = Abs (x)  ${nodes} }`,
        opset,
      );
    const { text } = await after(model(9, "y"), "add-head", { head: ["softmax"] });
    await expectLike(model(9, "y"), text, model(13, "probabilities", "probabilities = Softmax <axis = 1> (y)"));
  });

  test.each([
    [source, { head: ["top-k"] }, "has 4 entries along axis 2, so it has no top 5"],
    [source, { head: ["mean-pool", "last-token"] }, "needs floats of the shape [batch, tokens, features]"],
    [tokens("float[B,T,4] h", "", 11), { head: ["last-token"] }, "needs opset 12"],
    [source, { head: ["softmax"], headOn: "x" }, "no output `x`"],
  ])("is refused where it does not suit: %#", async (text, options, reason) => {
    await expect(after(text, "add-head", options)).rejects.toThrow(reason);
  });
});
