import type { Revision } from "../move";
import { axisRevisions } from "./axes";
import { layerRevisions } from "./layers";
import { numberRevisions } from "./numbers";
import { samplingRevisions } from "./sampling";
import { shapeRevisions } from "./shapes";

const REDUCTIONS = `ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
  ReduceSumSquare`;
const CARRIERS = "Constant Identity If Loop Reshape Scan Shape Size";
const MOVERS = `${CARRIERS} ConstantOfShape Flatten Pad Squeeze Transpose Unsqueeze`;

/**
 * By opset, the revisions that were checked against ONNX's changelog and only widen their operator: more types, or
 * optional parts whose defaults do what the operator did before. The schemas say whether a node uses those.
 * Opset 11 also brought negative axes and indices, which do not matter because no model moves below it.
 */
const widenings: Readonly<Record<number, string>> = {
  8: "Max MaxPool Mean Min Sum",
  9: "Cast Constant Flatten Gemm Greater Less MatMul PRelu",
  10: "AveragePool MaxPool",
  11: `${REDUCTIONS} ArgMax ArgMin AveragePool Compress Concat Constant Conv DepthToSpace Equal Flatten Gather Gemm
    Hardmax If LogSoftmax Loop LpPool MaxPool MaxUnpool NonMaxSuppression ReduceSum Scan Slice Softmax Split Squeeze
    TopK Unsqueeze`,
  12: "ArgMax ArgMin Clip GatherND Max MaxPool Min Pow ReduceMax ReduceMin",
  13: `${REDUCTIONS} Abs Add ArgMax ArgMin Cast Ceil Clip Concat Constant DepthToSpace Div Dropout Equal Erf Exp Expand
    Flatten Floor Gather GatherElements GatherND Gemm Greater Identity If IsNaN LRN Less Log Loop MatMul Max Mean
    Min Mod Mul Neg NegativeLogLikelihoodLoss NonZero Pad Pow Reciprocal Relu Reshape
    ScatterElements ScatterND Shape Sigmoid Sign Size Slice SoftmaxCrossEntropyLoss SpaceToDepth Sqrt Sub Sum Tanh Tile
    Transpose`,
  14: "Add CumSum Div GRU Identity LSTM Mul RNN Relu Sub",
  15: "BatchNormalization Pow",
  16: "GreaterOrEqual Identity If LeakyRelu LessOrEqual Loop PRelu Scan ScatterElements ScatterND Where",
  18: "LpPool OptionalGetElement OptionalHasElement",
  19: `${CARRIERS} DequantizeLinear Equal`,
  20: "ConstantOfShape IsInf IsNaN ReduceMax ReduceMin",
  21: `${MOVERS} Cast CastLike DequantizeLinear QLinearMatMul`,
  22: `Acos Acosh Asin Asinh Atan Atanh Bernoulli Conv ConvTranspose Cos Cosh DeformConv Det Dropout Elu EyeLike GRU
    GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish InstanceNormalization LSTM
    LpNormalization MaxRoiPool MaxUnpool Mish Multinomial NegativeLogLikelihoodLoss RNN RandomNormal RandomNormalLike
    RandomUniform RandomUniformLike RoiAlign Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu`,
  23: `${MOVERS} Cast CastLike QuantizeLinear`,
  24: `${MOVERS} DequantizeLinear SplitToSequence TopK`,
  25: `${MOVERS} Cast CastLike DequantizeLinear QuantizeLinear`,
  27: "Range",
};

const widening: Revision = {};

const revisions = new Map<string, Revision>([
  ...Object.entries(widenings).flatMap(([version, names]) =>
    names.split(/\s+/).map((name) => [`${name}-${version}`, widening] as const),
  ),
  ...[axisRevisions, layerRevisions, numberRevisions, samplingRevisions, shapeRevisions].flatMap((table) =>
    Object.entries(table),
  ),
]);

/** `undefined` for a revision that nobody has accounted for. No node may cross such a one. */
export function revisionOf(opType: string, sinceVersion: number): Revision | undefined {
  return revisions.get(`${opType}-${sinceVersion}`);
}
