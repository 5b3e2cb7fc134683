// ONNX Runtime's QNN provider on the HTP backend, with its default options. The limits on each operator's types and
// ranks are in Qualcomm's closed library, which sees every node that passes here.
import type { Condition, OperatorDefinition, Operators, TargetDefinition } from "../definition";
import {
  absent,
  constant,
  each,
  FLOATS,
  inMicrosoftDomain,
  INTEGER_OPERATORS,
  is,
  NEWEST_RUNTIME_OPSET,
  noOutput,
  plainGemmFactors,
  rank,
  rankAtMost,
  twoInputs,
  type Types,
  zeroMeansCopy,
} from "./shorthand";

const INTEGERS: Types = ["int4", "int8", "int16", "int32", "int64", "uint4", "uint8", "uint16", "uint32", "uint64"];

const operator = (...conditions: Condition[]): OperatorDefinition => ({ conditions });
const oneQuantizedType = (input: Condition["input"]): Condition => ({
  input,
  output: 0,
  quantizedType: { same: true },
});
const unary = (...conditions: Condition[]): OperatorDefinition => operator(oneQuantizedType(0), ...conditions);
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

function elementwise(): Operators {
  return {
    ...each(
      `Abs Asin Atan Ceil Cos Elu Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Log Neg Reciprocal Relu Round Sigmoid Sign
      Sin Sqrt Tanh`,
      unary(),
    ),
    ...each(
      "And Cast Equal Greater GreaterOrEqual Less LessOrEqual Not Or RandomUniformLike ThresholdedRelu Where",
      {},
    ),
    ...each("Add Div Mul PRelu Pow Sub", operator(oneQuantizedType([0, 1]))),
    ...each("Max Min Sum", operator(twoInputs)),
    Clip: operator({ ...constant([1, 2]), perChannel: false }),
    Erf: operator({ check: "erf-in-gelu", advice: "Use Gelu, or leave this node to the CPU." }),
    Mean: operator({ inputCount: { min: 2 } }),
    Mod: operator(is("fmod", 0)),
  };
}

function layers(): Operators {
  const spatial = rank([3, 4, 5]);
  const convolution = (channelAxis: number): Condition[] => [
    spatial,
    perTensorUnlessConstant(1),
    { input: 1, channelAxis, when: [{ input: 1, perChannel: true }] },
  ];
  return {
    AveragePool: unary(spatial, is("dilations", 1)),
    BatchNormalization: unary(rankAtMost(4), constant([1, 2, 3, 4]), noOutput(1, 2, 3, 4), {
      input: 0,
      type: FLOATS,
      quantizedType: ["uint8", "int8", "uint16"],
    }),
    Conv: unary(
      ...convolution(0),
      { input: 1, quantizedType: "int8", when: [{ input: 0, quantizedType: "int8" }] },
      { input: 2, quantizedType: "int32" },
    ),
    ConvTranspose: operator(...convolution(1), is("dilations", 1)),
    Einsum: operator(
      { check: "einsum-is-matrix-product", advice: "Use Transpose and MatMul.", fixes: ["einsum-to-matmul"] },
      { check: "einsum-needs-no-reduction", when: [{ inUnit: true }] },
    ),
    Gemm: operator(
      ...plainGemmFactors,
      { ...rank({ min: 1 }, 2), check: "bias-has-every-column" },
      { input: 2, axis: 0, dims: 1, when: [{ input: 2, quantized: true, rank: 2 }] },
      ...[0, 1, 2].map(perTensorUnlessConstant),
    ),
    GlobalAveragePool: unary(spatial),
    GlobalMaxPool: unary(rank([3, 4])),
    InstanceNormalization: operator(rank([3, 4]), is("epsilon", { above: 0 })),
    LRN: unary(rank([3, 4]), { check: "size-is-odd" }, is("alpha", { above: 0 }), is("beta", { above: 0 })),
    LSTM: operator(
      { ...constant(4), value: { same: true } },
      is("clip", 0),
      is("layout", 0),
      { attribute: "hidden_size", present: true },
      // The provider compares with lower-case names, so it refuses ONNX's spelling of the default.
      { ...is("activations", ["sigmoid", "tanh"]), advice: "Leave `activations` out, if they are the default ones." },
    ),
    LayerNormalization: operator(noOutput(1, 2), lastAxis),
    ...each("LogSoftmax Softmax", unary({ input: 0, constant: false })),
    LpNormalization: unary(is("p", 2)),
    MatMul: {},
    MaxPool: unary(rank([3, 4]), is("dilations", 1), noOutput(1)),
    RMSNormalization: operator(lastAxis, rankAtMost(4)),
    STFT: {},
  };
}

