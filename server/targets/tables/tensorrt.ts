// TensorRT's ONNX parser, as ONNX Runtime's TensorRT provider drives it. The engine builder after it is closed.
import type { Condition, OperatorDefinition, Operators, TargetDefinition } from "../definition";
import { inJavaScriptWith, inPython } from "./sessions";
import {
  absent,
  constant,
  each,
  INTEGER_OPERATORS,
  is,
  noOutput,
  rank,
  taking,
  timeMajor,
  type Types,
} from "./shorthand";

/** The parser narrows double to float. */
const SINGLE: Types = ["float", "double"];
const HALVES: Types = [...SINGLE, "float16"];
const REALS: Types = [...HALVES, "bfloat16"];
const NUMBERS: Types = [...REALS, "int32", "int64"];
const PLAIN: Types = [...NUMBERS, "bool"];
const BLOCKED: Types = ["int4", "float8e4m3fn", "float4e2m1"];
const QUANTIZED: Types = ["int8", ...BLOCKED];
const MAPPED: Types = [...PLAIN, "uint8", ...QUANTIZED];

const staticInput = (input: number): Condition => ({ input, static: true });
const outputsOf = (type: Types): Condition => ({ output: "all", type });

function elementwise(): Operators {
  const broadcasting = (types: Types): OperatorDefinition => ({ types, opsets: { min: 7 } });
  const castTypes = MAPPED.filter((type) => type !== "float8e4m3fn");
  return {
    ...each(
      `Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor HardSigmoid ImageScaler IsInf IsNaN LeakyRelu
      Log ParametricSoftplus Reciprocal Round ScaledTanh Selu Sigmoid Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh
      ThresholdedRelu`,
      taking(REALS),
    ),
    ...each("Abs Clip Neg Sign", taking(NUMBERS)),
    ...each("Add Div Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mul Pow Sub Sum", broadcasting(NUMBERS)),
    ...each("And Or Xor", broadcasting(["bool"])),
    Cast: taking([...PLAIN, "uint8"], { attribute: "to", type: castTypes }),
    CastLike: taking([...PLAIN, "uint8"], { input: 1, type: castTypes }),
    Dropout: taking(REALS, { ...constant(2), value: 0 }, is("is_test", { not: [0] })),
    Equal: broadcasting(PLAIN),
    Gelu: taking(REALS, is("approximate", ["none", "tanh"])),
    HardSwish: taking([...HALVES, "int8"]),
    Mish: taking(HALVES),
    Mod: taking(NUMBERS, { input: 0, type: ["int32", "int64"], when: [is("fmod", 0)] }),
    Not: taking(["bool"]),
    PRelu: broadcasting(REALS),
    Relu: taking(NUMBERS),
    Shrink: taking([...HALVES, "int8", "int32", "int64"]),
    Where: { conditions: [{ input: [1, 2], type: PLAIN }] },
  };
}

