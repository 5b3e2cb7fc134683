import { ownEntry } from "../ir/own-entry";
import { counted, formatBytes, grouped, printable, withPrefix } from "../ir/wording";
import { multiply } from "./symbolic/arithmetic";
import { constantOf, type Dim, doubtOf, polynomial, soleAtom, termsOf, weightOf } from "./symbolic/dim";
import { formatDim } from "./symbolic/format";
import { substitute } from "./symbolic/substitute";

interface Part {
  readonly coefficient: number;
  /** A product of symbols and the like, or 1. */
  readonly factor: Dim;
}

/**
 * A sum over nodes, of multiply-adds or bytes. A `Dim` would not do: it gives up on long expressions, and one unknown
 * node would make it all unknown. Here the unknown nodes are counted, and the rest still adds up.
 */
export class Amount {
  /** The nodes that are left out of the sum, because their share is unknown or depends on data. */
  unknownNodes = 0;
  /** By the key of their factor. The constant has the empty key. */
  private readonly parts = new Map<string, Part>();

  /** Adds one node's share. */
  add(share: Dim, times = 1): this {
    if (doubtOf(share)) {
      this.unknownNodes++;
      return this;
    }
    this.addPart("", 1, constantOf(share) * times);
    for (const term of termsOf(share)) {
      this.addPart(term.key, polynomial([{ ...term, coefficient: 1 }], 0), term.coefficient * times);
    }
    return this;
  }

  addAll(other: Amount, times: Dim = 1): this {
    if (times === 0) return this;
    for (const { coefficient, factor } of other.parts.values()) this.add(multiply(factor, times), coefficient);
    this.unknownNodes += other.unknownNodes;
    return this;
  }

  /** The sum, if every node is known and no symbol is left. */
  get exact(): number | undefined {
    const isNumber = this.parts.size === Number(this.parts.has(""));
    return isNumber && this.unknownNodes === 0 ? (this.parts.get("")?.coefficient ?? 0) : undefined;
  }

  /** The sum over the known nodes when each symbol has the given size. A symbol that is not given counts as 1. */
  at(sizes: Readonly<Record<string, number>> = {}): number {
    const sizeOf = (name: string): number => ownEntry(sizes, name) ?? 1;
    let sum = 0;
    for (const { coefficient, factor } of this.parts.values()) {
      const value = substitute(factor, (atom) => (atom.kind === "symbol" ? sizeOf(atom.name) : undefined));
      if (typeof value === "number") sum += coefficient * value;
    }
    return sum;
  }

  /** The parts that grow fastest come first. */
  get terms(): Part[] {
    const degree = ({ factor }: Part): number => termsOf(factor)[0]?.factors.length ?? 0;
    return [...this.parts.values()].sort(
      (a, b) => degree(b) - degree(a) || b.coefficient - a.coefficient || weightOf(a.factor) - weightOf(b.factor),
    );
  }

  private addPart(key: string, factor: Dim, amount: number): void {
    const coefficient = (this.parts.get(key)?.coefficient ?? 0) + amount;
    if (coefficient === 0) this.parts.delete(key);
    else this.parts.set(key, { coefficient, factor });
  }
}

/** "9,408", "11.7 M" or "1.81 G". */
export function formatCount(count: number): string {
  return count < 10_000 ? grouped(count) : withPrefix(count);
}

const MOST_TERMS = 4;

function formatFactor(factor: Dim): string {
  const text = printable(formatDim(factor));
  const atom = soleAtom(factor);
  return atom?.kind === "quotient" ? `(${text})` : text;
}

/** "1.81 G * batch", "at least 4.2 MB (3 nodes unknown)" or "unknown". Symbols are the model's own text. */
export function formatAmount(amount: Amount, unit: "count" | "bytes"): string {
  const { terms, unknownNodes } = amount;
  const formatNumber = unit === "bytes" ? formatBytes : formatCount;
  if (terms.length === 0) return unknownNodes > 0 ? "unknown" : formatNumber(0);
  const shown = terms.length > MOST_TERMS ? terms.slice(0, MOST_TERMS - 1) : terms;
  const texts = shown.map(({ coefficient, factor }, index) => {
    const sign = coefficient < 0 ? "- " : index > 0 ? "+ " : "";
    return `${sign}${formatNumber(Math.abs(coefficient))}${factor === 1 ? "" : ` * ${formatFactor(factor)}`}`;
  });
  if (shown !== terms) texts.push(`+ ${counted(terms.length - shown.length, "more term")}`);
  const sum = texts.join(" ");
  return unknownNodes > 0 ? `at least ${sum} (${counted(unknownNodes, "node")} unknown)` : sum;
}
