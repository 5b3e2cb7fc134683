import { storedTensor } from "../../analysis/literals";
import { SMALL_TENSOR_BYTES } from "../../formats/binary/read-tensor";
import { isReadAsSizes } from "../../formats/save/inline-only";
import { flatMap } from "../../ir/flat-map";
import type { Graph } from "../../ir/graph";
import type { Model } from "../../ir/model";
import { canonicalDomain } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Use, Value } from "../../ir/value";
import type { codes } from "./codes";

export interface Parameter {
  readonly value: Value;
  readonly tensor: Tensor;
}

/** Why a tensor stays out of a holder. `reason` is the rest of a sentence that starts with its name. */
export interface Exclusion {
  readonly value: Value;
  readonly code: keyof typeof codes.entries;
  readonly reason: string;
}

/**
 * These operators only compute with the elements of a float input, so that input decides no shape, here or downstream.
 */
const arithmeticOperators = new Set(
  `Attention BatchNormalization Conv ConvInteger ConvTranspose DeformConv DequantizeLinear Einsum Gemm
   GroupNormalization GRU InstanceNormalization LayerNormalization LSTM MatMul MatMulInteger PRelu QLinearConv
   QLinearMatMul QuantizeLinear RMSNormalization RNN Add Sub Mul Div Pow Gather Transpose Sum`.split(/\s+/),
);

/** The initializers and the outputs of `Constant` nodes of one graph. */
export function storedValues(graph: Graph): Value[] {
  const constants = flatMap(graph.nodes, (node) => (node.is("Constant") && node.outputs[0] ? [node.outputs[0]] : []));
  return [...graph.initializers, ...constants];
}

/** Gives the value as a parameter, or the reason why no holder can take it. */
export function classify(model: Model, value: Value): Parameter | Exclusion {
  const tensor = storedTensor(value);
  if (!tensor || tensor.strings || tensor.problem !== undefined) {
    const what = tensor?.strings
      ? "holds strings"
      : tensor
        ? "has no data that can be read"
        : "is sparse, or set by a caller";
    return { value, code: "parameter-is-not-raw", reason: what };
  }
  return mayGiveShape(model, value, tensor)
    ? {
        value,
        code: "parameter-gives-shape",
        reason:
          "is a scalar or may decide a shape, and ONNX Runtime's shape inference reads neither a data file nor a holder",
      }
    : { value, tensor };
}

export function isParameter(found: Parameter | Exclusion): found is Parameter {
  return "tensor" in found;
}

function mayGiveShape(model: Model, value: Value, tensor: Tensor): boolean {
  const { elementType, elementCount, byteLength, dims } = tensor;
  if (dims.length === 0 || elementCount === 0) return true;
  if (isReadAsSizes(model, value, tensor)) return true;
  if (byteLength > SMALL_TENSOR_BYTES) return false;
  const isArithmetic = ({ node }: Use): boolean =>
    canonicalDomain(node.domain) === "" && !model.functionCalledBy(node) && arithmeticOperators.has(node.opType);
  // Inference follows small integers through arithmetic. An int32 that is only dequantized is a bias.
  const isIndexLike = elementType === "int64" || (elementType === "int32" && !value.uses.every(isQuantizedUse));
  return isIndexLike || !value.uses.every(isArithmetic);
}

function isQuantizedUse({ node }: Use): boolean {
  return node.is("DequantizeLinear") || node.is("QLinearConv");
}
