// ONNX Runtime's OpenVINO provider on OpenVINO's CPU device. The provider asks little more than an operator's name, so
// OpenVINO itself meets some nodes that it cannot convert, or computes differently. `npm run bench:targets` finds those.
import type { Clause, Condition, Operators, TargetDefinition } from "../definition";
import { inPython } from "./sessions";
import {
  absent,
  constant,
  differing,
  each,
  failing,
  FLOATS,
  inMicrosoftDomain,
  is,
  noOutput,
  rank,
  REDUCTIONS,
  type Types,
  withConditions,
  withoutIsNaN,
} from "./shorthand";

/** `CenterCropPad` and `GroupNormalization` are taken in the parts into which the runtime expands them. */
const TAKEN = `Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh Attention AveragePool BatchNormalization BitShift
  Cast CastLike Ceil Celu CenterCropPad Clip Compress Concat ConstantOfShape Conv ConvInteger ConvTranspose Cos Cosh CumSum DepthToSpace
  DequantizeLinear Div Dropout DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand EyeLike Flatten Floor GRU Gather
  GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalLpPool GlobalMaxPool Greater GreaterOrEqual GridSample
  GroupNormalization HardSigmoid HardSwish Identity If InstanceNormalization LRN LSTM LayerNormalization LeakyRelu Less LessOrEqual Log
  LogSoftmax Loop LpNormalization MatMul MatMulInteger Max MaxPool Mean MeanVarianceNormalization Min Mod Mul Neg
  NonMaxSuppression NonZero Not OneHot Or PRelu Pad Pow QuantizeLinear RNN RandomNormal RandomNormalLike Range Reciprocal
  ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu
  Reshape Resize ReverseSequence RoiAlign Round Scatter ScatterElements ScatterND Selu Shape Shrink Sigmoid Sign
  SimplifiedLayerNormalization Sin Sinh Size Slice Softmax Softplus Softsign SpaceToDepth Split Sqrt Squeeze Sub Sum Tan
  Tanh ThresholdedRelu Tile TopK Transpose Trilu Unsqueeze Upsample Where Xor`;
const CONTRIBUTED = `Attention BiasGelu DynamicQuantizeMatMul EmbedLayerNormalization FusedConv FusedGemm FusedMatMul Gelu
  MatMulNBits QuickGelu SkipLayerNormalization SkipSimplifiedLayerNormalization`;

const TAKE_SCALARS =
  `Add And Cast Ceil Clip DequantizeLinear Div DynamicQuantizeLinear Equal Exp Expand Floor Gather Greater
  Identity If Less Loop MatMulInteger Max Min Mul Neg PRelu Pad Pow QuantizeLinear Range ReduceMax ReduceMin ReduceProd
  Reshape Shape Sqrt Squeeze Sub Unsqueeze Where`.split(/\s+/);
const TAKE_EMPTY = ["Cast", "Concat", "Equal", "Expand", "Resize", "Shape", "Slice"];
const TYPES: Types = [
  ...FLOATS,
  "bool",
  "int4",
  "int8",
  "int16",
  "int32",
  "int64",
  "uint4",
  "uint8",
  "uint16",
  "uint32",
];

const NO_SCALAR: Condition = { check: "no-computed-scalar", advice: "Keep an axis of length 1, as `keepdims` does." };
const NO_EMPTY: Condition = { check: "no-computed-empty", advice: "Remove the empty tensor from the model." };

/** What the provider itself refuses. */
const limits: Readonly<Record<string, readonly Condition[]>> = {
  ReduceMax: [{ input: 0, type: { not: ["int8", "uint8"] } }],
  Reshape: [{ input: 1, size: { min: 1 }, advice: "Use Squeeze to get a scalar." }],
  Resize: [
    is("coordinate_transformation_mode", { not: ["tf_crop_and_resize", "half_pixel_symmetric"] }),
    { ...is("antialias", 0), when: [is("mode", ["linear", "cubic"])] },
    is("exclude_outside", 0),
  ],
  Upsample: [{ input: 0, type: [...FLOATS, "int8"] }],
};

const eachOf = (names: string, conditions: Condition[]): Record<string, Condition[]> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, conditions]));

