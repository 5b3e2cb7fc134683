// ONNX Runtime's QNN provider on the HTP backend. Conditions on attributes follow the provider's source. The limits on
// types and ranks are those of Qualcomm's closed library, as `npm run bench:targets -- qnn --grid` finds them.
import type { Clause, Condition, OperatorDefinition, Operators, TargetDefinition } from "../definition";
import { inJavaScriptWith } from "./sessions";
import {
  absent,
  boolAsFloat,
  constant,
  differing,
  each,
  failing,
  FLOATS,
  inMicrosoftDomain,
  is,
  NEWEST_RUNTIME_OPSET,
  noCeilMode,
  noOutput,
  plainGemmFactors,
  rank,
  rankAtMost,
  type Types,
  zeroMeansCopy,
} from "./shorthand";

const NUMBERS: Types = [...FLOATS, "int32", "int64"];
const MOVABLE: Types = [...NUMBERS, "bool"];
const NO_INT16: Types = ["uint8", "uint16", "int8"];
const UNSIGNED: Types = ["uint8", "uint16"];

const upTo = (max: number): Condition => ({ ...rankAtMost(max, "all"), output: "all" });
const [RANK_4, RANK_5] = [upTo(4), upTo(5)];
const RANK_5_OR_FUSED: Condition = {
  check: "rank-at-most-5-or-fused",
  advice: RANK_5.advice,
  fixes: ["merge-axes", "transpose-in-steps"],
};
const rank4When = (...when: Clause[]): Condition => ({ ...RANK_4, when });
const ofType = (type: Types): Clause => ({ input: 0, type });
const quantizedTo = (quantizedType: Types, input = 0): Clause => ({ input, quantizedType });
const returned: Clause = { output: 0, boundary: true };
const unquantized: Clause = { inUnit: false };
const inUnit: Clause = { inUnit: true };
const depthwise: Clause[] = [is("group", { min: 2 }), { input: 1, axis: 1, dims: 1 }];
const evenKernel = is("kernel_shape", [2, 4, 6, 8]);

/** An operator with the types and the quantized types of its first input. Without the latter, any will do. */
function on(types: Types, quantized: Types | undefined, ...conditions: Condition[]): OperatorDefinition {
  return { types, conditions: quantized ? [quantizedTo(quantized), ...conditions] : conditions };
}

/**
 * The provider claims these operators before the library has seen them, mostly to have their layout changed to channels
 * last. A type that the library refuses after that stops the model from loading.
 */
function claimed(quantized: Types | undefined, ...conditions: Condition[]): OperatorDefinition {
  const types = [ofType(FLOATS), ...(quantized ? [quantizedTo(quantized)] : [])];
  return { conditions: [...types.map((clause) => failing(clause)), ...conditions] };
}

/** The CPU has no float16 kernel for such an operator, so the runtime expands it into ones that are taken. */
const expandedInFloat16 = on(["float16"], undefined, RANK_4);

const perTensorUnlessConstant = (input: number): Condition => ({
  input,
  perChannel: false,
  when: [{ input, constant: false }],
});

const lastAxis: Condition = {
  check: "axis-is-last",
  advice: "Transpose the axis to the end, and back afterwards.",
  fixes: ["transpose-normalized-axis"],
};

/** The provider puts its own scale in the place of the model's, which a reader on the CPU does not know. */
const fixedScale = (quantizedType: Types, scale: number): Condition =>
  differing(
    { check: "quantized-result-stays-inside", when: [{ output: 0, quantizedType, scale: { not: [scale] } }] },
    `Quantize the result with the scale 1/${1 / scale}.`,
  );

