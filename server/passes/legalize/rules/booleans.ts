// Many targets take a bool only in a Cast and as the condition of a Where, so these fixes do the rest in float.
import type { Value } from "../../../ir/value";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, outputOf } from "../../../rewrite/rule";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, forTypes, REALS } from "../fix";
import { cast, scalar } from "../terms";
import { MOVERS, withData } from "./movers";

/** A float term that is 0 exactly where the bool is false. It continues from an earlier fix without a Cast. */
function nonZeroWhere(truth: Value, context: Context): Term {
  const source = context.producer(truth, "Cast")?.inputs[0];
  return source && context.elementType(source) === "float" ? source : cast(truth, "float");
}

/** The rule puts the node between two casts. */
const moveBoolAsFloat: Fix = {
  id: "move-bool-as-float",
  title: "Move bool data as float",
  summary: "The target takes this operator for float, but not for bool.",
  changes: "nothing",
  roots: [...MOVERS, "Concat"],
  match(node, context) {
    if (context.elementType(outputOf(node)) !== "bool") return undefined;
    const asFloat = (input: Value | undefined): Term | undefined => input && nonZeroWhere(input, context);
    const moved = node.is("Concat")
      ? op("Concat", node.inputs.map(asFloat), ...node.attributes)
      : withData(node, nonZeroWhere(inputOf(node), context));
    return offer("Move the data as float, between two Casts", cast(moved, "bool"));
  },
};

/** On 0 and 1, each gives 0 exactly where the logical operator gives false. */
const ARITHMETIC = new Map([
  ["And", "Mul"],
  ["Or", "Add"],
  ["Xor", "Sub"],
  ["Not", "Sub"],
]);

const logicToArithmetic: Fix = {
  id: "logic-to-arithmetic",
  title: "Replace each And, Or, Xor and Not with arithmetic",
  summary: "The target takes arithmetic on 0 and 1, but not this logical operator.",
  changes: "nothing",
  roots: [...ARITHMETIC.keys()],
  match(node) {
    const opType = ARITHMETIC.get(node.opType) ?? "";
    const operands = node.inputs.map((input) => input && cast(input, "float"));
    const result = op(opType, node.is("Not") ? [scalar("float", 1), ...operands] : operands);
    return offer(`Use ${opType} on 0 and 1`, cast(result, "bool"));
  },
};

const isNanToEqual: Fix = {
  id: "isnan-to-equal",
  title: "Replace each IsNaN with a comparison",
  summary: "The target takes no IsNaN, and only a NaN differs from itself.",
  changes: "nothing",
  roots: ["IsNaN"],
  since: 11,
  match: (node, context) =>
    forTypes(REALS, inputOf(node), context, () =>
      offer("Compare the value with itself", op("Not", [op("Equal", [inputOf(node), inputOf(node)])])),
    ),
};

export const booleanFixes = [moveBoolAsFloat, logicToArithmetic, isNanToEqual];
