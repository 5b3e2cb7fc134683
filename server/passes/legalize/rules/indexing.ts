import { isStatic, sameDim } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import type { Dim } from "../../../ops/symbolic/dim";
import { isAtMost } from "../../../ops/symbolic/range";
import { slice, withAxes } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, outputOf } from "../../../rewrite/rule";
import { allDefined, fromFront, paddedTo } from "../../../rewrite/rules/operands";
import { int64s, op, type Term } from "../../../rewrite/term";
import { type Fix, isWanted, needsShape } from "../fix";
import { cut, productOf, range, reshapeTo, sizesOf } from "../terms";

/** The node stays if both sides are dynamic, or one is empty. */
const flattenToReshape: Fix = {
  id: "flatten-to-reshape",
  title: "Replace each Flatten with a Reshape",
  summary: "The target takes a Reshape to a constant shape, but no Flatten.",
  changes: "nothing",
  roots: ["Flatten"],
  match(node, context) {
    const data = inputOf(node);
    const [shape, axis] = [context.shape(data), node.int("axis") ?? 1];
    const result = shape && reshapeTo(data, [productOf(shape.slice(0, axis)), productOf(shape.slice(axis))]);
    return result ? offer("Use a Reshape to a constant shape", result) : needsShape(data, "the sizes");
  },
};

/** The rule uses an index of shape [1], and squeezes the result. */
const gatherScalarIndex: Fix = {
  id: "gather-scalar-index",
  title: "Give each Gather an index of shape [1]",
  summary: "The target takes no Gather with a scalar index.",
  changes: "nothing",
  roots: ["Gather"],
  match(node, context) {
    const [data, index] = [inputOf(node, 0), inputOf(node, 1)];
    if (context.rank(index) !== 0) return undefined;
    const axis = fromFront(node.int("axis") ?? 0, context.rank(data));
    if (axis === undefined) return needsShape(data, "the rank");
    const list = context.constant(index)?.with({ dims: [1] }) ?? withAxes(context, "Unsqueeze", index, [0]);
    const gathered = op("Gather", [data, list], ...node.attributes);
    return offer("Gather with an index of shape [1], then Squeeze", withAxes(context, "Squeeze", gathered, [axis]));
  },
};

/** Consecutive pieces of the given lengths. */
export function slicesOf(data: Term, axis: number, lengths: readonly number[], context: Context): Term[] {
  let end = 0;
  return lengths.map((length) => {
    end += length;
    return slice(context, data, [cut(axis, end - length, end)]);
  });
}

/** The lengths must be static. */
const splitToSlices: Fix = {
  id: "split-to-slices",
  title: "Replace each Split with Slices",
  summary: "The target takes one Slice for each output, but not this Split.",
  changes: "nothing",
  roots: ["Split"],
  match(node, context) {
    const data = inputOf(node);
    const axis = fromFront(node.int("axis") ?? 0, context.rank(data));
    const lengths = axis === undefined ? undefined : node.outputs.map((output) => context.shape(output)?.[axis] ?? NaN);
    if (axis === undefined || !isStatic(lengths) || lengths.includes(NaN)) {
      return needsShape(data, "the lengths of the pieces");
    }
    const pieces = slicesOf(data, axis, lengths, context);
    const results = pieces.map((piece, index) => (isWanted(node.outputs[index], context) ? piece : undefined));
    return offer("Use one Slice for each output", results);
  },
};

const compressToGather: Fix = {
  id: "compress-to-gather",
  title: "Replace each Compress with NonZero and Gather",
  summary: "The target takes NonZero and Gather, but no Compress.",
  changes: "nothing",
  roots: ["Compress"],
  since: 10,
  match(node, context) {
    const [input, condition] = [inputOf(node, 0), inputOf(node, 1)];
    const [shape, written] = [context.shape(input), node.int("axis")];
    const axis = written === undefined ? 0 : fromFront(written, shape?.length);
    if (axis === undefined) return needsShape(input, "the rank");
    const data = written === undefined ? op("Reshape", [input, int64s([-1])]) : input;
    const length = written === undefined ? shape && productOf(shape) : shape?.[axis];
    const flags = context.shape(condition)?.[0];
    // Runtimes ignore the flags beyond the end of the axis, where Gather would fail.
    const fits = flags !== undefined && length !== undefined && isAtMost(flags, length);
    const end = typeof length === "number" ? int64s([length]) : op("Gather", [op("Shape", [data]), int64s([axis])]);
    const relevant = fits ? condition : op("Slice", [condition, int64s([0]), end, int64s([0])]);
    const indices = withAxes(context, "Squeeze", op("NonZero", [relevant]), [0]);
    return offer("Use NonZero, Squeeze and Gather", op("Gather", [data, indices], attribute.int("axis", axis)));
  },
};

/** Each repeated size must be static. */
const expandToTile: Fix = {
  id: "expand-to-tile",
  title: "Replace each Expand with a Tile",
  summary: "The target takes a Tile with constant repeats, but not this Expand.",
  changes: "nothing",
  roots: ["Expand"],
  match(node, context) {
    const data = inputOf(node);
    const [from, to] = [context.shape(data), context.shape(outputOf(node))];
    const repeatsOf = (dim: Dim, axis: number): number | undefined => {
      const size = to?.[axis] ?? NaN;
      return sameDim(dim, size) ? 1 : dim === 1 && typeof size === "number" ? size : undefined;
    };
    const repeats = from && to && allDefined(paddedTo(to.length, from).map(repeatsOf));
    if (!from || !repeats) return needsShape(outputOf(node), "the repeated sizes");
    const added = range(0, repeats.length - from.length);
    const padded = added.length > 0 ? withAxes(context, "Unsqueeze", data, added) : data;
    return offer("Use a Tile", repeats.every((count) => count === 1) ? padded : op("Tile", [padded, int64s(repeats)]));
  },
};

/** The rule flattens the indices and reshapes the result. At most one size may be dynamic. */
const flattenIndices: Fix = {
  id: "flatten-indices",
  title: "Gather with one list of indices",
  summary: "The target takes a Gather or GatherND only with indices of a lower rank.",
  changes: "nothing",
  roots: ["Gather", "GatherND"],
  match(node, context) {
    const indices = inputOf(node, 1);
    const [shape, kept] = [context.shape(indices), node.is("GatherND") ? 1 : 0];
    if (!shape || shape.length < kept + 2 || node.int("batch_dims")) return undefined;
    const listed = shape.length - kept;
    const list = reshapeTo(indices, [productOf(shape.slice(0, listed)), ...sizesOf(shape.slice(listed))]);
    const sizes = context.shape(outputOf(node));
    const result =
      list && sizes && reshapeTo(op(node.opType, [inputOf(node), list], ...node.attributes), sizesOf(sizes));
    return result
      ? offer("Flatten the indices, and Reshape the result", result)
      : needsShape(outputOf(node), "the sizes");
  },
};

export const indexingFixes = [
  flattenIndices,
  flattenToReshape,
  gatherScalarIndex,
  splitToSlices,
  compressToGather,
  expandToTile,
];
