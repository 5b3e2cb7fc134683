import { type ElementType, isElementType } from "../../ir/element-type";
import { broadcastInputs } from "./agreement";
import { type Call, forEach, type ShapeRule, type ShapeRules } from "./call";

export const likeInput: ShapeRule = (call) => call.setShapes(call.maybeShape(0));

const broadcastAll: ShapeRule = (call) => call.setShapes(broadcastInputs(call, [...call.inputs.keys()]));

/** Until the opset that brought NumPy's broadcasting, the result had the first input's shape. */
const broadcastSince =
  (opset: number): ShapeRule =>
  (call) =>
    call.opset >= opset ? broadcastAll(call) : likeInput(call);

/** For an operator that keeps the shape and chooses the element type. */
export const retyped =
  (typeOf: (call: Call) => ElementType | undefined): ShapeRule =>
  (call) => {
    likeInput(call);
    call.elementTypes[0] = typeOf(call);
  };

function castTarget(call: Call): ElementType | undefined {
  if (call.opset >= 6) return call.typeAttribute("to");
  const name = call.string("to").toLowerCase();
  return isElementType(name) ? name : undefined;
}

const alongAxis: ShapeRule = (call) => {
  likeInput(call);
  // Before opset 13 the input was flattened at the axis, and runtimes differ on which axes that allows.
  if (call.opset >= 13) call.axisAttribute(call.shape(0).length);
};

export const quantize = retyped((call) =>
  call.has(2) ? call.elementType(2) : (call.typeAttribute("output_dtype") ?? "uint8"),
);
export const dequantize = retyped((call) => call.typeAttribute("output_dtype") ?? call.elementType(1));

export const elementwiseRules: ShapeRules = {
  ...forEach(
    `Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Clip Cos Cosh CumProd CumSum Elu Erf Exp Expm1 Floor
     GeGLU Gelu HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Log1p LogCumSumExp Mish Neg Not Reciprocal
     RegexFullMatch Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt SwiGLU Swish Tan Tanh
     ThresholdedRelu CastLike`,
    likeInput,
  ),
  ...forEach("Add And Div Equal Greater Less Mul Or Pow PRelu Sub Xor", broadcastSince(7)),
  ...forEach("Max Mean Min Sum", broadcastSince(8)),
  ...forEach(
    "BitShift BitwiseAnd BitwiseOr BitwiseXor GreaterOrEqual LessOrEqual Mod StringConcat Where",
    broadcastAll,
  ),
  ...forEach("Hardmax LogSoftmax Softmax", alongAxis),
  ...forEach(
    "Bernoulli EyeLike RandomNormalLike RandomUniformLike",
    retyped((call) => call.typeAttribute("dtype") ?? call.elementType(0)),
  ),
  Cast: retyped(castTarget),
  BitCast: retyped(castTarget),
  QuantizeLinear: quantize,
  DequantizeLinear: dequantize,
  DynamicQuantizeLinear: (call) => call.setShapes(call.maybeShape(0), [], []),
  Dropout: (call) => call.setShapes(call.maybeShape(0), call.maybeShape(0)),
  Identity(call) {
    call.results[0] = call.input(0);
  },
};
