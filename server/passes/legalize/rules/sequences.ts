import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { Tensor } from "../../../ir/tensor";
import { quoted } from "../../../ir/wording";
import { withAxes } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, refuse } from "../../../rewrite/rule";
import { fromFront } from "../../../rewrite/rules/operands";
import type { Term } from "../../../rewrite/term";
import { type Fix, needsConstant } from "../fix";
import { concat, range } from "../terms";
import { slicesOf } from "./indexing";

/** Each reader of a sequence lists its items anew, so longer ones are left alone. */
const MAX_ITEMS = 256;

function pieceLengths(node: Node, axis: number, context: Context): number[] | undefined {
  const split = node.inputs[1];
  if (split && context.rank(split) !== 0) return context.numbers(split);
  const [length, step] = [context.shape(inputOf(node))?.[axis], split ? context.scalar(split) : 1];
  if (typeof length !== "number" || step === undefined || step < 1 || length / step > MAX_ITEMS) return undefined;
  return range(0, Math.ceil(length / step)).map((index) => Math.min(step, length - index * step));
}

function itemsMadeBy(node: Node, context: Context): Term[] | undefined {
  if (!node.is("SplitToSequence")) return node.inputs.filter((input) => input !== undefined);
  const axis = fromFront(node.int("axis") ?? 0, context.rank(inputOf(node)));
  const lengths = axis === undefined ? undefined : pieceLengths(node, axis, context);
  if (axis === undefined || !lengths || lengths.length > MAX_ITEMS) return undefined;
  const pieces = slicesOf(inputOf(node), axis, lengths, context);
  if (node.int("keepdims") !== 0) return pieces;
  // ONNX ignores keepdims when there is a split, and ONNX Runtime does not always.
  return node.inputs[1] ? undefined : pieces.map((piece) => withAxes(context, "Squeeze", piece, [axis]));
}

function itemsOf(sequence: Value, context: Context): Term[] | undefined {
  const edits: Node[] = [];
  let source = sequence;
  while (edits.length < MAX_ITEMS) {
    const edit = context.producer(source, "SequenceInsert", "SequenceErase");
    if (!edit) break;
    edits.push(edit);
    source = inputOf(edit);
  }
  const maker = context.producer(source, "SequenceConstruct", "SequenceEmpty", "SplitToSequence");
  const items = maker && itemsMadeBy(maker, context);
  if (!items) return undefined;
  for (const edit of edits.toReversed()) {
    const inserts = edit.is("SequenceInsert");
    const given = edit.inputs[inserts ? 2 : 1];
    const last = inserts ? items.length : items.length - 1;
    const position = given ? context.scalar(given) : last;
    if (position === undefined || position > last || position < -items.length) return undefined;
    if (inserts) items.splice(position, 0, inputOf(edit, 1));
    else items.splice(position, 1);
  }
  return items;
}

/**
 * It rewrites the readers of a sequence. The nodes that build the sequence go with the last of them. The sequence's
 * length and each position must be constant.
 */
export const sequenceToTensors: Fix = {
  id: "sequence-to-tensors",
  title: "Replace each sequence of fixed length with plain tensors",
  summary: "The target takes no sequences, and the items of this one are known.",
  changes: "nothing",
  roots: ["SequenceAt", "SequenceLength", "ConcatFromSequence"],
  match(node, context) {
    const sequence = inputOf(node);
    const items = itemsOf(sequence, context);
    if (!items) {
      const message = `The items of ${quoted(sequence.name)} cannot be listed before the model runs.`;
      return refuse("legalize-needs-constant", sequence, message);
    }
    if (node.is("SequenceLength")) return offer("Use the known length", Tensor.ofInt64([], [items.length]));
    if (node.is("SequenceAt")) {
      const position = context.scalar(inputOf(node, 1));
      if (position === undefined) return needsConstant(inputOf(node, 1));
      const item = items.at(position);
      return item && offer("Use the item itself", item);
    }
    const axis = node.int("axis");
    if (axis === undefined || items.length === 0) return undefined;
    const parts = node.int("new_axis") ? items.map((item) => withAxes(context, "Unsqueeze", item, [axis])) : items;
    return offer("Concat the items themselves", concat(parts, axis));
  },
};