function unary(): Operators {
  return {
    ...each("Atan Ceil Cos Floor Log Round Sin", on(FLOATS, NO_INT16, RANK_4)),
    ...each("Elu HardSwish Sqrt", on(FLOATS, undefined, RANK_4)),
    ...each("Selu Softplus", on(FLOATS, undefined, RANK_4)),
    Abs: on(NUMBERS, NO_INT16, RANK_5),
    Asin: on(FLOATS, NO_INT16, RANK_4, { inUnit: true, advice: "Quantize this operator, or leave it to the CPU." }),
    Clip: on(NUMBERS, NO_INT16, RANK_5, { ...constant([1, 2]), perChannel: false }),
    Erf: { conditions: [{ check: "erf-in-gelu", advice: "Use Gelu, or leave this node to the CPU." }] },
    Exp: on(FLOATS, NO_INT16, RANK_5),
    Gelu: claimed(undefined, RANK_5, rank4When(inUnit)),
    HardSigmoid: on(FLOATS, UNSIGNED, RANK_5, rank4When(unquantized), fixedScale(["uint16"], 2 ** -16)),
    IsNaN: on(FLOATS, undefined, failing(RANK_5)),
    LeakyRelu: on(FLOATS, UNSIGNED, RANK_5),
    Neg: on(FLOATS, UNSIGNED, RANK_4),
    Not: on(["bool"], undefined, RANK_4),
    Reciprocal: claimed(undefined, RANK_5),
    Relu: on(FLOATS, undefined, RANK_5),
    Sigmoid: on(FLOATS, undefined, RANK_5, fixedScale(["uint16"], 2 ** -16), fixedScale(["int16"], 2 ** -15)),
    Sign: on(FLOATS, NO_INT16, rank4When(inUnit), failing(RANK_4)),
    // The runtime expands it into Sigmoid and Mul nodes, of which some then seem to be quantized.
    Swish: on(
      FLOATS,
      undefined,
      RANK_5,
      failing({ check: "input-not-dequantized" }, "Spell it out, and then quantize."),
    ),
    Tan: on(FLOATS, undefined, failing(RANK_4)),
    Tanh: on(FLOATS, undefined, RANK_4, fixedScale(["uint16", "int16"], 2 ** -15)),
    ThresholdedRelu: on(FLOATS, undefined, RANK_5),
  };
}

function binary(): Operators {
  const extreme = [{ inputCount: { min: 2 } }, RANK_5, rank4When(ofType(FLOATS), unquantized)];
  const wholeBatch = differing(
    { check: "no-shared-rows-before-normalization", fixes: ["tile-broadcast"] },
    "Only the first item of the batch comes out right. Repeat that input with Tile.",
  );
  return {
    ...each("Equal Greater GreaterOrEqual Less LessOrEqual Sub", on(NUMBERS, undefined, RANK_5)),
    Add: on(NUMBERS, undefined, RANK_5, wholeBatch),
    Div: on(
      NUMBERS,
      undefined,
      RANK_5,
      differing(
        { input: 1, size: { min: 2 }, when: [quantizedTo(["uint16", "int16"]), constant(1)] },
        "Multiply by the reciprocal.",
      ),
    ),
    ...each("And Or Xor", on(["bool"], undefined, RANK_4)),
    Max: on([...NUMBERS, "uint32"], undefined, ...extreme),
    Mean: on(FLOATS, undefined, { inputCount: { min: 2 } }, RANK_5, failing(ofType(["float"]), "Use Add and Div.")),
    Min: on(NUMBERS, NO_INT16, ...extreme),
    Mod: {
      conditions: [
        is("fmod", 0),
        RANK_4,
        differing({ input: 0, type: { not: ["int8", "uint8"] } }, "Compute in int32."),
      ],
    },
    Mul: on([...NUMBERS, "uint32"], undefined, RANK_5, wholeBatch),
    PRelu: on(
      FLOATS,
      undefined,
      RANK_5,
      failing({ ...quantizedTo(["uint8", "int8"]), when: [rank({ min: 4 }, 1)] }),
      failing({ input: [0, 1], axis: 0, dims: { same: true }, when: [rank(5, 1)] }, RANK_4.advice),
    ),
    Pow: on(FLOATS, NO_INT16, RANK_5),
    Sum: on(FLOATS, undefined, { inputCount: { min: 2 } }, RANK_5),
    Where: { conditions: [{ input: 1, type: NUMBERS }, RANK_5] },
  };
}

