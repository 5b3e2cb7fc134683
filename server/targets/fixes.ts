/**
 * The rewrites that a failed condition can name, with what each must do. The `legalize` pass implements them by these
 * ids. A named rewrite is a candidate: it may still decline a node, as when a shape that it needs is dynamic.
 */
const fixes = {
  "remove-unused-output": "Drop an optional output that nothing reads, such as MaxPool's Indices or a Mean.",
  "fold-gemm-factors": "Fold Gemm's alpha and beta into its constant B and C, or else apply them with Mul.",
  "transpose-gemm-input": "Replace Gemm's transA with a Transpose of A.",
  "cast-uint8-at-input": "Cast a uint8 graph input at once, and move the data in the wider type.",
  "compress-to-gather": "Replace Compress with NonZero, Squeeze and Gather.",
  "sequence-to-tensors": "Replace a sequence of fixed length with plain tensors, Split and Concat.",
  "give-loop-trip-count": "Give a Loop with scan outputs its trip count, where that can be worked out.",
  "rename-einsum-letters": "Rename Einsum's upper-case letters to unused lower-case ones, with an explicit output.",
  "write-default-attribute":
    "Write out the default of Trilu's upper, RoiAlign's sampling_ratio or Conv's kernel_shape.",
  "recurrent-to-time-major": "Replace the batch-first layout of a GRU, LSTM or RNN with Transposes around it.",
  "expand-attention-mask": "Expand the mask of an Attention or a MultiHeadAttention along the axes that it broadcasts.",
  "causal-to-bias": "Replace MultiHeadAttention's unidirectional with a causal attention_bias.",
  "scale-queries": "Multiply the queries of a MultiHeadAttention by its scale, and set that to 1.",
  "dequantize-by-axis":
    "Give DequantizeLinear a scale for each entry of an axis, and subtract its zero point with Sub.",
  "gather-unsigned-codes":
    "Give GatherBlockQuantized uint4 codes and zero points of 0, and subtract the real ones with Sub.",
  "split-8-bit-product": "Replace a MatMulNBits of 8 bits with the sum of two of 4 bits.",
  "shrink-blocks": "Divide the blocks of a MatMulNBits of 4 bits into blocks of 32, which repeat their scales.",
  "flatten-to-reshape": "Replace Flatten with a Reshape to a constant shape.",
  "merge-pad-into-conv": "Merge a Pad with zeros into the pads of the Conv that reads it.",
  "pad-to-concat": "Replace a Pad in constant mode with a Concat of the data and constants.",
  "pad-to-slices": "Replace a Pad in reflect or edge mode with Slices of the borders and a Concat.",
  "gather-scalar-index": "Give Gather an index of shape [1] for its scalar one, and Squeeze the result.",
  "neg-to-mul": "Replace Neg with a Mul by -1.",
  "min-to-max": "Replace Min with the negated Max of the negated inputs, negating by Mul.",
  "expand-hard-sigmoid": "Replace HardSigmoid or HardSwish with Mul, Add and Clip.",
  "merge-axes": "Lower the rank by merging adjacent axes before the operator, and restore them after it.",
  "clip-to-max-min": "Replace Clip with Max, then Min.",
  "lift-to-2d": "Replace a 1-D Conv or pooling with Unsqueeze, the 2-D form and Squeeze.",
  "split-to-slices": "Replace Split with one Slice for each output.",
  "expand-layer-normalization": "Replace LayerNormalization with ReduceMean, Sub, Mul, Add, Sqrt and Div.",
  "expand-skip-normalization": "Replace SkipLayerNormalization or its simplified form with Add and a normalization.",
  "expand-attention": "Replace Attention or MultiHeadAttention with MatMul, Softmax and the reshaping that they need.",
  "expand-rotary-embedding": "Replace RotaryEmbedding with Slice, arithmetic and Concat.",
  "gelu-to-tanh": "Replace Gelu with the tanh formula. This changes the numbers, unless approximate is tanh.",
  "expand-gelu": "Replace Gelu with its own formula: Erf, or Tanh when approximate is tanh, and arithmetic.",
  "chain-variadic": "Replace a Sum, Max or Min of three or more inputs with a chain of two-input nodes.",
  "transpose-normalized-axis": "Transpose the normalized axes to one last axis, normalize there, and go back.",
  "narrow-to-int32": "Compute in int32 instead of int64, where the values are known to fit.",
  "sum-to-add": "Replace Sum with Add.",
  "ceil-mode-to-pads": "Replace a pooling's ceil_mode with explicit padding at the end of each axis.",
  "einsum-to-matmul": "Replace Einsum with Transpose, MatMul and the reshaping that they need.",
  "drop-softmax-guard": "Remove the IsNaN and Where after a Softmax of which no row can be all masked.",
  "zero-masked-rows": "Replace the IsNaN and Where after a Softmax with a Mul by a factor that the mask gives.",
  "isnan-to-equal": "Replace IsNaN with Equal of the value and itself, and Not.",
  "move-bool-as-float": "Reshape, gather or concatenate bool data as float, between two Casts.",
  "logic-to-arithmetic": "Replace And, Or, Xor and Not with arithmetic on 0 and 1.",
  "cast-in-two-steps": "Cast through int32 or float, whichever holds every value of the input.",
  "expand-to-tile": "Replace Expand with a Tile that has constant repeats.",
  "transpose-in-steps": "Replace a Transpose whose axes cannot be merged with several of rank 4.",
  "spell-out": "Replace an operator, such as GroupNormalization or Trilu, with those that define it.",
  "flatten-indices": "Give Gather or GatherND one list of indices, and Reshape the result.",
  "tile-broadcast": "Repeat with Tile an input of Add or Mul that is broadcast over the batch.",
  "end-with-reshape": "Let a Reshape that changes nothing give an int64 output of the graph.",
} as const;

export type FixId = keyof typeof fixes;

function isFixId(name: string): name is FixId {
  return Object.hasOwn(fixes, name);
}

export const fixIds: readonly FixId[] = Object.keys(fixes).filter(isFixId);
