// Indexing across the batch. An exporter writes `mask[arange(batch), positions]` with the batch's indices as constants,
// so each entry is given an axis of its own, and is indexed by itself.
import { attribute } from "../../../ir/attribute";
import { elementCountOf } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { cast, transpose, withAxes } from "../../builders";
import { inputOf, outputOf } from "../../rule";
import { op, type Term } from "../../term";
import type { BatchValues } from "./batch-values";
import { listOf } from "./lists";
import { Obstacle } from "./refusal";

/** GatherND has `batch_dims` from this opset on. */
const BATCH_DIMS_SINCE = 12;

/** Rewrites a Gather, GatherND or ScatterND that has no lane for the batch, or gives `false`. */
export function indexEachEntry(node: Node, batch: BatchValues): boolean {
  const stacked = node.is("Gather")
    ? gather(node, batch)
    : node.is("GatherND")
      ? gatherND(node, batch)
      : node.is("ScatterND") && scatterND(node, batch);
  if (stacked) batch.replaceWithStacked(node, outputOf(node), stacked);
  return Boolean(stacked);
}

function gather(node: Node, batch: BatchValues): Term | undefined {
  const [data, indices] = [inputOf(node), inputOf(node, 1)];
  const [shape, placement] = [batch.shape(node, data), batch.of(data)];
  const axis = ((node.int("axis") ?? 0) + shape.length) % shape.length;
  // This is `x[0]`, which picks one entry.
  if (!placement || (placement.axis === axis && shape[axis] === batch.unit)) return undefined;
  if (!batch.of(indices)) {
    const own = axis === 0 || batch.unit === 1 ? indicesOfFirstEntry(node, batch, 1) : undefined;
    return own && op("Gather", [batch.stacked(node, data), own], attribute.int("axis", axis + 1));
  }
  if (batch.unit > 1 || shape.slice(0, axis).some((size) => size !== 1)) return undefined;
  const added = [...Array.from({ length: axis }, (_, index) => index + 1), -1];
  const wide = cast(batch.stacked(node, indices), "int64");
  return withBatchDims(node, batch, withAxes(batch.context, "Unsqueeze", wide, added), axis + 1);
}

function gatherND(node: Node, batch: BatchValues): Term | undefined {
  const indices = inputOf(node, 1);
  const [shape, shared] = [batch.shape(node, indices), node.int("batch_dims") ?? 0];
  const width = shape.at(-1);
  if (!batch.of(inputOf(node)) || typeof width !== "number") return undefined;
  if (batch.unit === 1) return withBatchDims(node, batch, batch.stacked(node, indices), shared + 1);
  if (shared > 0 || batch.of(indices)) return undefined;
  const each = op("Expand", [indicesOfFirstEntry(node, batch, width), listOf([batch.size, ...shape.map(() => 1)])]);
  return withBatchDims(node, batch, each, 1);
}

function withBatchDims(node: Node, batch: BatchValues, indices: Term, count: number): Term {
  if (batch.context.opset < BATCH_DIMS_SINCE) {
    throw new Obstacle(
      node,
      `can index each entry of a batch only from opset ${BATCH_DIMS_SINCE} on. Move the model there first.`,
    );
  }
  return op("GatherND", [batch.stacked(node, inputOf(node)), indices], attribute.int("batch_dims", count));
}

/** The indices must be the same for each entry, once that entry's start is taken from every `width`th of them. */
function indicesOfFirstEntry(node: Node, batch: BatchValues, width: number): Value | Tensor {
  const { unit } = batch;
  const indices = inputOf(node, 1);
  if (unit === 1) return indices;
  const [rows] = batch.entryShape(node, batch.shape(node, inputOf(node)), 0);
  const tensor = batch.constants.tensorOf(indices);
  const [numbers, [first = NaN, ...rest] = []] = [tensor?.numbers(), tensor?.dims];
  if (!numbers || typeof rows !== "number" || first % unit !== 0) throw batch.dependsOnSize(node, indices);
  const dims = [first / unit, ...rest];
  const count = elementCountOf(dims);
  const own = numbers.map((index, at) => (at % width === 0 ? index - rows * Math.floor(at / count) : index));
  const isOwn = (index: number, at: number): boolean =>
    index === own[at % count] && (at % width !== 0 || (index >= 0 && index < rows));
  if (!own.every(isOwn)) throw batch.dependsOnSize(node, indices);
  return Tensor.ofInt64(dims, own.slice(0, count));
}

/** With the batch as the last axis, the same indices serve every entry. */
function scatterND(node: Node, batch: BatchValues): Term | undefined {
  const [data, indices, updates] = [inputOf(node), inputOf(node, 1), inputOf(node, 2)];
  if (batch.unit > 1 || batch.of(indices)) return undefined;
  const axesOf = (value: Value): number[] => [...batch.shape(node, value).keys()];
  const last = (value: Value): Term =>
    transpose(batch.stacked(node, value), [...axesOf(value).map((axis) => axis + 1), 0]);
  const scattered = op("ScatterND", [last(data), indices, last(updates)], ...node.attributes);
  return transpose(scattered, [axesOf(data).length, ...axesOf(data)]);
}
