// An attention mask hides scores by adding a huge negative number to them, often the least float. Any fill that makes
// the Softmax give 0 does the same job, and a modest one fits float16 and leaves a quantizer's ranges alone.
import { literalOf } from "../../analysis/literals";
import { attribute } from "../../ir/attribute";
import { elementInfo, elementTypeOfCode } from "../../ir/element-type";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Use, Value } from "../../ir/value";
import { grouped } from "../../ir/wording";
import { numbersOf, tensorOfNumbers } from "../../ops/evaluate";
import { ifReadable } from "../../ops/shapes/constants";
import { defineRule, offer } from "../rule";
import { op } from "../term";
import { isFloat } from "./operands";

/** The magnitude of a lowered fill. Six of them still add up to a finite float16. */
export const MASK_FILL = 10_000;
/** A constant of a greater magnitude counts as a fill. */
const LEAST_FILL = 30_000;
/** Masked scores may be scaled down this far, and the lowered fill still hides them. */
const LEAST_FACTOR = 1 / 32;
/** A stored mask is read whole, so a larger one is left alone. */
const MAX_ELEMENTS = 1 << 24;

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));
const MOVERS = words("Identity Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Slice Split Gather Trilu");
const JOINERS = words("Add Sub Sum Min Max Where Concat Pad ScatterND ScatterElements");
/** The input at which each fused attention takes an additive mask. */
const MASK_INPUTS = new Map([
  ["Attention", 3],
  ["com.microsoft.Attention", 5],
  ["com.microsoft.MultiHeadAttention", 5],
  ["com.microsoft.GroupQueryAttention", 10],
]);

function scalarOf(model: Model, value: Value | undefined): number | undefined {
  const tensor = value && literalOf(model, value);
  return tensor?.elementCount === 1 ? ifReadable(() => tensor.numbers()?.[0]) : undefined;
}

/** Whether the value is made as masks of zeros and ones are: by a cast, or by subtracting from 1. */
function isIndicator(model: Model, start: Value | undefined): boolean {
  let node = start?.producer;
  while (node && MOVERS.has(node.opType)) node = node.inputs[0]?.producer;
  return !!node && (node.is("Cast") || (node.is("Sub") && node.inputs.some((input) => scalarOf(model, input) === 1)));
}

/** What a node does with a fill at one of its inputs. It is `undefined` if the size of the fill may show. */
function roleOf(model: Model, { node, index }: Omit<Use, "slot">): "carries" | "applies" | "ignores" | undefined {
  const name = operatorName(node);
  const other = node.inputs[1 - index];
  if (name === "Softmax" || MASK_INPUTS.get(name) === index) return "applies";
  if (MOVERS.has(name) || JOINERS.has(name)) return "carries";
  switch (name) {
    case "Shape":
    case "Size":
      return "ignores";
    case "Equal":
      return scalarOf(model, other) === 0 ? "ignores" : undefined;
    case "CastLike":
      return index === 0 ? "carries" : "ignores";
    case "Cast": {
      const { kind } = elementInfo(elementTypeOfCode(node.int("to") ?? 0));
      return kind === "float" ? "carries" : kind === "bool" ? "ignores" : undefined;
    }
    case "Mul":
      return isIndicator(model, other) || (scalarOf(model, other) ?? 0) >= LEAST_FACTOR ? "carries" : undefined;
    case "Div":
      return index === 0 && 1 / (scalarOf(model, other) ?? NaN) >= LEAST_FACTOR ? "carries" : undefined;
    default:
      return undefined;
  }
}

export interface MaskFlow {
  /** The values that hold the fill, alone or added to scores. */
  readonly carriers: ReadonlySet<Value>;
  /** The Softmax and attention nodes in which it ends. */
  readonly ends: readonly Node[];
}

/** Where the numbers of `start` go, if they serve only as a mask. Calls are followed into their functions. */
export function maskFlowFrom(model: Model, start: Value): MaskFlow | undefined {
  const carriers = new Set([start]);
  const ends: Node[] = [];
  for (const value of carriers) {
    if (value.isOutput) return undefined;
    for (const use of value.uses) {
      const formal = model.functionCalledBy(use.node)?.body.inputs[use.index]?.value;
      const role = formal ? "carries" : roleOf(model, use);
      if (!role) return undefined;
      if (role === "applies") ends.push(use.node);
      if (role === "carries") for (const next of formal ? [formal] : use.node.outputs) if (next) carriers.add(next);
    }
  }
  return ends.length > 0 ? { carriers, ends } : undefined;
}

