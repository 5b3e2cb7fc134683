// ONNX Runtime's NNAPI provider, at API level 30 or later, with its default flags.
import type { Condition, OperatorDefinition, Operators, TargetDefinition } from "../definition";
import { formsUnits } from "../units";
import { inJavaScriptWith } from "./sessions";
import {
  absent,
  constant,
  each,
  inMicrosoftDomain,
  is,
  NEWEST_RUNTIME_OPSET,
  noCeilMode,
  noTransA,
  noOutput,
  plainGemmFactors,
  rank,
  rankAtMost,
  since,
  taking,
  twoDimensional,
  twoInputs,
  withConditions,
  zeroMeansCopy,
} from "./shorthand";

const float = (...conditions: Condition[]): OperatorDefinition => taking(["float"], ...conditions);
const integer = (...conditions: Condition[]): OperatorDefinition => taking(["uint8"], ...conditions);

/** Outside a unit, the provider learns the scale of uint8 data from the node that produced it. */
const floatOrInteger = (...conditions: Condition[]): OperatorDefinition =>
  taking(["float", "uint8"], ...conditions, { input: 0, boundary: false, when: [{ input: 0, type: "uint8" }] });

const rank1To4 = [rank({ min: 1 }), rankAtMost(4)];
const hasNoEmptyAxis: Condition = { input: 0, dims: { not: [0] } };
const quantized = (input: number): Condition => ({ input, quantized: true });

const activations = (input: Condition["input"]): Condition => ({
  input,
  output: 0,
  quantizedType: "uint8",
  perChannel: false,
  advice: "Quantize the model again, with uint8 activations and one scale for each.",
});

const weights = (input: number): Condition[] => [
  { input, quantizedType: ["uint8", "int8"] },
  { input, zeroPoint: 0, when: [{ input, quantizedType: "int8" }] },
];

const weightsByChannel = (input: number): Condition[] => [
  ...weights(input),
  { input, quantizedType: "int8", when: [{ input, perChannel: true }] },
];

const channelsFirst: Condition = { input: 1, channelAxis: 0, when: [{ input: 1, perChannel: true }] };
const keepsQuantization: Condition = { input: 0, output: 0, scale: { same: true }, zeroPoint: { same: true } };
const unitRange: Condition = { output: 0, scale: 1 / 256, zeroPoint: 0 };
const pooling = [twoDimensional(0), noCeilMode, is("dilations", 1)];
const averaging = [...pooling, is("count_include_pad", 0), activations(0), keepsQuantization];

function convolution(weight: number, bias: number): Condition[] {
  const isGrouped = [is("group", { not: [1] }), { input: weight, axis: 1, dims: { not: [1] } }];
  return [
    constant(weight),
    twoDimensional(weight),
    { ...is("dilations", 1), when: isGrouped },
    { ...constant(bias), when: [quantized(0)] },
    activations(0),
    ...weightsByChannel(weight),
  ];
}

function resize(): OperatorDefinition {
  const coordinates = "coordinate_transformation_mode";
  const nearest = [is("mode", "nearest")];
  return floatOrInteger(
    is("mode", ["nearest", "linear"]),
    is("exclude_outside", 0),
    is("antialias", 0),
    { attribute: "axes", present: false },
    is("keep_aspect_ratio_policy", "stretch"),
    { ...is(coordinates, "asymmetric"), when: nearest },
    { ...is("nearest_mode", "floor"), when: nearest },
    { ...is(coordinates, ["asymmetric", "half_pixel", "align_corners"]), when: [is("mode", "linear")] },
    { check: "resize-amount-constant" },
    { check: "resizes-image" },
    { check: "resize-shrinks-evenly", when: [rank(4)] },
    activations(0),
  );
}

/** The operators that are also taken as DQ-op-Q units. */
function inUnitsToo(): Operators {
  const gemm = float(
    rank(2, [0, 1]),
    noTransA,
    ...plainGemmFactors,
    { ...constant(1), when: [is("transB", 0)] },
    { ...rank({ min: 1 }, 2), check: "bias-has-every-column" },
    { input: 2, axis: 0, dims: 1, when: [rank(2, 2)] },
    { ...constant(2), when: [quantized(0)] },
    activations(0),
    ...weightsByChannel(1),
    channelsFirst,
  );
  return {
    ...each("Add Mul", since(7, float(rankAtMost(4, [0, 1]), activations([0, 1])))),
    AveragePool: float(...averaging),
    Concat: floatOrInteger(...rank1To4, activations("all")),
    Conv: float(...convolution(1, 2), channelsFirst),
    Gemm: since(7, gemm),
    MatMul: float(
      rank({ min: 2 }, [0, 1]),
      { ...rank({ same: true }, [0, 1]), advice: "Reshape the batch away, so that both inputs have rank 2." },
      { ...constant(1), when: [rank(2, [0, 1])] },
      { check: "batches-match" },
      { inUnit: false, when: [rank({ min: 3 })] },
      activations(0),
      ...weights(1),
      { input: 1, perChannel: false },
    ),
    Reshape: since(5, float(...rank1To4, constant(1), zeroMeansCopy, activations(0))),
    Resize: since(11, resize()),
    Softmax: float({ ...rankAtMost(4), when: [{ opset: { min: 13 } }] }, activations(0), unitRange),
    Transpose: floatOrInteger(...rank1To4, activations(0)),
  };
}

