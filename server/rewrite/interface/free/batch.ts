// Makes a model take any number of independent entries. The batch is followed from node to node, and each node is made
// to do for every entry what it did in the original. No size is guessed from its value, so a batch of 1 is not mistaken
// for any other 1.
import { type Dim, formatDim, sameDim } from "../../../analysis/shapes";
import { required } from "../../../ir/errors";
import type { Graph } from "../../../ir/graph";
import type { Node } from "../../../ir/node";
import { dependencyOrder } from "../../../ir/order";
import type { DeclaredDim } from "../../../ir/type";
import type { Value } from "../../../ir/value";
import { dependenciesOf } from "../../../ir/walk";
import { quoted } from "../../../ir/wording";
import type { Context } from "../../context";
import { outputOf } from "../../rule";
import { isNewOutput } from "../../term";
import { mapDims } from "../dims";
import type { Inserter } from "../insert";
import type { FreedAxis } from "./axes";
import { indexEachEntry } from "./batch-indexing";
import { freeArguments, keepOriginalSizes, reshapeBatch } from "./batch-reshapes";
import { BatchValues } from "./batch-values";
import { type Lane, lanesOf, shapeOf } from "./lanes";
import { type Placement, placementsAfterReshape, samePlacement } from "./placement";
import { Obstacle } from "./refusal";

const NO_BATCH = "If the dimension is no batch, give it a name such as `length`.";

/** The axes share their symbol and their size. It gives notes for the user. */
export function freeBatch(context: Context, inserter: Inserter, axes: readonly FreedAxis[]): string[] {
  const source = required(axes[0], "An axis to free");
  const batch = new BatchValues(context, inserter, source.size, source);
  for (const { value, axis } of axes) batch.placements.set(value, { axis, inner: 1 });
  followGraph(context.graph, batch);
  const outputs = new Set(context.graph.outputs.map(({ value }) => value));
  const notes = [...outputs].flatMap((output) => placeOutput(output, batch) ?? []);

  const sizes = Array.from(batch.placements, ([value, { axis }]) => ({
    value,
    axis,
    size: declaredSize(shapeOf(context, value)?.[axis], source),
  }));
  for (const { value, axis, size } of sizes) {
    for (const declaration of value.declarations) {
      const type = declaration.type && mapDims(declaration.type, (dim, index) => (index === axis ? size : dim));
      if (type) inserter.editor.setDeclaredType(declaration, type);
    }
  }
  return notes;
}

function declaredSize(original: Dim | undefined, { size, symbol }: FreedAxis): DeclaredDim {
  if (original === size) return symbol;
  return typeof original === "number" ? `${original / size}*${symbol}` : undefined;
}

function followGraph(graph: Graph, batch: BatchValues): void {
  for (const node of dependencyOrder(graph).nodes) {
    if (dependenciesOf(node).some((value) => batch.of(value))) follow(node, batch);
  }
}

function follow(node: Node, batch: BatchValues): void {
  const first = batch.of(node.inputs[0]);
  if (node.is("If") && !first) return followBranches(node, batch);
  if (first && (node.is("Shape") || node.is("Size"))) return keepOriginalSizes(node, first, batch);
  if (!first && node.is("CastLike")) return;
  const lanes = lanesOf(node, batch.context);
  // The rank of a Gather's indices follows from that of its result.
  const ranked = [...(node.is("Gather") ? node.inputs.slice(0, 1) : node.inputs), ...node.outputs];
  if (lanes) for (const value of ranked) if (value) batch.shape(node, value);
  // Only the type of a CastLike's second input matters.
  const batched = [...node.inputs.keys()].filter(
    (index) => batch.of(node.inputs[index]) && !(node.is("CastLike") && index > 0),
  );
  const own = lanes && ownLane(node, lanes, batched, batch);
  if (own) return followLane(node, own, batch);

  const isView = node.is("Reshape") || node.is("Flatten") || node.is("Squeeze");
  if (isView && first && batched.length === 1) return reshapeBatch(node, first, batch);
  if (indexEachEntry(node, batch)) return;
  const other = lanes && otherLane(node, lanes, batched, batch);
  if (other) return followLane(node, other, batch);
  if (node.is("DynamicQuantizeLinear")) {
    throw new Obstacle(node, "takes one scale from the whole batch. Free the dimension first, and quantize then.");
  }
  if (lanes || isView)
    throw new Obstacle(node, `works across the batch, so the entries would not stay apart. ${NO_BATCH}`);
  throw new Obstacle(
    node,
    node.subgraphs.length > 0
      ? "would have to take its own course for each entry of the batch."
      : "is not known to keep the entries of a batch apart.",
  );
}

/** A lane, with the size of the index inside the batch's along it. */
interface Course {
  readonly lane: Lane;
  readonly inner: Dim;
  /** The size of the lane in the original. */
  readonly size: Dim;
}

const servesAll = ({ inputs }: Lane, batched: readonly number[]): boolean =>
  batched.every((index) => inputs[index] !== undefined);

