// Brings attention's bias into the form that the fused operators take. All layers build the same nodes, which are then
// merged, so this work is done once for each mask.
import { type Dim, sameDim, sameShape, type Shape } from "../../analysis/shapes";
import type { ElementType } from "../../ir/element-type";
import type { Value } from "../../ir/value";
import { withAxes } from "../../rewrite/builders";
import type { Context } from "../../rewrite/context";
import { allDefined, paddedTo } from "../../rewrite/rules/operands";
import { op, type Term } from "../../rewrite/term";
import { cast, LARGEST_FLOAT, range, reduce, scalar } from "../legalize/terms";
import type { Axis } from "./broadcasting";
import { namedSizesOf } from "./operands";
import type { Affine } from "./scores";

/** A bias with the axes batch, heads, queries and keys. */
export interface Bias {
  readonly term: Term;
  /** What is known of the size of each axis. */
  readonly sizes: readonly (readonly Dim[])[];
  /** Whether its last axis has the keys' length, going by the names of the inputs' axes. */
  readonly hasAllKeys: boolean;
}

export const axisOf = ({ term, sizes }: Bias, axis: number): Axis => ({ term, axis, sizes: sizes[axis] ?? [] });

/** The scores of rank 3 have no axis for heads, and those of rank 2 none for the batch either. */
export const withHeads = (shape: Shape): Shape => (shape.length === 3 ? shape.toSpliced(1, 0, 1) : paddedTo(4, shape));

/** `scores` is the shape that the Softmax reads, and `key` the transposed keys. Gives nothing if a rank is unknown. */
export function biasOf(
  bias: Term,
  { sources, isWhole }: Affine,
  scores: Shape,
  key: Value,
  context: Context,
): Bias | undefined {
  const shapes = isWhole ? [scores] : allDefined(sources.map((value) => context.shape(value)));
  if (!shapes) return undefined;
  const rank = Math.max(0, ...shapes.map(({ length }) => length));
  const added = rank === 3 && scores.length === 3 ? [1] : range(0, 4 - rank);
  const padded = shapes.map((shape) => withHeads(paddedTo(scores.length, shape)));
  const sizes = withHeads(scores).map((whole, axis) => {
    const stretching = padded.flatMap((shape) => (shape[axis] === 1 ? [] : (shape[axis] ?? [])));
    const [first = 1] = stretching;
    if (stretching.some((size) => sameDim(size, whole))) return [whole];
    return stretching.every((size) => size === first || sameDim(size, first)) ? [first] : [];
  });
  const keys = namedSizesOf(key, context)?.slice(-1);
  const hasAllKeys = sources.some((value) => sameShape(namedSizesOf(value, context)?.slice(-1), keys));
  return { hasAllKeys, term: added.length > 0 ? withAxes(context, "Unsqueeze", bias, added) : bias, sizes };
}

/**
 * The kernels disagree about a row of -infinity: some give NaN and some the values' mean. So such a row gets a bias of 0,
 * and `visible`, which is 0 for it and 1 for the others, multiplies the result.
 */
export function withoutHiddenRows(bias: Term, type: ElementType, context: Context): { term: Term; visible: Term } {
  const visible = reduce(context, "ReduceMax", cast(op("Greater", [bias, scalar(type, -Infinity)]), type), [-1]);
  const zero = scalar(type, 0);
  return { term: op("Where", [op("Greater", [visible, zero]), bias, zero]), visible };
}

/**
 * A Softmax weighs all keys alike in a row that holds only the type's lowest number. ONNX Runtime 1.32's `Attention` gives
 * zeros there, and flash attention on WebGPU counts its own padding among the keys. Half of that number hides a key as well.
 */
export function aboveLowest(bias: Term, type: ElementType): Term {
  const lowest = scalar(type, type === "float16" ? -65504 : -LARGEST_FLOAT);
  return op("Where", [op("Greater", [bias, lowest]), bias, op("Mul", [bias, scalar(type, 0.5)])]);
}
