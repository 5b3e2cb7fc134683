// The nodes that have the size of the batch in an argument or in their result.
import { isStatic, sameDim, type Shape } from "../../../analysis/shapes";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { inputOf, outputOf } from "../../rule";
import { int64s, op, type Term } from "../../term";
import type { BatchValues } from "./batch-values";
import { lanesOf } from "./lanes";
import { entriesOf, type Entry, listOf, OPEN_END, setBounds, sizeOfAxis } from "./lists";
import { type Placement, placementsAfterReshape } from "./placement";
import { Obstacle, UNKNOWN_SIZES } from "./refusal";

/** For a Reshape, a Flatten, or a Squeeze that may remove the batch's axis. */
export function reshapeBatch(node: Node, from: Placement, batch: BatchValues): void {
  const { context, inserter, unit } = batch;
  const [data, result] = [inputOf(node), outputOf(node)];
  const [source, shape] = [batch.shape(node, data), batch.shape(node, result)];
  const choices = placementsAfterReshape(source, from, shape, unit);
  const to = choices.find((choice) => suitsReaders(result, choice, batch)) ?? choices[0];
  if (!to) {
    if (shape.length === 0) throw new Obstacle(node, "gives a scalar, which has no axis for the batch.");
    const isKnown = isStatic(source) && isStatic(shape);
    throw new Obstacle(
      node,
      isKnown ? "spreads the batch over several axes, so its target depends on the size." : UNKNOWN_SIZES,
    );
  }
  batch.placements.set(result, to);
  if (
    node.is("Flatten") &&
    to.axis === Number(from.axis >= ((node.int("axis") ?? 1) + source.length) % source.length)
  ) {
    if (node.int("axis") !== source.length || to.axis === 0) return;
  }

  const given = node.is("Reshape") && node.inputs[1] ? entriesOf(context, node.inputs[1]) : undefined;
  const copies = from.axis === to.axis && sameDim(source[from.axis] ?? NaN, shape[to.axis] ?? NaN);
  const own = given?.map((entry) => (typeof entry === "object" ? NaN : Number(entry)));
  if (own?.[to.axis] === 0 ? copies : own?.[to.axis] === -1 && own[from.axis] !== 0) return;

  const target = shape.map((size, axis): Entry => {
    if (axis === to.axis) return copies ? 0 : -1;
    if (typeof size === "number") return size;
    if (axis !== from.axis && sameDim(size, source[axis] ?? NaN)) return 0;
    const entry = given?.[axis];
    return typeof entry === "object" ? entry : -1;
  });
  if (target.indexOf(-1) !== target.lastIndexOf(-1)) target[to.axis] = batchTimes(node, shape, to, given, batch);
  if (target.indexOf(-1) !== target.lastIndexOf(-1)) throw new Obstacle(node, UNKNOWN_SIZES);
  if (!node.is("Reshape") || !node.inputs[1]) return inserter.replace(node, op("Reshape", [data, listOf(target)]));
  inserter.feed(node, 1, listOf(target));
  if (target.includes(0) && node.int("allowzero")) inserter.editor.removeAttribute(node, "allowzero");
}

function suitsReaders(value: Value, { axis }: Placement, { context }: BatchValues): boolean {
  return value.uses.every(
    ({ node, index }) => lanesOf(node, context)?.some(({ inputs }) => inputs[index] === axis) ?? true,
  );
}

/** The size of the axis that has the batch, for a target whose -1 is taken. */
function batchTimes(
  node: Node,
  shape: Shape,
  { axis }: Placement,
  given: Entry[] | undefined,
  batch: BatchValues,
): Entry {
  const [size, entry] = [batch.entryShape(node, shape, axis)[axis], given?.[axis]];
  if (typeof size === "number") return size === 1 ? batch.size : op("Mul", [batch.size, int64s([size])]);
  return typeof entry === "object" ? op("Div", [op("Mul", [entry, batch.size]), int64s([batch.unit])]) : -1;
}

/** Makes a Shape or a Size give what it gave in the original, since the nodes that read it are rewritten by those sizes. */
export function keepOriginalSizes(node: Node, { axis }: Placement, batch: BatchValues): void {
  const { context, inserter, unit } = batch;
  const [data, result] = [inputOf(node), outputOf(node)];
  const constant = context.constant(result);
  if (constant) return inserter.replace(node, op("Constant", [], { name: "value", kind: "tensor", value: constant }));
  const unscaled = (sizes: Term): Term => op("Div", [op("Mul", [sizes, int64s([unit])]), batch.size]);
  if (node.is("Size")) return inserter.replace(node, op("Reshape", [unscaled(op("Size", [data])), int64s([])]));
  const sizes = batch.shape(node, data).map((size, index): Entry => {
    if (typeof size === "number") return size;
    return index === axis ? unscaled(sizeOfAxis(context, data, index)) : sizeOfAxis(context, data, index);
  });
  inserter.replace(node, op("Identity", [listOf(sizes.slice(node.int("start"), node.int("end")))]));
}

/** Takes the size out of the arguments of a node that lets the batch pass along `axis` of its result. */
export function freeArguments(node: Node, axis: number, batch: BatchValues): void {
  const { context, inserter } = batch;
  const rank = batch.shape(node, node.outputs.find(Boolean)).length;
  const indexAmong = (axes: readonly number[] | undefined): number =>
    axes?.length ? axes.findIndex((each) => (each + rank) % rank === axis) : axis;
  const entriesAt = (input: number): Entry[] => {
    const entries = entriesOf(context, inputOf(node, input));
    if (!entries) throw new Obstacle(node, UNKNOWN_SIZES);
    return entries;
  };
  if (node.is("Expand")) {
    const entries = entriesAt(1);
    const index = axis - rank + entries.length;
    if (index >= 0 && entries[index] !== 1 && entries[index] !== 1n)
      inserter.feed(node, 1, listOf(entries.with(index, 1)));
  } else if (node.is("Resize") && node.inputs[3]) {
    const [entries, index] = [entriesAt(3), indexAmong(node.ints("axes"))];
    if (index >= 0 && index < entries.length)
      inserter.feed(node, 3, listOf(entries.with(index, sizeOfAxis(context, inputOf(node), axis))));
  } else if (node.is("Slice")) {
    const index = indexAmong(context.list(node, "axes", 3));
    const count = node.ints("starts")?.length ?? entriesAt(1).length;
    if (index >= 0 && index < count) setBounds(node, index, { starts: 0n, ends: OPEN_END }, context, inserter);
  }
}
