// Without VNNI, x86 multiplies two neighbouring int8 weights by uint8 activations, and adds both products in 16 bits.
// The runtime moves int8 activations to uint8 there, so their type makes no difference.
import { inPiecesOf } from "../../../ir/derived-tensor";
import { elementCountOf } from "../../../ir/element-type";
import { type Node, operatorName } from "../../../ir/node";
import type { Tensor } from "../../../ir/tensor";
import { LARGEST_PAIR } from "../numerics/grid";

/** The input at which each integer kernel takes its weight. */
export const INTEGER_WEIGHTS: ReadonlyMap<string, number> = new Map([
  ["MatMulInteger", 1],
  ["QLinearConv", 3],
  ["QLinearMatMul", 3],
  ["com.microsoft.DynamicQuantizeMatMul", 1],
  ["com.microsoft.MatMulIntegerToFloat", 1],
  ["com.microsoft.QAttention", 1],
  ["com.microsoft.QGemm", 3],
]);

type Pair = readonly [number, number];

/** Looks for two codes that the node's kernel pairs, and that add up to too much. It stops reading at the first. */
export function saturatingPair(node: Node, weight: Tensor): Pair | undefined {
  const { dims, elementType, elementCount } = weight;
  if (elementType !== "int8" || dims.length < 2 || elementCount === 0) return undefined;
  if (operatorName(node).endsWith("Conv")) {
    const [, channels = 1] = dims;
    // A depthwise kernel widens each product first.
    if (channels === 1 && dims[0] === node.int("group")) return undefined;
    // The kernel sums over one filter's positions, and over the channels within each position.
    const positions = elementCountOf(dims.slice(2));
    const indexOf = (term: number): number => (term % channels) * positions + Math.floor(term / channels);
    return search(weight, channels * positions, channels * positions, 1, indexOf);
  }
  const [rows = 1, columns = 1] = dims.slice(-2);
  if (node.int("transB")) return search(weight, columns, columns, 1, (term) => term);
  // With an odd number of rows, each matrix of a batch starts its pairs anew.
  const terms = rows % 2 === 0 || dims.length === 2 ? 2 : rows;
  return search(weight, terms * columns, terms, columns, (term) => term * columns);
}

/** Each piece of `size` codes holds `width` sums of `terms` terms, which start at neighbouring codes. */
function search(
  { content }: Tensor,
  size: number,
  terms: number,
  width: number,
  indexOf: (term: number) => number,
): Pair | undefined {
  const indices = Int32Array.from({ length: terms - (terms % 2) }, (_, term) => indexOf(term));
  for (const piece of inPiecesOf(size, content.chunks(), content.byteLength)) {
    const codes = new Int8Array(piece.buffer, piece.byteOffset, piece.length);
    for (let term = 0; term < indices.length && piece.length === size; term += 2) {
      const start = indices[term] ?? 0;
      const distance = (indices[term + 1] ?? 0) - start;
      for (let at = start; at < start + width; at++) {
        const first = codes[at] ?? 0;
        const second = codes[at + distance] ?? 0;
        if (Math.abs(first + second) > LARGEST_PAIR) return [first, second];
      }
    }
  }
  return undefined;
}
