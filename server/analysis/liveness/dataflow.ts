import { DenseMap, DenseSet } from "../../ir/dense-map";
import { elementCountOf, elementInfo, rawByteLength } from "../../ir/element-type";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import { ownEntry } from "../../ir/own-entry";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { canEvaluate } from "../../ops/evaluate";
import type { Dim } from "../../ops/symbolic/dim";
import { substitute } from "../../ops/symbolic/substitute";
import { isQuantizationBoundary } from "../../ops/traits";
import { currentShapes } from "../current-shapes";
import { usualSizes } from "../default-sizes";
import { isOverridable } from "../literals";
import type { InferredType, Shapes } from "../shapes";
import type { Sizes } from "../unnamed-dims";

/** Other dimensions have their usual sizes. At a batch of 1, activations would be negligible beside the weights' gradients. */
const SUPPOSED_BATCH = 32;

const viewOperators = ["Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"];

/** One run of a node. Inputs and weights are in memory before the model runs, so they are not among its reads. */
export interface Step {
  /** Its index in the list of steps that it was made for. */
  readonly id: number;
  readonly node: Node;
  /** The slots that the node reads, including those that its subgraphs capture. */
  readonly reads: readonly Slot[];
  /** Set once, after the step is made, since they refer to it. */
  writes: readonly Slot[];
}

export interface Size {
  /** 0 for a view, for a constant, and where the size is not known. */
  readonly bytes: number;
  /** Equal for values of the same shape and element width. Absent where the size is not known. */
  readonly layout: string | undefined;
}

/** A value as one step computes it. */
export class Slot implements Size {
  readonly bytes: number;
  readonly layout: string | undefined;
  /** The slot that owns the memory: itself, or for a view such as a `Reshape`, the one that it looks at. */
  readonly buffer: Slot;

  constructor(
    readonly id: number,
    readonly value: Value,
    readonly producer: Step,
    { bytes, layout }: Size,
    /** Whether the model returns it, so that it lives to the end. */
    readonly isResult: boolean,
    viewed?: Slot,
  ) {
    this.bytes = bytes;
    this.layout = layout;
    this.buffer = viewed?.buffer ?? this;
  }
}

/** The main graph, as far as memory goes. */
export class Dataflow {
  /** In the file's order, sorted if that is not. */
  readonly steps: Step[] = [];
  readonly slots: Slot[] = [];
  /** The symbols that the user gave no size, with the one that each was taken to have. */
  readonly supposed = new Map<string, number>();
  private readonly usual: Sizes;
  private readonly slotsByValue = new DenseMap<Value, Slot>();
  private readonly sizes = new Map<InferredType, Size>();
  private readonly folded = new DenseSet<Node>();

  constructor(
    private readonly model: Model,
    readonly shapes: Shapes,
  ) {
    this.usual = usualSizes(model, {}, SUPPOSED_BATCH);
    for (const node of dependencyOrder(model.graph).nodes) this.addStep(node);
  }

  /** Whether the value is a weight, or follows from weights alone, so that a runtime has it ready before it runs. */
  isConstant(value: Value): boolean {
    const { producer, initializer } = value;
    return producer ? this.folded.has(producer) : initializer !== undefined && !isOverridable(this.model, value);
  }

  /** The sizes along its axes, if they are known. */
  dimsOf(value: Value): number[] | undefined {
    const dims = this.shapes.shapeOf(value)?.map((dim) => this.evaluate(dim));
    return dims?.every((dim): dim is number => typeof dim === "number" && dim >= 0) ? dims : undefined;
  }

  private addStep(node: Node): void {
    const dependencies = dependenciesOf(node);
    const reads = dependencies.map((value) => this.slotsByValue.get(value)).filter((slot) => slot !== undefined);
    // The list is copied, because an array that grew by pushing takes about four times the memory.
    const step: Step = { id: this.steps.length, node, reads: reads.slice(), writes: [] };
    this.steps.push(step);
    const isFolded = dependencies.every((value) => this.isConstant(value)) && this.folds(node);
    if (isFolded) this.folded.add(node);

    const viewed = viewOperators.some((opType) => node.is(opType)) ? node.inputs[0] : undefined;
    const firstSlot = this.slots.length;
    for (const value of node.outputs) {
      if (!value) continue;
      const isResult = value.declarations.some(({ role, graph }) => role === "output" && graph === value.graph);
      // A result is handed to the caller, so it has memory of its own.
      const isView = viewed !== undefined && !isResult;
      const size = isFolded || isView ? { bytes: 0, layout: "" } : this.sizeOf(value);
      const source = isView ? this.slotsByValue.get(viewed) : undefined;
      const slot = new Slot(this.slots.length, value, step, size, isResult, source);
      this.slots.push(slot);
      this.slotsByValue.set(value, slot);
    }
    step.writes = this.slots.slice(firstSlot);
  }

  private folds(node: Node): boolean {
    if (node.is("Constant")) return true;
    return !isQuantizationBoundary(node) && canEvaluate(node, this.model.opset(node.domain));
  }

  /** Values of one type mostly share its object, so each is measured once. */
  private sizeOf(value: Value): Size {
    const type = this.shapes.typeOf(value);
    let size = this.sizes.get(type);
    if (!size) this.sizes.set(type, (size = this.measure(value)));
    return size;
  }

  private measure(value: Value): Size {
    const [dims, type] = [this.dimsOf(value), this.shapes.elementTypeOf(value) ?? "undefined"];
    const { bits } = elementInfo(type);
    if (!dims || bits === 0) return { bytes: 0, layout: undefined };
    return { bytes: rawByteLength(type, elementCountOf(dims)), layout: `${bits}:${dims.join()}` };
  }

  private evaluate(dim: Dim): Dim {
    return substitute(dim, (atom) => {
      if (atom.kind !== "symbol") return undefined;
      const size = ownEntry(this.usual, atom.name) ?? SUPPOSED_BATCH;
      this.supposed.set(atom.name, size);
      return size;
    });
  }
}

const known = new WeakMap<Shapes, Dataflow>();

/** Worked out once for each revision of the model. */
export function currentDataflow(model: Model, dims: Sizes): Dataflow {
  const shapes = currentShapes(model, dims);
  const flow = known.get(shapes) ?? new Dataflow(model, shapes);
  known.set(shapes, flow);
  return flow;
}
