import { describe, expect, test } from "vitest";
import { digestOfGraphs } from "../../../server/passes/interface/plan-check";
import { parse, withHeader } from "../../support/models";
import { afterRecipe } from "../../support/passes";
import { verifyWarm } from "../../support/run-models";
import { after, list, operatorsOf, signatureOf, UNCHECKED, weight } from "./support";

/** With a plan, the pass starts no runtime of its own. */
const freed = (text: string, freeDim: Record<string, string> = { "*[0]": "batch" }) =>
  after(text, "free-dim", { freeDim }, UNCHECKED);

async function expectFreed(text: string, signature: string, freeDim?: Record<string, string>) {
  const result = await freed(text, freeDim);
  expect(signatureOf(result.text)).toBe(signature);
  const { verdict, reasons, runs } = await verifyWarm(text, result.text, { skipOptimizedRun: true });
  expect([verdict, reasons]).toEqual(["same", []]);
  expect(runs.at(-1)).toMatch(/^\w+=\d+/);
  return result;
}

describe("a batch", () => {
  test("takes the place of the right 1 in a Reshape's target", async () => {
    const model = (size: string, target: string) =>
      `g (float[${size},6] x) => (float[${size},1,2,3] y) <int64[4] ${target}> { y = Reshape (x, ${target.split(" ")[0]}) }`;
    const { text } = await freed(model("1", "s = {1, 1, -1, 3}"));
    const [result, expected] = [text, model("batch", "ints_0_1_2_3 = {0, 1, 2, 3}")].map((each) => parse(each).graph);
    expect([...result.initializers].map(({ name, tensor }) => [name, tensor.numbers()])).toEqual(
      [...expected.initializers].map(({ name, tensor }) => [name, tensor.numbers()]),
    );
    expect(signatureOf(text)).toBe("float[batch,6] x => float[batch,1,2,3] y");
  });

  test.each([
    [
      "merged with the heads, under a mask that was only broadcast over them",
      `g (float[1,3,4] x, float[1,1,3] m) => (float[1,3,4] y) <${list("a", 3, 2, 2)}, ${list("b", 3, 1, 4)}, ${weight("bias", 2, 3, 3)}> {
        t = Transpose <perm = [1,0,2]> (x)  r = Reshape (t, a)
        q = Transpose <perm = [1,0,2]> (r)  k = Transpose <perm = [1,2,0]> (r)
        s = MatMul (q, k)  masked = Add (s, m)  biased = Add (masked, bias)  p = Softmax (biased)  o = MatMul (p, q)
        u = Transpose <perm = [1,0,2]> (o)  v = Reshape (u, b)  y = Transpose <perm = [1,0,2]> (v) }`,
      "float[batch,3,4] x, float[batch,1,3] m => float[batch,3,4] y",
    ],
    [
      "moved by a Reshape that stands for a Transpose",
      `g (float[1,3,2] x) => (float[1,3,2] y) <${list("a", 1, 3, 2)}> {
        t = Transpose <perm = [1,0,2]> (x)  r = Reshape (t, a)  p = Softmax <axis = 1> (r)  y = Add (p, x) }`,
      "float[batch,3,2] x => float[batch,3,2] y",
    ],
    [
      "joined with a class token",
      `g (float[1,3,2] x) => (float[1,4,2] y) <${weight("token", 1, 1, 2)}> { y = Concat <axis = 1> (token, x) }`,
      "float[batch,3,2] x => float[batch,4,2] y",
    ],
    [
      "in a Resize's sizes and a Slice's ends",
      `g (float[1,1,2,2] x) => (float[1,1,3,4] y) <${list("s", 1, 1, 4, 4)}, ${list("from", 0, 0, 1)}, ${list("to", 1, 1, 4)}> {
        r = Resize (x, , , s)  y = Slice (r, from, to) }`,
      "float[batch,1,2,2] x => float[batch,1,3,4] y",
    ],
    [
      "indexed by a constant row, as `mask[arange(batch), positions]` is",
      `g (float[1,3] x) => (float[1,2] y, float[1,2] z) <int64[1,2,2] at = {0, 2, 0, 1}, int64[1,2] flat = {2, -3}, ${list("all", -1)}> {
        y = GatherND (x, at)  f = Reshape (x, all)  z = Gather (f, flat) }`,
      "float[batch,3] x => float[batch,2] y, float[batch,2] z",
    ],
    [
      "pooled at a position that each entry has for itself",
      `g (float[1,3,2] x, float[1,3] score) => (float[1,2] y) {
        at = ArgMax <axis = 1, keepdims = 0> (score)  f = Flatten <axis = 2> (x)  y = Gather (f, at) }`,
      "float[batch,3,2] x, float[batch,3] score => float[batch,2] y",
    ],
    [
      "gathered by indices whose shape only a declaration knows",
      `g (float[1,4] x) => (float[1,2,2] y) <${list("all", -1)}, ${list("front", 0)}, int64 once = {1}, int64[2,2] start = {0, 2, 1, 3}, float[1,2,2] picked> {
        at = Loop (once, , start) <body = b (int64 i, bool c, s) => (bool d, t) { d = Identity (c)  t = Squeeze (s) }>
        f = Reshape (x, all)  wide = Unsqueeze (at, front)  picked = Gather (f, wide)  y = Neg (picked) }`,
      "float[batch,4] x => float[batch,2,2] y",
    ],
    [
      "assigned to in place",
      `g (float[1,3] x) => (float[1,3] y) <int64[1,1,2] at = {0, 1}, ${list("one", 1)}> {
        most = ReduceMax (x, one)  y = ScatterND (x, at, most) }`,
      "float[batch,3] x => float[batch,3] y",
    ],
    [
      "beside a dimension that is dynamic already",
      `g (float[1,T,4] x) => (float[1,T,2,2] y) <${list("tail", 2, -1)}> {
        lead = Shape <end = 2> (x)  s = Concat <axis = 0> (lead, tail)
        r = Reshape (x, s)  y = Relu (r) }`,
      "float[batch,T,4] x => float[batch,T,2,2] y",
    ],
    [
      "in the branches of an If, and in a function",
      `<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
      g (float[1,2,2] x, bool c) => (float[1,4] y) <${list("s", 1, 4)}> {
        y = If (c) <then_branch = a () => (float[1,4] p) { p = Reshape (x, s) }, else_branch = b () => (float[1,4] q) { q = local.Flat (x) }> }
      <domain: "local", opset_import: ["" : 21]> Flat (i) => (o) { n = Neg (i)  o = Flatten <axis = 0> (n) }`,
      "float[batch,2,2] x, bool[] c => float[batch,4] y",
    ],
    [
      "of 2, with constants that repeat for each entry",
      `g (float[2,2,2] x) => (float[2,3,2] y, float[2,2] z)
        <float[2,1,2] token = {1, 2, 1, 2}, ${list("s", 4, 2)}, int64[2,1] at = {1, 3}, ${list("one", 1)}> {
        y = Concat <axis = 1> (token, x)  f = Reshape (x, s)  picked = Gather (f, at)  z = Squeeze (picked, one) }`,
      "float[batch,2,2] x => float[batch,3,2] y, float[batch,2] z",
    ],
    [
      "in an output that has no axis for it",
      `g (float[1,3,2] x) => (float[3,2] y) <${list("s", 3, 2)}> { t = Transpose <perm = [1,0,2]> (x)  y = Reshape (t, s) }`,
      "float[batch,3,2] x => float[3*batch,2] y",
    ],
  ])("is followed when %s", async (_, text, signature) => {
    await expectFreed(text, signature);
  });

  test("brings along a mask of the same shape, and says what the entries share", async () => {
    const text = `g (int64[1,3] ids, int64[1,3] mask, float[1] gain) => (float[1,3] y) {
      kept = Mul (ids, mask)  f = Cast <to = 1> (kept)  y = Mul (f, gain) }`;
    const { notes } = await expectFreed(
      text,
      "int64[batch,3] ids, int64[batch,3] mask, float[1] gain => float[batch,3] y",
      { "ids[0]": "batch" },
    );
    expect(notes.join(" ")).toMatch(/Also freed `mask\[0\]`.* share `gain`/);
  });

  test.each([
    [
      `g (float[2,2] x) => (float[2,2] y) <${weight("w", 2, 2)}> { y = Add (x, w) }`,
      /`Add` node `y` reads `w`, which holds other numbers for each of the 2/,
    ],
    [`g (float[1,2] x) => (float[1,2] y) { y = Softmax <axis = 0> (x) }`, /`Softmax` node `y` works across the batch/],
    [
      `g (float[1,2] x) => (float[2] y) <int64 i = {0}> { y = Gather (x, i) }`,
      /`Gather` node `y` works across the batch/,
    ],
    [`g (float[1,2] x) => (float y) { y = ReduceSum <keepdims = 0> (x) }`, /`ReduceSum` node `y` works across/],
    [
      `g (float[2,3] x) => (float[3,2] y) <${list("s", 3, 2)}> { y = Reshape (x, s) }`,
      /`Reshape` node `y` spreads the batch over several axes/,
    ],
    [`g (float[1,2] x) => (int64[2,N] y) { y = NonZero (x) }`, /`NonZero` node `y` is not known to keep the entries/],
    [
      `g (float[1,2] x) => (uint8[1,2] y) { y, s, z = DynamicQuantizeLinear (x) }`,
      /Free the dimension first, and quantize then/,
    ],
  ])("is refused at the node that depends on its size: %s", async (text, reason) => {
    await expect(freed(text)).rejects.toThrow(reason);
  });
});

