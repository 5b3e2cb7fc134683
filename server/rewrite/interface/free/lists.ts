// Lists of sizes, such as a Reshape's target, in which some entries are computed.
import type { Dim } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import { required } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { cast, slice } from "../../builders";
import type { Context } from "../../context";
import type { Inserter } from "../insert";
import { int64s, op, type Term } from "../../term";

export const OPEN_END = 2n ** 63n - 1n;

/** A number, or a list that is computed. */
export type Entry = number | bigint | Term;

const isNumber = (entry: Entry): entry is number | bigint => typeof entry !== "object";

export function listOf(entries: readonly Entry[]): Term {
  const pieces: (Term | (number | bigint)[])[] = [];
  for (const entry of entries) {
    const last = pieces.at(-1);
    if (!isNumber(entry)) pieces.push(entry);
    else if (Array.isArray(last)) last.push(entry);
    else pieces.push([entry]);
  }
  const terms = pieces.map((piece) => (Array.isArray(piece) ? int64s(piece) : piece));
  return terms.length > 1 ? op("Concat", terms, attribute.int("axis", 0)) : (terms[0] ?? int64s([]));
}

/** The positions from `start` to `end` along one axis. */
export function part(context: Context, data: Term, axis: number, start: number, end: number | bigint): Term {
  return slice(context, data, [{ axis, start: BigInt(start), end: BigInt(end), step: 1n }]);
}

/** A list with the size of one axis. */
export const sizeOfAxis = (context: Context, data: Term, axis: number): Term =>
  part(context, op("Shape", [data]), 0, axis, axis + 1);

/** The entries of a list whose length is known. */
export function entriesOf(context: Context, list: Value): Entry[] | undefined {
  const [length] = context.shape(list) ?? [];
  const contents: readonly (Dim | bigint)[] | undefined =
    context.constant(list)?.integers() ?? context.shapes.contentsOf(list);
  if (typeof length !== "number") return undefined;
  return Array.from({ length }, (_, index) => {
    const entry = contents?.[index];
    return entry === undefined || typeof entry === "object" ? part(context, list, 0, index, index + 1) : entry;
  });
}

/** Gives a Slice's cut of `axis` other bounds. */
export function setBounds(
  node: Node,
  index: number,
  bounds: { starts?: bigint; ends?: bigint },
  context: Context,
  inserter: Inserter,
): void {
  for (const [name, input] of [["starts", 1] as const, ["ends", 2] as const]) {
    const [bound, list, given] = [bounds[name], node.inputs[input], node.attribute(name)];
    if (bound === undefined) continue;
    if (given?.kind === "ints")
      inserter.editor.setAttribute(node, attribute.ints(name, given.value.with(index, bound)));
    if (!list) continue;
    const entries = required(entriesOf(context, list), "The length of a Slice's bounds");
    if (entries[index] === bound) continue;
    const isNarrow = context.elementType(list) === "int32";
    const changed = listOf(entries.with(index, isNarrow && bound === OPEN_END ? 2 ** 31 - 1 : bound));
    inserter.feed(node, input, isNarrow ? cast(changed, "int32") : changed);
  }
}
