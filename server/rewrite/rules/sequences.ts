import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import { slice, withAxes } from "../builders";
import type { Context } from "../context";
import { defineRule, inputOf, offer } from "../rule";
import { op, type Term } from "../term";
import { allDefined, fromFront } from "./operands";

/** One piece of a SplitToSequence, taken straight from its input. */
function pieceAt(cut: Node, position: number, context: Context): Term | undefined {
  const data = inputOf(cut);
  const axis = fromFront(cut.int("axis") ?? 0, context.rank(data));
  const size = context.shape(data)?.[axis ?? NaN];
  const given = cut.inputs[1] ? context.numbers(cut.inputs[1]) : [1];
  if (axis === undefined || typeof size !== "number" || !given) return undefined;
  const each = context.rank(cut.inputs[1]) === 1 ? undefined : given[0];
  const index = fromFront(position, each === undefined ? given.length : Math.ceil(size / each));
  if (index === undefined || each === 0) return undefined;
  if (cut.int("keepdims") === 0) {
    // ONNX ignores keepdims when there is a split, and ONNX Runtime does not always.
    if (cut.inputs[1]) return undefined;
    return op("Gather", [data, Tensor.ofInt64([], [index])], attribute.int("axis", axis));
  }
  const start = each === undefined ? given.slice(0, index).reduce((sum, length) => sum + length, 0) : index * each;
  const end = start + (each ?? given[index] ?? 0);
  return slice(context, data, [{ axis, start: BigInt(start), end: BigInt(end), step: 1n }]);
}

/** The position and the axis must be static. */
const resolveSequenceAt = defineRule({
  id: "resolve-sequence-at",
  title: "Take the items without building their sequences",
  summary: "An item at a constant position is read from a sequence that was just built.",
  changes: "nothing",
  roots: ["SequenceAt"],
  match(node, context) {
    const source = context.producer(inputOf(node), "SequenceConstruct", "SplitToSequence");
    const position = source && context.scalar(inputOf(node, 1));
    if (!source || position === undefined) return undefined;
    const item = source.is("SplitToSequence") ? pieceAt(source, position, context) : source.inputs.at(position);
    return item && offer("Take the item directly", item);
  },
});

/** The rule does not apply where several items are stacked. */
const resolveConcatFromSequence = defineRule({
  id: "resolve-sequence-concat",
  title: "Concatenate the items without building their sequences",
  summary: "A sequence is built only to be concatenated.",
  changes: "nothing",
  roots: ["ConcatFromSequence"],
  match(node, context) {
    const source = context.producer(inputOf(node), "SequenceConstruct");
    const [items, axis] = [source && allDefined(source.inputs), node.int("axis")];
    // Stacking takes an Unsqueeze for each item, which pays only if there is one.
    if (!items || axis === undefined || (node.int("new_axis") && items.length > 1)) return undefined;
    const parts = node.int("new_axis") ? items.map((item) => withAxes(context, "Unsqueeze", item, [axis])) : items;
    return offer("Concatenate the items directly", op("Concat", parts, attribute.int("axis", axis)));
  },
});

export const sequenceRules = [resolveSequenceAt, resolveConcatFromSequence];
