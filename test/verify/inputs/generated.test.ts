import { describe, expect, test } from "vitest";
import { collectTrials } from "../../../server/measure/verify/inputs/trials";
import { parseFormula } from "../../../server/ops/symbolic/formula";
import { readerOf } from "../../../server/runtime/data";
import { Session } from "../../../server/runtime/session";
import { parse } from "../../support/models";
import { runtime, verifyWarm } from "../../support/run-models";

/** The inputs that the model accepted, and how many it was offered. */
async function generate(text: string, dims = {}) {
  const model = parse(text);
  const fetched = model.graph.outputs.map(({ value }) => value.name);
  const limits = { timeoutSeconds: 60, signal: undefined };
  const subject = new Session(runtime, limits, { model, fetched, seeds: new Map() });
  let offered = 0;
  const onProgress = (message: string) => (offered += Number(message.startsWith("Running")));
  const { trials, warnings } = await collectTrials(subject, model, { dims, onProgress });
  const elements = (name: string) =>
    trials.map(({ feed }) => {
      const data = feed.get(name)!;
      return Array.from({ length: data.dims.reduce((a, b) => a * b, 1) }, (_, index) => readerOf(data)(index));
    });
  return { labels: trials.map(({ label }) => label), elements, warnings, refused: offered - trials.length };
}

const zeros = (count: number) => `{${Array(count).fill(0).join(", ")}}`;

describe("sizes", () => {
  test("include 1, and differ between symbols, named or not", async () => {
    const { labels } = await generate("g (float[B,S,?,-1] x) => (float[B,S,?,?] y) { y = Neg (x) }");
    expect(labels).toMatchInlineSnapshot(`
      [
        "B=2, S=3, x[2]=4, x[3]=5",
        "B=1, S=1, x[2]=1, x[3]=1",
        "B=1, S=15, x[2]=16, x[3]=17",
        "B=3, S=15, x[2]=14, x[3]=13",
      ]
    `);
  });

  test("start with those that the user gave", async () => {
    const { labels } = await generate("g (float[B,S] x) => (float[B,S] y) { y = Neg (x) }", { S: 77 });
    expect(labels.slice(0, 2)).toEqual(["B=2, S=77", "B=1, S=1"]);
  });

  test("are tied where the model needs them equal", async () => {
    const { labels } = await generate("g (float[?,?] a, float[?,?] b) => (float[?,?] y) { y = Add (a, b) }");
    expect(labels[0]).toBe("a[0]=2, a[1]=3, b[0]=2, b[1]=3");
    expect(labels).toHaveLength(4);
  });

  test("follow formulas", async () => {
    const { labels, refused } = await generate(`g (float[a] x, float[b] z, float["a + 2*b"] all) => (float[?] y) {
      joined = Concat <axis = 0> (x, z, z)  y = Add (joined, all)
    }`);
    expect([labels[0], refused]).toEqual(["a=3, b=4, a + 2*b=11", 0]);
  });

  test.each(["total", '"past + 1"', "?"])(
    "make a decoder's mask of length %s cover past and new tokens",
    async (total) => {
      const { labels, refused, elements } = await generate(`
      g (int64[batch,seq] input_ids, int64[batch,past] past_key, int64[batch,${total}] attention_mask,
         int64[batch,seq] position_ids) => (int64[batch,?] y) {
        all = Concat <axis = 1> (past_key, input_ids)  y = Mul (all, attention_mask)
      }`);
      expect(refused).toBe(0);
      expect(labels).toContainEqual(expect.stringContaining("past=0"));
      expect(elements("position_ids")[0]).toEqual([4, 5, 6, 4, 5, 6]);
      expect(elements("attention_mask")[0].join("")).toBe("1111111" + "1111110");
    },
  );

  test("suit the strides of an encoder and decoder", async () => {
    const { labels } = await generate(
      `g (float[1,1,H,W] x) => (float[1,1,H,W] y) <float[4] up = {1, 1, 22, 22}> {
      a = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)
      b = MaxPool <kernel_shape = [11, 11], strides = [11, 11]> (a)
      c = Resize (b, "", up)
      y = Concat <axis = 1> (x, c)
    }`.replace("(float[1,1,H,W] y)", "(float[1,2,H,W] y)"),
    );
    expect(labels).toEqual(["H=22, W=44", "H=22, W=22", "H=44, W=66", "H=44, W=22"]);
  });

  test.each([
    ["a reshape", "<int64[2] s = {-1, 37}> { y = Reshape (x, s) }", "N=2, F=37"],
    ["a weight", `<float[19,1] w = ${zeros(19)}> { y = MatMul (x, w) }`, "N=2, F=19"],
  ])("suit %s", async (_, rest, label) => {
    expect((await generate(`g (float[N,F] x) => (float[?,?] y) ${rest}`)).labels).toContain(label);
  });

  test("agree with a default", async () => {
    const { labels } = await generate(
      "g (float[N] x, float[N] w) => (float[N] y) <float[5] w = {1, 2, 3, 4, 5}> { y = Add (x, w) }",
    );
    expect(labels.slice(-2)).toEqual(["N=5, overriding `w`", "N=5, sample 4, overriding `w`"]);
  });

  test("are found for an input of unknown rank", async () => {
    const { labels } = await generate("g (float[] x) => (float[] y) { y = MaxPool <kernel_shape = [1, 1]> (x) }");
    expect(labels[0]).toContain("x[3]=");
  });
});

