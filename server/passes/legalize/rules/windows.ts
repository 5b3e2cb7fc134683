import { type Attribute, attribute } from "../../../ir/attribute";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { withAxes } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer } from "../../../rewrite/rule";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, isWanted, needsShape, roundsIf, wouldDiffer } from "../fix";
import { overhangsOf } from "../pooling";
import { attributesWith, callLike } from "../terms";

const POOLS = ["AveragePool", "MaxPool"];

const isAverage = ({ opType }: Node): boolean => opType.endsWith("AveragePool");

/**
 * The rule pads at the end, unless that would count in an average or be as large as the kernel, or a dynamic axis may
 * be too short.
 */
const ceilModeToPads: Fix = {
  id: "ceil-mode-to-pads",
  title: "Replace each ceil_mode with padding",
  summary: "The target takes no pooling with ceil_mode.",
  changes: "rounding",
  roots: POOLS,
  match(node, context) {
    if (!node.int("ceil_mode")) return undefined;
    if ((node.string("auto_pad") ?? "NOTSET") !== "NOTSET") return wouldDiffer(node, "auto_pad decides its padding");
    const overhangs = overhangsOf(node, context);
    if (node.int("count_include_pad") && overhangs.some(({ extra }) => extra > 0)) {
      return wouldDiffer(node, "the added padding would count in the average");
    }
    // ONNX Runtime rounds a negative count of steps toward 0, so the padded form would get a window there.
    if (overhangs.some(({ mayHaveNoWindow }) => mayHaveNoWindow)) return needsShape(inputOf(node), "the spatial sizes");
    const own = node.ints("pads") ?? [];
    const starts = overhangs.map((_, axis) => own[axis] ?? 0);
    const ends = overhangs.map(({ extra }, axis) => (own[axis + overhangs.length] ?? 0) + extra);
    if (node.ints("kernel_shape")?.some((size, axis) => (ends[axis] ?? 0) >= size)) {
      return wouldDiffer(node, "the padding would be as large as the kernel");
    }
    const attributes = attributesWith(node, [attribute.ints("pads", [...starts, ...ends])], "ceil_mode");
    return offer(
      "Replace ceil_mode with padding at the end",
      callLike(node, node.inputs, attributes),
      roundsIf(isAverage(node)),
    );
  },
};

const HEIGHT = 2;

/** The attribute of the 2-D form, whose first spatial axis has length 1. */
function lifted(source: Attribute): Attribute {
  if (source.kind !== "ints") return source;
  const neutral = source.name === "pads" || source.name === "output_padding" ? 0n : 1n;
  return { ...source, value: source.value.flatMap((entry) => [neutral, entry]) };
}

function withHeight(value: Value, context: Context): Term {
  const weight = context.isPrivate(value) ? context.constant(value) : undefined;
  return weight?.with({ dims: weight.dims.toSpliced(HEIGHT, 0, 1) }) ?? withAxes(context, "Unsqueeze", value, [HEIGHT]);
}

/** The rule puts the 2-D form between Unsqueeze and Squeeze, unless a pool's indices are read. */
const liftTo2d: Fix = {
  id: "lift-to-2d",
  title: "Run each 1-D convolution and pooling in 2-D",
  summary: "The target takes convolutions and poolings in two dimensions only.",
  changes: "rounding",
  roots: ["Conv", "ConvTranspose", ...POOLS, "GlobalAveragePool", "GlobalMaxPool"],
  match(node, context) {
    if (context.rank(inputOf(node)) !== 3 || isWanted(node.outputs[1], context)) return undefined;
    if ((node.ints("output_shape")?.length ?? 1) !== 1) return undefined;
    const inputs = node.inputs.map((input, index) => (input && index < 2 ? withHeight(input, context) : input));
    const result = op(node.opType, inputs, ...node.attributes.map(lifted));
    return offer(
      `Run the ${node.opType} in its 2-D form`,
      withAxes(context, "Squeeze", result, [HEIGHT]),
      roundsIf(isAverage(node)),
    );
  },
};

export const windowFixes = [ceilModeToPads, liftTo2d];
