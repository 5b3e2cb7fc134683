// ONNX Runtime computes float16 in float32 on a CPU, which hides overflow and most of the error. This makes a float32
// model that errs as a GPU does: it rounds each float16 result, and adds the noise of sums that are rounded at each step.
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import type { Sizes } from "../../analysis/unnamed-dims";
import { Editor } from "../../ir/editor";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { convert, detach } from "./convert";
import { NodeWriter } from "./node-writer";
import { isProduct, onlyMoves } from "./operators";
import { isMean, isTotal, termsOf } from "./sums";

/** The noise of a shorter sum is within 3 dB of one rounding's. */
const FEWEST_TERMS = 4;
/** A reduction is shared between this many threads, whose short sums are added in a tree. */
const REDUCING_THREADS = 16;

/** Edits `model`, which must run with the runtime's optimizer off. `sizes` give the lengths of sums. */
export function imitateFloat16(model: Model, sizes: Sizes): Model {
  const { shapes } = shapesAtDefaultSizes(model, sizes);
  const isHalf = (value: Value | undefined): boolean =>
    !!value && shapes.typeOf(value).kind === "tensor" && shapes.elementTypeOf(value) === "float16";
  const rounding = allNodes(model)
    .filter((node) => node.outputs.some(isHalf) && (node.opType.startsWith("Cast") || !onlyMoves(node)))
    .map((node) => ({ node, halves: node.outputs.map(isHalf), terms: termsOf(shapes, node) }));
  const editor = new Editor(model);
  const widened = convert(editor, { to: "float", treatmentOf: () => "convert", keepsCasts: true }).nodes;
  for (const { node, halves, terms } of rounding) {
    const writer = new NodeWriter(editor, { after: node });
    for (const [index, output] of widened.has(node) ? node.outputs.entries() : []) {
      if (!output || !halves[index]) continue;
      const exact = detach(editor, node, output, "exact");
      const summed = index === 0 && terms >= FEWEST_TERMS ? withSummingError(writer, node, exact, terms) : exact;
      rounded(writer, summed, output);
    }
  }
  return model;
}

const rounded = (writer: NodeWriter, value: Value, result?: Value): Value =>
  writer.cast(writer.cast(value, "float16"), "float", result);

/**
 * Each of the `n` steps of a sum rounds the total so far. Over a random walk from 0 to the result `y`, whose terms'
 * squares add up to `q`, the mean square of that total is `(y² + q / 2) / 3`. So the error is that of rounding
 * `√(y² + q / 2)` once, times `√(n / 3)`. Taking that very rounding error needs no random numbers.
 */
function withSummingError(writer: NodeWriter, node: Node, result: Value, terms: number): Value {
  const square = (value: Value): Value => writer.op("Mul", [value, value]);
  const operands = node.inputs.filter((input) => input !== undefined);
  const isReduction = isMean(node) || isTotal(node);
  let level = writer.op("Mul", [result, Math.sqrt(1.5)]);
  if (isProduct(node)) {
    const squares = writer.like(node, (node.is("Einsum") ? operands : operands.slice(0, 2)).map(square));
    const half = writer.op("Mul", [squares, (node.float("alpha") ?? 1) / 2]);
    level = writer.op("Sqrt", [writer.op("Add", [square(result), half])]);
  }
  const steps = isReduction && !node.is("CumSum") ? Math.max(FEWEST_TERMS, terms / REDUCING_THREADS) : terms;
  const error = writer.op("Mul", [writer.op("Sub", [rounded(writer, level), level]), Math.sqrt(steps / 3)]);
  return writer.op("Add", [result, error]);
}