function layers(): Operators {
  const padsOrSame: Condition = {
    attribute: "pads",
    present: false,
    when: [is("auto_pad", ["SAME_UPPER", "SAME_LOWER"])],
    advice: "Remove `pads`, which `auto_pad` overrides.",
  };
  const pooling = [is("dilations", 1), padsOrSame];
  const window: Condition = { attribute: "kernel_shape", size: { min: 1, max: 3 } };
  const recurrent: Condition[] = [
    { attribute: "hidden_size", present: true },
    { check: "directions-alike", when: [is("direction", "bidirectional")] },
  ];
  const layoutIgnored: Condition = { ...timeMajor, effect: "differs" };
  return {
    ...each("GlobalAveragePool GlobalMaxPool LogSoftmax MatMul MeanVarianceNormalization", taking(REALS)),
    ...each("RMSNormalization Softmax", taking(REALS)),
    ...each("GRU RNN", taking(REALS, ...recurrent, layoutIgnored)),
    Attention: taking(
      REALS,
      rank([3, 4], [0, 1, 2]),
      rank({ same: true }, [0, 1, 2]),
      rank({ max: 4 }, 3),
      absent([4, 5]),
      {
        ...absent(6),
        effect: "differs",
        advice: "Hide the padding with `attn_mask`, because TensorRT ignores the lengths.",
      },
      noOutput(1, 2, 3),
      is("softcap", 0),
      is("qk_matmul_output_mode", 0),
      { attribute: "softmax_precision", present: false },
    ),
    AveragePool: taking(REALS, window, ...pooling),
    BatchNormalization: taking(REALS, is("training_mode", 0), noOutput(1, 2, 3, 4), rank(1, [1, 2, 3, 4])),
    Conv: taking(REALS, padsOrSame),
    ConvTranspose: taking(REALS, padsOrSame, rank([3, 4, 5]), {
      check: "output-shape-within-reach",
      when: [is("auto_pad", "NOTSET")],
    }),
    DeformConv: taking(HALVES, rank([3, 4]), { check: "pads-symmetric" }),
    Einsum: taking(REALS, {
      check: "einsum-lower-case",
      advice: "Rename the upper-case letters.",
      fixes: ["rename-einsum-letters"],
    }),
    Gemm: taking(REALS, rank(2, [0, 1])),
    GlobalLpPool: taking(HALVES),
    ...each("GroupNormalization InstanceNormalization", taking(REALS, rank({ min: 3 }))),
    Hardmax: taking(REALS, { check: "axis-is-static" }),
    LRN: taking(REALS, is("size", { min: 1, max: 15 }), { check: "size-is-odd" }),
    LSTM: taking(REALS, ...recurrent, is("input_forget", 0), layoutIgnored),
    LayerNormalization: taking(REALS, noOutput(1, 2)),
    LpNormalization: taking(HALVES, is("p", [1, 2])),
    LpPool: taking(HALVES, ...pooling, is("p", [1, 2])),
    MaxPool: taking(REALS, window, ...pooling, noOutput(1)),
    // The parser takes ONNX Runtime's operator of this name for ONNX's, whose second input is the cosines.
    RotaryEmbedding: taking(REALS, { input: 1, type: REALS, effect: "fails", fixes: ["expand-rotary-embedding"] }),
  };
}

/** The parser reads an absent attribute otherwise than ONNX does. */
const writtenOut = (attribute: string): Condition => ({
  attribute,
  present: true,
  effect: "differs",
  advice: "Write out ONNX's default, because TensorRT assumes another.",
  fixes: ["write-default-attribute"],
});

function sampling(): Operators {
  const coordinates = "coordinate_transformation_mode";
  const hasConstantScales = [absent(3), constant([1, 2])];
  return {
    DFT: taking(SINGLE, constant([1, 2])),
    // Leaving `mode` out is no cure, because ONNX Runtime writes the default in before the parser sees the node.
    GridSample: taking(REALS, rank([4, 5], [0, 1]), {
      opset: { max: 19 },
      when: [is("mode", ["linear", "cubic"]), rank(4)],
      effect: "differs",
      advice: "Move to opset 19 (`--opset 19`), because TensorRT samples the newer names of the modes as `nearest`.",
    }),
    NonMaxSuppression: taking(HALVES, { input: [2, 3, 4], size: 1 }),
    Resize: taking(
      REALS,
      rank({ min: 1 }),
      is(coordinates, ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "tf_half_pixel_for_nn"]),
      { ...is("nearest_mode", "round_prefer_floor"), when: [is(coordinates, "tf_half_pixel_for_nn")] },
      is("antialias", 0),
      is("keep_aspect_ratio_policy", "stretch"),
      { check: "resizes-last-3-axes", when: [is("mode", "linear"), ...hasConstantScales] },
      { check: "resizes-last-2-axes", when: [is("mode", "cubic"), ...hasConstantScales] },
      { check: "resize-axes-complete", when: [{ input: 2, constant: false }] },
    ),
    RoiAlign: taking(HALVES, { input: 1, axis: -1, static: true }, writtenOut("sampling_ratio")),
    STFT: taking(SINGLE, { input: 0, axis: 2, dims: 1 }, constant([1, 2, 3]), {
      input: 3,
      present: true,
      when: [absent(2)],
    }),
    Upsample: taking(REALS, rank({ min: 1 }), is("mode", ["nearest", "linear", "bilinear"]), {
      check: "resizes-last-3-axes",
      when: [is("mode", ["linear", "bilinear"])],
    }),
  };
}