describe("a length or a height", () => {
  test("is told from equal sizes beside it", async () => {
    const text = `g (float[1,4,4] x) => (float[1,4,4] y) <${list("heads", 1, 4, -1, 2)}, ${list("back", 1, 4, 4)}, ${list("square", 1, 2, 4, 4)}, ${list("last", -1)}> {
      r = Reshape (x, heads)  q = Transpose <perm = [0,2,1,3]> (r)  k = Transpose <perm = [0,2,3,1]> (r)
      norms = ReduceMax (q, last)  wide = Expand (norms, square)
      s = MatMul (q, k)  shifted = Sub (s, wide)  o = MatMul (shifted, q)  t = Transpose <perm = [0,2,1,3]> (o)  y = Reshape (t, back) }`;
    await expectFreed(text, "float[batch,length,4] x => float[batch,length,4] y", {
      "x[0]": "batch",
      "x[1]": "length",
    });
  });

  test("goes through flattening and through a Resize to a skip connection", async () => {
    const text = `g (float[1,2,4,4] x) => (float[1,2,4,4] y) <${list("flat", 1, 2, 4)}, ${list("back", 1, 2, 2, 2)}, ${list("s", 1, 2, 4, 4)}> {
      p = MaxPool <kernel_shape = [2,2], strides = [2,2]> (x)  f = Reshape (p, flat)  n = Softmax (f)  b = Reshape (n, back)
      r = Resize (b, , , s)  y = Add (r, x) }`;
    const result = await expectFreed(text, "float[1,2,height,width] x => float[1,2,height,width] y", {
      "x[2]": "height",
      "x[3]": "width",
    });
    const byHand = `g (float[1,2,5,7] x) => (float[1,2,5,7] y) <${list("flat", 1, 2, 6)}, ${list("back", 1, 2, 2, 3)}, ${list("s", 1, 2, 5, 7)}> ${text.slice(text.indexOf("> {\n") + 2)}`;
    expect((await verifyWarm(byHand, result.text, { skipOptimizedRun: true })).verdict).toBe("same");
  });

  test.each([
    [
      `g (float[1,4,2] x) => (float[1,4,2] y) <${weight("positions", 1, 4, 2)}> { y = Add (x, positions) }`,
      /`Add` node `y` reads `positions`/,
    ],
    [
      `g (float[1,4,2] x) => (float[1,3] y) <${weight("w", 8, 3)}> { f = Flatten (x)  y = MatMul (f, w) }`,
      /`MatMul` node `y` depends on the size. With length=8/,
    ],
    [
      `g (float[1,4,2] x) => (float[2,2,2] y) <${list("s", 2, 2, 2)}> { y = Reshape (x, s) }`,
      /nothing says which part is to grow/,
    ],
    [
      `g (float[1,4,2] x) => (float[1,2] y) <int64 i = {3}> { y = Gather <axis = 1> (x, i) }`,
      /names the position 3 of 4/,
    ],
    [
      `g (float[1,1,4] x) => (float[1,1,2,2] y) <${list("s", 1, 1, 2, 2)}> { y = Reshape (x, s) }`,
      /Export the model at a larger size/,
    ],
  ])("is refused at the node that depends on it: %s", async (text, reason) => {
    await expect(freed(text, { "x[1]": "length" })).rejects.toThrow(reason);
  });
});

