import { type Dataflow, type Slot, type Step } from "../../analysis/liveness/dataflow";
import { DenseMap } from "../../ir/dense-map";
import { elementCountOf, type ElementType } from "../../ir/element-type";
import { flatMap } from "../../ir/flat-map";
import type { Model } from "../../ir/model";
import type { Value } from "../../ir/value";
import { capturesOf, graphsUnder, valuesDefinedIn } from "../../ir/walk";
import { multiplyAddsOf } from "../../ops/cost";
import { Facts } from "../../rewrite/facts";
import { isInsideQuantizedUnit, type Obstacle, obstacleOf } from "./obstacles";
import type { MemorySettings } from "./options";

/** Fences need this opset, because a gate is a `Reshape` with `allowzero`. */
export const FENCE_OPSET = 14;

/** The element types for which ONNX Runtime has all the operators of a fence. */
const fenceTypes = new Set<ElementType | undefined>([
  ...(["float", "double", "float16", "bool"] as const),
  ...(["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"] as const),
]);

/** A model as the planner sees it: what must run before what, what each step costs, and what may be dropped. */
export class Problem {
  /** Whether plans are for ONNX Runtime, and not for a runtime that follows the file's order. */
  readonly isForRuntime: boolean;
  /** Whether fences are needed and cannot be written. If so, only the order can change. */
  readonly lacksFences: boolean;
  /** By step: its producers, and the steps that it must not overtake. */
  readonly predecessors: readonly Step[][];
  /** By step, in multiply-adds. Moving a byte counts as one. */
  readonly costs: Float64Array;
  readonly totalCost: number;
  /** Maps each buffer that cannot be computed again to the reason. */
  readonly obstacles = new Map<Slot, Obstacle>();
  /** The buffers that can be computed a second time. */
  readonly droppable: readonly Slot[];
  private readonly facts: Facts;
  private readonly fenceable = new DenseMap<Value, boolean>();

  constructor(
    model: Model,
    readonly flow: Dataflow,
    { keep, fences }: MemorySettings,
  ) {
    this.facts = new Facts(model, flow.shapes, keep);
    this.isForRuntime = fences;
    this.lacksFences = this.isForRuntime && (model.opset() ?? 0) < FENCE_OPSET;
    const stepObstacles = flow.steps.map(({ node }) => obstacleOf(this.facts, node));
    this.predecessors = predecessorsOf(flow.steps, stepObstacles);
    this.costs = Float64Array.from(flow.steps, (step) => this.costOf(step));
    this.totalCost = this.costs.reduce((sum, cost) => sum + cost, 0);
    for (const step of flow.steps) this.noteObstacles(step, stepObstacles[step.id]);
    this.droppable = this.lacksFences ? [] : flow.slots.filter((slot) => this.isDroppable(slot));
  }

  /** The output that a fence can wait for. */
  tokenSourceOf({ writes }: Step): Slot | undefined {
    return writes.find(({ value }) => this.isFenceable(value));
  }

  /** The input that a fence can hold back. A large one is data; a small one may be a shape, which runtimes read. */
  gatedInputOf({ node, reads }: Step): Value | undefined {
    const largestFirst = reads.toSorted((a, b) => b.buffer.bytes - a.buffer.bytes).map(({ value }) => value);
    const direct = node.subgraphs.length === 0 ? largestFirst : [];
    return [...direct, ...node.inputs].find((value) => value && this.isFenceable(value));
  }

  private isFenceable(value: Value): boolean {
    const { flow } = this;
    const isFenceable =
      this.fenceable.get(value) ??
      (!flow.isConstant(value) &&
        flow.shapes.typeOf(value).kind === "tensor" &&
        fenceTypes.has(flow.shapes.elementTypeOf(value)) &&
        !isInsideQuantizedUnit(value) &&
        this.facts.pins.of(value) !== "annotation");
    this.fenceable.set(value, isFenceable);
    return isFenceable;
  }

  private isDroppable(slot: Slot): boolean {
    if (slot.bytes === 0 || slot.isResult || this.obstacles.has(slot)) return false;
    return !this.isForRuntime || (this.isFenceable(slot.value) && this.gatedInputOf(slot.producer) !== undefined);
  }

  /** An obstacle to recomputing a view also counts for its buffer, since the two are dropped together. */
  private noteObstacles({ node, reads, writes }: Step, obstacle: Obstacle | undefined): void {
    for (const { value, buffer } of writes) {
      const found = obstacle ?? (this.facts.pins.of(value) === "annotation" ? "annotated" : undefined);
      if (found && !this.obstacles.has(buffer)) this.obstacles.set(buffer, found);
    }
    if (node.subgraphs.length === 0) return;
    const captures = new Set(capturesOf(node));
    for (const { value, buffer } of reads) {
      if (captures.has(value) && !this.obstacles.has(buffer)) this.obstacles.set(buffer, "captured");
    }
  }

  private costOf({ node, reads, writes }: Step): number {
    const written = writes.reduce((sum, { bytes }) => sum + bytes, 0);
    if (written === 0 || node.is("Shape") || node.is("Size")) return written;
    const dimsOf = (value: Value | undefined): number[] | undefined => value && this.flow.dimsOf(value);
    const multiplyAdds = multiplyAddsOf(node, node.inputs.map(dimsOf), dimsOf(node.outputs[0]));
    const moved = reads.reduce((sum, { buffer }) => sum + buffer.bytes, written);
    if (typeof multiplyAdds === "number") return moved + multiplyAdds;
    // Work that we cannot count, such as that of a call, is estimated as a product of the output with a square matrix.
    const dims = dimsOf(node.outputs[0]) ?? [];
    return moved + elementCountOf(dims) * (dims.at(-1) ?? 1);
  }
}

const mayHaveEffects = new Set<Obstacle | undefined>(["random", "stateful", "unknown-operator", "control-flow"]);

/** Steps that may have effects keep their order. So does a name that a subgraph defines before its parent does. */
function predecessorsOf(steps: readonly Step[], obstacles: readonly (Obstacle | undefined)[]): Step[][] {
  let lastWithEffects: Step | undefined;
  const holders = new Map<string, Step>();
  return steps.map((step) => {
    const before = new Set(step.reads.map(({ producer }) => producer));
    for (const { value } of step.writes) {
      const holder = holders.get(value.name);
      if (holder) before.add(holder);
    }
    const inner = flatMap(step.node.subgraphs, (graph) => graphsUnder(graph));
    for (const { name } of flatMap(inner, valuesDefinedIn)) holders.set(name, step);
    if (inner.length > 0 || mayHaveEffects.has(obstacles[step.id])) {
      if (lastWithEffects) before.add(lastWithEffects);
      lastWithEffects = step;
    }
    return [...before];
  });
}