describe("elements", () => {
  test("range over the smallest table that they index, whatever their name", async () => {
    const { elements, refused } = await generate(`<ir_version: 10, opset_import: ["" : 21, "f" : 1]>
      g (int64[B,S] a) => (float[?] y, float[B,S] z) <int8[7] q = ${zeros(7)}, float s = {1}, float[20] t = ${zeros(20)}> {
        table = DequantizeLinear (q, s)  y = f.Embed (table, a)  z = Gather (t, a)
      }
      <domain: "f", opset_import: ["" : 21]> Embed (w, i) => (o) {
        flat = Constant <value_ints = [-1]> ()  j = Reshape (i, flat)  o = Gather (w, j)
      }`);
    expect(refused).toBe(0);
    expect([...new Set(elements("a").flat())].sort()).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });

  test("of lengths fit the sequence, and the first is full", async () => {
    const { elements } = await generate(`g (float[B,T] x, int64[B] n) => (float[B,T] y) {
      y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, n)
    }`);
    expect(elements("n")).toEqual([[3, 2], [1], [32], [13, 12, 11]]);
  });

  test("of shapes and divisors are positive", async () => {
    const { refused, elements } = await generate(`g (int64[2] s, int64[1] d) => (int64[?,?] y) {
      ones = ConstantOfShape <value = int64[1] {9}> (s)  y = Div (ones, d)
    }`);
    expect(refused).toBe(0);
    expect(Math.min(...elements("s").flat(), ...elements("d").flat())).toBeGreaterThan(0);
  });

  test("become smaller if the model refuses them", async () => {
    const { labels } = await generate(
      "g (int64[9] a) => (float[9] y) <float[2] t = {1, 2}> { i = Abs (a)  y = Gather (t, i) }",
    );
    expect(labels).toHaveLength(4);
  });

  test("of three flags take all combinations", async () => {
    const { labels } = await generate("g (bool a, bool b, bool[1] c) => (bool[1] y) { d = And (a, b)  y = Or (d, c) }");
    expect(new Set(labels.map((label) => label.replace(/, sample \d/, ""))).size).toBe(8);
  });

  test("that never ran are reported", async () => {
    const { warnings } = await generate(
      "g (bool on) => (float y) <float[1] t = {1}> { i = Cast <to = 7> (on)  y = Gather (t, i) }",
    );
    expect(warnings).toEqual([expect.stringContaining("no run with on=true")]);
  });

  test("reach the flat end of an activation", async () => {
    const model = (high: string) =>
      `g (float[16] x) => (float[16] y) <float lo = {0}, float hi = {6}> { y = Clip (x, lo${high}) }`;
    expect((await verifyWarm(model(", hi"), model(""))).verdict).toBe("different");
  });
});

test.each([
  ["a + b*2", 17],
  ["(a - 1)//2 + 1", 2],
  ["floor(b/2) - -a", 6],
  ["Max(a, b) % 4", 3],
  ["batch-size", undefined],
  ["batch size", undefined],
  ["(a + ", undefined],
])("the formula %s comes to %s", (text, size) => {
  expect(parseFormula(text)?.compute((symbol) => (symbol === "a" ? 3 : 7))).toBe(size);
});

describe("categories", () => {
  const ML = `<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]>`;

  test("come from the tables of the encoders that read them", async () => {
    const { refused, elements } =
      await generate(`${ML} g (string[N] city, int64[N] zip) => (float[N,2] a, float[N,2] b) {
      a = ai.onnx.ml.OneHotEncoder <cats_strings = ["Oslo", "Lima"], zeros = 0> (city)
      b = ai.onnx.ml.OneHotEncoder <cats_int64s = [1001, 2002], zeros = 0> (zip)
    }`);
    expect(refused).toBe(0);
    expect(new Set(elements("zip").flat())).toEqual(new Set([1001, 2002]));
  });

  test("make sentences for a vectorizer, so that its counts are not all 0", async () => {
    const counts = (indexes: string) => `g (string[N] text) => (float[N,2] y) {
      words, lengths = StringSplit (text)
      y = TfIdfVectorizer <mode = "TF", min_gram_length = 1, max_gram_length = 1, max_skip_count = 0,
        ngram_counts = [0], ngram_indexes = [${indexes}], pool_strings = ["fox", "dog"]> (words)
    }`;
    expect((await verifyWarm(counts("0, 1"), counts("1, 0"))).verdict).toBe("different");
  });
});
