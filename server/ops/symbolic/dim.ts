/**
 * An integer that may depend on the sizes of the model's inputs: a dimension, or an element of a shape tensor.
 *
 * Expressions are polynomials with integer coefficients, over atoms that hide the rest: symbols, quotients, extremes.
 * The form is canonical enough that the ways in which exporters spell one size end up with one key.
 */
export type Dim = number | Expression;

/** Why a number has no expression in the inputs' symbols. */
export type Doubt = "unknown" | "data";

/** Inclusive. Beyond the safe integers, a bound is only ever looser than the truth. */
export interface Range {
  readonly low: number;
  readonly high: number;
}

interface Summary extends Range {
  /** Equal keys mean equal numbers. The range is no part of it: that is what was learned on the way here. */
  readonly key: string;
  /** The number of atoms within, at any depth. */
  readonly weight: number;
  readonly doubt: Doubt | undefined;
}

export type OperationKind = "quotient" | "min" | "max" | "broadcast";

/** How people see a size that depends on data. */
export interface Label {
  readonly name: string;
  /** The size that cost estimates assume. If nothing bounds it, they assume the same size as for any symbol. */
  readonly supposed: Dim | undefined;
}

export type Atom = Summary &
  /** With a `place`, it is one axis of one input, and other axes of its name may have other sizes. */
  (
    | { readonly kind: "symbol"; readonly name: string; readonly place?: string }
    /** A number that we cannot express, but can recognize. `owner` is whatever limits its validity. */
    | { readonly kind: "opaque"; readonly owner: object | undefined; readonly label?: Label | undefined }
    | { readonly kind: OperationKind; readonly operands: readonly Dim[] }
  );

export interface Term {
  readonly coefficient: number;
  /** Sorted by key, and repeated for a power. */
  readonly factors: readonly Atom[];
  /** Of the factors alone. */
  readonly key: string;
}

export interface Expression extends Summary {
  /** Sorted by key. Empty only in an anonymous number, such as `UNKNOWN` and `FROM_DATA`. */
  readonly terms: readonly Term[];
  readonly constant: number;
  /** For an anonymous number from data: the largest of these is the size to suppose. They prove nothing. */
  readonly estimates?: readonly Dim[];
}

/** The most that a dimension of an input is taken to be. */
const LARGEST_SYMBOL = 2 ** 31 - 1;
/** The most that any dimension is taken to be. */
export const LARGEST_SIZE = 2 ** 48;
export const ANY_SIZE: Range = { low: 0, high: LARGEST_SIZE };
export const ANY_INTEGER: Range = { low: -Infinity, high: Infinity };

/** A heavier expression is given up, which keeps every operation on dimensions constant in time. */
const HEAVIEST = 48;

function anonymous(doubt: Doubt): Expression {
  return { terms: [], constant: 0, key: `?${doubt}`, weight: 0, doubt, ...ANY_INTEGER };
}

/** Like NaN, these two absorb all arithmetic and equal nothing, not even themselves. */
export const UNKNOWN: Dim = anonymous("unknown");
export const FROM_DATA: Dim = anonymous("data");

const MAX_ESTIMATES = 8;

export const estimatesOf = (dim: Dim): readonly Dim[] =>
  typeof dim !== "number" && isAnonymous(dim) ? (dim.estimates ?? []) : [dim];

/** `FROM_DATA`, for a size that is at most about the largest of `estimates`. */
export function fromData(...estimates: readonly Dim[]): Dim {
  return { ...anonymous("data"), estimates: estimates.flatMap(estimatesOf).slice(0, MAX_ESTIMATES) };
}

export const isAnonymous = (dim: Dim): boolean => typeof dim !== "number" && dim.terms.length === 0;
export const keyOf = (dim: Dim): string => (typeof dim === "number" ? String(dim) : dim.key);
export const lowOf = (dim: Dim): number => (typeof dim === "number" ? dim : dim.low);
export const highOf = (dim: Dim): number => (typeof dim === "number" ? dim : dim.high);
export const weightOf = (dim: Dim): number => (typeof dim === "number" ? 0 : dim.weight);
export const termsOf = (dim: Dim): readonly Term[] => (typeof dim === "number" ? [] : dim.terms);
export const constantOf = (dim: Dim): number => (typeof dim === "number" ? dim : dim.constant);

