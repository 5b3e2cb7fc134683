// Finds the products with a stored weight and the lookups in a stored table, and groups those that must be treated alike.
import { currentShapes } from "../../../analysis/current-shapes";
import { groupByBytes } from "../../../analysis/equal-bytes";
import { transposedPairs } from "../../../analysis/transposed-pairs";
import { type Group, groupsOf } from "../../../ir/group-by";
import type { Graph } from "../../../ir/graph";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { withNestedNodes } from "../../../analysis/calls";
import { isControlFlow } from "../../../measure/values/control-flow";
import { isReserved } from "../../../rewrite/facts";
import { type Weight, weightIn } from "./weight";

/** Scales would take as much as a narrower weight saves, and its product is no faster in integers. */
const LEAST_WIDTH = 8;
/** A smaller table saves less than the nodes that read it take. */
const LEAST_TABLE_ELEMENTS = 2048;

/** A `MatMul` or a `Gemm`, or else a `Gather` of whole rows of the weight. */
export interface Reader {
  readonly node: Node;
  readonly isLookup: boolean;
  /** The activations, or the indices. */
  readonly input: Value;
  readonly rank: number | undefined;
  readonly weight: Weight;
}

/** The readers that share an input or a weight. An input is quantized once, and a weight is stored once. */
export interface Layer {
  readonly readers: Group<Reader>;
  readonly products: readonly Reader[];
  readonly lookups: readonly Reader[];
  readonly weights: Group<Weight>;
  /** The length of each weight's rows. */
  readonly width: number;
}

/** Without `tiesTables`, a table is a layer of its own even if a product reads it too. */
export function findLayers(model: Model, tiesTables: boolean): Layer[] {
  const shapes = currentShapes(model);
  const found = withNestedNodes(model.graph.nodes).flatMap((node) => {
    const reader = isOpen(node.graph) && !isReserved(node) ? readerAt(model, node) : undefined;
    return reader ? { ...reader, rank: shapes.shapeOf(reader.input)?.length } : [];
  });
  // A lookup along the second axis gives its rows transposed, and a tied table is read so. Both need the rank.
  const usable = found.filter(({ node, isLookup, rank }) => !isLookup || rank !== undefined || !readsColumns(node));
  const standsApart = ({ isLookup, rank }: Reader): boolean => isLookup && (!tiesTables || rank === undefined);
  const readers = withSharedWeights(usable, standsApart);

  const leaders = new Map<Value | Weight, Value | Weight>();
  const leaderOf = (item: Value | Weight): Value | Weight => {
    let leader = item;
    for (let next = leaders.get(leader); next; next = leaders.get(leader)) leader = next;
    if (leader !== item) leaders.set(item, leader);
    return leader;
  };
  for (const { isLookup, input, weight } of readers) {
    if (!isLookup && leaderOf(input) !== leaderOf(weight)) leaders.set(leaderOf(weight), leaderOf(input));
  }
  return groupsOf(readers, ({ weight }) => leaderOf(weight)).map((group) => {
    // A product comes first, since it gives the layer its name.
    const [first, ...others] = group;
    const all: Group<Reader> = [first, ...others];
    all.sort((a, b) => Number(a.isLookup) - Number(b.isLookup));
    const [, ...otherWeights] = new Set(all.map(({ weight }) => weight));
    return {
      readers: all,
      products: all.filter(({ isLookup }) => !isLookup),
      lookups: all.filter(({ isLookup }) => isLookup),
      weights: [all[0].weight, ...otherWeights],
      width: first.weight.columns,
    };
  });
}

/** Only standard control flow is known to give a subgraph its usual meaning. */
function isOpen({ owner }: Graph): boolean {
  return !owner || (isControlFlow(owner) && !isReserved(owner) && isOpen(owner.graph));
}

export const readsColumns = (gather: Node): boolean => Math.abs(gather.int("axis") ?? 0) === 1;

function readerAt(model: Model, node: Node): Omit<Reader, "rank"> | undefined {
  const isLookup = node.is("Gather");
  const isProduct = node.is("MatMul") || (node.is("Gemm") && !node.int("transA"));
  if ((!isLookup && !isProduct) || node.hasUnknownAttribute || !node.outputs[0]) return undefined;
  const [input, stored] = isLookup ? node.inputs.toReversed() : node.inputs;
  const weight = weightIn(model, stored, isLookup ? readsColumns(node) : !node.int("transB"));
  if (!input || !weight || weight.columns < LEAST_WIDTH) return undefined;
  const isWorthwhile = isLookup ? weight.tensor.elementCount >= LEAST_TABLE_ELEMENTS : weight.rows >= LEAST_WIDTH;
  return isWorthwhile ? { node, isLookup, input, weight } : undefined;
}

/** Gives one `Weight` to the readers whose weights have the same rows, however often those are stored. */
function withSharedWeights(readers: readonly Reader[], standsApart: (reader: Reader) => boolean): Reader[] {
  const kindOf = (reader: Reader): string => {
    const { tensor, type, rows, columns } = reader.weight;
    return `${tensor.elementType} ${type} ${rows} ${columns} ${standsApart(reader)}`;
  };
  const shared = new Map<Reader, Weight>();
  for (const kind of groupsOf(readers, kindOf)) {
    const copies = groupsOf(kind, ({ weight }) => weight.isTransposed).flatMap((alike) =>
      groupByBytes(alike, ({ weight }) => weight.tensor.content),
    );
    for (const group of copies) for (const reader of group) shared.set(reader, group[0].weight);
    if (!kind.some(({ isLookup }) => isLookup)) continue;
    for (const pair of transposedPairs(copies, ([{ weight }]) => weight.tensor)) {
      const [plain, transposed] = pair.map(([{ weight }]) => weight).sort((a, b) => +a.isTransposed - +b.isTransposed);
      if (plain && !plain.isTransposed && transposed?.isTransposed)
        for (const reader of pair.flat()) shared.set(reader, plain);
    }
  }
  return readers.map((reader) => ({ ...reader, weight: shared.get(reader) ?? reader.weight }));
}