function cast(): OperatorDefinition {
  const to = (type: Types): Clause => ({ attribute: "to", type });
  const notTo = (type: Types, ...when: Clause[]): Condition => ({ attribute: "to", type: { not: type }, when });
  const throughInt32 = "Cast to int32 first.";
  return on(
    [...MOVABLE, "uint8", "uint32"],
    undefined,
    to([...MOVABLE, "uint8", "uint32"]),
    { ...notTo(["uint8", "uint32", "bool"], ofType(["float16"])), advice: "Cast to float first." },
    { ...notTo(["float16"], ofType(["uint32"])), advice: throughInt32 },
    {
      ...notTo(["int64"], ofType(["uint8", "bool"]), returned),
      advice: throughInt32,
      fixes: ["cast-in-two-steps"],
    },
    { ...notTo(["int64"], ofType(FLOATS), returned), advice: "Return int32 instead." },
    differing(
      { check: "not-passed-on-as-int64", when: [ofType(FLOATS), to(["int32", "int64"])] },
      "It rounds to the nearest integer. Return int32 instead.",
    ),
    RANK_5,
    failing(rank4When(ofType(["float"]), to(["bool"]))),
    failing(rank4When(ofType(["bool", "uint8"]), to(["float"]))),
    differing(
      { check: "input-from-quantize", when: [ofType(["uint8"]), to(["float"])], fixes: ["cast-in-two-steps"] },
      throughInt32,
    ),
    differing(
      { check: "not-cast-to-float", when: [ofType(FLOATS), to(["int32", "int64", "uint32"])] },
      "The library drops the two casts, and with them the rounding. Use Floor or Ceil.",
    ),
  );
}

function layers(): Operators {
  const spatial = rank([3, 4, 5]);
  const narrowWeights: Condition = { ...quantizedTo(["int8", "int4"], 1), when: [quantizedTo(["int16"]), constant(1)] };
  const convolution = (channelAxis: number): Condition[] => [
    spatial,
    perTensorUnlessConstant(1),
    { input: 1, channelAxis, when: [{ input: 1, perChannel: true }] },
    failing(narrowWeights),
    failing({ ...quantizedTo(["uint8", "int8", "int4"], 1), when: [rank(5)] }),
  ];
  const undilated = is("dilations", 1);
  const ceiled = is("ceil_mode", 1);
  const countsPads = is("count_include_pad", 1);
  // The runtime would merge a Pad into the pooling again.
  const padApart = "Add the borders with a Concat.";
  const unpaddedIfEven = (...when: Clause[]): Condition[] =>
    [is("pads", 0), is("auto_pad", ["NOTSET", "VALID"])].map((clause) =>
      differing({ ...clause, when: [evenKernel, ...when] }, padApart),
    );
  const grouped = is("group", { min: 2 });
  const recurrent: Condition[] = [
    { ...constant(4), value: { same: true } },
    is("clip", 0),
    is("layout", 0),
    { attribute: "hidden_size", present: true },
  ];
  return {
    AveragePool: claimed(
      NO_INT16,
      spatial,
      undilated,
      differing({ check: "windows-fit", when: [ceiled], advice: noCeilMode.advice, fixes: noCeilMode.fixes }),
      differing({ ...is("pads", 0), when: [ceiled, countsPads] }, "Set `ceil_mode` to 0."),
      differing({ ...is("pads", 0), when: [rank(4), is("kernel_shape", 2), is("strides", 2)] }, padApart),
      differing({ ...is("pads", 0), when: [countsPads, rank([3, 5])] }, padApart),
      ...unpaddedIfEven(countsPads),
    ),
    Conv: claimed(
      undefined,
      ...convolution(0),
      failing({ ...is("dilations", 1), when: [rank(5)] }, "Fill the kernel's gaps with zeros."),
      failing({ ...undilated, when: [...depthwise, is("strides", { min: 2 })] }, "Fill the kernel's gaps with zeros."),
      failing({ input: 1, perChannel: false, when: [...depthwise, quantizedTo(["int16"])] }, "Quantize to uint16."),
    ),
    ConvTranspose: claimed(
      undefined,
      ...convolution(1),
      is("dilations", 1),
      failing({ ...is("group", 1), when: [{ input: 1, perChannel: true }] }, "Quantize the weight with one scale."),
      differing({ ...is("group", 1), when: [rank(5)] }, "Use one node for each group."),
      failing({ input: [0, 1], quantizedType: { not: ["int16", "int4"] }, when: [grouped] }, "Quantize to uint8."),
      differing({ ...quantizedTo([...UNSIGNED, "int16"]), when: depthwise }, "Quantize to uint8."),
      differing({ ...is("output_padding", 0), when: depthwise }, "Pad less at the end instead."),
      differing({ ...is("output_padding", 0), when: [rank(3), inUnit] }, "Pad less at the end instead."),
      differing(
        { ...is("output_padding", 0), when: [is("auto_pad", ["SAME_UPPER", "SAME_LOWER"])] },
        "Write out `pads`.",
      ),
    ),
    Einsum: on(
      FLOATS,
      undefined,
      { check: "einsum-is-matrix-product", advice: "Use Transpose and MatMul.", fixes: ["einsum-to-matmul"] },
      failing(quantizedTo(NO_INT16), "Quantize to uint16."),
      { check: "einsum-needs-no-reduction", when: [inUnit] },
    ),
    GRU: claimed(undefined, ...recurrent),
    Gemm: on(
      FLOATS,
      undefined,
      narrowWeights,
      ...plainGemmFactors,
      { check: "bias-has-every-column", when: [inUnit] },
      { input: 2, axis: 0, dims: 1, when: [{ input: 2, quantized: true, rank: 2 }] },
      ...[0, 1, 2].map(perTensorUnlessConstant),
    ),
    GlobalAveragePool: claimed(NO_INT16, spatial),
    GlobalMaxPool: claimed(undefined, rank([3, 4])),
    LSTM: claimed(
      undefined,
      ...recurrent,
      // The provider compares with lower-case names, so it refuses ONNX's spelling of the default.
      { ...is("activations", ["sigmoid", "tanh"]), advice: "Leave `activations` out, if they are the default ones." },
    ),
    LpPool: on(FLOATS, undefined, rank([3, 4]), is("p", [1, 2]), undilated, noCeilMode, ...unpaddedIfEven()),
    MatMul: on(
      FLOATS,
      undefined,
      narrowWeights,
      RANK_5,
      rank4When(constant(1), rank(2, 1)),
      rank4When(rank(1, 1)),
      differing(rank4When(inUnit)),
    ),
    MaxPool: claimed(undefined, rank([3, 4]), undilated, noOutput(1)),
    Attention: claimed(undefined, { input: 3, type: FLOATS, advice: "Turn the mask into a float bias." }, absent(6), {
      attribute: "softmax_precision",
      present: false,
    }),
    RotaryEmbedding: on(FLOATS, undefined, { input: 3, constant: false }),
    STFT: on(FLOATS, undefined, differing({ ...absent(2), when: [ofType(["float16"])] }, "Compute it in float.")),
  };
}

