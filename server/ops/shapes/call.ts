import { type AttributeKind, type AttributeValues, hasKind, textOf } from "../../ir/attribute";
import { type ElementType, elementTypeOfCode } from "../../ir/element-type";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import { quoted } from "../../ir/wording";
import type { OperatorSchema } from "../schemas";
import { type Dim, FROM_DATA, UNKNOWN } from "../symbolic/dim";
import {
  elementTypeIn,
  formatShape,
  type Inferred,
  type InferredType,
  isStatic,
  NOTHING_KNOWN,
  type Shape,
  shapeIn,
  smallCount,
} from "./types";

export type FaultKind = "broadcast" | "rank" | "dimension" | "axis" | "reshape" | "argument";

/** An input's position, or an attribute's name. */
export type Culprit = number | string;

/** Ends a rule early. What it has set so far stands. */
export class RuleStop extends Error {
  constructor(readonly fault?: { readonly kind: FaultKind; readonly culprit: Culprit; readonly message: string }) {
    super();
  }
}

/** Made once, because a stack trace costs more than most rules do. */
const CANNOT_TELL = new RuleStop();

/** What a rule needs from the inference that runs it. */
export interface RuleHost {
  /** See `ShapeOptions.typical`. */
  isTypical(): boolean;
  /** Tells the inference that the node fails unless `size` is at least 1. */
  requirePositive(size: Dim): void;
  /** Tells the inference that the node fails unless the products of the two lists are equal. */
  requireEqual(a: Shape, b: Shape): void;
  /** True once inference has done more work than the model's size warrants. */
  isExhausted(): boolean;
  /** The outputs of a subgraph for these inputs. */
  inferSubgraph(graph: Graph, inputs: readonly Inferred[], runs: "once" | "never" | "repeatedly"): Inferred[];
}

/** Sets the shapes of a node's outputs, and their element types where the schema does not imply them. */
export type ShapeRule = (call: Call) => void;
export type ShapeRules = Readonly<Record<string, ShapeRule>>;

/** The same rule for each of the operators, whose names are separated by white space. */
export function forEach<Rule = ShapeRule>(opTypes: string, rule: NoInfer<Rule>): Readonly<Record<string, Rule>> {
  return Object.fromEntries(opTypes.split(/\s+/).map((opType) => [opType, rule]));
}

/** The rule for an operator with one output. */
export function shaped(shapeOf: (call: Call) => Shape): ShapeRule {
  return (call) => call.setShapes(shapeOf(call));
}

export function cannotTell(): never {
  throw CANNOT_TELL;
}

export function known<T>(value: T | undefined): T {
  return value ?? cannotTell();
}

/** For a node that fails on every run. */
export function fail(kind: FaultKind, culprit: Culprit, message: string): never {
  throw new RuleStop({ kind, culprit, message });
}

/**
 * One node as a rule sees it. A getter that has no answer stops the rule, so that rules need few guards. What a rule
 * finds is used again for like nodes, so of `node` it may read only the operator, the attributes and the output count.
 */
export class Call {
  /** Per output: a shape and an element type, or everything at once. */
  readonly shapes: (Shape | undefined)[] = [];
  readonly elementTypes: (ElementType | undefined)[] = [];
  readonly results: (Inferred | undefined)[] = [];
  /** Whether a rule has looked at the graph around the node, so that its findings hold for no other node. */
  hasLookedAround = false;

  constructor(
    readonly node: Node,
    readonly opset: number,
    readonly schema: OperatorSchema | undefined,
    readonly inputs: readonly (Inferred | undefined)[],
    readonly host: RuleHost,
  ) {}

  has(index: number): boolean {
    return this.inputs[index] !== undefined;
  }

  /** Whether the input is an initializer, or the result of a `Constant` node. */
  isStored(index: number): boolean {
    this.hasLookedAround = true;
    const input = this.node.inputs[index];
    return input?.tensor !== undefined || (input?.producer?.is("Constant") ?? false);
  }

  input(index: number): Inferred {
    return this.inputs[index] ?? NOTHING_KNOWN;
  }

  elementType(index: number): ElementType {
    return elementTypeIn(this.input(index).type);
  }

  maybeShape(index: number): Shape | undefined {
    return shapeIn(this.input(index).type);
  }

