// What operators do to numbers, as far as their precision is concerned.
import { type Node, operatorName } from "../../ir/node";

/** A test for these operators, as `operatorName` spells them. */
export function oneOf(names: string): (node: Node | undefined) => boolean {
  const set = new Set(names.trim().split(/\s+/));
  return (node) => !!node && set.has(operatorName(node));
}

const REARRANGING = "Identity Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile DepthToSpace SpaceToDepth";
const CONTAINERS = `SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength
  SplitToSequence ConcatFromSequence Optional OptionalGetElement OptionalHasElement`;
const MOVING = `${REARRANGING} ${CONTAINERS} Cast CastLike Concat Split Slice Gather GatherElements GatherND Compress Pad
  Where Trilu ReverseSequence CenterCropPad ConstantOfShape EyeLike OneHot TensorScatter Dropout`;

/** The result has all the numbers of the first input, and no others. */
export const rearranges = oneOf(REARRANGING);
export const handlesContainers = oneOf(CONTAINERS);
const alwaysMoves = oneOf(MOVING);
export const scatters = oneOf("Scatter ScatterElements ScatterND");

/** Whether the node only copies numbers, so that it is as exact and as fast in either precision. */
export function onlyMoves(node: Node): boolean {
  return alwaysMoves(node) || (scatters(node) && (node.string("reduction") ?? "none") === "none");
}

/** These compare or pick numbers, so rounding their inputs just for them would only lose something. */
export const compares = oneOf(
  `Equal Less LessOrEqual Greater GreaterOrEqual IsNaN IsInf NonZero ArgMax ArgMin TopK Unique`,
);

export const readsOnlyShape = oneOf("Shape Size");

/** Each result is a sum of products of the first two inputs. */
export const isProduct = oneOf("MatMul Gemm Conv ConvTranspose Einsum com.microsoft.FusedMatMul");

export const isElementwise = oneOf(`Add Sub Mul Div Neg Abs Min Max Sum Mean Clip Relu Mod Pow Sqrt Reciprocal Exp Log
  Floor Ceil Round Sign Sigmoid Tanh`);

/** ONNX has no schemas for the runtime's own operators. In these, all float inputs and the first output have one type. */
export const hasOneFloatType = oneOf(`LayerNormalization SimplifiedLayerNormalization
  ${`Attention MultiHeadAttention GroupQueryAttention RotaryEmbedding EmbedLayerNormalization SkipLayerNormalization
    SkipSimplifiedLayerNormalization Gelu FastGelu BiasGelu QuickGelu FusedMatMul MatMulNBits GatherBlockQuantized`.replace(
    /\w+/g,
    "com.microsoft.$&",
  )}`);
