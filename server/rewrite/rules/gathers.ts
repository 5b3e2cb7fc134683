import { isStatic, sameShape } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf } from "../rule";
import { op } from "../term";
import { allDefined, fromFront } from "./operands";
import { pieceOf } from "./slices";
import { viewAs, viewOperators } from "./views";

const gatherAxis = (node: Node, context: Context): number | undefined =>
  fromFront(node.int("axis") ?? 0, context.rank(inputOf(node)));

const gatherToReshape = defineRule({
  id: "gather-to-reshape",
  title: "Turn the gathers from size-1 axes into reshapes",
  summary: "A Gather takes the only element of an axis, which is a reshape.",
  changes: "nothing",
  roots: ["Gather"],
  match(node, context) {
    const [from, to] = [context.shape(inputOf(node)), context.shape(outputOf(node))];
    if (!to || from?.[gatherAxis(node, context) ?? NaN] !== 1) return undefined;
    const index = context.scalar(inputOf(node, 1));
    const view = (index === 0 || index === -1) && viewAs(inputOf(node), from, to, context);
    return view ? offer("Reshape instead, since the axis has one element", view) : undefined;
  },
});

/**
 * A Gather's result has the shape of its indices in place of the axis, so reshaping those reshapes it. The result must
 * have no other reader.
 */
const reshapeIndices = defineRule({
  id: "merge-reshape-into-gather",
  title: "Reshape the indices of gathers instead of their results",
  summary: "A reshape changes only the axes that a Gather's constant indices gave.",
  changes: "nothing",
  roots: viewOperators,
  match(node, context) {
    const gather = context.producer(inputOf(node), "Gather");
    if (!gather || !context.isPrivate(inputOf(node))) return undefined;
    const [indices, axis] = [context.constant(inputOf(gather, 1)), gatherAxis(gather, context)];
    const [data, result] = [context.shape(inputOf(gather)), context.shape(outputOf(node))];
    if (!indices || axis === undefined || !data || !result) return undefined;
    const dims = result.slice(axis, axis + Math.max(0, result.length - data.length + 1));
    if (!isStatic(dims) || !sameShape(result, [...data.slice(0, axis), ...dims, ...data.slice(axis + 1)]))
      return undefined;
    const reshaped = indices.with({ dims });
    if (reshaped.elementCount !== indices.elementCount) return undefined;
    return offer("Reshape the indices instead", op("Gather", [inputOf(gather), reshaped], ...gather.attributes));
  },
});

/** Whether `view` does no more than drop `axis` from its input. */
function dropsAxis(view: Node | undefined, axis: number, context: Context): boolean {
  const shape = view && context.shape(inputOf(view));
  return !!view && shape?.[axis] === 1 && sameShape(context.shape(outputOf(view)), shape.toSpliced(axis, 1));
}

/** The view that alone reads `value`, as its data. A Reshape may also read it as its target. */
function soleViewOf(value: Value | undefined, context: Context): Node | undefined {
  const view = context.soleReader(value, ...viewOperators);
  return view && inputOf(view) === value ? view : undefined;
}

const MAX_PIECES = 16;

const squeezeToGather = defineRule({
  id: "squeezed-piece-to-gather",
  title: "Gather the pieces that are cut and then squeezed",
  summary: "A Slice or Split cuts pieces of size 1 whose axis is then dropped, which a Gather does in one step.",
  changes: "nothing",
  roots: viewOperators,
  match(node, context) {
    const cut = context.producer(inputOf(node), "Slice", "Split");
    if (!cut || cut.outputs.length > MAX_PIECES) return undefined;
    const piece = pieceOf(cut, context);
    const axis = cut.is("Split") ? gatherAxis(cut, context) : piece?.axis;
    const views = allDefined(cut.outputs.map((output) => soleViewOf(output, context)));
    if (axis === undefined || !views?.every((view) => dropsAxis(view, axis, context))) return undefined;
    if (views.some((view) => view !== node && !context.isBefore(node, view))) return undefined;
    const gathers = views.map((_, index) =>
      op("Gather", [inputOf(cut), Tensor.ofInt64([], [piece?.bounds[0] ?? index])], attribute.int("axis", axis)),
    );
    return offer(`Gather instead of the ${cut.opType} and ${node.opType}`, gathers, { replaces: views.map(outputOf) });
  },
});

export const gatherRules = [gatherToReshape, reshapeIndices, squeezeToGather];