test.each([
  [{ "z[0]": "batch" }, /no input `z`/],
  [{ "x[3]": "batch" }, /rank 3, so it has no axis 3/],
  [{ "x[1]": "length" }, /dynamic already/],
  [{ "x[0]": "T" }, /has the dimension `T` already/],
  [{ "x[0]": "batch", "x[2]": "batch" }, /`x\[0\]` is 1 and `x\[2\]` is 2/],
  [{ x: "batch" }, /names no axis/],
])("%o is refused", async (freeDim, reason) => {
  await expect(freed("g (float[1,T,2] x) => (float[1,T,2] y) { y = Neg (x) }", freeDim)).rejects.toThrow(reason);
});

describe("the check by running", () => {
  const relu = "g (float[1,2] x) => (float[1,2] y) { y = Relu (x) }";

  test("is part of the pass", async () => {
    const text = withHeader(`g (float[1,2,2] x) => (float[1,4] y) <${list("s", 1, 4)}> { y = Reshape (x, s) }`, 13);
    const result = await afterRecipe(text, [{ pass: "free-dim", options: { freeDim: { "x[0]": "batch" } } }]);
    expect(result.notes).toEqual([expect.stringContaining("batch=3, against 3 runs of the original")]);
    expect(operatorsOf(result.text)).toBe("Reshape");
  });

  test("is not claimed by a recipe for another graph", async () => {
    const plan = { verdict: "same", report: "Checked.", graphs: digestOfGraphs(parse(relu)) };
    const notesOn = async (text: string) => (await after(text, "free-dim", { freeDim: { "x[0]": "N" } }, plan)).notes;
    expect(await notesOn(relu)).toEqual(["Checked."]);
    expect(await notesOn(relu.replace("Relu", "Neg"))).toEqual([expect.stringContaining("was not checked")]);
  });

  test.each([
    [`y = Reshape (x, s)`, /does not run \(batch=3/],
    [`f = Flatten (x)  y = CumSum (f, zero)`, /`y` differs .* \(run 2 of batch=3/],
  ])("finds a batch that was only declared: %s", async (nodes, reason) => {
    const model = (size: string) =>
      `g (float[${size},2,2] x) => (float[${size},4] y) <${list("s", 1, 4)}, int64 zero = {0}> { ${nodes} }`;
    const { verdict, reasons } = await verifyWarm(model("1"), model("batch"), { skipOptimizedRun: true });
    expect([verdict, ...reasons]).toEqual(["different", expect.stringMatching(reason)]);
  });
});