/** `undefined` for an integer, or an expression of the inputs' symbols. */
export const doubtOf = (dim: Dim): Doubt | undefined => (typeof dim === "number" ? undefined : dim.doubt);

/** Whether the two are equal on every run. False means "not proved". */
export function sameDim(a: Dim, b: Dim): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  return a.key === b.key && !isAnonymous(a);
}

/** What stands for a number that follows from `sources` in a way that we cannot express. */
export function unknownFrom(sources: readonly Dim[]): Dim {
  return sources.some((dim) => doubtOf(dim) === "data") ? fromData(...sources) : UNKNOWN;
}

function worseDoubt(a: Doubt | undefined, b: Doubt | undefined): Doubt | undefined {
  return a === "data" ? a : (b ?? a);
}

export function byKey(a: { readonly key: string }, b: { readonly key: string }): number {
  return a.key < b.key ? -1 : Number(a.key > b.key);
}

const SAFE = Number.MAX_SAFE_INTEGER;
const safeLow = (low: number): number => (low >= -SAFE ? Math.min(low, SAFE) : -Infinity);
const safeHigh = (high: number): number => (high <= SAFE ? Math.max(high, -SAFE) : Infinity);

export function rangeOfProduct(a: Range, b: Range): Range {
  // An absent bound is infinite, and `|| 0` turns the NaN of zero times infinity into 0.
  const w = a.low * b.low || 0;
  const x = a.low * b.high || 0;
  const y = a.high * b.low || 0;
  const z = a.high * b.high || 0;
  return { low: safeLow(Math.min(w, x, y, z)), high: safeHigh(Math.max(w, x, y, z)) };
}

export function gcd(a: number, b: number): number {
  return b === 0 ? Math.abs(a) : gcd(b, a % b);
}

export function term(coefficient: number, factors: readonly Atom[]): Term {
  return { coefficient, factors, key: factors.map(({ key }) => key).join("*") };
}

/** `terms` are sorted, distinct and not zero. `known` is a range that the sum is known to lie in. */
export function polynomial(terms: readonly Term[], constant: number, known: Range = ANY_INTEGER): Dim {
  let low = constant;
  let high = constant;
  let weight = 0;
  let key = "";
  let doubt: Doubt | undefined;
  let isExact = Number.isSafeInteger(constant);
  for (const { coefficient, factors, key: factorsKey } of terms) {
    let range: Range = { low: coefficient, high: coefficient };
    for (const factor of factors) {
      range = rangeOfProduct(range, factor);
      weight += factor.weight;
      doubt = worseDoubt(doubt, factor.doubt);
    }
    low = safeLow(low + range.low);
    high = safeHigh(high + range.high);
    key += `${coefficient}*${factorsKey}+`;
    isExact &&= Number.isSafeInteger(coefficient);
  }
  if (!isExact || weight > HEAVIEST) return doubt === "data" ? FROM_DATA : UNKNOWN;
  // Adding 0 turns -0 into 0.
  if (terms.length === 0) return constant + 0;
  low = Math.max(low, safeLow(known.low));
  high = Math.min(high, safeHigh(known.high));
  // The sum moves in steps, so a multiple of 7 that is at least 1 is at least 7.
  const step = terms.reduce((common, { coefficient }) => gcd(common, coefficient), 0);
  if (step > 1 && Number.isSafeInteger(2 * (Math.abs(low) + Math.abs(constant) + step))) {
    low = constant + step * Math.ceil((low - constant) / step);
  }
  return low === high ? low + 0 : { terms, constant: constant + 0, key: `${key}${constant}`, weight, doubt, low, high };
}

export function ofAtom(atom: Atom): Dim {
  return polynomial([term(1, [atom])], 0);
}

/** The atom, if `dim` is one atom plus a constant. */
export function soleAtom(dim: Dim): Atom | undefined {
  const terms = termsOf(dim);
  const first = terms[0];
  return terms.length === 1 && first?.coefficient === 1 && first.factors.length === 1 ? first.factors[0] : undefined;
}

