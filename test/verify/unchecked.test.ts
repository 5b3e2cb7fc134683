import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encodeModel } from "../../server/formats/binary/write-model";
import type { Model } from "../../server/ir/model";
import { Tensor, UnavailableContent } from "../../server/ir/tensor";
import { verify } from "../../server/measure/verify/verify";
import { parse } from "../support/models";
import { expectSameOutputs, verifyWarm } from "../support/run-models";

const plain = "g (float[1] x) => (float[1] y) { y = Neg (x) }";
const withDomain = `<ir_version: 10, opset_import: ["" : 21, "house" : 1]>`;
const endless = `g (float[1] x) => (float[1] y) <bool go = {1}> {
  y = Loop ("", go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) { d = Identity (c)  w = Neg (v) }>
}`;

async function expectUnchecked(reason: RegExp, before: Model | string, after = before, options = {}) {
  const { verdict, reasons } = await verifyWarm(before, after, options);
  expect(reasons.join("\n")).toMatch(reason);
  expect(verdict).toBe("unchecked");
}

test.each([
  ["an unknown operator", /does not load.*Magic/, `${withDomain} ${plain.replace("Neg", "house.Magic")}`],
  ["a newer IR", /does not load.*IR version/, `<ir_version: 99, opset_import: ["" : 21]> ${plain}`],
  ["a type with no kernel", /does not load/, "g (uint16[1] x) => (uint16[1] y) { y = Neg (x) }"],
  ["a map input", /`m` has the type map/, "g (map(int64, float) m) => (map(int64, float) m) { }"],
  ["a bfloat16 input", /type bfloat16/, "g (bfloat16[1] x) => (float[1] y) { y = Cast <to = 1> (x) }"],
  ["an optional output", /`y` has a type that/, "g (float[2] x) => (optional(float[2]) y) { y = Optional (x) }"],
  [
    "no inputs that suit",
    /none of the generated.*N=3: .*cannot be reshaped/,
    "g (float[N] x) => (float[?] y) <int64[1] a = {499}, int64[1] b = {510}> { s = Add (a, b)  y = Reshape (x, s) }",
  ],
  ["only NaN", /only NaN or nothing/, "g (float[2] x) => (float[2] y) { z = Sub (x, x)  y = Div (z, z) }"],
  [
    "a recursive function",
    /does not load/,
    `${withDomain} ${plain.replace("Neg", "house.F")} <domain: "house", opset_import: ["house" : 1]> F (a) => (b) { b = house.F (a) }`,
  ],
  [
    "too little memory",
    /out of memory/,
    "g () => (float y) <int64[1] n = {1073000000}> { a = ConstantOfShape (n)  b = Cos (a)  y = ReduceSum <keepdims = 0> (b) }",
  ],
])("%s cannot be checked", (_, reason, model) => expectUnchecked(reason, model));

test("weights beyond the runtime's memory are not even read", async () => {
  const model = parse("g (float[1] x) => (float[?] y) <float[1] w = {0}> { y = Add (x, w) }");
  const weights = new Tensor({ elementType: "float", dims: [2e9], content: new UnavailableContent(8e9, "Was read.") });
  for (const value of model.graph.initializers) value.initializer = weights;
  await expectUnchecked(/weights take 8 GB/, model);
});

test("models with nothing in common cannot be checked", async () => {
  const options = { allowInterfaceChange: true };
  await expectUnchecked(/no output in common/, plain, plain.replace(/\by\b/g, "z"), options);
  await expectUnchecked(/`z` has no counterpart/, plain, plain.replace(/\bx\b/g, "z"), options);
});

test("an output that the original lacks is not passed over", async () => {
  const more = "g (float[1] x) => (float[1] y, float[1] z) { y = Neg (x)  z = Abs (x) }";
  await expectUnchecked(/no counterpart of `z`/, plain, more, { allowInterfaceChange: true });
});

