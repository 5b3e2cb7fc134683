import { expect, test } from "vitest";
import { NodeFailure, PartRunner } from "../../server/measure/values/parts";
import { makeData, tensorOf } from "../../server/runtime/data";
import { Session } from "../../server/runtime/session";
import { parse } from "../support/models";
import { runtime } from "../support/run-models";

const sample = (...numbers: number[]) =>
  new Map([["x", makeData("float", [numbers.length], (index) => numbers[index]!)]]);

async function valuesOf(text: string, samples: ReturnType<typeof sample>[], partBytes?: number) {
  const open = (setup: Session["setup"]) => new Session(runtime, { timeoutSeconds: 60, signal: undefined }, setup);
  const runner = new PartRunner(parse(text), samples, open, partBytes);
  const values = samples.map((): Record<string, unknown> => ({}));
  const types: Record<string, string> = {};
  let batches = 0;
  try {
    for await (const batch of runner.run({ data: () => true, summary: () => true })) {
      batches++;
      for (const [{ name }, data] of batch.data) values[batch.sample]![name] = tensorOf(data).numbers();
      for (const [{ name }, { type }] of batch.summaries) types[name] = type;
    }
  } catch (failure) {
    if (!(failure instanceof NodeFailure)) throw failure;
    return { values, types, batches, failure };
  }
  return { values, types, batches };
}

test("a model gives the same values in one part and in one for each node", async () => {
  const text = `g (float[n] x) => (float[n] y) <float[1] w = {2}> {
    c = Constant <value = float {1}> ()
    a = Mul (x, w)
    narrow = Cast <to = 16> (a)
    list = SequenceConstruct (a, x)
    b = Add (a, c)
    wide = Cast <to = 1> (narrow)
    joined = ConcatFromSequence <axis = 0> (list)
    y = Sum (b, wide, x, c)
  }`;
  const samples = [sample(1, 2), sample(3)];
  const [whole, parts] = [await valuesOf(text, samples), await valuesOf(text, samples, 1)];
  expect(whole.values[0]).toEqual({
    a: [2, 4],
    narrow: [2, 4],
    b: [3, 5],
    wide: [2, 4],
    joined: [2, 4, 1, 2],
    y: [7, 12],
  });
  expect(whole.values[1]).toMatchObject({ y: [17] });
  expect(whole.types).toMatchObject({ narrow: "bfloat16", y: "float" });
  expect([whole.batches, parts.batches]).toEqual([2, 16]);
  expect(parts.values).toEqual(whole.values);
});

test("a failure is narrowed to its node and its sample, and the values before it are given", async () => {
  const { values, failure } = await valuesOf(
    `g (float[n] x) => (float[2] y) <int64[1] two = {2}> {
      a = Neg (x)
      b = Abs (a)
      c = Reshape (b, two)
      y = Relu (c)
    }`,
    [sample(1, 2), sample(1, 2, 3)],
  );
  expect([failure?.node.opType, failure?.sample]).toEqual(["Reshape", 1]);
  expect(values.map(Object.keys)).toEqual([
    ["a", "b", "c", "y"],
    ["a", "b"],
  ]);
});
