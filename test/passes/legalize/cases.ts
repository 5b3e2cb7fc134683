import type { FixId } from "../../../server/targets/fixes";

export interface FixCase {
  readonly fix: FixId;
  readonly target: string;
  readonly opset?: number;
  readonly before: string;
  /** The operators after the fix, in order. */
  readonly after: string;
  /** A piece of the text after the fix. */
  readonly shows?: string;
}

const image = (call: string, result = "[1,2,?,?]", constants = "") =>
  `g (float[1,2,6,7] x) => (float${result} y) ${constants} { y = ${call} }`;
const matrix = (call: string, constants = "") => `g (float[2,3] x) => (float[?,?] y) ${constants} { y = ${call} }`;
const einsum = (equation: string, left: string, right: string, result: string) =>
  `g (float[${left}] a, float[${right}] b) => (float[${result}] y) { y = Einsum <equation = "${equation}"> (a, b) }`;
const WEIGHTS = "<float[3,2] w = {1, -2, 3, 4, 0.5, 6}, float[2] c = {1, -1}>";

export const countingLoop = (test: string) => `g (float[2] x) => (float[?,2] ys) <bool go = {1}, int64 zero = {0}> {
  last, ys = Loop ("", go, zero) <body = b (int64 i, bool c, int64 n) => (bool more, int64 next, float[2] y) {
    two = Constant <value_int = 2> ()
    end = Constant <value_int = 7> ()
    next = Add (n, two)
    more = ${test}
    f = Cast <to = 1> (n)
    y = Mul (x, f)
  }>
}`;

/** Attention as PyTorch exports it. `masking` computes `masked` from `scores`. */
export const guarded = (masking: string, inputs = "bool[2,1,3] keep", constants = "") =>
  `g (float[2,3,4] q, float[2,4,3] k, ${inputs}) => (float[2,3,3] y)
  <float zero = {0}, float never = {-inf}, float lowest = {-3.4028235e38} ${constants}> {
    scores = MatMul (q, k)
    ${masking}
    p = Softmax <axis = -1> (masked)
    bad = IsNaN (p)
    y = Where (bad, zero, p)
  }`;

const highRank = (to: string, calls: string, constants: string) =>
  `g (float[2,6,4,4] x) => (float[${to}] y) <int64[6] six = {2,3,2,2,4,2}, int64[2] two = {${to}}, ${constants}> {
    wide = Reshape (x, six)
    ${calls}
    y = Reshape (z, two)
  }`;

const withMicrosoft = (graph: string) => `<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>\n${graph}`;
const bytes = (count: number) => Array.from({ length: count }, (_, index) => (37 * index + 200) % 256);
const heads = (attributes: string, mask = "") =>
  withMicrosoft(`g (float[2,3,8] q, float[2,3,8] k${mask && `, ${mask} m`}) => (float[2,3,8] y) {
    y = com.microsoft.MultiHeadAttention <num_heads = 2${attributes}> (q, k, k${mask && ', "", "", m'}) }`);
const blocks = (bits: number, size: number, zeroPoints: number) =>
  withMicrosoft(`g (float[2,${3 * size}] x) => (float[2,2] y) <uint8[2,3,${(size * bits) / 8}] w = {${bytes((6 * size * bits) / 8)}},
    float[2,3] s = {0.5, 0.25, -0.125, 0.25, 1, 0.5}, uint8[2,${zeroPoints}] z = {${bytes(2 * zeroPoints)}}> {
    y = com.microsoft.MatMulNBits <K = ${3 * size}, N = 2, bits = ${bits}, block_size = ${size}> (x, w, s, z) }`);
const table = (type: string, zeroPoints: string) =>
  withMicrosoft(`g (int64[3] i) => (float[3,32] y) <${type}[2,32] w = {${bytes(32)}}, float[2,2] s = {0.5, 0.25, 1, 2}
    ${zeroPoints && `, ${type}[2,2] z = {147, 94}`}> {
    y = com.microsoft.GatherBlockQuantized <block_size = 16> (w, i, s${zeroPoints}) }`);

