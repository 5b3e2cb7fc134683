import { sameDim, sameShape, type Shape } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { rangeOf } from "../../ops/symbolic/range";
import { withAxes } from "../builders";
import type { Context } from "../context";
import { inputOf, outputOf } from "../rule";
import { int64s, op, type Term } from "../term";

/** The operators that keep the elements in their order, and change only the shape. */
export const viewOperators = ["Reshape", "Flatten", "Squeeze", "Unsqueeze"];

export const viewBehind = (value: Value | undefined, context: Context): Node | undefined =>
  context.producer(value, ...viewOperators);

export const isNeverZero = (dim: Shape[number]): boolean => rangeOf(dim).low >= 1;

/**
 * Whether the last `count` sizes stay, in any tensor that has elements. An empty one may have a 0 among them, which
 * copies another size if it stands in a Reshape's target.
 */
export function keepsLastAxes(view: Node, count: number, context: Context): boolean {
  const [from, to] = [context.shape(inputOf(view))?.slice(-count), context.shape(outputOf(view))?.slice(-count)];
  const target = view.is("Reshape") ? view.inputs[1] : undefined;
  const entries = target && context.shapes.contentsOf(target)?.slice(-count);
  return (
    from?.length === count &&
    to?.length === count &&
    from.every((dim, axis) => sameDim(dim, to[axis] ?? NaN) || sameDim(dim, entries?.[axis] ?? NaN))
  );
}

/**
 * A constant target that reshapes `from` to `to`, with 0 for a size that is copied and -1 for the rest. A runtime
 * cannot work out a -1 when another size is 0, so each of those must be never 0, or pass `cannotBeZero`.
 */
export function constantTarget(
  from: Shape | undefined,
  to: Shape,
  cannotBeZero: (axis: number) => boolean = () => false,
): number[] | undefined {
  const target = to.map((dim, axis) => {
    if (typeof dim === "number" && dim > 0) return dim;
    return sameDim(dim, from?.[axis] ?? NaN) ? 0 : -1;
  });
  const open = target.indexOf(-1);
  if (open < 0) return target;
  const isSafe = to.every((dim, axis) => axis === open || isNeverZero(dim) || cannotBeZero(axis));
  return isSafe && open === target.lastIndexOf(-1) ? target : undefined;
}

/** The axes of size 1 that `longer` has beyond `shorter`, if that is all their difference. */
function extraAxes(shorter: Shape, longer: Shape): number[] | undefined {
  const axes: number[] = [];
  for (const [axis, dim] of longer.entries()) {
    if (sameDim(dim, shorter[axis - axes.length] ?? NaN)) continue;
    if (dim !== 1) return undefined;
    axes.push(axis);
  }
  return longer.length - axes.length === shorter.length ? axes : undefined;
}

/** `data`, whose shape is `from`, in the shape `to`: with at most one node, which has constant arguments. */
export function viewAs(data: Term, from: Shape | undefined, to: Shape, context: Context): Term | undefined {
  if (sameShape(from, to)) return data;
  const [added, dropped] = from ? [extraAxes(from, to), extraAxes(to, from)] : [];
  if (added) return withAxes(context, "Unsqueeze", data, added);
  if (dropped) return withAxes(context, "Squeeze", data, dropped);
  const target = constantTarget(from, to);
  return target && op("Reshape", [data, int64s(target)]);
}