/** The size of all axes of the inputs that have this name. It may be 0 unless `low` says otherwise. */
export function symbol(name: string, low = 0): Dim {
  const key = JSON.stringify(name);
  return ofAtom({ kind: "symbol", name, key, weight: 1, doubt: undefined, low, high: LARGEST_SYMBOL });
}

/** The size of one axis of one input, which `place` identifies. Without a `name` it reads as unknown. */
export function axisSymbol(name: string | undefined, place: string, low = 0): Dim {
  const [key, doubt] = [`${JSON.stringify(name ?? "")}@${place}`, name === undefined ? "unknown" : undefined] as const;
  return ofAtom({ kind: "symbol", name: name ?? "", place, key, weight: 1, doubt, low, high: LARGEST_SYMBOL });
}

let opaqueCount = 0;

/** A new number that equals only itself. */
export function opaque(doubt: Doubt, { low, high }: Range, owner?: object, label?: Label): Dim {
  // Padded, so that the order of keys is the order of creation.
  const key = `#${String(opaqueCount++).padStart(12, "0")}`;
  return ofAtom({ kind: "opaque", owner, label, key, weight: 1, doubt, low: safeLow(low), high: safeHigh(high) });
}

/** Beyond the safe integers only the sign is kept, which is all that the end of a `Slice` needs. */
export function ofInteger(value: bigint): Dim {
  const rounded = Number(value);
  if (Number.isSafeInteger(rounded)) return rounded;
  const range = { low: safeLow(rounded), high: safeHigh(rounded) };
  return ofAtom({ kind: "opaque", owner: undefined, key: `#=${value}`, weight: 1, doubt: "unknown", ...range });
}

export function operationKey(kind: OperationKind, operands: readonly Dim[]): string {
  return `${kind}(${operands.map(keyOf).join()})`;
}

/** An operation that does not simplify, on operands in canonical form. */
export function operation(kind: OperationKind, operands: readonly Dim[], { low, high }: Range): Dim {
  if (operands.some(isAnonymous)) return unknownFrom(operands);
  const key = operationKey(kind, operands);
  const weight = operands.reduce<number>((sum, operand) => sum + weightOf(operand), 1);
  const doubt = operands.map(doubtOf).reduce(worseDoubt);
  return ofAtom({ kind, operands, key, weight, doubt, low: safeLow(low), high: safeHigh(high) });
}

/** The same number, now known to lie in a range, because the model would have failed otherwise. */
export function within(dim: Dim, low: number, high: number): Dim {
  if (typeof dim === "number" || isAnonymous(dim) || (dim.low >= low && dim.high <= high)) return dim;
  if (low > dim.high || high < dim.low) return dim;
  return polynomial(dim.terms, dim.constant, { low: Math.max(low, dim.low), high: Math.min(high, dim.high) });
}

/** Whether any atom in `dim`, at any depth, passes `test`. */
export function mentions(dim: Dim, test: (atom: Atom) => boolean): boolean {
  const holds = (atom: Atom): boolean =>
    test(atom) || ("operands" in atom && atom.operands.some((operand) => mentions(operand, test)));
  return termsOf(dim).some(({ factors }) => factors.some(holds));
}

/** The distinct atoms in `dim`, at any depth. */
export function atomsIn(dim: Dim): Atom[] {
  const factors = termsOf(dim).flatMap((each) => each.factors);
  const atoms = factors.flatMap((atom) => ("operands" in atom ? [atom, ...atom.operands.flatMap(atomsIn)] : atom));
  return [...new Map(atoms.map((atom) => [atom.key, atom])).values()];
}

/** Whether `dim` is a number, or an expression in which every symbol and every size from data has a name. */
export function isNamed(dim: Dim): boolean {
  const isNameless = (atom: Atom): boolean =>
    atom.kind === "opaque" ? !atom.label : atom.kind === "symbol" && atom.doubt !== undefined;
  return !doubtOf(dim) || !(isAnonymous(dim) || mentions(dim, isNameless));
}

/** Whether `dim` is computed from dimensions alone, known or not, and not from the elements of a tensor. */
export function followsFromSizes(dim: Dim): boolean {
  return !mentions(dim, ({ kind, low, high }) => kind === "opaque" && (low !== ANY_SIZE.low || high !== ANY_SIZE.high));
}