const webFixCases: readonly FixCase[] = [
  {
    fix: "expand-attention-mask",
    target: "webgpu",
    before: heads("", "float[1,1,3,3]"),
    after: "Expand MultiHeadAttention",
  },
  {
    fix: "causal-to-bias",
    target: "webgpu",
    before: heads(", unidirectional = 1"),
    after: "ConstantOfShape Trilu MultiHeadAttention",
  },
  { fix: "scale-queries", target: "webgpu", before: heads(", scale = 0.3"), after: "Mul MultiHeadAttention" },
  {
    fix: "dequantize-by-axis",
    target: "webgpu",
    before: "g (uint8[n,8] x) => (float[n,8] y) <float s = {0.5}, uint8 z = {128}> { y = DequantizeLinear (x, s, z) }",
    after: "Expand DequantizeLinear Cast Mul Sub",
  },
  {
    fix: "dequantize-by-axis",
    target: "webgpu",
    before:
      "g (uint8[2,3] x) => (float[2,3] y) <float[2] s = {0.5, 2}, uint8[2] z = {128, 3}> { y = DequantizeLinear <axis = 0> (x, s, z) }",
    after: "DequantizeLinear Cast Mul Reshape Sub",
  },
  {
    fix: "gather-unsigned-codes",
    target: "webgpu",
    before: table("int4", ""),
    after: "GatherBlockQuantized Mul Gather Gather Sub",
  },
  {
    fix: "gather-unsigned-codes",
    target: "webgpu",
    before: table("int4", ", z"),
    after: "GatherBlockQuantized Cast Add Mul Gather Gather Sub",
  },
  { fix: "gather-unsigned-codes", target: "webgpu", before: table("uint4", ""), after: "GatherBlockQuantized" },
  { fix: "split-8-bit-product", target: "webgpu", before: blocks(8, 16, 3), after: "Mul MatMulNBits MatMulNBits Add" },
  {
    fix: "write-default-attribute",
    target: "webgpu",
    before: image("Conv (x, w)", undefined, "<float[2,2,1,1] w = {1, 2, 3, 4}>"),
    after: "Conv",
    shows: "kernel_shape",
  },
  { fix: "shrink-blocks", target: "webgpu", before: blocks(4, 64, 2), after: "Reshape Expand Reshape MatMulNBits" },
];

