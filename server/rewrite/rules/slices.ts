import { sameDim } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { counted } from "../../ir/wording";
import { ifReadable } from "../../ops/shapes/constants";
import { type Cut, slice, split } from "../builders";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf } from "../rule";
import { allDefined, fromFront, keepsShape } from "./operands";

/** No axis is this long, so such an end means "all the way". */
const OPEN_END = 2n ** 31n - 1n;

/** What a Slice with constant arguments does, with its axes counted from the front. */
export function cutsOf(node: Node, context: Context): Cut[] | undefined {
  const list = (name: string, index: number): readonly bigint[] | undefined => {
    const given = node.attribute(name);
    if (node.inputs[index]) return ifReadable(() => context.constant(node.inputs[index])?.integers());
    return given?.kind === "ints" ? given.value : [];
  };
  const [starts, ends, axes, steps] = [list("starts", 1), list("ends", 2), list("axes", 3), list("steps", 4)];
  if (!starts || !ends || !axes || !steps) return undefined;
  const cuts = starts.map((start, index) => {
    const [axis, end] = [fromFront(Number(axes[index] ?? index), context.rank(inputOf(node))), ends[index]];
    return axis === undefined || end === undefined ? undefined : { axis, start, end, step: steps[index] ?? 1n };
  });
  return allDefined(cuts);
}

/** The elements that a cut with step 1 takes from an axis of a known size. */
export function boundsOf({ start, end, step }: Cut, size: number): readonly [number, number] | undefined {
  const clamp = (index: bigint): number => Math.min(size, Math.max(0, Number(index) + (index < 0n ? size : 0)));
  return step === 1n && clamp(start) < clamp(end) ? [clamp(start), clamp(end)] : undefined;
}

const dropNoOpSlice = defineRule({
  id: "drop-no-op-slice",
  title: "Remove the slices and gathers that take everything",
  summary: "A Slice or Gather takes all of its input, in order.",
  changes: "nothing",
  roots: ["Slice", "Gather"],
  match(node, context) {
    const data = inputOf(node);
    const takesAll = node.is("Gather")
      ? keepsShape(node, data, context) && context.numbers(node.inputs[1])?.every((index, place) => index === place)
      : (keepsShape(node, data, context) && context.list(node, "steps", 4)?.every((step) => step > 0)) ||
        cutsOf(node, context)?.every(({ start, end, step }) => start === 0n && end >= OPEN_END && step === 1n);
    return takesAll ? offer(`Remove the ${node.opType}, which takes everything`, data) : undefined;
  },
});

/** One cut for two on the same axis, where both count from the front. */
function composed(first: Cut, second: Cut): Cut | undefined {
  const isForward = ({ start, end, step }: Cut): boolean => start >= 0n && start < OPEN_END && end >= 0n && step === 1n;
  if (!isForward(first) || !isForward(second)) return undefined;
  const end = first.start + second.end;
  return { ...first, start: first.start + second.start, end: end < first.end ? end : first.end };
}

/** Two slices of one axis stay if they have a step or count from the back. */
const mergeSlices = defineRule({
  id: "merge-slices",
  title: "Merge the chains of slices",
  summary: "Two slices in a row are one.",
  changes: "nothing",
  roots: ["Slice"],
  match(node, context) {
    const first = context.producer(inputOf(node), "Slice");
    const [inner, outer] = [first && cutsOf(first, context), first && cutsOf(node, context)];
    if (!first || !inner || !outer) return undefined;
    const byAxis = new Map<number, Cut | undefined>(inner.map((cut) => [cut.axis, cut]));
    for (const cut of outer) {
      const earlier = byAxis.get(cut.axis);
      byAxis.set(cut.axis, earlier ? composed(earlier, cut) : cut);
    }
    const cuts = allDefined([...byAxis.values()]);
    return cuts && offer("Slice in one step", slice(context, inputOf(first), cuts));
  },
});

interface Piece {
  readonly value: Value;
  readonly node: Node;
  readonly axis: number;
  readonly bounds: readonly [number, number];
}

/** What a Slice takes, if it cuts one static axis and leaves the others whole. */
export function pieceOf(node: Node | undefined, context: Context): Piece | undefined {
  if (!node || context.producer(node.outputs[0], "Slice") !== node) return undefined;
  const [from, to] = [context.shape(inputOf(node)), context.shape(outputOf(node))];
  const isWhole = ({ axis, step }: Cut): boolean => step === 1n && sameDim(from?.[axis] ?? NaN, to?.[axis] ?? NaN);
  const [cut, ...others] = cutsOf(node, context)?.filter((each) => !isWhole(each)) ?? [];
  const size = cut && from?.[cut.axis];
  const bounds = cut && others.length === 0 && typeof size === "number" ? boundsOf(cut, size) : undefined;
  return cut && bounds && { value: outputOf(node), node, axis: cut.axis, bounds };
}

const MAX_READERS = 64;
/** ONNX Runtime has no Split for some of the other types. */
const splitTypes = new Set(["float", "float16", "double", "int32", "int64", "int8", "uint8"]);

/** The axis must have a static size. */
const slicesToSplit = defineRule({
  id: "slices-to-split",
  title: "Turn the slices that tile an axis into a Split",
  summary: "Several slices of one value tile an axis, as one Split does.",
  changes: "nothing",
  roots: ["Slice"],
  match(node, context) {
    const data = inputOf(node);
    const own = data.uses.length > 1 && data.uses.length <= MAX_READERS ? pieceOf(node, context) : undefined;
    if (!own || context.constant(data) || !splitTypes.has(context.elementType(data) ?? "")) return undefined;
    const candidates = data.uses
      .flatMap((use) => (use.index === 0 && context.isBefore(node, use.node) ? (pieceOf(use.node, context) ?? []) : []))
      .filter(({ axis }) => axis === own.axis)
      .sort((a, b) => context.positionOf(a.node) - context.positionOf(b.node));
    const pieces: Piece[] = [];
    for (let start = 0; start !== context.shape(data)?.[own.axis];) {
      const next = [own, ...candidates].find(({ bounds }) => bounds[0] === start);
      if (!next) return undefined;
      pieces.push(next);
      start = next.bounds[1];
    }
    if (!pieces.includes(own)) return undefined;
    const sizes = pieces.map(({ bounds: [start, end] }) => end - start);
    return offer(`Replace ${counted(pieces.length, "slice")} with one Split`, split(context, data, own.axis, sizes), {
      replaces: pieces.map(({ value }) => value),
    });
  },
});

export const sliceRules = [dropNoOpSlice, mergeSlices, slicesToSplit];
