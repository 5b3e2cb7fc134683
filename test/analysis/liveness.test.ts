import { expect, test } from "vitest";
import { Liveness } from "../../server/analysis/liveness";
import { currentDataflow } from "../../server/analysis/liveness/dataflow";
import { runtimeOrder } from "../../server/analysis/liveness/demand-order";
import { parse } from "../support/models";

const flowOf = (text: string, dims = {}) => currentDataflow(parse(text), dims);
const bytesOf = (text: string, dims = {}) => [...new Liveness(flowOf(text, dims).steps).bytes];

test("a value lives from its node to its last reader, and a result to the end", () => {
  const memory = new Liveness(
    flowOf(`g (float[4] x) => (float[4] early, float[8] y) {
      early = Abs (x)
      a = Neg (x)
      b = Relu (a)
      c = Concat <axis = 0> (a, b)
      y = Exp (c)
    }`).steps,
  );
  expect([...memory.bytes]).toEqual([16, 32, 48, 80, 80]);
  expect([memory.peak, memory.peakAt]).toEqual([80, 3]);
  expect(memory.aliveAt(3).map(({ slot }) => slot.value.name)).toEqual(["c", "early", "a", "b"]);
});

test("a view takes no memory and keeps its source alive, and constants take none", () => {
  expect(
    bytesOf(`g (float[4] x) => (float[2,2] y) <int64[2] s = {2, 2}, float[2,2] w = {1, 2, 3, 4}> {
      a = Neg (x)
      view = Reshape (a, s)
      folded = Neg (w)
      y = Add (view, folded)
    }`),
  ).toEqual([16, 16, 16, 32]);
});

test("a capture counts as a read", () => {
  expect(
    bytesOf(`g (float[4] x, bool c) => (float[4] y) {
      a = Neg (x)
      b = Abs (x)
      y = If <then_branch = t () => (float[4] p) { p = Relu (a) }, else_branch = e () => (float[4] q) { q = Relu (b) }> (c)
    }`),
  ).toEqual([16, 32, 48]);
});

test("symbols take the given sizes, and those that are supposed are named", () => {
  const text = "g (float[N,M] x) => (float[N,M] y) { y = Neg (x) }";
  expect(bytesOf(text, { N: 2, M: 3 })).toEqual([24]);
  expect(bytesOf(text, { N: 2 })).toEqual([1024]);
  expect([...flowOf(text, { N: 2 }).supposed]).toEqual([["M", 128]]);
});

test("ONNX Runtime starts from the last leaf and the latest producer", () => {
  const { steps } = flowOf(`g (float[4] x) => (float[4] first, float[4] y) {
    first = Exp (x)
    a = Neg (x)
    b = Abs (x)
    y = Add (a, b)
  }`);
  expect(runtimeOrder(steps).map(({ node }) => node.label)).toEqual(["b", "a", "y", "first"]);
});

test("ONNX Runtime holds a buffer for a later value of the same shape", () => {
  const { steps } = flowOf(`g (float[4] x) => (float[1] y) <int64[1] four = {4}> {
    a = Neg (x)
    b = ReduceSum (a)
    c = Concat <axis = 0> (b, b)
    d = ReduceSum (c)
    e = Expand (d, four)
    y = ReduceSum (e)
  }`);
  expect([...new Liveness(steps).bytes]).toEqual([16, 20, 12, 12, 20, 20]);
  expect([...new Liveness(steps, { recycles: true }).bytes]).toEqual([16, 20, 28, 28, 20, 20]);
});