export const fixCases: readonly FixCase[] = [
  ...webFixCases,
  {
    fix: "expand-attention",
    target: "tensorrt",
    before: withMicrosoft(
      "g (float[1,3,8] q, float[1,2,5,4] k) => (float[1,3,8] y) { y = com.microsoft.MultiHeadAttention <num_heads = 2> (q, k, k) }",
    ),
    after: "Reshape Transpose Mul Transpose MatMul Softmax MatMul Transpose Reshape",
  },
  {
    fix: "expand-rotary-embedding",
    target: "tensorrt",
    before:
      withMicrosoft(`g (float[1,2,3,4] x, float[3,2] c, float[3,2] s) => (float[1,2,3,4] y) <int64[1,3] at = {2, 0, 1}> {
      y = com.microsoft.RotaryEmbedding (x, at, c, s)
    }`),
    after: "Slice Gather Unsqueeze Mul Slice Gather Unsqueeze Mul Sub Mul Mul Add Concat",
  },
  {
    fix: "expand-skip-normalization",
    target: "tensorrt",
    before: withMicrosoft(
      "g (float[1,3,4] x, float[1,3,4] r, float[4] g) => (float[1,3,4] y) { y = com.microsoft.SkipLayerNormalization (x, r, g) }",
    ),
    after: "Add LayerNormalization",
  },
  {
    fix: "drop-softmax-guard",
    target: "coreml",
    before: guarded("mask = Where (keep, zero, lowest)  masked = Add (scores, mask)"),
    after: "MatMul Where Add Softmax",
  },
  {
    fix: "drop-softmax-guard",
    target: "openvino",
    before: guarded("masked = Add (causal, scores)", "float u", ", float[3,3] causal = {0,-inf,-inf,0,0,-inf,0,0,0}"),
    after: "MatMul Add Softmax",
  },
  {
    fix: "zero-masked-rows",
    target: "coreml",
    before: guarded("mask = Where (keep, zero, never)  masked = Add (scores, mask)"),
    after: "MatMul Where ReduceMax Cast Where Where Add Softmax Mul",
  },
  {
    fix: "zero-masked-rows",
    target: "webgpu",
    before: guarded("masked = Where (keep, never, scores)"),
    after: "MatMul Where ReduceMax Cast Where Where Softmax Mul",
  },
  {
    fix: "isnan-to-equal",
    target: "openvino",
    before: guarded("masked = Add (scores, mask)", "float[2,1,3] mask"),
    after: "MatMul Add Softmax Equal Not Where",
  },
  {
    fix: "move-bool-as-float",
    target: "qnn",
    before: "g (bool[2,3] x) => (bool[2] y) <int64[2,2] i = {0,1,1,2}> { y = GatherND (x, i) }",
    after: "Cast GatherND Cast",
  },
  {
    fix: "move-bool-as-float",
    target: "coreml",
    before: "g (float[2,3] x, bool[2,3] b) => (bool[4,3] y) { a = Cast <to = 9> (x)  y = Concat <axis = 0> (a, b) }",
    after: "Cast Concat Cast",
  },
  ...(["Or", "Xor"] as const).map((opType) => ({
    fix: "logic-to-arithmetic" as const,
    target: "coreml",
    before: `g (bool[8,1] a, bool[8] b) => (bool[8,8] y) { n = Not (a)  y = ${opType} (n, b) }`,
    after: `Cast Sub Cast Cast Cast ${opType === "Or" ? "Add" : "Sub"} Cast`,
  })),
  {
    fix: "cast-in-two-steps",
    target: "qnn",
    before: "g (uint8[2,3] x) => (float[2,3] y) { y = Cast <to = 1> (x) }",
    after: "Cast Cast",
  },
  {
    fix: "cast-in-two-steps",
    target: "qnn",
    before: "g (bool[2,3] x) => (int64[2,3] y) { y = Cast <to = 7> (x) }",
    after: "Cast Cast",
  },
  {
    fix: "expand-to-tile",
    target: "coreml",
    before: "g (float[n,1] x) => (float[2,n,3] y) <int64[3] s = {2,1,3}> { y = Expand (x, s) }",
    after: "Unsqueeze Tile",
  },
  {
    fix: "merge-axes",
    target: "qnn",
    before: highRank(
      "12,16",
      "t = Transpose <perm = [0,1,3,2,4,5]> (wide)  m = Mul (t, w)  z = Tanh (m)",
      "float[4,2] w = {1,2,3,4,5,6,7,8}",
    ),
    after: "Reshape Transpose Reshape Mul Reshape Tanh Reshape",
  },
  {
    fix: "merge-axes",
    target: "qnn",
    before: highRank(
      "8,8",
      "s = Slice (wide, from, to, axis)  z = Gather <axis = 1> (s, one)",
      "int64[1] from = {0}, int64[1] to = {4}, int64[1] axis = {-2}, int64[1] one = {1}",
    ),
    after: "Reshape Slice Reshape Gather Reshape",
  },
  {
    fix: "transpose-in-steps",
    target: "qnn",
    before: highRank("12,16", "z = Transpose <perm = [1,3,5,0,2,4]> (wide)", "float u = {0}"),
    after: "Reshape Transpose Reshape Transpose Reshape Transpose Reshape",
  },
  {
    fix: "flatten-indices",
    target: "qnn",
    before: "g (float[4,3] x) => (float[2,1,1,2,3] y) <int64[2,1,1,2] i = {3,0,1,1}> { y = Gather (x, i) }",
    after: "Reshape Gather Reshape",
  },
  {
    fix: "move-bool-as-float",
    target: "qnn",
    before: "g (bool[2,3] x) => (bool[2,1,1,1] y) <int64[2,1,1,1,2] i = {0,1,1,2}> { y = GatherND (x, i) }",
    after: "Cast Reshape GatherND Reshape Cast",
  },
  {
    fix: "tile-broadcast",
    target: "qnn",
    before: `g (float[2,16,4] x, float[16,4] p, float[4] s) => (float[2,16,4] y) {
      a = Add (x, p)
      y = LayerNormalization (a, s)
    }`,
    after: "Unsqueeze Tile Add LayerNormalization",
  },
  {
    fix: "split-to-slices",
    target: "qnn",
    before: `g (float[4,4] x) => (float[4,4] y) <int64[2] s = {1,3}> {
      a, b = Split <axis = 0> (x, s)
      rolled = Concat <axis = 0> (b, a)
      c, d = Split <axis = 1> (rolled, s)
      y = Concat <axis = 1> (d, c)
    }`,
    after: "Split Concat Slice Slice Concat",
  },
  {
    fix: "end-with-reshape",
    target: "qnn",
    before: "g (int64[2,3] x) => (int64[3,2] y) { y = Transpose (x) }",
    after: "Transpose Reshape",
  },
  {
    fix: "spell-out",
    target: "qnn",
    opset: 21,
    before: `g (float[1,4,3] x) => (float[1,4,3] y) <float[4] s = {1,2,3,4}, float[4] b = {0,1,0,1}> {
      y = GroupNormalization <num_groups = 2> (x, s, b)
    }`,
    after: "Reshape ReduceMean Sub Mul ReduceMean Add Sqrt Div Shape Reshape Reshape Mul Reshape Add",
  },
  {
    fix: "remove-unused-output",
    target: "tensorrt",
    before: "g (float[1,2,6,6] x) => (float[1,2,5,5] y) { y, i = MaxPool <kernel_shape = [2, 2]> (x) }",
    after: "MaxPool",
    shows: " y = MaxPool",
  },
  {
    fix: "write-default-attribute",
    target: "tensorrt",
    before: matrix("Trilu (x)"),
    after: "Trilu",
    shows: "upper",
  },
  {
    fix: "fold-gemm-factors",
    target: "coreml",
    before: matrix("Gemm <alpha = 2.0, beta = 0.5> (x, w, c)", WEIGHTS),
    after: "Gemm",
    shows: "0.5, -0.5",
  },
  {
    fix: "fold-gemm-factors",
    target: "qnn",
    before:
      "g (float[2,3] a, float[3,2] b, float[2] c) => (float[2,2] y) { y = Gemm <alpha = 2.0, beta = 3.0> (a, b, c) }",
    after: "Mul Mul Gemm",
  },
  {
    fix: "transpose-gemm-input",
    target: "nnapi",
    before: `g (float[3,4] x) => (float[4,2] y) ${WEIGHTS} { y = Gemm <transA = 1, alpha = 2.0> (x, w, c) }`,
    after: "Transpose Gemm",
  },
  {
    fix: "cast-uint8-at-input",
    target: "tensorrt",
    before: `g (uint8[4,5,3] x) => (float[1,3,4,5] y) <int64[1] axes = {0}> {
      t = Transpose <perm = [2, 0, 1]> (x)
      u = Unsqueeze (t, axes)
      y = Cast <to = 1> (u)
    }`,
    after: "Cast Transpose Unsqueeze",
  },
  {
    fix: "compress-to-gather",
    target: "tensorrt",
    before: "g (float[2,5] x, bool[5] c) => (float[2,?] y) { y = Compress <axis = -1> (x, c) }",
    after: "NonZero Squeeze Gather",
  },
  {
    fix: "compress-to-gather",
    target: "tensorrt",
    before: "g (float[n,2] x, bool[9] c) => (float[?] y) { y = Compress (x, c) }",
    after: "Reshape Shape Gather Slice NonZero Squeeze Gather",
  },
  {
    fix: "sequence-to-tensors",
    target: "tensorrt",
    before: `g (float[n,3] x) => (float[n] y) <int64 last = {-1}> {
      s = SplitToSequence <axis = 1, keepdims = 0> (x)
      y = SequenceAt (s, last)
    }`,
    after: "Slice Squeeze",
  },
  {
    fix: "sequence-to-tensors",
    target: "tensorrt",
    before: `g (float[2] a, float[2] b, float[2] c) => (float[2,3] y) <int64 at = {-1}> {
      s = SequenceConstruct (a, b)
      t = SequenceInsert (s, c, at)
      y = ConcatFromSequence <axis = -1, new_axis = 1> (t)
    }`,
    after: "Unsqueeze Unsqueeze Unsqueeze Concat",
  },
  ...["Less (next, end)", "LessOrEqual (i, two)"].map((test, index): FixCase => ({
    fix: "give-loop-trip-count",
    target: "tensorrt",
    before: countingLoop(test),
    after: `Loop Add ${index === 0 ? "Less" : "LessOrEqual"} Cast Mul`,
    shows: "{4}",
  })),
  {
    fix: "rename-einsum-letters",
    target: "tensorrt",
    before: einsum("cA,Ab", "2,3", "3,4", "4,2"),
    after: "Einsum",
    shows: "ca,ab->bc",
  },
  {
    fix: "flatten-to-reshape",
    target: "coreml",
    before: image("Flatten <axis = -1> (x)", "[12,7]"),
    after: "Reshape",
  },
  {
    fix: "merge-pad-into-conv",
    target: "coreml",
    opset: 10,
    before: `g (float[1,1,4,4] x) => (float[1,1,5,6] y) <float[1,1,1,2] w = {1, 2}> {
      padded = Pad <pads = [0,0,1,2,0,0,0,1]> (x)
      y = Conv (padded, w)
    }`,
    after: "Conv",
  },
  {
    fix: "pad-to-concat",
    target: "coreml",
    before: "g (int64[2,3] x) => (int64[3,6] y) <int64[4] p = {1, 2, 0, 1}, int64 v = {-2}> { y = Pad (x, p, v) }",
    after: "Concat Concat",
  },
  {
    fix: "pad-to-slices",
    target: "nnapi",
    before: matrix('Pad <mode = "reflect"> (x, p)', "<int64[4] p = {1, 2, 0, 2}>"),
    after: "Slice Concat Slice Slice Concat",
  },
  ...["edge", "wrap"].map((mode): FixCase => ({
    fix: "pad-to-slices",
    target: "nnapi",
    before: matrix(`Pad <mode = "${mode}"> (x, p, "", axes)`, "<int64[2] p = {2, 1}, int64[1] axes = {-1}>"),
    after: "Slice Slice Concat",
  })),
  {
    fix: "gather-scalar-index",
    target: "coreml",
    before: "g (float[n,2,6,7] x) => (float[n,2,7] y) <int64 i = {-1}> { y = Gather <axis = -2> (x, i) }",
    after: "Gather Squeeze",
  },
  { fix: "neg-to-mul", target: "coreml", before: matrix("Neg (x)"), after: "Mul" },
  {
    fix: "min-to-max",
    target: "coreml",
    before: "g (float[2,3] a, float[3] b) => (float[2,3] y) { y = Min (a, b) }",
    after: "Mul Mul Max Mul",
  },
  { fix: "expand-hard-sigmoid", target: "nnapi", before: matrix("HardSwish (x)"), after: "Mul Add Max Min Mul" },
  {
    fix: "expand-hard-sigmoid",
    target: "nnapi",
    opset: 9,
    before: matrix("HardSigmoid (x)"),
    after: "Mul Add Max Min",
  },
  {
    fix: "expand-hard-sigmoid",
    target: "nnapi",
    before: matrix("HardSigmoid <alpha = 0.7, beta = 0.1> (x)"),
    after: "Mul Add Max Min",
  },
  {
    fix: "merge-axes",
    target: "coreml",
    before: `g (float[2,4,6,3] x) => (float[8,6,3] y) <int64[6] s = {2,2,2,2,3,3}, int64[3] t = {8,6,3}> {
      windows = Reshape (x, s)
      swapped = Transpose <perm = [0, 1, 3, 2, 4, 5]> (windows)
      y = Reshape (swapped, t)
    }`,
    after: "Reshape Transpose Reshape",
  },
  ...[
    ["Add (high, b)", "2,3,2,2,5", "Add"],
    ["Softmax <axis = 2> (high)", "2,3,2,2,5", "Softmax"],
    ["ReduceMean (high, axes)", "2,3,1,1,5", "ReduceMean"],
    ["Concat <axis = 1> (high, high)", "2,6,2,2,5", "Reshape Concat"],
    ["BatchNormalization (high, c, c, c, c)", "2,3,2,2,5", "BatchNormalization"],
  ].map(([call, result, after]): FixCase => ({
    fix: "merge-axes",
    target: "nnapi",
    before: `g (float[120] x) => (float[${result}] y)
      <int64[5] s = {2,3,2,2,5}, float[3,1,1,1] b = {1,2,3}, float[3] c = {1,2,3}, int64[2] axes = {2,-2}> {
      high = Reshape (x, s)
      y = ${call}
    }`,
    after: `Reshape ${after} Reshape`,
  })),
  {
    fix: "clip-to-max-min",
    target: "nnapi",
    before: matrix("Clip (x, low, high)", "<float low = {-0.25}, float high = {0.5}>"),
    after: "Max Min",
  },
  {
    fix: "lift-to-2d",
    target: "nnapi",
    before: `g (float[1,1,9] x) => (float[1,2,?] y) <float[2,1,3] w = {1,2,3,4,5,6}, float[2] b = {1,2}> {
      y = Conv <pads = [2, 1], strides = [2], dilations = [2]> (x, w, b)
    }`,
    after: "Unsqueeze Conv Squeeze",
  },
  {
    fix: "lift-to-2d",
    target: "nnapi",
    before:
      "g (float[1,2,8] x) => (float[1,2,4] y) { y = MaxPool <kernel_shape = [3], strides = [2], ceil_mode = 1> (x) }",
    after: "Unsqueeze MaxPool Squeeze",
  },
  {
    fix: "split-to-slices",
    target: "nnapi",
    before:
      "g (float[2,6] x) => (float[2,1] a, float[2,3] c) <int64[3] s = {1,2,3}> { a, b, c = Split <axis = -1> (x, s) }",
    after: "Slice Slice",
  },
  {
    fix: "expand-layer-normalization",
    target: "nnapi",
    opset: 17,
    before: matrix("LayerNormalization (x, s, b)", "<float[3] s = {1,2,3}, float[3] b = {4,5,6}>"),
    after: "ReduceMean Sub Mul ReduceMean Add Sqrt Div Mul Add",
  },
  {
    fix: "expand-layer-normalization",
    target: "cann",
    before: `g (float16[n,3] x, float16[3] s) => (float16[n,3] y, float[n,1] mean, float[n,1] inverse) {
      y, mean, inverse = LayerNormalization <axis = 1> (x, s)
    }`,
    after: "Cast ReduceMean Sub Mul ReduceMean Add Sqrt Div Cast Mul Div",
  },
  { fix: "expand-gelu", target: "cann", before: matrix("Gelu (x)"), after: "Mul Mul Erf Add Mul" },
  {
    fix: "expand-gelu",
    target: "nnapi",
    before: matrix('Gelu <approximate = "tanh"> (x)'),
    after: "Mul Mul Mul Add Mul Tanh Add Mul",
  },
  {
    fix: "chain-variadic",
    target: "nnapi",
    before: "g (float[2] a, float[2] b, float[3,2] c) => (float[3,2] y) { y = Max (a, b, c) }",
    after: "Max Max",
  },
  {
    fix: "transpose-normalized-axis",
    target: "qnn",
    before: `g (float[4,2,3] x) => (float[4,2,3] y) <float[2,3] s = {1,2,3,4,5,6}> {
      y = LayerNormalization <axis = 1> (x, s)
    }`,
    after: "Reshape LayerNormalization Reshape",
  },
  {
    fix: "narrow-to-int32",
    target: "webgpu",
    before: `g (bool[4] mask, int32[4] n) => (bool[4] y) <int64 five = {5}> {
      m = Cast <to = 7> (mask)
      wide = Cast <to = 7> (n)
      limit = Mul (m, five)
      y = Less (wide, limit)
    }`,
    after: "Cast Mul Less",
  },
  {
    fix: "narrow-to-int32",
    target: "webgpu",
    before: `g (float[9,2] table, int32[4] ids) => (float[4,2] y) {
      wide = Cast <to = 7> (ids)
      y = Gather (table, wide)
    }`,
    after: "Gather",
  },
  {
    fix: "sum-to-add",
    target: "webgpu",
    before: "g (float[n] a, float[n] b, float[1] c) => (float[n] y) { y = Sum (a, b, c) }",
    after: "Add Add",
  },
  {
    fix: "ceil-mode-to-pads",
    target: "nnapi",
    before: image("AveragePool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x)"),
    after: "AveragePool",
    shows: "[0, 0, 1, 0]",
  },
  {
    fix: "ceil-mode-to-pads",
    target: "webgpu",
    before: `g (float[1,2,h,w] x) => (float[1,2,?,?] y) {
      y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1> (x)
    }`,
    after: "MaxPool",
    shows: "[1, 1, 2, 2]",
  },
  ...[
    [einsum("bhid,bhjd->bhij", "3,2,s,4", "3,2,t,4", "3,2,s,t"), "Transpose MatMul"],
    [einsum("bij,bjk->bik", "n,2,4", "n,4,3", "n,2,3"), "Shape Slice Concat Expand Shape Slice Concat Expand MatMul"],
    [einsum("...ij,jk", "2,3,4", "4,5", "2,3,5"), "MatMul"],
    [einsum("i,j->ji", "3", "4", "4,3"), "Unsqueeze Unsqueeze MatMul Transpose"],
    [einsum("bshd,hde->bse", "n,s,2,3", "2,3,5", "n,s,5"), "Reshape Transpose Unsqueeze Reshape Transpose MatMul"],
    [einsum("ijk,j->i", "2,3,4", "3", "2"), "ReduceSum Squeeze Unsqueeze MatMul Squeeze"],
  ].map(([before, after]): FixCase => ({ fix: "einsum-to-matmul", target: "cann", before, after })),
];

