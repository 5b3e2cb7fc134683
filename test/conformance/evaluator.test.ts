import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { decodeTensor } from "../../server/formats/binary/read-tensor";
import { loadModel } from "../../server/formats/load";
import { elementInfo } from "../../server/ir/element-type";
import type { Model } from "../../server/ir/model";
import { dependencyOrder } from "../../server/ir/order";
import type { Tensor } from "../../server/ir/tensor";
import type { Value } from "../../server/ir/value";
import { canEvaluate, evaluate } from "../../server/ops/evaluate";
import { backendModels, filesUnder, labPython } from "../support/lab";

/** Reals must match exactly after these too: they only move data, or round once. */
const exactOperators = new Set(
  `Abs Add BitCast Cast CastLike Ceil Clip Compress Concat Constant ConstantOfShape DepthToSpace Div Expand EyeLike
   Flatten Floor Gather GatherElements GatherND Identity Max Min Mul Neg OneHot Pad ReduceMax ReduceMin Relu Reshape
   Round Scatter Sign Slice SpaceToDepth Split Squeeze Sub Tile TopK Transpose Trilu Unsqueeze Where`.split(/\s+/),
);

/** The graph's outputs, or the operator that was declined. */
function run(model: Model, inputs: Map<Value, Tensor>): Tensor[] | string {
  const tensorOf = (value?: Value) => value && (inputs.get(value) ?? value.tensor);
  for (const node of dependencyOrder(model.graph).nodes) {
    const results = evaluate(node, node.inputs.map(tensorOf), model.opset(), 1 << 24);
    if (!results) return node.opType;
    node.outputs.forEach((output, index) => output && inputs.set(output, results[index]));
  }
  return model.graph.outputs.map(({ value }) => tensorOf(value)!);
}

function differenceOf(model: Model, actual: Tensor, expected: Tensor) {
  const describe = ({ elementType, dims }: Tensor) => `${elementType}[${dims}]`;
  if (describe(actual) !== describe(expected)) return `${describe(actual)}, not ${describe(expected)}`;
  if (Buffer.compare(actual.bytes(), expected.bytes()) === 0) return undefined;
  const { kind, bits } = elementInfo(expected.elementType);
  if (kind !== "float") return `${actual.integers()?.slice(0, 6)}, not ${expected.integers()?.slice(0, 6)}`;

  const isExact = model.graph.nodes.every(({ opType }) => exactOperators.has(opType));
  const tolerance = isExact ? 0 : expected.elementType === "bfloat16" ? 2e-2 : bits === 16 ? 4e-3 : 2e-5;
  const [ours, theirs] = [actual.numbers()!, expected.numbers()!];
  const index = theirs.findIndex((value, at) =>
    Number.isFinite(value)
      ? !(Math.abs(value - ours[at]) <= tolerance * Math.max(1, Math.abs(value)))
      : !Object.is(value, ours[at]),
  );
  return index < 0 ? undefined : `${describe(actual)} has ${ours[index]} at ${index}, not ${theirs[index]}`;
}

class Tally {
  readonly mismatches: string[] = [];
  readonly declined: string[] = [];
  evaluated = 0;

  check(name: string, model: Model, inputs: Map<Value, Tensor>, expectedAt: (index: number) => Tensor) {
    const results = run(model, inputs);
    if (typeof results === "string") return void this.declined.push(name);
    this.evaluated++;
    results.forEach((result, index) => {
      const difference = differenceOf(model, result, expectedAt(index));
      if (difference) this.mismatches.push(`${name}: ${difference}`);
    });
  }

  print(title: string) {
    console.log(`${title}: ${this.evaluated} evaluated, ${this.declined.length} declined`);
  }
}

test("the evaluator matches the backend tests of every operator that it claims", () => {
  const tally = new Tally();
  for (const path of backendModels()) {
    const folder = join(dirname(path), "test_data_set_0");
    if (!existsSync(folder)) continue;
    const model = loadModel(path);
    const { nodes, inputs, outputs } = model.graph;
    if (!nodes.every((node) => canEvaluate(node, model.opset()))) continue;
    if (![...inputs, ...outputs].every(({ type }) => type?.kind === "tensor")) continue;
    const read = (name: string) => decodeTensor(readFileSync(join(folder, `${name}.pb`)));
    const fed = inputs.filter(({ value }) => !value.initializer);
    const given = new Map(fed.map(({ value }, index) => [value, read(`input_${index}`)]));
    tally.check(basename(dirname(path)), model, given, (index) => read(`output_${index}`));
  }
  tally.print("Backend tests");
  expect(tally.mismatches).toEqual([]);
  expect(tally.evaluated).toBeGreaterThan(1000);
  expect(tally.declined.length).toBeLessThan(0.05 * tally.evaluated);
});

test("the evaluator matches ONNX Runtime on seeded awkward inputs", () => {
  const folder = mkdtempSync(join(tmpdir(), "graphwright-evaluator-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  execFileSync(labPython, [join(import.meta.dirname, "evaluator_cases.py"), folder]);

  const tally = new Tally();
  for (const path of filesUnder(folder, ".onnx")) {
    const model = loadModel(path);
    const stored = new Map([...model.graph.initializers].map(({ name, tensor }) => [name, tensor!]));
    tally.check(basename(path), model, new Map(), (index) => stored.get(`expected${index}`)!);
  }
  tally.print("Against ONNX Runtime");
  expect(tally.mismatches).toEqual([]);
  expect(tally.evaluated).toBeGreaterThan(5000);
  expect(tally.declined.length).toBeLessThan(0.15 * tally.evaluated);
});
