// The words for what happens at one place of a model, and how much that matters. Diffs and previews share both.
import { groupsOf } from "../ir/group-by";
import { grouped, listLimit } from "../ir/wording";

export interface Operation {
  readonly operator: string;
  /** Whether it works on sizes and constants alone; see `Helpers`. */
  readonly isHelper: boolean;
}

/** The operations that go from one place and those that come, each in the order in which they run, without constants. */
export interface Replacement {
  readonly from: readonly Operation[];
  readonly to: readonly Operation[];
  /** Whether what the removed operations computed is now a constant. */
  readonly isFolded: boolean;
  /** The operator that reads the place's result. */
  readonly reader: string | undefined;
}

const LONGEST_SEQUENCE = 9;
const MAX_OPERATORS_COUNTED = 4;
/** These operators only move or convert data. */
const PLUMBING = new Set(
  "Cast CastLike Concat Expand Flatten Gather Identity Reshape Slice Squeeze Unsqueeze".split(" "),
);
/** The significance of one operator that computes on activations. Plumbing has 1. */
export const ONE_OPERATOR = 20;
const ONE_HELPER = 0.2;
const BYTES_LIKE_PLUMBING = 10_000;

/** Tells which nodes read nothing but sizes and constants, however far back. `Item` is a node, a constant or an input. */
export class Helpers<Item> {
  private readonly known = new Map<Item, boolean>();

  /** `inspect` gives the answer for an item that settles it, such as a `Shape`, and otherwise a new list of those it reads. */
  constructor(private readonly inspect: (item: Item) => boolean | Item[]) {}

  has(start: Item): boolean {
    const { known } = this;
    const answer = known.get(start);
    if (answer !== undefined) return answer;
    // Each step holds the sources that are still to be looked at. An item counts as no helper while it is on the path,
    // so that a cycle ends the search, and one source that is none settles the whole path.
    const path: { item: Item; sources: Item[] }[] = [];
    for (let next: Item | undefined = start; ; next = path.at(-1)?.sources.pop()) {
      if (next === undefined) {
        const done = path.pop();
        if (!done) return true;
        known.set(done.item, true);
        continue;
      }
      const found = known.get(next) ?? this.inspect(next);
      known.set(next, found === true);
      if (found === false) return false;
      if (found !== true) path.push({ item: next, sources: found });
    }
  }
}

export const readsOnlySizes = (operator: string): boolean => operator === "Shape" || operator === "Size";

/**
 * Such as "Div, Erf, Add, Mul, Mul become Gelu". It is `undefined` if no operator comes or goes.
 */
export function describeReplacement(replacement: Replacement): string | undefined {
  const { from, to, isFolded, reader } = inOperators(replacement);
  const [become, are] = (from.length || to.length) === 1 ? ["becomes", "is"] : ["become", "are"];
  const where = (preposition: string): string => (reader === undefined ? "" : ` ${preposition} ${reader}`);
  if (from.length === 0) return to.length > 0 ? `${describeOperators(to)} ${are} added${where("before")}` : undefined;
  if (from.join() === to.join()) return `${describeOperators(from)} ${are} rewritten`;
  if (to.length > 0) return `${describeOperators(from)} ${become} ${describeOperators(to)}`;
  return `${describeOperators(from)} ${isFolded ? `${become} a constant${where("of")}` : `${are} removed${where("before")}`}`;
}

/** Helpers are named only where no other operator changes, since they differ between places that are otherwise alike. */
function inOperators({
  from,
  to,
  isFolded,
  reader,
}: Replacement): Omit<Replacement, "from" | "to"> & Record<"from" | "to", string[]> {
  const named = (operations: readonly Operation[], wantsHelpers: boolean): string[] =>
    operations.filter(({ isHelper }) => isHelper === wantsHelpers).map(({ operator }) => operator);
  const main = { from: named(from, false), to: named(to, false) };
  const helpers = { from: named(from, true), to: named(to, true) };
  if (main.from.join() !== main.to.join() || helpers.from.length + helpers.to.length === 0)
    return { from: main.from, to: main.to, isFolded: false, reader };
  return { from: helpers.from, to: helpers.to, isFolded, reader: main.to[0] ?? reader };
}

/** A few operators are named in their order. Of many, the weightiest kinds are counted: "Conv ×20, Relu ×17 and 3 others". */
export function describeOperators(operators: readonly string[]): string {
  if (operators.length <= LONGEST_SEQUENCE) return operators.join(", ");
  const kinds = groupsOf(operators, (name) => name).sort((a, b) => significanceOf(b) - significanceOf(a));
  const shown = kinds.slice(0, kinds.length > listLimit(MAX_OPERATORS_COUNTED) + 1 ? MAX_OPERATORS_COUNTED : undefined);
  const others = operators.length - shown.flat().length;
  const counts = shown.map(({ 0: name, length }) => (length > 1 ? `${name} ×${grouped(length)}` : name));
  return counts.join(", ") + (others > 0 ? ` and ${grouped(others)} others` : "");
}

export function significanceOf(operators: readonly string[]): number {
  return operators.reduce((sum, name) => sum + (PLUMBING.has(name) ? 1 : ONE_OPERATOR), 0);
}

/** How much a place matters: by the operations that come and go, and by the stored `bytes` that it adds or saves. */
export function significanceOfPlace({ from, to }: Replacement, bytes: number): number {
  const each = from.concat(to).map(({ operator, isHelper }) => (isHelper ? ONE_HELPER : significanceOf([operator])));
  return each.reduce((sum, one) => sum + one, Math.abs(bytes) / BYTES_LIKE_PLUMBING);
}
