import { type Inferred, mapDims, type Shape } from "../../ops/shapes/types";
import { product, subtract } from "../../ops/symbolic/arithmetic";
import {
  type Atom,
  atomsIn,
  constantOf,
  type Dim,
  highOf,
  isAnonymous,
  mentions,
  ofAtom,
  opaque,
  sameDim,
  soleAtom,
  termsOf,
} from "../../ops/symbolic/dim";
import { alwaysDiffer, isPositive } from "../../ops/symbolic/range";
import { substitute } from "../../ops/symbolic/substitute";

const TWO_OR_MORE = opaque("unknown", { low: 2, high: Infinity });

/** The atom that `dim` is, with nothing added. */
const atomOf = (dim: Dim): Atom | undefined => (constantOf(dim) === 0 ? soleAtom(dim) : undefined);

const isOfInputs = (dim: Dim): boolean => !isAnonymous(dim) && !mentions(dim, ({ kind }) => kind === "opaque");

/** Tells the proofs what a node needs of its inputs' sizes in order to run. */
export type Requirement = (proofs: Proofs) => void;

export const positive =
  (size: Dim): Requirement =>
  (proofs) =>
    proofs.requirePositive(size);

export const equal =
  (first: Shape, second: Shape): Requirement =>
  (proofs) =>
    proofs.requireEqual(first, second);

/**
 * What the graph itself proves about the sizes of its inputs. A node that always runs, and that fails unless two sizes
 * are equal or one is not 0, shows that this holds on every input on which the model runs.
 */
export class Proofs {
  /** Grows with each new fact. */
  count = 0;
  /** Another symbol after each new fact. A requirement that gave no fact in one version will give none again in it. */
  version = Symbol();
  /** For a symbol, the symbol that it equals, or itself with a narrower range. */
  private readonly symbols = new Map<string, Atom>();
  /** For a broadcast of sizes, the operand that the others never stretch. */
  private readonly broadcasts = new Map<string, Dim>();

  requirePositive(size: Dim): void {
    if (typeof size === "number") return;
    for (const atom of atomsIn(size)) {
      if (atom.kind !== "symbol" || this.representative(atom).low >= 1) continue;
      if (highOf(substitute(size, ({ key }) => (key === atom.key ? 0 : undefined))) > 0) continue;
      this.record({ ...this.representative(atom), low: 1 });
    }
  }

  /** The products of the two lists are equal. */
  requireEqual(first: Shape, second: Shape): void {
    if (first.length === second.length && first.every((dim, axis) => sameDim(dim, second[axis] ?? NaN))) return;
    if (first.every(isPositive)) for (const size of second) this.requirePositive(size);
    else if (second.every(isPositive)) for (const size of first) this.requirePositive(size);
    const [a, b] = [product(first), product(second)];
    if (sameDim(a, b) || !isOfInputs(a) || !isOfInputs(b)) return;
    this.equateSymbols(subtract(a, b));
    for (const atom of [...atomsIn(a), ...atomsIn(b)]) this.settleBroadcast(atom, a, b);
  }

  /** `inferred`, with the facts put into its shape. Its elements, if they are sizes, have come from other shapes. */
  applyTo(inferred: Inferred): Inferred {
    const { type } = inferred;
    if (this.count === 0 || !("shape" in type) || !type.shape?.some((dim) => this.known(dim) !== dim)) return inferred;
    return { ...inferred, type: mapDims(type, (dim) => this.known(dim)) };
  }

  /** Symbols and broadcasts enter every expression as a whole dimension, so it is enough to replace them there. */
  private known(dim: Dim): Dim {
    const atom = atomOf(dim);
    if (atom?.kind === "broadcast") {
      const operand = this.broadcasts.get(atom.key);
      return operand === undefined ? dim : this.known(operand);
    }
    const best = atom?.kind === "symbol" ? this.representative(atom) : undefined;
    return best && (best.key !== atom?.key || best.low > atom.low) ? ofAtom(best) : dim;
  }

  private representative(symbol: Atom): Atom {
    let atom = symbol;
    for (let next = this.symbols.get(atom.key); next && next !== atom; next = this.symbols.get(atom.key)) atom = next;
    return atom;
  }

  private record(symbol: Atom, key = symbol.key): void {
    this.symbols.set(key, symbol);
    this.noteFact();
  }

  private noteFact(): void {
    this.count++;
    this.version = Symbol();
  }

  /** `difference` is 0. If it has the form `k * (x - y)`, the two symbols are one. */
  private equateSymbols(difference: Dim): void {
    const [x, y, ...others] = termsOf(difference);
    if (!x || !y || others.length > 0 || constantOf(difference) !== 0 || x.coefficient !== -y.coefficient) return;
    const symbols = [...x.factors, ...y.factors].map((atom) => this.representative(atom));
    // Of two equal symbols, the one that has a name is kept.
    const [kept, dropped] = symbols[0]?.doubt ? symbols.toReversed() : symbols;
    if (symbols.length > 2 || kept?.kind !== "symbol" || dropped?.kind !== "symbol" || kept.key === dropped.key) return;
    const merged = { ...kept, low: Math.max(kept.low, dropped.low) };
    this.record(merged);
    this.record(merged, dropped.key);
  }

  /** A broadcast differs from an operand only where that is 1 and it is not. If `a` and `b` then differ, it never does. */
  private settleBroadcast(broadcast: Atom, a: Dim, b: Dim): void {
    if (broadcast.kind !== "broadcast" || this.broadcasts.has(broadcast.key)) return;
    const isResult = (operand: Dim): boolean => {
      if ([a, b].some((dim) => sameDim(dim, operand)) && [a, b].some((dim) => atomOf(dim)?.key === broadcast.key))
        return true;
      const atom = soleAtom(operand);
      return [0, TWO_OR_MORE].every((stretched) => {
        const suppose = ({ key }: Atom): Dim | undefined =>
          key === broadcast.key ? stretched : key === atom?.key ? 1 - constantOf(operand) : undefined;
        return alwaysDiffer(substitute(a, suppose), substitute(b, suppose));
      });
    };
    const result = broadcast.operands.find(isResult);
    if (result === undefined) return;
    this.broadcasts.set(broadcast.key, result);
    this.noteFact();
  }
}