function normalizations(): Operators {
  const computed: Clause = { input: 0, constant: false };
  return {
    BatchNormalization: on(
      FLOATS,
      UNSIGNED,
      RANK_4,
      constant([1, 2, 3, 4]),
      noOutput(1, 2, 3, 4),
      differing({ input: 2, quantizedType: { not: ["int32"] } }, "It drops the bias. Quantize that to 8 bits."),
    ),
    InstanceNormalization: claimed(UNSIGNED, rank([3, 4]), is("epsilon", { above: 0 })),
    // The runtime has no channels-last form of this operator, which the provider asks for.
    GroupNormalization: { conditions: [failing({ check: "is-avoided", fixes: ["spell-out"] }, "Spell it out.")] },
    LRN: claimed(
      ["uint8"],
      rank([3, 4]),
      { check: "size-is-odd" },
      is("alpha", { above: 0 }),
      is("beta", { above: 0 }),
    ),
    LayerNormalization: on(FLOATS, NO_INT16, noOutput(1, 2), lastAxis, RANK_4),
    LogSoftmax: on(FLOATS, UNSIGNED, computed, RANK_4, differing({ check: "axis-is-longer-than-1" }, "Use zeros.")),
    LpNormalization: on(FLOATS, undefined, is("p", 2), RANK_4),
    RMSNormalization: on(FLOATS, [...UNSIGNED, "int16"], lastAxis, RANK_4),
    SimplifiedLayerNormalization: on(FLOATS, undefined, lastAxis, RANK_4),
    Softmax: on(
      FLOATS,
      undefined,
      computed,
      RANK_5,
      differing({ ...quantizedTo([...UNSIGNED, "int16"]), when: [rank({ max: 4 })] }),
    ),
  };
}

