import { add, multiply, subtract, without } from "./arithmetic";
import { type Atom, type Dim, highOf, lowOf, type Range, type Term } from "./dim";

/**
 * The limit on how many nested quotients and extremes are expanded. Each extreme multiplies the work by its number of
 * operands.
 */
const DEEPEST = 4;

/** Bounds that see through quotients and extremes, and so know that `n - 2 * (n // 2)` is 0 or 1. */
export function rangeOf(dim: Dim, depth = DEEPEST): Range {
  if (typeof dim === "number") return { low: dim, high: dim };
  const isSimple = dim.terms.length === 1 || depth === 0;
  const chosen = isSimple ? undefined : heaviestOperation(dim.terms);
  if (!chosen) return dim;
  const { low, high } = openUp(chosen.atom, chosen.term.coefficient, without(dim, chosen.term), depth - 1) ?? dim;
  return { low: Math.max(low, dim.low), high: Math.min(high, dim.high) };
}

/** Finds the most complex operation. Expanding that one first lets its operands cancel against the other terms. */
function heaviestOperation(terms: readonly Term[]): { term: Term; atom: Atom } | undefined {
  let best: { term: Term; atom: Atom } | undefined;
  for (const term of terms) {
    const [atom] = term.factors;
    if (!atom || term.factors.length > 1 || !("operands" in atom) || atom.kind === "broadcast") continue;
    if (atom.weight > (best?.atom.weight ?? 0)) best = { term, atom };
  }
  return best;
}

/** The range of `coefficient * atom + rest`. */
function openUp(atom: Atom, coefficient: number, rest: Dim, depth: number): Range | undefined {
  if (atom.kind === "min" || atom.kind === "max") {
    const cases = atom.operands.map((operand) => rangeOf(add(multiply(operand, coefficient), rest), depth));
    const pick = (atom.kind === "max") === coefficient > 0 ? Math.max : Math.min;
    return { low: pick(...cases.map(({ low }) => low)), high: pick(...cases.map(({ high }) => high)) };
  }
  const [dividend, divisor] = atom.kind === "quotient" ? atom.operands : [];
  if (dividend === undefined || typeof divisor !== "number") return undefined;
  // divisor * (dividend // divisor) is the dividend less a remainder, which lies in 0 .. divisor - 1.
  const scaled = rangeOf(add(multiply(dividend, coefficient), multiply(rest, divisor)), depth);
  const slack = -coefficient * (divisor - 1);
  const [low, high] = [scaled.low + Math.min(slack, 0), scaled.high + Math.max(slack, 0)];
  return {
    low: Number.isSafeInteger(low) ? Math.ceil(low / divisor) : -Infinity,
    high: Number.isSafeInteger(high) ? Math.floor(high / divisor) : Infinity,
  };
}

/** Whether `a <= b` on every run. False means "not proved". */
export function isAtMost(a: Dim, b: Dim): boolean {
  if (typeof a === "number" && typeof b === "number") return a <= b;
  // The bounds that they carry often settle it, at a fraction of the cost.
  if (highOf(a) <= lowOf(b) || lowOf(a) > highOf(b)) return highOf(a) <= lowOf(b);
  return rangeOf(subtract(b, a)).low >= 0;
}

/** Whether `dim` is at least 1 on every run. False means "not proved". */
export const isPositive = (dim: Dim): boolean => rangeOf(dim).low >= 1;

/** Whether `a` and `b` differ on every run. False means "not proved". */
export function alwaysDiffer(a: Dim, b: Dim): boolean {
  if (typeof a === "number" && typeof b === "number") return a !== b;
  const { low, high } = rangeOf(subtract(a, b));
  return low > 0 || high < 0;
}
