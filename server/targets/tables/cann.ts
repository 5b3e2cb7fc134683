// ONNX Runtime's CANN provider with `enable_cann_subgraph` on. Without that option it claims the whole graph, and a
// node that is refused here fails the model. It checks names alone: the rest is up to Huawei's closed converter.
import type { TargetDefinition } from "../definition";
import { inPython } from "./sessions";
import { each, NEWEST_RUNTIME_OPSET } from "./shorthand";

const OPERATORS = `Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization BitShift Cast
  Ceil Celu Clip Compress Concat Constant ConstantOfShape Conv ConvTranspose Cos Cosh CumSum DepthToSpace Det Div Dropout
  Elu Equal Erf Exp Expand EyeLike Flatten Floor Gather GatherElements GatherND Gemm GlobalAveragePool GlobalLpPool
  GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish Hardmax Identity InstanceNormalization LRN LSTM LeakyRelu
  Less LessOrEqual Log LogSoftmax LpNormalization LpPool MatMul Max MaxPool MaxRoiPool MaxUnpool Mean
  MeanVarianceNormalization Min Mod Mul Multinomial Neg NonMaxSuppression NonZero Not OneHot Or PRelu Pad Pow
  RandomNormalLike RandomUniform RandomUniformLike Range Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp
  ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize ReverseSequence RoiAlign Round
  Scatter ScatterElements ScatterND Selu Shape Shrink Sigmoid Sign Sin Sinh Size Slice Softmax SoftmaxCrossEntropyLoss
  Softplus Softsign SpaceToDepth Split Sqrt Squeeze Sub Sum Tanh TfIdfVectorizer ThresholdedRelu Tile TopK Transpose
  Unsqueeze Where Xor`;

/**
 * @target cann
 * The table assumes `enable_cann_subgraph=1`. Without that option, CANN claims the whole graph, and a refused node
 * fails the model. The table does not encode what Huawei's converter checks, or the single-operator mode.
 */
export function cann(): TargetDefinition {
  return {
    title: "CANN",
    version: "ONNX Runtime 1.30",
    needs: "enable_cann_subgraph=1",
    checked: { method: "source", against: "the provider's source in ONNX Runtime 1.30" },
    precisions: { floats: ["float", "float16"] },
    session: { python: inPython('("CANNExecutionProvider", {"enable_cann_subgraph": "1"})'), javascript: false },
    closedStage: true,
    opsets: { min: 8, max: NEWEST_RUNTIME_OPSET },
    operators: each(OPERATORS, {}),
    unsupported: {
      Einsum: { advice: "Use Transpose and MatMul.", fixes: ["einsum-to-matmul"] },
      Gelu: { advice: "Use Erf and arithmetic.", fixes: ["expand-gelu"] },
      LayerNormalization: { advice: "Use ReduceMean and arithmetic.", fixes: ["expand-layer-normalization"] },
    },
  };
}
