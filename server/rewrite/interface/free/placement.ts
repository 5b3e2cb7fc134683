// Where the batch lies in a value. All shapes here are those of the original, whose batch has the size `unit`.
import { type Dim, isStatic, sameDim, type Shape } from "../../../analysis/shapes";
import { multiply, product } from "../../../ops/symbolic/arithmetic";
import { floorDivide } from "../../../ops/symbolic/division";
import { transpose } from "../../builders";
import type { Context } from "../../context";
import { int64s, type NewOutput, op, type Term } from "../../term";
import { type Entry, listOf, OPEN_END, part } from "./lists";

/**
 * The positions along `axis` run through three indices: some outer one, the batch, and one of the size `inner`. So
 * `batch * heads` has `heads` as its inner size, and `sequence * batch` has 1.
 */
export interface Placement {
  readonly axis: number;
  readonly inner: Dim;
}

export const samePlacement = (a: Placement | undefined, b: Placement | undefined): boolean =>
  a && b ? a.axis === b.axis && sameDim(a.inner, b.inner) : a === b;

export function exactQuotient(dividend: Dim, divisor: Dim): Dim | undefined {
  const quotient = floorDivide(dividend, divisor);
  return sameDim(multiply(quotient, divisor), dividend) ? quotient : undefined;
}

/** How many elements lie between two neighbouring entries of the batch. No Reshape changes that. */
export const strideOf = (shape: Shape, { axis, inner }: Placement): Dim => product([inner, ...shape.slice(axis + 1)]);

/**
 * The placements that the batch can have after a Reshape, the likeliest first: an axis of its own, then the outer part
 * of an axis. A batch of 1 has several, since it lies between two axes as well as at the edge of either.
 */
export function placementsAfterReshape(from: Shape, placement: Placement, to: Shape, unit: number): Placement[] {
  const stride = strideOf(from, placement);
  const found = to.flatMap((size, axis) => {
    const inner = exactQuotient(stride, product(to.slice(axis + 1)));
    const outer = inner === undefined ? undefined : exactQuotient(size, multiply(inner, unit));
    return inner === undefined || outer === undefined
      ? []
      : { axis, inner, rank: size === unit ? 0 : outer === 1 ? 1 : 2 };
  });
  // A batch of 1 that leads one shape leads the other, even if inference cannot relate their sizes.
  const [first] = to;
  if (found.length === 0 && unit === 1 && first !== undefined && leads(from, placement))
    return [{ axis: 0, inner: first }];
  return found.sort((a, b) => a.rank - b.rank).map(({ axis, inner }) => ({ axis, inner }));
}

const leads = (shape: Shape, { axis, inner }: Placement): boolean =>
  shape.slice(0, axis).every((size) => size === 1) && sameDim(shape[axis] ?? NaN, inner);

/** Reshapes `data` so that `sizes` stand between the axes `before` and `after`, which keep their sizes. */
export function reshapeBetween(
  context: Context,
  data: Term,
  before: Shape,
  sizes: Entry[],
  after: Shape,
  count = 1,
): NewOutput {
  const shape = op("Shape", [data]);
  const head = isStatic(before) ? before : [part(context, shape, 0, 0, before.length)];
  const tail = isStatic(after) ? after : [part(context, shape, 0, before.length + count, OPEN_END)];
  return op("Reshape", [data, listOf([...head, ...sizes, ...tail])]);
}

/** Moves a batch that was 1 in the original. It gives nothing if that needs sizes which are not fixed. */
export function moved(data: Term, shape: Shape, from: Placement, to: Placement): Term | undefined {
  if (samePlacement(from, to)) return data;
  const [total, was, is] = [product(shape), strideOf(shape, from), strideOf(shape, to)];
  if (!isStatic(shape) || typeof total !== "number" || typeof was !== "number" || typeof is !== "number")
    return undefined;
  const reshaped = (term: Term, sizes: readonly number[]): Term => op("Reshape", [term, int64s(sizes)]);
  const swapped = (term: Term, sizes: readonly number[]): Term => transpose(reshaped(term, sizes), [0, 2, 1, 3]);
  const inFront = was === is || was === total ? data : swapped(data, [1, total / was, -1, was]);
  const placed = was === is || is === total ? inFront : swapped(inFront, [1, -1, total / is, is]);
  return reshaped(placed, shape.with(to.axis, -1));
}
