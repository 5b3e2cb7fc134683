import { sameShape, type Shape } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf } from "../rule";
import { op } from "../term";
import { allDefined, fromFront, keepsShape } from "./operands";
import { pieceOf } from "./slices";
import { isNeverZero } from "./views";

function axisOf(node: Node, context: Context): number {
  const axis = node.int("axis") ?? 0;
  return fromFront(axis, context.rank(inputOf(node))) ?? axis;
}

/** ONNX Runtime lets an empty input have any sizes off the axis, and goes by the first input if all are empty. */
function withoutEmpty(inputs: readonly Value[], axis: number, context: Context): Value[] {
  const kept = inputs.filter((value) => context.shape(value)?.[axis] !== 0);
  const [first] = inputs;
  if (!first || first === kept[0]) return kept;
  const offAxis = (value: Value | undefined): Shape | undefined => context.shape(value)?.toSpliced(axis, 1);
  const isNeverEmpty = (value: Value): boolean => context.shape(value)?.every(isNeverZero) ?? false;
  return sameShape(offAxis(first), offAxis(kept[0])) || kept.some(isNeverEmpty) ? kept : [first, ...kept];
}

/** The inner result must have no other reader, and an empty first input stays if it may decide the shape. */
const flattenConcat = defineRule({
  id: "merge-concats",
  title: "Merge the nested Concat nodes",
  summary: "A Concat has an empty input, or one that is a Concat along the same axis.",
  changes: "nothing",
  roots: ["Concat"],
  match(node, context) {
    const axis = axisOf(node, context);
    // A long chain is merged from its end, all at once, which keeps the work linear.
    const outer = context.soleReader(outputOf(node), "Concat");
    if (outer && axisOf(outer, context) === axis) return undefined;
    const flat: Value[] = [];
    const pending = node.inputs.toReversed();
    for (let value = pending.pop(); value; value = pending.pop()) {
      const inner = context.producer(value, "Concat");
      if (inner && context.isPrivate(value) && axisOf(inner, context) === axis) {
        for (const input of inner.inputs.toReversed()) pending.push(input);
      } else flat.push(value);
    }
    const inputs = withoutEmpty(flat, axis, context);
    const isSame = inputs.length === node.inputs.length && inputs.every((value, index) => value === node.inputs[index]);
    if (isSame || inputs.length === 0) return undefined;
    return offer("Concatenate in one step", op("Concat", inputs, ...node.attributes));
  },
});

const rejoinPieces = defineRule({
  id: "drop-split-concat",
  title: "Remove the splits that are joined again",
  summary: "A Concat joins the pieces of one value in their old order.",
  changes: "nothing",
  roots: ["Concat"],
  match(node, context) {
    const axis = axisOf(node, context);
    const first = context.producer(inputOf(node), "Split", "Slice");
    if (!first) return undefined;
    const whole = inputOf(first);
    const isRejoined = (): boolean => {
      if (first.is("Split")) {
        const isInOrder = first.outputs.every((output, index) => output === node.inputs[index]);
        return isInOrder && first.outputs.length === node.inputs.length && axisOf(first, context) === axis;
      }
      const pieces = allDefined(node.inputs.map((input) => pieceOf(input?.producer, context))) ?? [];
      const follows = pieces.every(
        (piece, index) =>
          inputOf(piece.node) === whole &&
          piece.axis === axis &&
          piece.bounds[0] === (pieces[index - 1]?.bounds[1] ?? 0),
      );
      return pieces.length > 0 && follows && keepsShape(node, whole, context);
    };
    return isRejoined() ? offer(`Use ${quoted(whole.name)}, whose pieces these are`, whole) : undefined;
  },
});

export const concatRules = [rejoinPieces, flattenConcat];