function sampling(): Operators {
  const coordinates = "coordinate_transformation_mode";
  const resizing: Condition[] = [rank([3, 4, 5]), { check: "resizes-spatial-axes" }];
  const nearest = is("mode", "nearest");
  const rounding = (mode: string): Clause[] => [nearest, is("nearest_mode", mode)];
  const offImages = rank([3, 5]);
  const otherPixels = "It picks other pixels. Use `floor` with `asymmetric`, or `round_prefer_ceil` with `half_pixel`.";
  return {
    GridSample: claimed(
      UNSIGNED,
      is("mode", ["linear", "bilinear", "nearest"]),
      failing({ ...rank(4), when: [unquantized] }, "Sample each plane by itself."),
    ),
    MaxRoiPool: { conditions: [constant(1), failing(ofType(["float"]))] },
    Resize: claimed(
      NO_INT16,
      ...resizing,
      is("antialias", 0),
      is(coordinates, ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]),
      { ...constant(2), when: [is("mode", "cubic")] },
      {
        ...is("nearest_mode", ["floor", "round_prefer_ceil"]),
        when: [nearest, rank(4), is(coordinates, "asymmetric")],
      },
      { ...is("nearest_mode", ["floor", "round_prefer_ceil"]), when: [nearest, offImages] },
      { ...is(coordinates, { not: ["pytorch_half_pixel"] }), when: [...rounding("floor"), offImages] },
      { ...is(coordinates, "align_corners"), when: [...rounding("round_prefer_ceil"), offImages] },
      failing(
        { ...is(coordinates, { not: ["align_corners"] }), when: [...rounding("floor"), offImages] },
        "Use `asymmetric`.",
      ),
      differing({ ...is(coordinates, "asymmetric"), when: rounding("floor") }, otherPixels),
      differing({ ...is("nearest_mode", { not: ["ceil"] }), when: [nearest] }, otherPixels),
      differing({ ...is(coordinates, { not: ["asymmetric"] }), when: rounding("round_prefer_ceil") }, otherPixels),
      differing(
        { check: "resize-grows-evenly", when: [...rounding("round_prefer_floor"), is(coordinates, "half_pixel")] },
        otherPixels,
      ),
      differing(
        {
          check: "resize-grows-evenly",
          when: [...rounding("round_prefer_ceil"), is(coordinates, "pytorch_half_pixel")],
        },
        otherPixels,
      ),
      differing({ ...rank([3, 4]), when: [is("mode", "linear")] }, "Resize two axes at a time, at rank 4."),
    ),
    RoiAlign: claimed(undefined, is("mode", "avg")),
    Upsample: claimed(undefined, ...resizing, is("mode", ["nearest", "linear", "cubic"]), constant(1)),
  };
}

function movement(): Operators {
  const RESHAPEABLE: Types = [...MOVABLE, "uint8", "uint32"];
  const sameScale = differing({ input: 0, output: 0, scale: { same: true } }, "Give the result the scale of the data.");
  const noInt64Output: Condition = {
    output: 0,
    type: { not: ["int64"] },
    when: [returned],
    advice: "Return int32 instead, or let a Reshape give the output.",
    fixes: ["end-with-reshape"],
  };
  const flatIndices = { advice: "Flatten the indices.", fixes: ["flatten-indices"] } as const;
  const oneInFront = (...when: Clause[]): Condition => ({
    output: 0,
    axis: 0,
    dims: 1,
    when: [{ output: 0, rank: 5 }, rank({ min: 2 }, 1), ...when],
    ...flatIndices,
  });
  const narrowIfSigned = differing({ ...rankAtMost(4), when: [quantizedTo(["int16"])] }, "Quantize to uint16.");
  return {
    DepthToSpace: claimed(NO_INT16),
    SpaceToDepth: claimed(NO_INT16, sameScale),
    ...each("Flatten Squeeze Unsqueeze", on(RESHAPEABLE, undefined, RANK_5, narrowIfSigned)),
    Concat: on([...MOVABLE, "uint32"], undefined, { output: 0, dims: { not: [0] } }, RANK_5),
    Expand: on([...MOVABLE, "uint32"], NO_INT16, constant(1), RANK_5, rank4When(ofType(["bool"]))),
    Gather: on(
      [...MOVABLE, "uint32"],
      undefined,
      { ...noInt64Output, when: [returned, rank({ not: [1] }, 1)] },
      RANK_5,
      failing({ ...rank({ max: 3 }), when: [rank({ min: 2 }, 1)], ...flatIndices }),
      failing({ ...rank({ max: 4 }, 1), ...flatIndices }),
      failing(oneInFront(ofType(FLOATS))),
      differing(oneInFront({ input: 0, type: { not: FLOATS } })),
      failing(
        { ...constant(1), when: [rank(5), rank(0, 1), is("axis", [0, 1, -5, -4])], fixes: RANK_4.fixes },
        RANK_4.advice,
      ),
      failing({ ...is("axis", { not: [0, -5] }), when: [rank(5), rank({ min: 1 }, 1)] }, RANK_4.advice),
    ),
    Identity: on(RESHAPEABLE, undefined, RANK_5),
    GatherElements: on(MOVABLE, UNSIGNED, RANK_5),
    GatherND: on(NUMBERS, undefined, noInt64Output, is("batch_dims", 0), RANK_5, rank4When(ofType(FLOATS))),
    OneHot: { conditions: [constant([1, 2]), { input: 2, type: ["float", "int32"] }, rank({ max: 2 })] },
    Pad: on(
      FLOATS,
      undefined,
      RANK_5,
      constant([1, 2]),
      absent(3),
      is("mode", ["constant", "reflect", "edge"]),
      {
        check: "reflection-fits",
        when: [is("mode", "reflect")],
      },
      differing(
        { check: "last-axis-unpadded", when: [is("mode", "edge")], fixes: ["pad-to-slices"] },
        "Concat Slices of the borders instead.",
      ),
    ),
    Reshape: on(
      RESHAPEABLE,
      undefined,
      { ...constant(1), when: [is("allowzero", 1)] },
      zeroMeansCopy,
      RANK_5_OR_FUSED,
      narrowIfSigned,
    ),
    ScatterElements: on(
      [...NUMBERS, ...UNSIGNED],
      UNSIGNED,
      sameScale,
      is("reduction", ["none", "add", "mul", "max"]),
      { ...is("reduction", "none"), when: [ofType(FLOATS), unquantized] },
      RANK_4,
    ),
    ScatterND: on([...MOVABLE, "uint32"], undefined, is("reduction", ["none", "add", "mul"]), RANK_5),
    Slice: on([...MOVABLE, "uint8"], undefined, constant([1, 2, 3, 4]), RANK_5),
    Split: on(
      MOVABLE,
      undefined,
      constant(1),
      RANK_5,
      differing({ check: "not-split-again", fixes: ["split-to-slices"] }, "It mixes up the pieces. Use Slice."),
    ),
    Tile: on(MOVABLE, NO_INT16, constant(1), RANK_5, rank4When(ofType(["int32", "int64", "bool"]))),
    Transpose: on(
      [...MOVABLE, "uint32"],
      undefined,
      noInt64Output,
      RANK_5_OR_FUSED,
      rank4When(ofType(["int32", "int64"])),
    ),
  };
}

