import {
  byKey,
  constantOf,
  type Dim,
  gcd,
  highOf,
  isAnonymous,
  lowOf,
  operationKey,
  polynomial,
  type Range,
  rangeOfProduct,
  type Term,
  term,
  termsOf,
  UNKNOWN,
  unknownFrom,
  within,
} from "./dim";

/** The range that `dim` carries. `rangeOf` can be tighter, but is built on this file. */
const carriedRange = (dim: Dim): Range => (typeof dim === "number" ? { low: dim, high: dim } : dim);

/** The canonical sum of terms in any order. */
export function collect(terms: readonly Term[], constant: number, known?: Range): Dim {
  const merged: Term[] = [];
  for (const next of terms.toSorted(byKey)) {
    const last = merged.at(-1);
    if (last?.key !== next.key) merged.push(next);
    else {
      // A coefficient that has lost precision must not cancel back into the safe range.
      const isExact = Number.isSafeInteger(last.coefficient) && Number.isSafeInteger(next.coefficient);
      merged[merged.length - 1] = { ...last, coefficient: isExact ? last.coefficient + next.coefficient : NaN };
    }
  }
  return polynomial(
    merged.filter(({ coefficient }) => coefficient !== 0),
    constant,
    known,
  );
}

/** Adding 0 turns -0 into 0. */
const ifExact = (number: number): Dim => (Number.isSafeInteger(number) ? number + 0 : UNKNOWN);

export function add(a: Dim, b: Dim): Dim {
  if (a === 0) return b;
  if (b === 0) return a;
  if (typeof a === "number" && typeof b === "number") return ifExact(a + b);
  if (isAnonymous(a) || isAnonymous(b)) return unknownFrom([a, b]);
  const known = { low: lowOf(a) + lowOf(b), high: highOf(a) + highOf(b) };
  return withoutOpposites(collect([...termsOf(a), ...termsOf(b)], constantOf(a) + constantOf(b), known));
}

/** `min(a, b) + max(a, b)` is `a + b`. Rolling a tensor, or cutting it in two and joining it again, gives that sum. */
function withoutOpposites(dim: Dim): Dim {
  const terms = termsOf(dim);
  if (!terms.some(({ factors }) => factors[0]?.kind === "max")) return dim;
  for (const least of terms) {
    const atom = least.factors[0];
    if (atom?.kind !== "min" || atom.operands.length !== 2 || least.factors.length > 1) continue;
    const opposite = operationKey("max", atom.operands);
    const most = terms.find(({ key, coefficient }) => key === opposite && coefficient === least.coefficient);
    if (!most) continue;
    const both = multiply(sum(atom.operands), least.coefficient);
    return within(add(without(without(dim, least), most), both), lowOf(dim), highOf(dim));
  }
  return dim;
}

export function multiply(a: Dim, b: Dim): Dim {
  if (a === 0 || b === 0) return 0;
  if (a === 1) return b;
  if (b === 1) return a;
  if (typeof a === "number" && typeof b === "number") return ifExact(a * b);
  if (isAnonymous(a) || isAnonymous(b)) return unknownFrom([a, b]);
  const scaled = (dim: Dim, factor: number): Term[] =>
    factor === 0
      ? []
      : termsOf(dim).map(({ coefficient, factors, key }) => ({ coefficient: coefficient * factor, factors, key }));
  const terms = [...scaled(a, constantOf(b)), ...scaled(b, constantOf(a))];
  for (const left of termsOf(a)) {
    for (const right of termsOf(b)) {
      terms.push(term(left.coefficient * right.coefficient, [...left.factors, ...right.factors].sort(byKey)));
    }
  }
  return collect(terms, constantOf(a) * constantOf(b), rangeOfProduct(carriedRange(a), carriedRange(b)));
}

export const negate = (dim: Dim): Dim => multiply(dim, -1);
export const subtract = (a: Dim, b: Dim): Dim => add(a, negate(b));
export const sum = (dims: readonly Dim[]): Dim => dims.reduce(add, 0);
export const product = (dims: readonly Dim[]): Dim => dims.reduce(multiply, 1);

/** `dim` without one of its terms. */
export function without(dim: Dim, dropped: Term): Dim {
  return polynomial(
    termsOf(dim).filter((other) => other !== dropped),
    constantOf(dim),
  );
}

/** The greatest integer that divides `start` and the coefficient of every term. */
export function commonCoefficient(dim: Dim, start = 0): number {
  return termsOf(dim).reduce((common, { coefficient }) => gcd(common, coefficient), start);
}