function movement(): Operators {
  // The parser hands computed axes to the builder unchecked, and does not even convert negative ones.
  const constantAxes = constant(3);
  const hasNoAxes = [absent(1), { attribute: "axes", present: false }];
  return {
    ...each("Concat Flatten Gather GatherElements Identity Shape Size Split Transpose", taking(PLAIN)),
    ...each("Reshape Tile", taking(PLAIN, staticInput(1))),
    ...each("DepthToSpace SpaceToDepth", taking(NUMBERS, rank(4))),
    Expand: taking(PLAIN, staticInput(1), rank(1, 1)),
    GatherND: taking(PLAIN, { input: 1, axis: -1, static: true }),
    NonZero: taking([...PLAIN, "int8"]),
    Pad: taking(NUMBERS, staticInput(1), constantAxes),
    ReverseSequence: taking(PLAIN),
    Scatter: taking(NUMBERS, { check: "indices-within-data" }),
    ScatterElements: taking(NUMBERS, {
      check: "indices-within-data",
      when: [{ attribute: "reduction", present: false }],
    }),
    ScatterND: taking(NUMBERS, is("reduction", "none")),
    Slice: taking(PLAIN, constantAxes, {
      check: "slices-every-axis",
      when: [absent(3)],
      advice: "Give it an `axes` input.",
    }),
    Squeeze: taking(PLAIN, constant(1), { ...staticInput(0), when: hasNoAxes, advice: "Name the axes." }),
    TensorScatter: taking([...REALS, "int32"], rank(4, [0, 1]), is("axis", [-2, 2]), is("mode", "linear")),
    Trilu: taking(PLAIN, writtenOut("upper")),
    Unsqueeze: taking(PLAIN, constant(1)),
  };
}

function reductionsAndGenerators(): Operators {
  const randomType: Condition = { attribute: "dtype", type: ["float", "float16"] };
  return {
    ...each("ArgMax ArgMin", taking(NUMBERS)),
    ...each(
      "ReduceL1 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare",
      taking(NUMBERS, constant(1)),
    ),
    ...each("CumSum ReduceL2 ReduceLogSum ReduceLogSumExp", taking(REALS, constant(1))),
    TopK: taking(NUMBERS, { input: 1, value: { max: 3840 } }, is("k", { max: 3840 }), is("sorted", 1)),
    ...each("BlackmanWindow HammingWindow HannWindow", {
      conditions: [{ attribute: "output_datatype", type: "float" }],
    }),
    ...each("RandomNormal RandomUniform", { conditions: [randomType] }),
    ...each("RandomNormalLike RandomUniformLike", taking(REALS, randomType)),
    Constant: {},
    ConstantOfShape: { conditions: [staticInput(0), { attribute: "value", type: [...PLAIN, ...BLOCKED] }] },
    EyeLike: taking(PLAIN, staticInput(0), { attribute: "dtype", type: MAPPED }),
    OneHot: { conditions: [{ input: 2, type: PLAIN }, constant(1)] },
    Range: taking([...SINGLE, "int32", "int64"]),
  };
}

const SYMMETRIC = "Quantize the model again: statically, in QDQ form, to symmetric int8.";

function quantization(): Operators {
  const parameters: Condition[] = [
    { input: 1, type: REALS, value: { above: 0 } },
    constant(2),
    { input: 2, value: 0, advice: SYMMETRIC },
    { check: "even-size", when: [{ input: 2, type: ["int4", "float4e2m1"] }] },
  ];
  const isBlocked = [is("block_size", { above: 0 })];
  return {
    DequantizeLinear: taking(QUANTIZED, ...parameters, {
      attribute: "output_dtype",
      present: false,
      when: [{ input: 2, present: true }],
    }),
    QuantizeLinear: taking(
      REALS,
      ...parameters,
      { output: 0, quantizedType: QUANTIZED, advice: SYMMETRIC },
      { output: 0, perChannel: false, when: [{ input: 0, constant: false }, rank(1, 1)] },
      { output: 0, quantizedType: BLOCKED, when: isBlocked },
      { check: "axis-among-last-2", when: isBlocked },
      { attribute: "precision", type: REALS },
    ),
    ...each(
      `TRT_FP8QuantizeLinear TRT_FP8DequantizeLinear TRT_INT4QuantizeLinear TRT_INT4DequantizeLinear
      TRT_MXFP8QuantizeLinear TRT_MXFP8DequantizeLinear TRT_MXFP8DynamicQuantize TRT_FP4DynamicQuantize
      TRT_DynamicQuantize TRT_BlockQuantize TRT_BlockDequantize TRT_QuantizedAttention TRT_Attention
      TRT_KVCacheUpdate TRT_MoE`,
      {},
    ),
  };
}