function reductions(): Operators {
  const axes: Condition[] = [constant(1), { input: 1, size: { min: 1 }, when: [is("noop_with_empty_axes", 1)] }];
  const firstIndex = [is("select_last_index", 0), RANK_4];
  return {
    ArgMax: on([...NUMBERS, "uint32"], NO_INT16, ...firstIndex),
    ArgMin: on(FLOATS, NO_INT16, ...firstIndex),
    CumSum: on(
      NUMBERS,
      UNSIGNED,
      constant(1),
      is("exclusive", 0),
      is("reverse", 0),
      RANK_4,
      differing({ check: "axis-input-is-last", when: [inUnit] }, lastAxis.advice),
    ),
    ReduceL2: on(FLOATS, undefined, ...axes, RANK_5, { output: 0, rank: { max: 4 } }),
    ReduceLogSumExp: on(FLOATS, undefined, unquantized, ...axes, RANK_4),
    ReduceMax: on(NUMBERS, undefined, ...axes, RANK_5, rank4When(ofType(["int32", "int64"]))),
    ...each("ReduceL1 ReduceLogSum ReduceSumSquare", expandedInFloat16),
    ReduceMean: on(FLOATS, undefined, ...axes, RANK_5),
    ReduceMin: on(NUMBERS, NO_INT16, ...axes, RANK_5),
    ReduceSum: on(NUMBERS, undefined, ...axes, RANK_5),
    TopK: on(NUMBERS, undefined, { ...constant(1), present: true }, is("axis", { min: -1 }), RANK_4),
  };
}

