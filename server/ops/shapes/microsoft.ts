import { elementInfo, type ElementType } from "../../ir/element-type";
import { multiply } from "../symbolic/arithmetic";
import { FROM_DATA, lowOf } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { agree, broadcastInputs } from "./agreement";
import { recurrent } from "./attention";
import { at, type Call, forEach, type ShapeRule, type ShapeRules } from "./call";
import { dequantize, likeInput, quantize } from "./elementwise";
import { range } from "./generators";
import { gridSample } from "./images";
import { gathered, gatherND } from "./indexing";
import { gemmOf, matMulOf, matrixProduct, transposedIf } from "./matrix";
import { microsoftAttentionRules } from "./microsoft-attention";
import { layerNormalization } from "./reductions";
import { concatenated } from "./slicing";
import type { Shape } from "./types";
import { convOf, globalPool, pool } from "./windows";

const typed =
  (typeOf: (call: Call) => ElementType, rule: ShapeRule): ShapeRule =>
  (call) => {
    call.elementTypes[0] = typeOf(call);
    rule(call);
  };

const typedLike = (index: number, rule: ShapeRule): ShapeRule => typed((call) => call.elementType(index), rule);

const broadcastOf =
  (...indices: number[]): ShapeRule =>
  (call) =>
    call.setShapes(broadcastInputs(call, indices));

function fusedMatMul(call: Call): void {
  const operand = (index: number, side: "A" | "B"): [number, Shape] => {
    const shape = call.rankedAtLeast(index, 1);
    const movesBatch = call.flag(`transBatch${side}`) && shape.length > 2;
    const ordered = movesBatch ? [...shape.slice(1, -1), at(shape, 0), at(shape, -1)] : shape;
    return [index, transposedIf(call.flag(`trans${side}`), ordered)];
  };
  call.setShapes(matrixProduct(call, operand(0, "A"), operand(1, "B")));
}

/** The weights are packed, so attributes give their shape. */
function packedMatMul(call: Call): void {
  const shape = call.rankedAtLeast(0, 1);
  call.setShapes(shape.with(-1, call.int("N")));
  agree(call, "the inner dimension", [0, at(shape, -1)], [1, call.int("K")]);
}

function gatherBlockQuantized(call: Call): void {
  const stored = call.rankedAtLeast(0, 1);
  // Bytes hold several elements each along the last axis; the narrow types count elements themselves.
  const perElement = elementInfo(call.elementType(0)).bits === 8 ? floorDivide(8, call.int("bits", 4)) : 1;
  const shape = gathered(call, stored, call.axis(call.int("gather_axis", 0), stored.length, "gather_axis"));
  call.setShapes(shape.length > 0 ? shape.with(-1, multiply(at(shape, -1), perElement)) : shape);
}

const skipNormalization: ShapeRule = (call) => {
  call.elementTypes[1] = call.elementTypes[2] = "float";
  call.setShapes(call.maybeShape(0), undefined, undefined, call.maybeShape(0));
};

function embedNormalization(call: Call, type: ElementType): void {
  const ids = call.ranked(0, 2);
  const embedded = [...ids, at(call.ranked(2, 2), 1)];
  call.elementTypes.push(type, "int32", type);
  call.setShapes(embedded, [at(ids, 0)], embedded);
}

/** An empty input gets no axis of tokens, so the rank is known only where the input cannot be empty. */
function tokenizer(call: Call): void {
  const shape = call.shape(0);
  if (shape.every((dim) => lowOf(dim) > 0)) call.setShapes([...shape, FROM_DATA]);
}

/** The domain `com.microsoft`. It has no schemas here, so an output has the first input's element type unless told. */
export const microsoftRules: ShapeRules = {
  ...microsoftAttentionRules,
  ...forEach(
    `BiasAdd BiasGelu BiasSoftmax FastGelu Gelu GroupNorm Inverse MoE QLinearLeakyRelu QLinearSigmoid QLinearSoftmax
     QMoE QuickGelu RotaryEmbedding Trilu`,
    likeInput,
  ),
  ...forEach("SkipLayerNormalization SkipSimplifiedLayerNormalization", skipNormalization),
  ...forEach("FusedMatMul FusedMatMulActivation TransposeMatMul", fusedMatMul),
  ...forEach("MatMulBnb4 MatMulNBits", packedMatMul),
  ...forEach("DynamicQuantizeMatMul GemmFastGelu", matMulOf(0, 1)),
  ...forEach("QLinearAdd QLinearMul", broadcastOf(0, 3)),
  SkipGroupNorm: (call) => call.setShapes(call.maybeShape(0), call.maybeShape(0)),
  EmbedLayerNormalization: (call) => embedNormalization(call, call.elementType(2)),
  QEmbedLayerNormalization: (call) => embedNormalization(call, "float"),
  BiasSplitGelu: (call) => call.setShapes(call.ranked(0, 3).with(2, floorDivide(at(call.ranked(0, 3), 2), 2))),
  GatherBlockQuantized: typedLike(2, gatherBlockQuantized),
  MatMulIntegerToFloat: typedLike(2, matMulOf(0, 1)),
  MatMulInteger16: typed(
    (call) => (call.elementType(0) === "uint16" && call.elementType(1) === "uint16" ? "uint32" : "int32"),
    matMulOf(0, 1),
  ),
  FusedConv: convOf(1),
  FusedGemm: gemmOf(0, 1, 2),
  QGemm: typed((call) => (call.has(8) ? call.elementType(8) : "float"), gemmOf(0, 3, 6)),
  QLinearConv: typedLike(7, convOf(3)),
  QLinearAveragePool: pool,
  QLinearGlobalAveragePool: globalPool,
  QLinearWhere: typedLike(1, broadcastOf(0, 1, 4)),
  QLinearConcat: typedLike(1, (call) => {
    // After the output's scale and zero point, each tensor comes with its own.
    const tensors = [...call.inputs.keys()].filter((index) => index % 3 === 2);
    call.setShapes(concatenated(call, tensors));
  }),
  DynamicQuantizeLSTM: recurrent,
  QuantizeLinear: quantize,
  DequantizeLinear: dequantize,
  GatherND: gatherND,
  GridSample: gridSample,
  Range: range,
  Tokenizer: tokenizer,
  MurmurHash3: typed((call) => (call.int("positive", 1) ? "uint32" : "int32"), likeInput),
  CDist: (call) => call.setShapes([at(call.ranked(0, 2), 0), at(call.ranked(1, 2), 0)]),
};

/** Operators that ONNX Runtime puts in the standard domain, at opsets where ONNX has none of that name. */
export const unofficialRules: ShapeRules = {
  LayerNormalization: typedLike(1, layerNormalization),
  SimplifiedLayerNormalization: typedLike(1, layerNormalization),
};