function sizeAlong(node: Node, lane: Lane, input: number, batch: BatchValues): Dim {
  const [value, axis = 0] = lane.broadcasts
    ? [outputOf(node), lane.outputs[0]]
    : [node.inputs[input], lane.inputs[input]];
  return batch.shape(node, value)[axis] ?? NaN;
}

/** The lane along which an input has the batch already. An input that fills the lane goes before one that broadcasts. */
function ownLane(
  node: Node,
  lanes: readonly Lane[],
  batched: readonly number[],
  batch: BatchValues,
): Course | undefined {
  const courses = batched.flatMap((index) => {
    const value = node.inputs[index];
    const placement = required(batch.of(value), "The batch of an input");
    const lane = lanes.find((each) => each.inputs[index] === placement.axis && servesAll(each, batched));
    if (!lane) return [];
    const size = sizeAlong(node, lane, index, batch);
    const fills = sameDim(batch.shape(node, value)[placement.axis] ?? NaN, size);
    return { lane, size, inner: fills ? placement.inner : size, rank: size === batch.unit ? 0 : fills ? 1 : 2 };
  });
  return courses.sort((a, b) => a.rank - b.rank)[0];
}

/**
 * A batch of 1 may have been given the wrong one of several places by a Reshape, or have been moved by a Reshape that
 * stands for a Transpose. A batch with an axis of its own only moves to a neighbouring 1, since the node means that axis.
 */
function otherLane(
  node: Node,
  lanes: readonly Lane[],
  batched: readonly number[],
  batch: BatchValues,
): Course | undefined {
  const [index = 0] = batched;
  const [shape, placement] = [batch.shape(node, node.inputs[index]), batch.of(node.inputs[index])];
  if (batch.unit > 1 || !placement) return undefined;
  const isAlone = shape[placement.axis] === 1;
  const neighbours = placementsAfterReshape(shape, placement, shape, 1).map(({ axis }) => axis);
  const courses = lanes.flatMap((lane) => {
    const axis = lane.inputs[index] ?? -1;
    const isPossible = !isAlone || (shape[axis] === 1 && neighbours.includes(axis) && !node.inputs[index]?.isInput);
    const size = sizeAlong(node, lane, index, batch);
    return axis >= 0 && isPossible && servesAll(lane, batched) ? { lane, size, inner: size } : [];
  });
  return courses.find(({ size }) => size === 1) ?? courses[0];
}

function followLane(node: Node, { lane, inner, size }: Course, batch: BatchValues): void {
  const fitted = node.inputs.map((value, index) => {
    const axis = lane.inputs[index];
    return value && axis !== undefined ? batch.fitted(node, value, { axis, inner }, size, !!lane.broadcasts) : value;
  });
  for (const [index, term] of fitted.entries()) if (term) batch.inserter.feed(node, index, term);
  for (const [index, output] of node.outputs.entries()) {
    const axis = lane.outputs[index];
    if (output && axis !== undefined) batch.placements.set(output, { axis, inner });
  }
  freeArguments(node, lane.outputs[0] ?? 0, batch);
}

function followBranches(node: Node, batch: BatchValues): void {
  for (const branch of node.subgraphs) followGraph(branch, batch);
  for (const [index, output] of node.outputs.entries()) {
    const [first, second] = node.subgraphs.map(({ outputs }) => batch.of(outputs[index]?.value));
    if (!samePlacement(first, second))
      throw new Obstacle(node, "has the batch in another place in each of its branches.");
    if (output && first) batch.placements.set(output, first);
  }
}

/** An output has the batch on an axis of its own if it can, and otherwise one entry after another along its first axis. */
function placeOutput(output: Value, batch: BatchValues): string | undefined {
  const [placement, { producer }] = [batch.of(output), output];
  if (!placement) return `The output ${quoted(output.name)} does not depend on the batch, and keeps its shape.`;
  if (!producer) return undefined;
  const shape = batch.shape(producer, output);
  if (shape[placement.axis] === batch.unit) return undefined;
  const [neighbour] = placementsAfterReshape(shape, placement, shape, batch.unit);
  const [first = 1] = batch.unit === 1 ? shape : [placement.inner];
  const inFront: Placement = batch.unit === 1 ? { axis: 0, inner: first } : placement;
  const wanted = first !== 1 && neighbour && shape[neighbour.axis] === 1 ? neighbour : inFront;
  if (!samePlacement(placement, wanted)) {
    const { editor } = batch.inserter;
    const inner = editor.newValue(output.graph, `${output.name}_unordered`);
    const term = batch.move(producer, inner, shape, placement, wanted);
    editor.setOutputs(producer, producer.outputs.with(producer.outputs.indexOf(output), inner));
    editor.replaceUses(output, inner);
    if (isNewOutput(term)) batch.inserter.insert(term, { endOf: output.graph }, output.name, [output]);
    batch.placements.set(output, wanted);
  }
  if (shape[wanted.axis] === batch.unit) return undefined;
  const rows = formatDim(batch.entryShape(producer, shape, wanted.axis)[wanted.axis] ?? NaN);
  return `The output ${quoted(output.name)} has no axis for the batch, so each entry has ${rows} positions of its axis ${wanted.axis}.`;
}
