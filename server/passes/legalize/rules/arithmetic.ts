import type { ElementType } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { withAxes } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, outputOf } from "../../../rewrite/rule";
import { int64s, op, type Term } from "../../../rewrite/term";
import { type Fix, forTypes, needsConstant, NUMBERS, REALS, roundsIf } from "../fix";
import { LARGEST_FLOAT, range, scalar } from "../terms";

const negated = (data: Term, type: ElementType): Term => op("Mul", [data, scalar(type, -1)]);

/** From left to right, which is the order in which runtimes add. */
function chainOf(opType: string, node: Node): Term {
  return node.inputs.slice(1).reduce<Term>((result, input) => op(opType, [result, input]), inputOf(node));
}

/** A runtime may add float16 in more bits, and round only the total. */
const isHalfSum = (node: Node, context: Context): boolean =>
  node.is("Sum") && node.inputs.length > 2 && context.elementType(inputOf(node)) === "float16";

const negToMul: Fix = {
  id: "neg-to-mul",
  title: "Replace each Neg with a Mul",
  summary: "The target takes a Mul by -1, but no Neg.",
  changes: "nothing",
  roots: ["Neg"],
  match: (node, context) =>
    forTypes(NUMBERS, inputOf(node), context, (type) => offer("Multiply by -1", negated(inputOf(node), type))),
};

// The lowest integer has no negative, so this is for reals alone.
/** The rule leaves integers alone, because their lowest value has no negative. */
const minToMax: Fix = {
  id: "min-to-max",
  title: "Replace each Min with a negated Max",
  summary: "The target takes Max and Mul, but no Min.",
  changes: "nothing",
  roots: ["Min"],
  match: (node, context) =>
    forTypes(REALS, inputOf(node), context, (type) => {
      const inputs = node.inputs.map((input) => input && negated(input, type));
      return offer("Negate the Max of the negated inputs", negated(op("Max", inputs), type));
    }),
};

const chainVariadic: Fix = {
  id: "chain-variadic",
  title: "Split each Sum, Max and Min into nodes of two inputs",
  summary: "The target takes a Sum, Max or Min only with two inputs.",
  changes: "rounding",
  roots: ["Sum", "Max", "Min"],
  match: (node, context) =>
    node.inputs.length === 2
      ? undefined
      : offer(
          `Use ${node.opType} on two inputs at a time`,
          chainOf(node.opType, node),
          roundsIf(isHalfSum(node, context)),
        ),
};

const sumToAdd: Fix = {
  id: "sum-to-add",
  title: "Replace each Sum with Add",
  summary: "The target takes Add, but no Sum.",
  changes: "rounding",
  roots: ["Sum"],
  match: (node, context) =>
    forTypes(REALS, inputOf(node), context, () =>
      offer("Use Add", chainOf("Add", node), roundsIf(isHalfSum(node, context))),
    ),
};

/** An absent bound is the type's last finite number, so even then Clip lets no infinity through. */
function largestOf(type: ElementType, opset: number): number {
  if (type === "float16") return 65504;
  return type === "double" && opset >= 11 ? Number.MAX_VALUE : LARGEST_FLOAT;
}

/** The bounds must be constants. */
const clipToMaxMin: Fix = {
  id: "clip-to-max-min",
  title: "Replace each Clip with Max and Min",
  summary: "The target takes Max and Min, but no Clip with these bounds.",
  changes: "nothing",
  roots: ["Clip"],
  since: 8,
  match: (node, context) =>
    forTypes(REALS, inputOf(node), context, (type) => {
      // Clip ignores a bound that is NaN, while Max and Min pass it on.
      const unknown = node.inputs.slice(1).find((bound) => bound && Number.isNaN(context.scalar(bound) ?? NaN));
      if (unknown) return needsConstant(unknown);
      const largest = largestOf(type, context.opset);
      const low = context.scalar(node.inputs[1]) ?? node.float("min") ?? -largest;
      const high = context.scalar(node.inputs[2]) ?? node.float("max") ?? largest;
      const raised = op("Max", [inputOf(node), scalar(type, low)]);
      return offer("Use Max, then Min", op("Min", [raised, scalar(type, high)]));
    }),
};

/** The rule repeats the input that is broadcast, which needs a static batch. */
const tileBroadcast: Fix = {
  id: "tile-broadcast",
  title: "Repeat the inputs that are broadcast over the batch",
  summary: "The target is right only if both inputs have every item of the batch.",
  changes: "nothing",
  roots: ["Add", "Mul"],
  match(node, context) {
    const batch = context.shape(outputOf(node))?.at(-3);
    const shapes = node.inputs.map((input) => context.shape(input) ?? []);
    const index = shapes.findIndex((shape) => (shape.at(-3) ?? 1) === 1 && (shape.at(-2) ?? 1) !== 1);
    const rank = shapes[index]?.length;
    if (typeof batch !== "number" || batch === 1 || rank === undefined) return undefined;
    const shared = rank < 3 ? withAxes(context, "Unsqueeze", inputOf(node, index), [0]) : inputOf(node, index);
    const repeats = range(0, Math.max(rank, 3)).fill(1).with(-3, batch);
    const inputs = node.inputs.map((input, place) => (place === index ? op("Tile", [shared, int64s(repeats)]) : input));
    return offer("Repeat the shared input with Tile", op(node.opType, inputs));
  },
};

export const arithmeticFixes = [tileBroadcast, negToMul, sumToAdd, chainVariadic, minToMax, clipToMaxMin];
