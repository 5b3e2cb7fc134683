import { add, multiply, subtract } from "./arithmetic";
import {
  constantOf,
  type Dim,
  highOf,
  isAnonymous,
  keyOf,
  lowOf,
  operation,
  sameDim,
  soleAtom,
  unknownFrom,
  within,
} from "./dim";
import { isAtMost, rangeOf } from "./range";

/** The operands of `dim` if it is such an extreme plus a constant, with the constant moved inside; or else itself. */
export function operandsOf(kind: "min" | "max", dim: Dim): readonly Dim[] {
  const atom = soleAtom(dim);
  return atom?.kind === kind ? atom.operands.map((operand) => add(operand, constantOf(dim))) : [dim];
}

/** Expressions first, in an order that adding a constant to all does not change. */
function inCanonicalOrder(dims: readonly Dim[]): Dim[] {
  const sortKey = (dim: Dim): string => (typeof dim === "number" ? "~" : keyOf(subtract(dim, dim.constant)));
  return dims.toSorted((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

/** The candidates that no other beats. Of two that beat each other, the first stays. */
export function unbeaten(candidates: readonly Dim[], beats: (a: Dim, b: Dim) => boolean): Dim[] {
  return candidates.reduce<Dim[]>(
    (kept, next) => (kept.some((dim) => beats(dim, next)) ? kept : [...kept.filter((dim) => !beats(next, dim)), next]),
    [],
  );
}

function extreme(kind: "min" | "max", dims: readonly Dim[]): Dim {
  const pick = kind === "min" ? Math.min : Math.max;
  if (dims.every((dim) => typeof dim === "number")) return pick(...dims);
  if (dims.some(isAnonymous)) return unknownFrom(dims);
  const beats = (a: Dim, b: Dim): boolean => (kind === "min" ? isAtMost(a, b) : isAtMost(b, a));

  const ranges = dims.map((dim) => rangeOf(dim));
  const range = { low: pick(...ranges.map(({ low }) => low)), high: pick(...ranges.map(({ high }) => high)) };
  const best = unbeaten(dims, beats);
  const flattened = best.flatMap((dim) => operandsOf(kind, dim));
  const operands = inCanonicalOrder(flattened.length === best.length ? best : unbeaten(flattened, beats));
  const [first = 0] = operands;
  if (operands.length === 1) return within(first, range.low, range.high);
  // With the first operand's constant outside, max(n - 1, 0) + 1 and max(n, 1) are one expression.
  const offset = constantOf(first);
  const shifted = operands.map((operand) => subtract(operand, offset));
  return add(operation(kind, shifted, { low: range.low - offset, high: range.high - offset }), offset);
}

export const min = (...dims: readonly [Dim, ...Dim[]]): Dim => extreme("min", dims);
export const max = (...dims: readonly [Dim, ...Dim[]]): Dim => extreme("max", dims);

// Truth is 0 or 1, so a comparison that cannot be decided is still an expression.

export const less = (a: Dim, b: Dim): Dim => min(max(subtract(b, a), 0), 1);
export const not = (truth: Dim): Dim => subtract(1, truth);

export function equal(a: Dim, b: Dim): Dim {
  // Exporters compare each size with -1, which its bounds settle.
  if (highOf(a) < lowOf(b) || highOf(b) < lowOf(a)) return 0;
  return sameDim(a, b) ? 1 : not(max(less(a, b), less(b, a)));
}

export function select(truth: Dim, whenTrue: Dim, whenFalse: Dim): Dim {
  if (typeof truth === "number") return truth === 0 ? whenFalse : whenTrue;
  const [a, b] = [rangeOf(whenTrue), rangeOf(whenFalse)];
  const chosen = add(whenFalse, multiply(truth, subtract(whenTrue, whenFalse)));
  return within(chosen, Math.min(a.low, b.low), Math.max(a.high, b.high));
}