  shape(index: number): Shape {
    return known(this.maybeShape(index));
  }

  /** The shape of an input that must have this rank, and so has it even if that was not known. */
  ranked(index: number, rank: number): Shape {
    const shape = this.maybeShape(index) ?? filled(rank, UNKNOWN);
    return shape.length === rank ? shape : this.failRank(index, String(rank));
  }

  rankedAtLeast(index: number, rank: number): Shape {
    const shape = this.shape(index);
    return shape.length >= rank ? shape : this.failRank(index, `${rank} or more`);
  }

  /** What stands for a number that follows from the unknown elements of an input. */
  doubt(index: number): Dim {
    return this.input(index).isFromData ? FROM_DATA : UNKNOWN;
  }

  /** The elements of a small integer input, each as far as it is known. */
  elements(index: number, expectedCount?: number): readonly Dim[] {
    const { contents } = this.input(index);
    return contents ?? filled(known(smallCount(this.maybeShape(index)) ?? expectedCount), this.doubt(index));
  }

  scalar(index: number): Dim {
    const { contents } = this.input(index);
    return (contents?.length === 1 ? contents[0] : undefined) ?? this.doubt(index);
  }

  /** The elements of an integer input, if all are fixed. */
  integers(index: number): readonly number[] | undefined {
    const { contents } = this.input(index);
    return smallCount(this.maybeShape(index)) === 0 ? [] : isStatic(contents) ? contents : undefined;
  }

  /** As written, or else the schema's default. */
  attribute<Kind extends AttributeKind>(name: string, kind: Kind): AttributeValues[Kind] | undefined {
    const found = this.node.attribute(name) ?? this.schema?.attributes.get(name)?.default;
    if (!found) return undefined;
    return hasKind(found, kind) ? found.value : cannotTell();
  }

  hasAttribute(name: string): boolean {
    return this.node.attribute(name) !== undefined;
  }

  int(name: string, fallback?: number): number {
    return Number(known(this.attribute(name, "int") ?? fallback));
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  ints(name: string): number[] | undefined {
    return this.attribute(name, "ints")?.map(Number);
  }

  string(name: string, fallback = ""): string {
    const bytes = this.attribute(name, "string");
    return bytes ? textOf(bytes) : fallback;
  }

  /** The element type that an attribute names. Absent or 0 is none. */
  typeAttribute(name: string): ElementType | undefined {
    const code = this.int(name, 0);
    return code > 0 ? elementTypeOfCode(code) : undefined;
  }

  /** An axis counted from the front. */
  axis(axis: number, rank: number, culprit: Culprit): number {
    if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
    const range = rank === 0 ? "a scalar has no axes" : `it must lie between ${-rank} and ${rank - 1}`;
    return fail("axis", culprit, `Axis ${axis} is out of range for ${this.describe(0)}: ${range}.`);
  }

  axisAttribute(rank: number, fallback?: number): number {
    return this.axis(this.int("axis", fallback), rank, "axis");
  }

  /** "`x` [2,3]" */
  describe(index: number): string {
    const shape = this.maybeShape(index);
    return `${quoted(this.node.inputs[index]?.name ?? "")}${shape ? ` ${formatShape(shape)}` : ""}`;
  }

  /** The shapes of the outputs, in order. */
  setShapes(...shapes: readonly (Shape | undefined)[]): void {
    shapes.forEach((shape, index) => (this.shapes[index] = shape));
  }

  setType(index: number, type: InferredType): void {
    this.results[index] = { type, isFromData: this.inputs.some((input) => input?.isFromData) };
  }

  private failRank(index: number, needed: string): never {
    const actual = `${this.describe(index)} has rank ${this.shape(index).length}`;
    return fail("rank", index, `${this.node.opType} needs rank ${needed} here, but ${actual}.`);
  }
}

/** No list of dimensions is longer, whatever an attribute claims. */
const LONGEST_LIST = 4096;

export function filled<T>(count: number, item: T): T[] {
  return count >= 0 && count <= LONGEST_LIST ? new Array<T>(count).fill(item) : cannotTell();
}

/** A negative position counts from the end. */
export function at(dims: readonly Dim[], position: number): Dim {
  return dims.at(position) ?? UNKNOWN;
}
