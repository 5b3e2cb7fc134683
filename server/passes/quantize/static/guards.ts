// Keeps the runtime from quantizing what was left in float. ONNX Runtime gives a float Conv or Gemm between a DQ and a Q
// one int8 scale for its whole weight, and a provider takes any operator between the two for an integer unit.
import { literalOf } from "../../../analysis/literals";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { formsUnits, isDequantize, isQuantize } from "../../../targets/units";
import { oneOf } from "../../float16/operators";
import { isDilatedAverage, isMover, multiplies, soleReaderOf } from "./operations";
import type { QdqRules } from "./rules";

const mayVanish = oneOf("BatchNormalization Cast Clip Dropout Identity Pad Relu");
const isArithmetic = oneOf("Add Div Mul Sub");

/** The runtime removes these, merges them into a neighbour, or moves a Q or a DQ across them. */
function isTransparent(node: Node, model: Model): boolean {
  if (isMover(node) || mayVanish(node)) return true;
  return isArithmetic(node) && node.inputs.some((input) => input && literalOf(model, input));
}

/** Stops at a guard, which is not transparent. */
function comesFromDequantize(value: Value | undefined, model: Model): boolean {
  let producer = value?.producer;
  while (producer && isTransparent(producer, model))
    producer = producer.inputs.find((each) => each?.producer)?.producer;
  return isDequantize(producer);
}

function leadsToQuantize(node: Node, model: Model): boolean {
  for (let last: Node | undefined = node; last;) {
    const [result]: Node["outputs"] = last.outputs;
    if (result?.readers.some(isQuantize)) return true;
    const reader = soleReaderOf(result);
    // A MatMul and any Add after it may become a Gemm.
    last = reader && (isTransparent(reader, model) || (last.is("MatMul") && reader.is("Add"))) ? reader : undefined;
  }
  return false;
}

/** The position of the input that needs a guard, for a node that is to stay in float. */
export function exposedInput(node: Node, model: Model, { target }: QdqRules): number | undefined {
  const hasFloatWeight = multiplies(node) && !isDequantize(node.inputs[1]?.producer);
  if (hasFloatWeight || isDilatedAverage(node)) {
    return comesFromDequantize(node.inputs[0], model) && leadsToQuantize(node, model) ? 0 : undefined;
  }
  // The runtime would restore the pair around an operator that only moves data, and loses nothing there.
  if (!target.grouping.judgesUnits || !formsUnits(node.opType) || isMover(node)) return undefined;
  const isEnclosed = node.outputs.every((output) => !output || (!output.isOutput && output.readers.every(isQuantize)));
  const index = node.inputs.findIndex((input) => isDequantize(input?.producer));
  return isEnclosed && index >= 0 ? index : undefined;
}