function sampling(): Operators {
  const coordinates = "coordinate_transformation_mode";
  const resizing: Condition[] = [rank([3, 4, 5]), { check: "resizes-spatial-axes" }];
  const nearest = is("mode", "nearest");
  const isNearestOffImages = [nearest, rank([3, 5])];
  return {
    GridSample: operator(is("mode", ["linear", "bilinear", "nearest"])),
    Resize: operator(
      ...resizing,
      is("mode", ["nearest", "linear"]),
      is("antialias", 0),
      is(coordinates, ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]),
      {
        ...is("nearest_mode", ["floor", "round_prefer_ceil"]),
        when: [nearest, rank(4), is(coordinates, "asymmetric")],
      },
      { ...is("nearest_mode", ["floor", "round_prefer_ceil"]), when: isNearestOffImages },
      {
        ...is(coordinates, { not: ["pytorch_half_pixel"] }),
        when: [...isNearestOffImages, is("nearest_mode", "floor")],
      },
      { ...is(coordinates, "align_corners"), when: [...isNearestOffImages, is("nearest_mode", "round_prefer_ceil")] },
    ),
    Upsample: operator(...resizing, is("mode", ["nearest", "linear", "cubic"]), constant(1)),
  };
}

function movementAndReductions(): Operators {
  const reduction: Condition[] = [constant(1), { input: 1, size: { min: 1 }, when: [is("noop_with_empty_axes", 1)] }];
  return {
    ...each("DepthToSpace Flatten SpaceToDepth Squeeze Transpose Unsqueeze", unary()),
    ...each("Gather GatherElements GatherND", {}),
    ...each("Expand Split Tile", operator(constant(1))),
    ...each("ArgMax ArgMin", operator(is("select_last_index", 0))),
    ...each("ReduceMax ReduceMean ReduceMin ReduceSum", unary(...reduction)),
    Concat: operator({ output: 0, dims: { not: [0] } }),
    CumSum: operator(constant(1), is("exclusive", 0), is("reverse", 0)),
    Pad: operator(rankAtMost(5), constant([1, 2]), absent(3), is("mode", ["constant", "reflect", "edge"]), {
      check: "reflection-fits",
      when: [is("mode", "reflect")],
    }),
    ReduceL2: operator(...reduction),
    Reshape: operator({ ...constant(1), when: [is("allowzero", 1)] }, zeroMeansCopy),
    ScatterElements: operator(is("reduction", ["none", "add", "mul", "max"])),
    ScatterND: operator(is("reduction", ["none", "add", "mul"])),
    Slice: operator(constant([1, 2, 3, 4])),
    TopK: operator({ ...constant(1), present: true }),
  };
}

export function qnn(): TargetDefinition {
  const atBoundary = "The provider leaves this to the CPU unless `offload_graph_io_quantization` is off.";
  return {
    title: "QNN",
    version: "ONNX Runtime 1.24.1, HTP backend",
    closedStage: true,
    grouping: { judgesUnits: true, dropsLone: ["QuantizeLinear", "DequantizeLinear"] },
    opsets: { max: NEWEST_RUNTIME_OPSET },
    conditions: [{ input: "all", output: "all", static: true, type: [...FLOATS, "bool", ...INTEGERS] }],
    operators: {
      ...elementwise(),
      ...layers(),
      ...sampling(),
      ...movementAndReductions(),
      DequantizeLinear: operator({ input: 0, perChannel: false }, { output: 0, boundary: false, advice: atBoundary }),
      QuantizeLinear: operator({ output: 0, perChannel: false }, { input: 0, boundary: false, advice: atBoundary }),
      ...inMicrosoftDomain({
        ...each("FusedMatMul QuickGelu", {}),
        Inverse: { types: FLOATS, conditions: [{ input: 0, axis: -1, dims: 2 }] },
      }),
    },
    unsupported: each(INTEGER_OPERATORS, { advice: "Quantize the model again: statically, in QDQ form." }),
  };
}
