// How much each node adds up for one element of its result, and how much work that is.
import { isStatic, type ShapeView } from "../../analysis/shapes";
import { elementCountOf } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { multiplyAddsOf } from "../../ops/cost";
import { isProduct, oneOf } from "./operators";

/** Supposed where shapes do not tell. */
const [USUAL_TERMS, USUAL_ELEMENTS] = [256, 4096];

/** In float16, a sum of `n` terms of one sign loses `SMALL_TERM_LOSS * n²` of itself, and `EQUAL_TERM_LOSS * n` if they are equal. */
export const [SMALL_TERM_LOSS, EQUAL_TERM_LOSS] = [1e-8, 7e-5];

/** A device first adds all the terms of a mean, and divides at the end. */
export const isMean = oneOf("ReduceMean GlobalAveragePool");
export const isTotal = oneOf("ReduceSum ReduceL1 CumSum");
export const sumsSquares = oneOf("ReduceL2 ReduceSumSquare");

function countOf(shapes: ShapeView, value: Value | undefined): number | undefined {
  const shape = value && shapes.shapeOf(value);
  return isStatic(shape) ? elementCountOf(shape) : undefined;
}

export const elementsOf = (shapes: ShapeView, node: Node): number => countOf(shapes, node.outputs[0]) ?? USUAL_ELEMENTS;

/** The number of terms in each of the node's sums, or 1 if it has none. `shapes` have a size for each dimension. */
export function termsOf(shapes: ShapeView, node: Node): number {
  const [input, output] = [countOf(shapes, node.inputs[0]), countOf(shapes, node.outputs[0])];
  if (isMean(node) || isTotal(node) || sumsSquares(node))
    return input && output && input > output ? input / output : USUAL_TERMS;
  const inputs = node.inputs.map((value) => value && shapes.shapeOf(value));
  const work = multiplyAddsOf(node, inputs, node.outputs[0] && shapes.shapeOf(node.outputs[0]));
  if (typeof work === "number" && output) return Math.max(1, work / output);
  if (work === 0) return 1;
  // A weight's shape is known even where the data's is not.
  const weight = inputs[1];
  if (!isProduct(node) || !isStatic(weight) || weight.length < 2) return USUAL_TERMS;
  if (node.is("Conv")) return elementCountOf(weight.slice(1));
  return (node.is("MatMul") || node.is("Gemm") ? weight.at(node.int("transB") ? -1 : -2) : undefined) ?? USUAL_TERMS;
}
