import { expect, test } from "vitest";
import { describeSummary } from "../../../server/cli/target-report";
import { comparisonRows, compareTargets, summarizePartitions } from "../../../server/passes/partition";
import { defaultSettings } from "../../../server/passes/options/shared";
import { describeOutcome } from "../../../server/passes/partition/describe";
import { targetNames } from "../../../server/targets/load";
import { parse } from "../../support/models";
import { CALLS, LATE_SHAPE, layoutOf, QUANTIZED, SPLIT, toy } from "./support";

test("a refused node between accepted ones splits them", () => {
  expect(layoutOf(SPLIT, toy())).toEqual(["partition_1: a b", "cpu_1: c", "partition_2: y"]);
});

test("a refused node on a side path splits nothing", () => {
  const text = `g (float[4] x) => (float[4] y) { a = Relu (x)  n = Neg (x)  y = Add (a, n) }`;
  expect(layoutOf(text, toy())).toEqual(["cpu_1: n", "partition_1: a y"]);
});

test("a captured value is an edge, and a control-flow node is taken only with its bodies", () => {
  const withBody = (operator: string) => `g (float[4] x, bool c) => (float[4] y) {
    a = Relu (x)
    n = Neg (a)
    y = If (c) <then_branch = t () => (float[4] p) { p = ${operator} (n) }, else_branch = e () => (float[4] q) { q = Abs (x) }>
  }`;
  expect(layoutOf(withBody("Abs"), toy())).toEqual(["partition_1: a", "cpu_1: n", "partition_2: y"]);
  expect(layoutOf(withBody("Sin"), toy())).toEqual(["partition_1: a", "cpu_1: n y"]);
});

test("a no-op goes inside, and constants and what folds stay outside", () => {
  const text = `g (float[1] x) => (float[1] y) {
    k = Constant <value = float[1] {2}> ()
    f = Sin (k)
    a = Relu (x)
    i = Identity (a)
    y = Mul (i, f)
  }`;
  expect(layoutOf(text, toy())).toEqual(["partition_1: a i y"]);
});

test("nothing waits for a folded shape", () => {
  expect(layoutOf(LATE_SHAPE, toy())).toEqual(["partition_1: a r", "cpu_1: n size", "partition_2: y"]);
});

test("classes are kept apart where the target or the user asks for it", () => {
  const apart = ["partition_1 float: a", "partition_2 int8: q d r q2 d2", "partition_3 float: y"];
  expect(layoutOf(QUANTIZED, toy())).toHaveLength(1);
  expect(layoutOf(QUANTIZED, toy({}, { splitByClass: true }))).toEqual(apart);
  expect(layoutOf(QUANTIZED, toy({ grouping: { mixesClasses: false } }))).toEqual(apart);
});

test("the order of classes that gives fewer partitions wins", () => {
  const text = `g (float[4] x, uint8[4] q) => (float[4] y) <float s = {0.1}> {
    a = Abs (x)
    d = DequantizeLinear (q, s)
    y = Add (a, d)
  }`;
  expect(layoutOf(text, toy({}, { splitByClass: true }))).toEqual(["partition_1 int8: d", "partition_2 float: a y"]);
});

test("a unit stays whole, though its weight could be dequantized in an earlier partition", () => {
  const text = `g (float[1] x) => (uint8[1] y) <float s = {0.1}, uint8[1] w = {3}> {
    a = Relu (x)
    dw = DequantizeLinear (w, s)
    n = Neg (a)
    q = QuantizeLinear (n, s)
    d = DequantizeLinear (q, s)
    m = Mul (d, dw)
    y = QuantizeLinear (m, s)
  }`;
  expect(layoutOf(text, toy())).toEqual(["partition_1: a", "cpu_1: n", "partition_2: dw q d m y"]);
});

test("a unit is refused as one only by a target that judges units", () => {
  const text = QUANTIZED.replace("Relu", "Neg");
  const asOne = ["partition_1: a q", "cpu_1: d r q2", "partition_2: d2 y"];
  expect(layoutOf(text, toy({ grouping: { judgesUnits: true } }))).toEqual(asOne);
  expect(layoutOf(text, toy())).toEqual(["partition_1: a q d", "cpu_1: r", "partition_2: q2 d2 y"]);
});

test("a dropped partition joins the CPU's stretch", () => {
  expect(layoutOf(SPLIT, toy({}, { minimumPartition: 2 }))).toEqual(["partition_1: a b", "cpu_1: c y"]);
});

test("calls are expanded first, so one call can span several parts", () => {
  expect(layoutOf(CALLS, toy())).toEqual(["partition_1: a y", "cpu_1: y", "partition_2: y"]);
});

const BLOCKED = `g (float[N, 4] x, float[4, 4] w) => (float[N, 4] y) {
  a = MatMul (x, w)
  n = Neg (a)
  b = Relu (n)
  c = Gemm (b, w)
  y = Sin (c)
}`;

test("the summary counts at the supposed sizes, and ranks blockers by their gain", () => {
  const summary = summarizePartitions(parse(BLOCKED), toy({}, { dims: { N: 10 } }));
  expect(summary).toMatchObject({
    share: { nodes: 0.4, multiplyAdds: 0.5 },
    total: { nodes: 5, multiplyAdds: 320 },
    partitions: 2,
    crossing: { tensors: 3, bytes: 480 },
    supposed: { N: 10 },
    blockers: [
      { cause: "Gemm:operator", ifFixed: { partitions: 2, onAccelerator: { multiplyAdds: 320 } } },
      { cause: "Neg:operator", crossing: { bytes: 320 }, ifFixed: { partitions: 1, crossing: { bytes: 160 } } },
      { cause: "Sin:operator", ifFixed: { partitions: 3 } },
    ],
  });
  const text = describeSummary(summary, "m.onnx");
  expect(text).toContain("Toy gets 2 of 5 nodes (40%) and 50% of the multiply-adds, in 2 partitions.");
  expect(text).toContain("Figures suppose `N` = 10");
});

test("the comparison has a row for each built-in target, and for the custom one", () => {
  const settings = toy();
  const rows = comparisonRows(compareTargets(parse(BLOCKED), settings));
  expect(rows.map(([name]) => name)).toEqual(["Target", ...targetNames, settings.target]);
  expect(rows.at(-1)?.slice(1)).toEqual(["40%", "50%", "2", "48 bytes", "not stated", "3", "0", "the operator `Gemm`"]);
});

test.each([
  ["y = Erf (x)", "float16", "The model loads on CPU, which has a kernel for each node."],
  ["y = Erf (x)", "double", "The model does not run on CPU, which fails on 1 of 1 node."],
  [
    "y = If (c) <then_branch = a () => (t) { t = Erf (x) }, else_branch = b () => (e) { e = Abs (x) }>",
    "double",
    "The model does not run on CPU, which fails on 1 of 1 node.",
  ],
  [
    "s = SequenceConstruct (x)  t = If (c) <then_branch = a () => (u) { u = Identity (s) }, else_branch = b () => (e) { e = SequenceInsert (s, x) }>  y = ConcatFromSequence <axis = 0> (t)",
    "float",
    "The model loads on CPU, which has a kernel for each node.",
  ],
])("a target without a fallback says whether the model loads: %s of %s", (nodes, type, expected) => {
  const model = parse(`g (${type}[4] x, bool c) => (y) { ${nodes} }`);
  expect(describeOutcome(summarizePartitions(model, { ...defaultSettings, target: "cpu" }))).toBe(expected);
});
