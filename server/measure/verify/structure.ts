// Faults that no run would show.
import { trainingGraphs } from "../../formats/binary/kept-fields";
import type { Graph } from "../../ir/graph";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allNodes, dependenciesOf } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import { isQuantizationBoundary } from "../../ops/traits";
import { RECORD_KEY } from "../../rewrite/interface/record";
import { graphsInside, upstreamOf, valuesByName } from "./dependence";
import { draws } from "./randomness";

type Counts = Map<string, number>;

const shapeReaders = ["Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike"];
const paddedOperators = ["Conv", "MaxPool", "AveragePool"];

/**
 * Quantization and random nodes that `outputs` need, and that the result has fewer of. The outputs may still agree:
 * weights that were dequantized ahead of time give the same numbers, but no longer run in integer kernels.
 */
export function lostNodes(before: Model, after: Model, outputs: readonly string[], given: Set<string>): string[] {
  const values = valuesByName(before.graph);
  const roots = outputs.flatMap((name) => values.get(name) ?? []);
  const needed = new OperatorCounter(before, true).count(neededNodes(roots, given));
  if (needed.size === 0) return [];
  const present = new OperatorCounter(after, false).count(after.graph.nodes);
  return [...needed].flatMap(([opType, count]) => {
    const left = present.get(opType) ?? 0;
    if (left >= count) return [];
    return `The original needs ${counted(count, `${quoted(opType)} node`)}, and the result has ${left || "none"}.`;
  });
}

/** ONNX forbids negative pads on these operators, though some releases of the runtime let them by. */
export function newNegativePads(before: Model, after: Model): string[] {
  const crops = (node: Node): boolean =>
    paddedOperators.some((opType) => node.is(opType)) && (node.ints("pads") ?? []).some((pad) => pad < 0);
  const culprit = allNodes(after).find(crops);
  if (!culprit || allNodes(before).some(crops)) return [];
  return [`The result's ${culprit.opType} ${quoted(culprit.label)} has negative pads, which ONNX forbids.`];
}

export function lostMetadata(before: Model, after: Model): string[] {
  const kept = new Set(after.metadata.map((entry) => JSON.stringify(entry)));
  const keys = before.metadata
    .filter((entry) => entry[0] !== RECORD_KEY && !kept.has(JSON.stringify(entry)))
    .map(([key]) => quoted(key));
  return keys.length > 0 ? [`The result has lost or changed the metadata ${listed(keys)}.`] : [];
}

export function trainingNotRun(model: Model): string[] {
  return trainingGraphs(model).length > 0 ? ["The training graphs were not compared, since no runtime runs them."] : [];
}

/**
 * The nodes whose elements reach `roots`. A node of which only the shape is read is not needed, and neither is the
 * producer of a `given` value.
 */
function neededNodes(roots: readonly Value[], given = new Set<string>()): Set<Node> {
  const isComputed = ({ name }: Value): boolean => !given.has(name);
  const values = upstreamOf(roots.filter(isComputed), (node) =>
    shapeReaders.some((opType) => node.is(opType)) ? [] : dependenciesOf(node).filter(isComputed),
  );
  return new Set([...values].flatMap(({ producer }) => producer ?? []));
}

/** Counts the nodes that must survive by operator, as if every function were inlined. */
class OperatorCounter {
  private readonly counted = new Map<Graph, Counts>();

  /** With `onlyCertain`, it leaves out what a right rewrite might drop, such as the branches of an `If`. */
  constructor(
    private readonly model: Model,
    private readonly onlyCertain: boolean,
  ) {}

  count(nodes: Iterable<Node>): Counts {
    const counts: Counts = new Map();
    const add = (opType: string, count: number): unknown => counts.set(opType, (counts.get(opType) ?? 0) + count);
    for (const node of nodes) {
      if (isQuantizationBoundary(node) || (draws(this.model, node) && !node.is("Dropout"))) add(node.opType, 1);
      if (this.onlyCertain && (node.subgraphs.length > 0 || !node.outputs.every((output) => output?.isUsed))) continue;
      for (const graph of graphsInside(this.model, node)) {
        for (const [opType, count] of this.inside(graph)) add(opType, count);
      }
    }
    return counts;
  }

  private inside(graph: Graph): Counts {
    const known = this.counted.get(graph);
    if (known) return known;
    // This entry ends the descent into a recursive function.
    this.counted.set(graph, new Map());
    const counts = this.count(this.onlyCertain ? neededNodes(graph.outputs.map(({ value }) => value)) : graph.nodes);
    this.counted.set(graph, counts);
    return counts;
  }
}
