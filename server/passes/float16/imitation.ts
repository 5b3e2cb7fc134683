// ONNX Runtime computes float16 in float32 on a CPU, which hides overflow and most of the error. This makes a float32
// model that errs as a GPU does: it rounds each float16 result, and adds the error of the steps inside each kernel.
// The constants are fitted to the WebGPU provider, and test/conformance/float16.test.ts holds them to it.
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import type { Sizes } from "../../analysis/unnamed-dims";
import { Editor } from "../../ir/editor";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { tensorType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { convert, detach } from "./convert";
import { NodeWriter } from "./node-writer";
import { isProduct, onlyMoves } from "./operators";
import { EQUAL_TERM_LOSS, isMean, isTotal, SMALL_TERM_LOSS, termsOf } from "./sums";

/** The noise of a shorter sum is within 3 dB of one rounding's. */
const FEWEST_TERMS = 4;
/** A longer reduction is added in a tree. */
const MOST_REDUCING_STEPS = 64;
/** These kernels err as a sum of this many terms does. */
const STEPS = new Map(Object.entries({ Softmax: 40, LogSoftmax: 40, Exp: 200, BatchNormalization: 8, Gelu: 16 }));
/** These kernels end by subtracting from 1, so they err as a number of this size does, however small their result. */
const OFFSETS = new Map(Object.entries({ Erf: 5, Tanh: 0.3 }));

/** The spacing of float16 numbers halfway through a sum, as a share of its result. */
const SPACING = 5e-4;
const FEWEST_STAGNATING_TERMS = 128;
/** WebAssembly cannot skip the search for memory to reuse, whose time is quadratic in the values of known rank. */
const MOST_NODES_WITH_SHAPES = 1000;

/**
 * Edits `model`, which must then run with the runtime's optimizer off. `sizes` give the lengths of sums. `coherenceOf`
 * may tell what share of a product's terms does not cancel, which saves imitating a loss that it cannot have.
 */
export function imitateFloat16(model: Model, sizes: Sizes, coherenceOf: (node: Node) => number = () => 1): Model {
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
      const kernel = new Kernel(writer, node, exact);
      const computed =
        index > 0 ? exact : isProduct(node) ? kernel.product(terms, coherenceOf(node)) : kernel.other(terms);
      rounded(writer, computed, output);
    }
  }
  if (model.graph.nodeCount > MOST_NODES_WITH_SHAPES) hideShapes(editor);
  return model;
}

function hideShapes(editor: Editor): void {
  const { inputs, valueInfos } = editor.model.graph;
  for (const declaration of [...inputs, ...valueInfos]) {
    const { type, value } = declaration;
    if (type?.kind === "tensor" && !value.initializer)
      editor.setDeclaredType(declaration, tensorType(type.elementType, undefined));
  }
}

const rounded = (writer: NodeWriter, value: Value, result?: Value): Value =>
  writer.cast(writer.cast(value, "float16"), "float", result);

/** Adds a kernel's own error to its exact result. */
class Kernel {
  constructor(
    private readonly writer: NodeWriter,
    private readonly node: Node,
    private readonly exact: Value,
  ) {}

  /**
   * Each of the `n` steps of a sum rounds the total so far. Over a random walk from 0 to the result `y`, whose terms'
   * squares add up to `q`, the mean square of that total is `(y² + q / 2) / 3`.
   */
  product(terms: number, coherence: number): Value {
    const { writer, node, exact } = this;
    if (terms < FEWEST_TERMS) return exact;
    const [power, squares] = [this.square(exact), this.onFactors((factor) => this.square(factor))];
    const level = writer.op("Sqrt", [
      writer.op("Add", [power, writer.op("Mul", [squares, Math.abs(node.float("alpha") ?? 1) / 2])]),
    ]);
    const mayStagnate = terms >= FEWEST_STAGNATING_TERMS && (coherence > 0.9 || terms * coherence ** 1.5 > 512);
    return this.withNoise(mayStagnate ? this.stagnated(terms, power, squares) : exact, level, terms);
  }

  other(terms: number): Value {
    const { writer, node, exact } = this;
    const offset = OFFSETS.get(node.opType);
    if (offset !== undefined) return writer.op("Sub", [rounded(writer, writer.op("Add", [exact, offset])), offset]);
    const isReduction = (isMean(node) || isTotal(node)) && !node.is("CumSum");
    const steps = STEPS.get(node.opType) ?? (isReduction ? Math.min(terms, MOST_REDUCING_STEPS) : terms);
    if (steps < FEWEST_TERMS) return exact;
    // A factor below 1 keeps a finite result finite, and one that is no power of two gives it other last digits.
    const noisy = this.withNoise(exact, writer.op("Mul", [exact, Math.SQRT1_2]), 3 * steps);
    const [input] = node.inputs;
    if (!isMean(node) || !input) return noisy;
    const count = writer.sizeRatio(input, exact);
    return writer.op("Div", [rounded(writer, writer.op("Mul", [noisy, count])), count]);
  }

  /** The error of `steps` roundings is that of rounding `level` once, times `√(steps / 3)`. That needs no random numbers. */
  private withNoise(result: Value, level: Value, steps: number): Value {
    const { writer } = this;
    const error = writer.op("Sub", [rounded(writer, level), level]);
    return writer.op("Add", [result, writer.op("Mul", [error, Math.sqrt(steps / 3)])]);
  }

  /**
   * Errors do not cancel when most terms have one sign. Those below half the spacing of the total are lost, and equal
   * ones all round the same way. That holds while their spread, which is `n q / y² - 1`, is below that spacing.
   */
  private stagnated(terms: number, power: Value, squares: Value): Value {
    const { writer, exact } = this;
    const over = (dividend: Value, divisor: Value): Value =>
      writer.op("Div", [dividend, writer.op("Add", [divisor, 1e-30])]);
    const total = this.square(this.onFactors((factor) => writer.op("Abs", [factor])));
    // A bias can make the result exceed the total of the terms.
    const coherence = over(power, writer.op("Max", [total, power]));
    const spread = writer.op("Relu", [writer.op("Sub", [over(writer.op("Mul", [squares, terms]), power), 1])]);
    const likeness = writer.op("Exp", [writer.op("Mul", [spread, (-2 * Math.PI ** 2) / (SPACING * terms) ** 2])]);
    const small = writer.op("Mul", [coherence, SMALL_TERM_LOSS * terms ** 2]);
    const equal = writer.op("Mul", [writer.op("Mul", [likeness, coherence]), EQUAL_TERM_LOSS * terms]);
    return writer.op("Div", [exact, writer.op("Add", [writer.op("Add", [small, equal]), 1])]);
  }

  private square(value: Value): Value {
    return this.writer.op("Mul", [value, value]);
  }

  /** The same product of other factors, without its bias. */
  private onFactors(change: (factor: Value) => Value): Value {
    const { writer, node } = this;
    const inputs = node.inputs.filter((input) => input !== undefined);
    const factors = (node.is("Einsum") ? inputs : inputs.slice(0, 2)).map(change);
    // Before opset 11, Gemm needs its third input.
    return writer.like(node, node.is("Gemm") ? [...factors, writer.constant(0)] : factors);
  }
}
