// Mul, Add and MatMul broadcast, and the fused operators do not. So a mask or a table is expanded wherever the graph does
// not prove that it has the result's size, which costs little since all layers share it. To expand queries, keys and values
// would cost a copy in every layer. They count as whole if they come from the same axes of the inputs, and the masks and
// tables that could stretch them have axes of the same names. Should those differ after all, the operator fails.
import { type Dim, sameDim } from "../../analysis/shapes";
import { int64s, op, type Term } from "../../rewrite/term";
import { asList, shapeOf, type Length } from "../legalize/terms";

/** One axis of a term, with the expressions that its size is known to equal. */
export interface Axis {
  readonly term: Term;
  readonly axis: number;
  readonly sizes: readonly Dim[];
}

export const hasSize = ({ sizes }: Pick<Axis, "sizes">, size: Dim): boolean => sizes.some((own) => sameDim(own, size));

export const sharesSize = (first: Axis, second: Axis): boolean => first.sizes.some((size) => hasSize(second, size));

export function measured({ term, axis, sizes }: Axis): Length {
  return sizes.find((size) => typeof size === "number") ?? op("Gather", [op("Shape", [term]), int64s([axis])]);
}

/** The size `result`, which broadcasting makes of these axes. */
export function broadcastSize(result: Dim, axes: readonly Axis[]): Length {
  if (typeof result === "number") return result;
  const whole = axes.find((axis) => hasSize(axis, result));
  if (whole) return measured(whole);
  const isNew = (axis: Axis, at: number): boolean => !axes.slice(0, at).some((earlier) => sharesSize(earlier, axis));
  const sizes = axes.filter((axis, at) => isNew(axis, at) && !hasSize(axis, 1)).map(measured);
  // Expand broadcasts as the original did, so inference knows the size again. Max has no integers before opset 12.
  return op("Shape", [sizes.reduce<Term>((list, size) => op("Expand", [list, asList(size)]), int64s([0]))]);
}

/** `data`, with each axis of size 1 stretched to the given size. A 1 leaves an axis as it is. */
export function expanded(data: Term, sizes: readonly Length[]): Term {
  return sizes.every((size) => size === 1) ? data : op("Expand", [data, shapeOf(sizes)]);
}