function quantization(): Operators {
  const atBoundary = "The provider leaves this to the CPU unless `offload_graph_io_quantization` is off.";
  const dynamic: Condition = {
    check: "in-dynamic-quantization",
    advice: "Quantize the model again: statically, in QDQ form.",
  };
  return {
    DequantizeLinear: {
      conditions: [
        { input: 0, perChannel: false },
        constant([1, 2]),
        { output: 0, boundary: false, advice: atBoundary },
        { check: "input-freshly-quantized", advice: "Dequantize before this operator instead." },
        RANK_5,
      ],
    },
    QuantizeLinear: {
      conditions: [
        { output: 0, perChannel: false },
        constant([1, 2]),
        { input: 0, boundary: false, advice: atBoundary },
        RANK_5,
        differing({ check: "not-cast-to-float", when: [{ output: 0, type: "int8" }] }, "Quantize to uint8."),
      ],
    },
    DynamicQuantizeLinear: { conditions: [dynamic] },
    ...each("ConvInteger MatMulInteger", { conditions: [dynamic, constant(1)] }),
    QLinearConv: { conditions: [constant([1, 2, 4, 5, 6, 7])] },
    QLinearMatMul: { conditions: [constant([1, 2, 4, 5, 6, 7]), RANK_5, differing(rank4When(ofType(["int8"])))] },
  };
}

/**
 * @target qnn
 * The table assumes Qualcomm's HTP back end with `soc_model=69`, and was checked on its emulator and not on a chip. QNN
 * refuses every dynamic shape. It can also overlook the values that the body of an `If`, `Loop` or `Scan` captures, and
 * the runtime then runs the whole model on the CPU.
 *
 * The table does not encode other chips, limits on sizes, or the order of an `LSTM`'s activations. Nor does it encode
 * that a `Gather` of integers or quantized data gives 0 for a negative index at run time, or that a condition on the
 * graph's boundary also holds at a partition's. Of a fused pattern, it tests only the order of the operators.
 */
export function qnn(): TargetDefinition {
  return {
    title: "QNN",
    version: "ONNX Runtime 1.32, onnxruntime-qnn 2.7, HTP backend",
    checked: {
      method: "back-end",
      against: "QNN 2.51 in ONNX Runtime 1.32",
      nodes: { agreeing: 4333, compared: 4333 },
      cases: { agreeing: 2317, compared: 2372 },
    },
    precisions: {
      floats: ["float16"],
      static: {
        activations: UNSIGNED,
        weights: ["int8", "uint8"],
        perChannel: ["Conv", "Gemm", "MatMul"],
        pairs: "every-operator",
        narrowsFactors: true,
      },
    },
    fusedOperators: ["Gelu", "LayerNormalization", "RMSNormalization"],
    session: {
      python: [
        "import onnxruntime as ort",
        "import onnxruntime_qnn as qnn",
        "",
        "ort.register_execution_provider_library(qnn.EP_NAME, qnn.get_library_path())",
        "devices = [device for device in ort.get_ep_devices() if device.ep_name == qnn.EP_NAME]",
        "options = ort.SessionOptions()",
        'htp = {"backend_path": qnn.get_qnn_htp_path(), "soc_model": "69"}  # Name your own chip.',
        "options.add_provider_for_devices(devices, htp)",
        'session = ort.InferenceSession("model.onnx", options)',
      ],
      javascript: inJavaScriptWith("onnxruntime-node", '{ name: "qnn", backendType: "htp" }, "cpu"'),
    },
    closedStage: true,
    unsupportedTypes: { bool: boolAsFloat },
    grouping: { judgesUnits: true, miscountsCaptures: true, dropsLone: ["QuantizeLinear", "DequantizeLinear"] },
    opsets: { max: NEWEST_RUNTIME_OPSET },
    conditions: [
      { input: "all", output: "all", static: true },
      failing({ check: "no-wide-int64-at-boundary" }, "Use int32 there, or merge adjacent axes."),
    ],
    operators: {
      ...unary(),
      ...binary(),
      ...layers(),
      ...normalizations(),
      ...sampling(),
      ...movement(),
      ...reductions(),
      ...quantization(),
      Cast: cast(),
      If: { conditions: [{ outputCount: 1 }] },
      ...each(
        "RandomNormalLike RandomUniformLike",
        on(FLOATS, undefined, RANK_5, failing({ check: "is-avoided" }, "Feed the random numbers as an input.")),
      ),
      ...inMicrosoftDomain({
        ...each("Gelu QuickGelu", on(FLOATS, undefined, RANK_5)),
        FastGelu: expandedInFloat16,
        FusedMatMul: on(FLOATS, undefined, RANK_5, failing(rank4When(constant(1)))),
        Inverse: on(["float"], undefined, { input: 0, axis: -1, dims: 2 }),
        MatMulNBits: on(FLOATS, undefined, rank(3), constant([1, 2]), absent([4, 5])),
      }),
    },
  };
}