test("one run that rounding could explain is enough", async () => {
  const sine = (
    last: string,
  ) => `g (float[n] x) => (float[n] y) <float k = {1e7}, int64[1] most = {20}, float zero = {0}> {
    m = Mul (x, k)  s = Sin (m)  n = Shape (x)  long = Greater (n, most)  y = ${last}
  }`;
  await expectUnchecked(/differs in 1 of 4 runs/, sine("Identity (s)"), sine("Where (long, zero, s)"));
});

test("one run that the original cannot finish is enough, but not one that it refuses", async () => {
  const failingAtOne = (node: string) => `g (float[n] x) => (int32[1] y)
    <int32[1] least = {-2147483648}, int32[1] two = {2}, int32[3] table = {1, 2, 3}, int64[1] one = {1}, int64[1] nine = {9}> {
    n = Shape (x)  single = Equal (n, one)  ${node}
  }`;
  const crashing = failingAtOne(
    "ones = Cast <to = 6> (single)  twice = Mul (ones, two)  up = Div (two, two)  d = Sub (up, twice)  y = Div (least, d)",
  );
  await expectUnchecked(/did not get through all runs.*n=1/, crashing);
  const refusing = failingAtOne("i = Where (single, nine, one)  y = Gather (table, i)");
  await expectSameOutputs(refusing, refusing);
});

test("sizes that were asked for are not passed over", async () => {
  const open = "g (float[N] x) => (float[N] y) { y = Neg (x) }";
  await expectUnchecked(/With N=1000000000, the inputs would have more/, open, open, { dims: { N: 1e9 } });
});

test("an output that cannot be compared does not hide one that differs", async () => {
  const model = (op: string) =>
    `g (float[2] x) => (optional(float[2]) s, float[2] y) { s = Optional (x)  y = ${op} (x) }`;
  expect((await verifyWarm(model("Neg"), model("Abs"))).verdict).toBe("different");
});

test("a crash is no verdict on either model, and the runtime recovers", async () => {
  const crashing = `g (float[1] x) => (float[1] y) <int32[1] least = {-2147483648}, int32[1] minus = {-1}> {
    overflow = Div (least, minus)  y = Cast <to = 1> (overflow)
  }`;
  await expectUnchecked(/result does not run.*the runtime crashed/, plain, crashing);
  await expectUnchecked(/original ran on none.*the runtime crashed/, crashing, plain);
  await expectSameOutputs(plain, plain);
});

test("an endless loop in either model is given up, and the runtime recovers", async () => {
  await expectUnchecked(/original.*did not finish in 0.2 seconds/, endless, plain, { timeoutSeconds: 0.2 });
  await expectUnchecked(/result.*did not finish in 2 seconds/, plain, endless, { timeoutSeconds: 2 });
  await expectSameOutputs(plain, plain);
});

test("an abort ends a run", async () => {
  const controller = new AbortController();
  const onProgress = (message: string) => {
    if (message.startsWith("Running")) setTimeout(() => controller.abort(new Error("Enough.")), 50);
  };
  await expect(verify(parse(endless), parse(plain), { signal: controller.signal, onProgress })).rejects.toThrow(
    "Enough.",
  );
});

test("the runner dies in the middle of a run once its parent is gone", async () => {
  const runner = spawn(process.execPath, [join(__dirname, "../../dist/runner.js")], {
    stdio: ["pipe", "ignore", "ignore", "ipc"],
    serialization: "advanced",
    timeout: 30_000,
  });
  const model = Buffer.concat(
    encodeModel(parse(endless), () => undefined).map((piece) => piece.read(0, piece.byteLength)),
  );
  runner.send({ name: "load", parameter: { model, optimized: false }, start: { name: "wasm" } });
  expect((await once(runner, "message"))[0]).not.toHaveProperty("cause");
  const feed = new Map([["x", { type: "float", dims: [1], bytes: new Uint8Array(4) }]]);
  runner.send({ name: "run", parameter: { feed, outputs: ["y"] } }, () =>
    setTimeout(() => runner.stdin?.destroy(), 100),
  );
  await once(runner, "exit");
  expect(runner.killed).toBe(false);
});