/** A constant with a fill in it. It is the node's input at `index`, or else the value of a `ConstantOfShape`. */
export interface MaskFill extends MaskFlow {
  readonly index: number | undefined;
  readonly tensor: Tensor;
  /** Its element of the greatest magnitude. */
  readonly fill: number;
}

const extremes = new WeakMap<Tensor, number>();

function extremeOf(tensor: Tensor): number {
  let extreme = extremes.get(tensor);
  if (extreme !== undefined) return extreme;
  extreme = 0;
  for (const each of ifReadable(() => numbersOf(tensor)) ?? []) if (Math.abs(each) > Math.abs(extreme)) extreme = each;
  extremes.set(tensor, extreme);
  return extreme;
}

/** The fill of at least the magnitude `least` that this node brings into a mask, whichever float type it has. */
export function maskFillAt(model: Model, node: Node, least = LEAST_FILL): MaskFill | undefined {
  const [output] = node.outputs;
  if (!output || node.outputs.length > 1) return undefined;
  const sources = node.is("ConstantOfShape")
    ? [{ index: undefined, tensor: node.tensor("value") }]
    : node.inputs.map((input, index) => ({ index, tensor: input && literalOf(model, input) }));
  for (const { index, tensor } of sources) {
    if (!tensor || !isFloat(tensor.elementType) || tensor.elementCount > MAX_ELEMENTS) continue;
    if (index !== undefined && roleOf(model, { node, index }) !== "carries") continue;
    // A small constant is cheaper to read than its flow is to follow, and a weight is dearer.
    if (tensor.elementCount <= 4096 && Math.abs(extremeOf(tensor)) < least) continue;
    const flow = maskFlowFrom(model, output);
    const fill = flow ? extremeOf(tensor) : 0;
    const hides = fill < 0 || node.is("Mul") || (node.is("Sub") && index === 1);
    if (flow && hides && Math.abs(fill) >= least) return { ...flow, index, tensor, fill };
  }
  return undefined;
}

/** With an infinite fill, a row that is wholly hidden gives NaN, which some models look for and replace. */
const looksForNans = ({ outputs }: Node): boolean =>
  outputs.some((output) => output?.readers.some((reader) => reader.is("IsNaN")));

function lowerableFillAt(model: Model, node: Node): MaskFill | undefined {
  const found = maskFillAt(model, node);
  const isMeant =
    found && !Number.isFinite(found.fill) && found.ends.some((end) => !end.is("Softmax") || looksForNans(end));
  return isMeant ? undefined : found;
}

/**
 * It is not among `simplify`'s rules, because it holds only while scores stay far below `MASK_FILL`, and a row that is
 * wholly hidden gets other weights. Use it in passes that change numbers and measure the result.
 */
export const lowerMaskFill = defineRule({
  id: "lower-mask-fill",
  title: "Lower the fills of attention masks",
  summary: "An attention mask is filled with a number of a far greater magnitude than it needs.",
  changes: "rounding",
  roots: [...MOVERS, ...JOINERS, "Mul", "Cast", "CastLike", "ConstantOfShape"],
  match(node, context) {
    const found = lowerableFillAt(context.model, node);
    if (!found) return undefined;
    const { index, tensor } = found;
    const lowered = Float32Array.from(numbersOf(tensor) ?? [], (each) =>
      Math.abs(each) < LEAST_FILL ? each : Math.sign(each) * MASK_FILL,
    );
    const constant = tensorOfNumbers(tensor.elementType, tensor.dims, lowered);
    if (!constant) return undefined;
    const inputs = node.inputs.map((input, at) => (at === index ? constant : input));
    const attributes = index === undefined ? [attribute.tensor("value", constant)] : node.attributes;
    // No visible score changes, so nothing after the Softmax rounds otherwise.
    return offer(`Fill the mask with -${grouped(MASK_FILL)}`, op(node.opType, inputs, ...attributes), { rounds: [] });
  },
});
