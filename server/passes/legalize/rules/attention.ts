// The inverse of `fuse-transformer`'s attention, for ONNX's `Attention` and ONNX Runtime's `MultiHeadAttention`.
import { sameDim } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import type { ElementType } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { slice, transpose, withAxes } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { offer } from "../../../rewrite/rule";
import { int64s, op, type Term } from "../../../rewrite/term";
import { withoutHiddenRows } from "../../fuse-transformer/bias";
import { SWAP_HEADS } from "../../fuse-transformer/layout";
import { namedSizesOf } from "../../fuse-transformer/operands";
import { type Fix, type FixMatch, FLOATS, forTypes, isWanted, needsShape, wouldDiffer } from "../fix";
import { cast, concat, cut, scalar, withTail } from "../terms";

/** Where each operator has its optional inputs. */
const places = {
  Attention: { bias: NaN, padding: NaN, mask: 3, past: 4, count: 6 },
  MultiHeadAttention: { bias: 3, padding: 4, mask: 5, past: 6, count: 8 },
};

/** 0, 1, 2 and so on, as many as the axis has. */
export function positionsAlong(data: Term, axis: number): Term {
  const length = op("Gather", [op("Shape", [data]), Tensor.ofInt64([], [axis])]);
  return op("Range", [Tensor.ofInt64([], [0]), length, Tensor.ofInt64([], [1])]);
}

function obstacleIn(node: Node, query: Value, key: Value, context: Context): string | undefined {
  const { padding, mask, past, count } = places[node.is("Attention") ? "Attention" : "MultiHeadAttention"];
  const { inputs } = node;
  const length = (value: Value | undefined): ReturnType<typeof namedSizesOf> => value && namedSizesOf(value, context);
  const [queries = NaN, keys = NaN] = [query, key].map((value) => length(value)?.at(-2));
  if (inputs.slice(count).some(Boolean)) return "it takes the length of a shared or padded cache";
  if (isWanted(node.outputs[3], context)) return "its scores are read";
  if (node.float("softcap")) return "it caps its scores";
  if (!inputs[past] !== !inputs[past + 1]) return "it has only half of a cache";
  if (inputs[padding] && context.rank(inputs[padding]) !== 2) return "its padding is given as lengths";
  const isCausal = !!(node.int("is_causal") ?? node.int("unidirectional"));
  if (isCausal && (inputs[past] ?? inputs[mask] ?? inputs[padding] ?? !sameDim(queries, keys))) {
    return "it is causal beside a cache, a mask or other keys, which the runtimes align in different ways";
  }
  const isShort = node.is("Attention") && context.opset >= 24 && inputs[mask];
  const total = inputs[past] ? length(node.outputs[1])?.at(-2) : keys;
  return isShort && !sameDim(length(inputs[mask])?.at(-1) ?? NaN, total ?? NaN) ? "its mask may be short" : undefined;
}

function spelledOut(
  node: Node,
  operands: readonly [Value, Value, Value],
  type: ElementType,
  context: Context,
): FixMatch {
  const { inputs } = node;
  const at = places[node.is("Attention") ? "Attention" : "MultiHeadAttention"];
  const parts: { term: Term; heads: number; width: number }[] = [];
  let offset = 0;
  for (const [index, value] of operands.entries()) {
    const shape = namedSizesOf(value, context);
    const given = node.int("num_heads") ?? node.int(index === 0 ? "q_num_heads" : "kv_num_heads");
    const heads = Number(shape?.length === 4 ? shape[1] : given);
    const width = Number(shape?.at(-1)) / (shape?.length === 3 ? heads : 1);
    if (![3, 4].includes(shape?.length ?? 0) || !(heads > 0) || !Number.isInteger(width)) {
      return needsShape(value, "the heads and their width");
    }
    const bias = inputs[at.bias];
    const rows = bias ? op("Add", [value, slice(context, bias, [cut(0, offset, offset + heads * width)])]) : value;
    offset += heads * width;
    const term = shape?.length === 4 ? value : transpose(withTail(rows, 2, [heads, width]), SWAP_HEADS);
    const past = index > 0 ? inputs[at.past + index - 1] : undefined;
    parts.push({ term: past ? concat([past, term], 2) : term, heads, width });
  }
  const [query, key, value] = parts;
  if (!query || !key || !value) return undefined;
  const repeated = ({ term, heads, width }: typeof key): Term => {
    if (heads === query.heads || heads === 1) return term;
    const copies = int64s([1, 1, query.heads / heads, 1, 1]);
    return withTail(op("Expand", [withAxes(context, "Unsqueeze", term, [2]), copies]), 1, [query.heads, -1, width]);
  };

  const [zero, never] = [scalar(type, 0), scalar(type, -Infinity)];
  const biases: Term[] = [];
  const [mask, padding] = [inputs[at.mask], inputs[at.padding]];
  let visible: Term | undefined;
  if (mask && node.is("Attention")) {
    const added = context.elementType(mask) === "bool" ? op("Where", [mask, zero, never]) : mask;
    const guarded = withoutHiddenRows(added, type, context);
    biases.push(guarded.term);
    ({ visible } = guarded);
  } else if (mask) biases.push(mask);
  if (padding) {
    const fill = scalar(type, node.float("mask_filter_value") ?? -10000);
    biases.push(withAxes(context, "Unsqueeze", op("Where", [cast(padding, "bool"), zero, fill]), [1, 2]));
  }
  if (node.int("is_causal") ?? node.int("unidirectional")) {
    const positions = positionsAlong(query.term, 2);
    biases.push(op("Where", [op("Less", [withAxes(context, "Unsqueeze", positions, [1]), positions]), never, zero]));
  }
  // The runtime's operator reads a scale of 0 as the default.
  const scale = [node.float("scale")].find(Boolean) ?? query.width ** -0.5;
  const scaled = op("Mul", [query.term, scalar(type, scale)]);
  const product = op("MatMul", [scaled, transpose(repeated(key), [0, 1, 3, 2])]);
  const scores = biases.reduce<Term>((sum, bias) => op("Add", [sum, bias]), product);
  const weighed = op("MatMul", [op("Softmax", [scores], attribute.int("axis", 3)), repeated(value)]);
  const byHead = visible ? op("Mul", [weighed, visible]) : weighed;
  const result =
    context.rank(operands[0]) === 4 ? byHead : withTail(transpose(byHead, SWAP_HEADS), 2, [query.heads * value.width]);
  const caches = [key, value].map(({ term }, index) => (isWanted(node.outputs[index + 1], context) ? term : undefined));
  return offer(`Spell out ${node.opType} with MatMul and Softmax`, [result, ...caches]);
}

/** The node stays if it is packed, capped or padded by lengths, or is causal beside a cache or a mask. */
export const expandAttention: Fix = {
  id: "expand-attention",
  title: "Spell out each attention operator",
  summary: "The target takes MatMul and Softmax, but not this attention operator.",
  changes: "rounding",
  roots: ["Attention", "com.microsoft.MultiHeadAttention"],
  since: 11,
  match(node, context) {
    const [query, key, value] = node.inputs;
    if (!query || !key || !value) return wouldDiffer(node, "its keys and values are packed");
    const obstacle = obstacleIn(node, query, key, context);
    if (obstacle !== undefined) return wouldDiffer(node, obstacle);
    return forTypes(FLOATS, query, context, (type) => spelledOut(node, [query, key, value], type, context));
  },
};