function controlFlow(): Operators {
  const hasBothBranches = [{ input: 0, constant: false }];
  const tripCount: Condition = {
    check: "scan-outputs-have-trip-count",
    advice: "Give the loop a constant trip count, or unroll it.",
    fixes: ["give-loop-trip-count"],
  };
  return {
    If: {
      conditions: [
        outputsOf(PLAIN),
        { check: "branch-ranks-match", when: hasBothBranches },
        { check: "branch-names-differ", when: hasBothBranches, advice: "Rename the outputs of one branch." },
      ],
    },
    Loop: { conditions: [outputsOf(PLAIN), tripCount, { check: "carried-shapes-stay" }] },
    Scan: { conditions: [outputsOf(REALS), { check: "has-state-variable" }, { ...absent(0), when: [{ opset: 8 }] }] },
  };
}

const NO_SWITCH = "TensorRT 11 has no float16 or int8 switch: the model's own types decide.";

/**
 * @target tensorrt
 * The table describes TensorRT's ONNX parser with the stock plugins, as ONNX Runtime calls it. TensorRT 11 has no
 * float16 or int8 switch, and computes in the types that the model states.
 *
 * The table does not encode the engine builder and the Q/DQ placements that it fuses, optimization profiles, the
 * operands of the `TRT_` operators, the widening of uint8 constants, or the limits of `DFT`. Nor does it encode the
 * limits on nesting, opset imports and a tensor's volume, that blocked quantization blocks one axis only, or that a
 * call passes every input. The parser alone folds fewer constants than we do. Two verdicts rest on mixed evidence:
 * int32 `Relu` is accepted, and computed `axes` of `Pad` and `Slice` are refused.
 */
export function tensorrt(): TargetDefinition {
  const castAtInput = { advice: "Cast uint8 data straight after the input.", fixes: ["cast-uint8-at-input"] } as const;
  return {
    title: "TensorRT",
    version: "TensorRT 11.4",
    checked: {
      method: "source",
      against: "the source of TensorRT 11.0's ONNX parser and the release notes up to 11.4",
    },
    precisions: {
      floats: ["float", "float16", "bfloat16"],
      static: {
        activations: ["int8"],
        weights: ["int8"],
        symmetric: true,
        perChannel: ["Conv", "ConvTranspose", "Gemm", "MatMul"],
        pairs: "weighted-inputs",
      },
      weights: { bits: [4], form: "DequantizeLinear", symmetric: true },
    },
    fusedOperators: ["Attention", "Gelu", "LayerNormalization", "RMSNormalization", "RotaryEmbedding"],
    session: {
      python: [`# ${NO_SWITCH}`, ...inPython('"TensorrtExecutionProvider"')],
      javascript: [`// ${NO_SWITCH}`, ...inJavaScriptWith("onnxruntime-node", '"tensorrt", "cpu"')],
    },
    closedStage: true,
    ignoresDomains: true,
    shadowsFunctions: true,
    freezesInitializers: true,
    conditions: [
      { input: "all", type: MAPPED },
      { input: "all", output: "all", rank: { max: 8 } },
      { output: 0, type: { not: ["uint8"] }, when: [{ output: 0, boundary: false }], ...castAtInput },
    ],
    operators: {
      ...elementwise(),
      ...layers(),
      ...sampling(),
      ...movement(),
      ...reductionsAndGenerators(),
      ...quantization(),
      ...controlFlow(),
    },
    unsupported: {
      ...each(INTEGER_OPERATORS, { advice: SYMMETRIC }),
      ...each(
        "ConcatFromSequence SequenceAt SequenceConstruct SequenceEmpty SequenceInsert SequenceLength SplitToSequence",
        {
          advice: "If the sequence has a fixed length, use Split and Concat.",
          fixes: ["sequence-to-tensors"],
        },
      ),
      "com.microsoft.MultiHeadAttention": { advice: "Use MatMul and Softmax.", fixes: ["expand-attention"] },
      ...each("com.microsoft.SkipLayerNormalization com.microsoft.SkipSimplifiedLayerNormalization", {
        advice: "Use an Add and a normalization.",
        fixes: ["expand-skip-normalization"],
      }),
      Compress: { advice: "Use NonZero, Squeeze and Gather.", fixes: ["compress-to-gather"] },
    },
    unsupportedTypes: {
      uint8: { ...castAtInput, advice: `${castAtInput.advice} If it is quantized, use symmetric int8.` },
    },
  };
}