/** The code of the refusal, the target, the model, and a piece of the message. */
export const refusalCases: readonly (readonly [string, string, string, string])[] = [
  ["legalize-needs-shape", "coreml", "g (float[a,b,c] x) => (float[a,?] y) { y = Flatten (x) }", "sizes of `x`"],
  [
    "legalize-needs-constant",
    "coreml",
    'g (float[2] x, int64[2] p) => (float[?] y) { y = Pad <mode = "edge"> (x, p) }',
    "`p` to be a constant",
  ],
  ["legalize-unsuited-type", "coreml", "g (int64[2] a, int64[2] b) => (int64[2] y) { y = Min (a, b) }", "int64"],
  [
    "legalize-would-differ",
    "webgpu",
    image("AveragePool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1, count_include_pad = 1> (x)"),
    "would count in the average",
  ],
  ["legalize-would-differ", "tensorrt", einsum("Ak,kb", "2,3", "3,4", "?,?"), "letters of both cases"],
  ["legalize-would-differ", "cann", einsum("ij,jk->ik", "2,1", "3,4", "2,4"), "may differ in length"],
  [
    "legalize-would-differ",
    "webgpu",
    `g (int32[2] n) => (float[2] y) {
      wide = Cast <to = 7> (n)
      square = Mul (wide, wide)
      y = Cast <to = 1> (square)
    }`,
    "not known to fit",
  ],
  [
    "legalize-rounds-before-step",
    "nnapi",
    "g (float[2] x) => (float[2] y) { h = HardSigmoid (x) y = Floor (h) }",
    "whole step",
  ],
  [
    "legalize-needs-shape",
    "nnapi",
    "g (float[1,2,h,w] x) => (float[1,2,?,?] y) { y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x) }",
    "the spatial sizes",
  ],
  ["legalize-vetoed", "coreml", "g (float[n,2,3] x) => (float[n,6] y) { y = Flatten (x) }", "new `Reshape` either"],
  [
    "legalize-keeps-quantization",
    "nnapi",
    `g (uint8[1,1,4] q) => (uint8[1,1,3] z) <float s = {0.1}, uint8 zero = {0}> {
      x = DequantizeLinear (q, s, zero)
      y = AveragePool <kernel_shape = [2]> (x)
      z = QuantizeLinear (y, s, zero)
    }`,
    "forms a unit",
  ],
  [
    "legalize-value-is-shared",
    "tensorrt",
    `g (uint8[2,3] x) => (float[3,2] y, int32[3,2] z) {
      t = Transpose (x)
      y = Cast <to = 1> (t)
      z = Cast <to = 6> (t)
    }`,
    "also read by",
  ],
  [
    "legalize-would-grow",
    "coreml",
    "g (int64[1000,1000] x) => (int64[?,?] y) <int64[4] p = {1000,0,1000,0}> { y = Pad (x, p) }",
    "would grow",
  ],
];
