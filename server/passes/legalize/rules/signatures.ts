// Fixes that keep the operator, and change only its attributes, operands or outputs.
import { isStatic } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import type { ElementType } from "../../../ir/element-type";
import type { Value } from "../../../ir/value";
import { scaled } from "../../../ops/derived/scaling";
import { transpose } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer } from "../../../rewrite/rule";
import { op, opWithOutputs, type Term } from "../../../rewrite/term";
import { type Fix, forTypes, isWanted } from "../fix";
import { attributesWith, callLike, scalar } from "../terms";

// BatchNormalization is not here, because before opset 14 its number of outputs says whether it trains.
/** The rule drops such outputs, except those of a BatchNormalization. */
const removeUnusedOutput: Fix = {
  id: "remove-unused-output",
  title: "Remove the optional outputs that nothing reads",
  summary: "The target refuses a node for an optional output that nothing reads.",
  changes: "nothing",
  roots: ["MaxPool", "LayerNormalization", "GRU", "LSTM", "RNN", "Unique"],
  match(node, context) {
    const count = node.outputs.findLastIndex((output) => isWanted(output, context)) + 1;
    if (count === 0 || !node.outputs.slice(count).some(Boolean)) return undefined;
    // `storage_order` only says how MaxPool's indices are counted, so it goes with them.
    const attributes = attributesWith(node, [], "storage_order");
    return offer("Remove the unused optional outputs", opWithOutputs(count, node.opType, node.inputs, ...attributes));
  },
};

const misreadDefaults = new Map([
  ["Trilu", attribute.int("upper", 1)],
  ["RoiAlign", attribute.int("sampling_ratio", 0)],
]);

/** The rule writes `upper` of Trilu, `sampling_ratio` of RoiAlign, or `kernel_shape` of Conv. */
const writeDefaultAttribute: Fix = {
  id: "write-default-attribute",
  title: "Write out the defaults that the target misreads",
  summary: "The target assumes another default for an attribute than ONNX does.",
  changes: "nothing",
  roots: [...misreadDefaults.keys(), "Conv", "com.microsoft.FusedConv"],
  match(node, context) {
    const kernel = context.shape(node.inputs[1])?.slice(2);
    const fallback = misreadDefaults.get(node.opType) ?? (isStatic(kernel) && attribute.ints("kernel_shape", kernel));
    if (!fallback || node.attribute(fallback.name)) return undefined;
    return offer(`Write out ${fallback.name}`, callLike(node, node.inputs, attributesWith(node, [fallback])));
  },
};

function times(value: Value, factor: number, type: ElementType, context: Context): Term {
  if (factor === 1) return value;
  const weight = context.isPrivate(value) ? context.constant(value) : undefined;
  if (!weight) return op("Mul", [value, scalar(type, factor)]);
  return scaled(weight, { run: Math.max(1, weight.elementCount), factorOf: () => factor });
}

/** The rule moves the factors into constant operands or a Mul, except in float16, where that can overflow. */
const foldGemmFactors: Fix = {
  id: "fold-gemm-factors",
  title: "Move each Gemm's factors into its operands",
  summary: "The target takes no Gemm whose alpha or beta is not 1.",
  changes: "rounding",
  roots: ["Gemm"],
  match(node, context) {
    const [alpha, beta] = [node.float("alpha") ?? 1, node.float("beta") ?? 1];
    if (alpha === 1 && beta === 1) return undefined;
    const [a, b, c] = [inputOf(node, 0), inputOf(node, 1), node.inputs[2]];
    // In 16 bits, a scaled operand can overflow or vanish where the product does not.
    return forTypes(["float", "double"], a, context, (type) => {
      const factors = context.constant(b) ? [a, times(b, alpha, type, context)] : [times(a, alpha, type, context), b];
      // Runtimes do not read C when beta is 0, so not even its NaNs count.
      const bias = c && (beta !== 0 || context.opset < 11) ? times(c, beta, type, context) : undefined;
      const attributes = attributesWith(node, [], "alpha", "beta");
      return offer("Move alpha and beta into the operands", callLike(node, [...factors, bias], attributes));
    });
  },
};

/** The rule replaces `transA` with a Transpose. */
const transposeGemmInput: Fix = {
  id: "transpose-gemm-input",
  title: "Replace each Gemm's transA with a Transpose",
  summary: "The target takes no Gemm that transposes A.",
  changes: "nothing",
  roots: ["Gemm"],
  match(node) {
    if (!node.int("transA")) return undefined;
    const inputs = [transpose(inputOf(node), [1, 0]), ...node.inputs.slice(1)];
    return offer("Replace transA with a Transpose", callLike(node, inputs, attributesWith(node, [], "transA")));
  },
};

/** `X`, `initial_h` and `initial_c`. The other inputs have no axis that the layout moves. */
const BATCH_FIRST_INPUTS = [0, 5, 6];

/** The rule puts the time-major form between Transpose nodes. */
const recurrentToTimeMajor: Fix = {
  id: "recurrent-to-time-major",
  title: "Run each recurrent operator in time-major order",
  summary: "The target refuses or ignores the batch-first layout of a GRU, an LSTM or an RNN.",
  changes: "nothing",
  roots: ["GRU", "LSTM", "RNN"],
  match(node) {
    if (!node.int("layout")) return undefined;
    const swapped = (data: Term): Term => transpose(data, [1, 0, 2]);
    const inputs = node.inputs.map((input, index) =>
      input && BATCH_FIRST_INPUTS.includes(index) ? swapped(input) : input,
    );
    const results = callLike(node, inputs, attributesWith(node, [], "layout"));
    // `Y` goes from [time, direction, batch, hidden] to [batch, time, direction, hidden].
    const restored = results.map((result, index) => (index === 0 ? transpose(result, [2, 0, 1, 3]) : swapped(result)));
    return offer("Transpose to time-major order, and back", restored);
  },
};

export const signatureFixes = [
  removeUnusedOutput,
  writeDefaultAttribute,
  foldGemmFactors,
  transposeGemmInput,
  recurrentToTimeMajor,
];