/** What the provider takes, and OpenVINO then fails on or gets wrong. */
function faults(): Readonly<Record<string, readonly Condition[]>> {
  const withoutAxes = "OpenVINO cannot compile a tensor of unknown rank. Make the axes constant.";
  const inFloat = differing({ input: 0, type: FLOATS }, "It rounds otherwise. Compute in float.");
  const reduction = [failing({ ...constant(1), when: [is("keepdims", 0)] }, withoutAxes)];
  const keepsScalar = differing({ check: "no-scalar-quantized-to-16-bits" }, "It gives the shape [1]. Keep an axis.");
  const passesOn = (...when: Clause[]): Condition => ({
    input: 0,
    boundary: false,
    when: [...when, { output: 0, boundary: true }],
  });
  return {
    ...eachOf("Max Mean Min Sum", [differing(passesOn({ inputCount: 1 }), "Use Identity.")]),
    ...eachOf(REDUCTIONS, reduction),
    ...eachOf("ReduceLogSum ReduceLogSumExp", [...reduction, inFloat]),
    ...eachOf("ReduceMax ReduceMin ReduceProd", [...reduction, keepsScalar]),
    ...eachOf("Squeeze Unsqueeze", [failing(constant(1), withoutAxes)]),
    Attention: [
      failing({ check: "is-avoided" }, "Export the model at opset 22 or lower, where attention is spelled out."),
    ],
    AveragePool: [
      differing(
        { check: "windows-fit", when: [is("ceil_mode", 1), { opset: { min: 22 } }, is("pads", { min: 1 })] },
        "It keeps a window that starts in the padding. Set `ceil_mode` to 0.",
      ),
    ],
    GlobalLpPool: [failing({ input: 0, axis: 0, static: true })],
    GroupNormalization: [
      failing(
        { output: 0, boundary: true, fixes: ["spell-out"] },
        "The runtime loses its result's rank. Spell it out.",
      ),
    ],
    PRelu: [
      differing(
        { check: "slope-unlike-channels" },
        "It takes the slope for one of each channel. Give it a leading axis.",
      ),
    ],
    Dropout: [failing(passesOn(), "Remove the node.")],
    GridSample: [
      failing(is("mode", ["bilinear", "bicubic", "nearest"]), "Move to opset 19, which has the modes' older names."),
      failing(rank(4), "Sample each plane by itself."),
    ],
    LayerNormalization: [failing(noOutput(1, 2))],
    // The provider first compiles the body by itself, and OpenVINO then cannot read the node that stands for it.
    Loop: [failing({ check: "is-avoided" }, "Unroll the loop.")],
    Pad: [
      failing(is("mode", { not: ["wrap"] }), "Use Slice and Concat."),
      failing(absent(3), "Give pads for every axis instead."),
      differing({ check: "quantized-fill-is-constant" }, "It pads with 0. Store the value."),
    ],
    ReduceL1: [
      ...reduction,
      differing(
        { attribute: "axes", present: false, when: [{ opset: { min: 13 } }] },
        "It reduces every axis. Move to opset 18 or later.",
      ),
    ],
    Resize: [
      failing({ input: 0, type: [...FLOATS, "int8", "uint8", "int32", "int64"] }),
      { ...inFloat, when: [is("mode", "linear")] },
    ],
    RoiAlign: [differing(is("mode", "avg"), "Pool with `avg`.")],
    ScatterND: [failing(is("reduction", "none"), "Use ScatterElements.")],
    SimplifiedLayerNormalization: [failing(is("axis", { max: -1 }), "Count the axis from the end.")],
    "com.microsoft.DynamicQuantizeMatMul": [failing({ input: 3, present: true }, "Give it a zero point.")],
    "com.microsoft.MatMulNBits": [
      differing({ ...rank({ not: [2] }), when: [{ input: 0, boundary: false }] }, "Give the data a leading axis."),
    ],
    "com.microsoft.QuickGelu": [failing({ input: 0, type: "float" }, "Use Sigmoid and Mul.")],
    "com.microsoft.SkipLayerNormalization": [failing(rank(3), "Use Add and LayerNormalization.")],
  };
}

/**
 * @target openvino
 * The table assumes `device_type=CPU`. The provider cuts the model at each refused node in the runtime's order, and
 * then drops most partitions of a single node.
 *
 * The table does not encode the GPU and NPU devices, that an unread input can make the provider mix up the others, or
 * that the provider fails where the runtime does not know a rank that we infer.
 */
export function openvino(): TargetDefinition {
  const known = faults();
  const operators: Operators = { ...each(TAKEN, {}), ...inMicrosoftDomain(each(CONTRIBUTED, {})) };
  return {
    title: "OpenVINO",
    version: "ONNX Runtime 1.24.1, OpenVINO 2025.4, CPU device",
    precisions: {
      floats: ["float"],
      static: {
        activations: ["uint8", "int8"],
        weights: ["int8"],
        perChannel: ["Conv", "ConvTranspose", "Gemm", "MatMul"],
        pairs: "weighted-inputs",
        saturates: true,
      },
      weights: { bits: [4, 8], form: "MatMulNBits" },
    },
    fusedOperators: ["Gelu", "LayerNormalization"],
    session: { python: inPython('("OpenVINOExecutionProvider", {"device_type": "CPU"})'), javascript: false },
    unsupported: { IsNaN: withoutIsNaN },
    shadowsFunctions: true,
    checked: {
      method: "back-end",
      against: "OpenVINO 2025.4.1 in ONNX Runtime 1.24.1",
      nodes: { agreeing: 3805, compared: 3805 },
      cases: { agreeing: 2316, compared: 2345 },
    },
    grouping: { cutsInOrder: true, placesBodiesApart: true },
    // This release of the runtime loads no newer model.
    opsets: { max: 25 },
    conditions: [{ input: "all", output: "all", type: TYPES }],
    operators: withConditions(operators, (name) => [
      ...(TAKE_SCALARS.includes(name) ? [] : [NO_SCALAR]),
      ...(TAKE_EMPTY.includes(name) ? [] : [NO_EMPTY]),
      ...(limits[name] ?? []),
      ...(known[name] ?? []),
    ]),
  };
}