function outsideUnits(): Operators {
  const useSlices = { advice: "Use one Slice for each output.", fixes: ["split-to-slices"] } as const;
  const split = float(
    constant(1),
    { input: 1, value: { same: true }, ...useSlices },
    { check: "splits-evenly", when: [absent(1)], ...useSlices },
  );
  const useMaxAndMin = { advice: "Use Max, then Min.", fixes: ["clip-to-max-min"] } as const;
  return {
    ...each("Abs Elu Exp Floor Log Neg Sin Sqrt Tanh", since(6, float())),
    ...each("Identity Relu", float()),
    ...each("LeakyRelu Sigmoid", since(6, float(...rank1To4))),
    ...each("Div Sub", since(7, float(rankAtMost(4, [0, 1])))),
    ...each("Max Min", since(6, float(twoInputs))),
    ...each("GlobalAveragePool GlobalMaxPool", float(twoDimensional(0))),
    ...each("Squeeze Unsqueeze", float(...rank1To4, constant(1))),
    BatchNormalization: since(7, float(rankAtMost(4), constant([1, 2, 3, 4]), noOutput(1, 2, 3, 4), is("spatial", 1))),
    Cast: since(6, float({ attribute: "to", type: ["float", "int32"] })),
    Clip: float({ ...constant([1, 2]), check: "clip-is-relu6-or-relu1", ...useMaxAndMin }),
    DepthToSpace: float(rank(4), is("mode", "DCR")),
    Flatten: float(...rank1To4),
    Gather: float(...rank1To4, hasNoEmptyAxis, { ...constant(1), when: [{ input: 1, type: "int64" }] }),
    LRN: float(rank(4)),
    MaxPool: floatOrInteger(...pooling, is("storage_order", 0), noOutput(1)),
    PRelu: float(rankAtMost(4, [0, 1])),
    Pad: since(
      11,
      float(
        ...rank1To4,
        hasNoEmptyAxis,
        constant([1, 2]),
        { input: 1, value: { min: 0 } },
        {
          ...is("mode", "constant"),
          advice: "Concat Slices of the borders instead.",
          fixes: ["pad-to-slices"],
        },
      ),
    ),
    Pow: since(7, float(rankAtMost(4, [0, 1]), { input: 1, type: "float" })),
    ReduceMean: float(...rank1To4, constant(1), is("noop_with_empty_axes", 0)),
    Slice: since(10, float(rankAtMost(4), hasNoEmptyAxis, constant([1, 2, 3, 4]))),
    Split: since(13, split),
  };
}

function onIntegers(): Operators {
  return {
    DequantizeLinear: integer({ input: 0, perChannel: false }),
    QuantizeLinear: float(activations(undefined)),
    QLinearConv: integer(...convolution(3, 8)),
    QLinearMatMul: integer(rank(2, [0, 3]), constant(3), activations(0), ...weights(3), {
      input: 3,
      perChannel: false,
    }),
    ...inMicrosoftDomain({
      ...each("QLinearAdd QLinearMul", integer(rankAtMost(4, [0, 3]), activations([0, 3]))),
      QLinearAveragePool: integer(...averaging),
      QLinearSigmoid: integer(activations(0), unitRange),
    }),
  };
}

/**
 * @target nnapi
 * The table assumes Android's API level 30 or later. It does not encode `NNAPI_FLAG_USE_NCHW`, the stop list, the
 * leading axes of a `Gemm`'s bias, or what each driver accelerates. Of uint8 data outside a DQ-op-Q unit, it tests only
 * that this is no input of the graph.
 */
export function nnapi(): TargetDefinition {
  return {
    title: "NNAPI",
    version: "ONNX Runtime 1.32, API level 30 or later",
    checked: { method: "source", against: "the provider's source in ONNX Runtime 1.30 and its operator list in 1.32" },
    precisions: {
      floats: ["float"],
      static: {
        activations: ["uint8"],
        weights: ["int8", "uint8"],
        perChannel: ["Conv", "Gemm"],
        pairs: "fused-operators",
        sameScale: ["AveragePool"],
        onIntegers: ["MaxPool"],
      },
    },
    session: { python: false, javascript: inJavaScriptWith("onnxruntime-react-native", '"nnapi", "cpu"') },
    closedStage: true,
    grouping: { judgesUnits: true, dropsLone: ["Reshape", "Flatten", "Identity"], dropsConstantPartitions: true },
    opsets: { max: NEWEST_RUNTIME_OPSET },
    conditions: [{ input: "all", static: true }, { inSubgraph: false }, { check: "constant-quantization" }],
    operators: {
      ...inUnitsToo(),
      ...withConditions(outsideUnits(), (name) => (formsUnits(name) ? [{ inUnit: false }] : [])),
      ...onIntegers(),
    },
    unsupported: {
      ...each("HardSigmoid HardSwish", { advice: "Use Mul, Add and Clip.", fixes: ["expand-hard-sigmoid"] }),
      Gelu: { advice: "Use the tanh formula, which is an approximation.", fixes: ["expand-gelu", "gelu-to-tanh"] },
      LayerNormalization: { advice: "Use ReduceMean and arithmetic.", fixes: ["expand-layer-normalization"] },
      Sum: { advice: "Use Add.", fixes: ["sum-to-add"] },
    },
  };
}
