import { mapBlocks } from "../../ir/derived-tensor";
import { elementInfo } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { split } from "../../rewrite/builders";
import type { Context } from "../../rewrite/context";
import { defineRule, inputOf, offer, outputOf } from "../../rewrite/rule";
import { operandOrders, sameList } from "../../rewrite/rules/operands";
import { op } from "../../rewrite/term";
import { fusableType } from "./operands";

/** A product with a stored matrix, and the Add of a stored bias if one follows. */
interface Projection {
  readonly weight: Tensor;
  readonly bias: Tensor | undefined;
  readonly result: Value;
  readonly nodes: readonly [Node, ...Node[]];
}

function projectionAt(node: Node, context: Context): Projection | undefined {
  // A weight that something else reads would be stored twice.
  const stored = (value: Value): Tensor | undefined => (context.isPrivate(value) ? context.constant(value) : undefined);
  const weight = context.producer(node.outputs[0], "MatMul") && stored(inputOf(node, 1));
  if (weight?.dims.length !== 2 || weight.elementCount === 0) return undefined;
  const add = context.soleReader(outputOf(node), "Add");
  const row = add && operandOrders(add).find(([product]) => product === outputOf(node))?.[1];
  const bias = context.constant(row);
  if (add && bias && sameList(bias.dims, weight.dims.slice(1))) {
    return { weight, bias, result: outputOf(add), nodes: [node, add] };
  }
  return { weight, bias: undefined, result: outputOf(node), nodes: [node] };
}

const isAttention = ({ opType }: Node): boolean => opType === "Attention" || opType === "MultiHeadAttention";

/** A norm, a rotary embedding, a cache and some reshaping may lie between a projection and its attention. */
const MOST_NODES_BETWEEN = 32;

function attentionAfter(value: Value): Node | undefined {
  const reached = new Set(value.readers);
  for (const node of reached) {
    if (isAttention(node)) return node;
    if (reached.size > MOST_NODES_BETWEEN) break;
    if (/MatMul|Gemm|Conv|Shape|Add|Skip/.test(node.opType)) continue;
    for (const output of node.outputs) for (const reader of output?.readers ?? []) reached.add(reader);
  }
  return undefined;
}

/** The tensors side by side along their last axis. Nothing is read until the result is. */
function joined(tensors: readonly [Tensor, ...Tensor[]]): Tensor {
  const [{ elementType, dims }] = tensors;
  const sources = tensors.map((tensor) => ({ tensor, blockLength: tensor.dims.at(-1) ?? 1 }));
  const width = sources.reduce((sum, { blockLength }) => sum + blockLength, 0);
  const bytes = elementInfo(elementType).bits / 8;
  return mapBlocks({
    elementType,
    dims: dims.with(-1, width),
    blockLength: width,
    sources,
    compute(parts, result) {
      for (let [row, at] = [0, 0]; at < result.length; row++) {
        parts.forEach((part, index) => {
          const length = (sources[index]?.blockLength ?? 0) * bytes;
          result.set(part.subarray(row * length, (row + 1) * length), at);
          at += length;
        });
      }
    },
  });
}

const biasOf = ({ weight, bias }: Projection): Tensor =>
  bias ??
  Tensor.of(weight.elementType, weight.dims.slice(1), new Uint8Array(weight.byteLength / (weight.dims[0] ?? 1)));

/** All layers of a decoder project the encoder's result. Looking through them for each one would be quadratic. */
const MAX_READERS = 256;

export const mergeProjections = defineRule({
  id: "merge-attention-projections",
  title: "Merge the products that give queries, keys and values",
  summary: "Several products of one value feed one attention operator, and one wider product gives them all.",
  changes: "rounding",
  roots: ["MatMul"],
  match(node, context) {
    const [data, first] = [inputOf(node), projectionAt(node, context)];
    const attention = first && data.uses.length <= MAX_READERS ? attentionAfter(first.result) : undefined;
    if (!first || !attention || !fusableType(data, context)) return undefined;
    const others = [...data.readers]
      .filter((reader) => reader !== node && reader.inputs[0] === data)
      .flatMap((reader) => projectionAt(reader, context) ?? [])
      .filter(({ result }) => attentionAfter(result) === attention)
      .sort((a, b) => context.positionOf(a.nodes[0]) - context.positionOf(b.nodes[0]));
    if (others.length === 0 || !others.every(({ nodes }) => context.isBefore(node, nodes[0]))) return undefined;
    const all = [first, ...others];
    const product = op("MatMul", [data, joined([first.weight, ...others.map(({ weight }) => weight)])]);
    const sum = all.some(({ bias }) => bias)
      ? op("Add", [product, joined([biasOf(first), ...others.map(biasOf)])])
      : product;
    const parts = split(
      context,
      sum,
      (context.rank(data) ?? 0) - 1,
      all.map(({ weight }) => weight.dims[1] ?? 0),
    );
    // The root's own result goes with the Add that reads it.
    const replaces = all.map(({ result }) => result);
    return offer(`Merge ${all.length} products into one`, parts, {
      replaces,
      absorbs: all.flatMap(({ nodes }) => nodes),
    });
  },
});
