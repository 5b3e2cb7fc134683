import { isOverridable, storedTensor } from "../../analysis/literals";
import { Tensor } from "../../ir/tensor";
import { quoted } from "../../ir/wording";
import { defineRule, inputOf, offer, outputOf, refuse } from "../rule";
import { op } from "../term";
import { fitsInto, isFloat, keepsShape, operandOrders, uniformValue } from "./operands";
import { zeroSignWitness } from "./zero-sign";

/** A Dropout stays if it trains, or if its mask is read. */
const dropIdentity = defineRule({
  id: "drop-identity",
  title: "Remove the nodes that only copy",
  summary: "A node only copies its input: an Identity, a Dropout at inference, or a Concat, Split or Sum of one.",
  changes: "nothing",
  roots: ["Identity", "Dropout", "Concat", "Split", "Sum", "Mean", "Min", "Max"],
  since: 1,
  match(node, context) {
    const copies = node.is("Dropout")
      ? !context.facts.isRandom(node) && !context.isNeeded(node.outputs[1])
      : (node.is("Split") ? node.outputs : node.inputs).length === 1;
    return copies ? offer(`Remove the ${node.opType}`, inputOf(node)) : undefined;
  },
});

const neutralElements: Readonly<Record<string, number>> = {
  Add: 0,
  Sub: 0,
  Mul: 1,
  Div: 1,
  Pow: 1,
  And: 1,
  Or: 0,
  Xor: 0,
};

/** x + 0, x - 0, x * 1, x / 1, x ^ 1, x and true, x or false. */
const dropNoOpArithmetic = defineRule({
  id: "drop-no-op-arithmetic",
  title: "Remove the arithmetic that changes nothing",
  summary: "A value is combined with the operator's neutral element, as in x * 1.",
  changes: "nothing",
  roots: Object.keys(neutralElements),
  refusals: {
    "neutral-operand-broadcasts": "An operand such as 0 or 1 leaves the numbers alone, but may enlarge the shape.",
    "neutral-operand-overridable": "An operand is 0 or 1 only by default, and a caller can override it.",
    "zero-sign-matters": "Adding 0.0 turns -0.0 into 0.0, and a later node may tell the two apart.",
  },
  match(node, context) {
    const neutral = neutralElements[node.opType];
    for (const [value, other] of operandOrders(node)) {
      if (isOverridable(context.model, other)) {
        const fallback = storedTensor(other);
        if (fallback?.elementCount !== 1 || fallback.problem || fallback.numbers()?.[0] !== neutral) continue;
        const message = `${quoted(other.name)} is ${neutral} only until a caller overrides it.`;
        return refuse("neutral-operand-overridable", other, message);
      }
      const element = uniformValue(other, context);
      if (element === undefined || element !== neutral) continue;
      if (!fitsInto(other, value, context) && !keepsShape(node, value, context)) {
        if (context.constant(value)) continue;
        const message = `${quoted(other.name)} is all ${neutral}, but its shape may enlarge that of ${quoted(value.name)}.`;
        return refuse("neutral-operand-broadcasts", other, message);
      }
      const changesZero = node.is("Add") ? Object.is(element, 0) : node.is("Sub") && Object.is(element, -0);
      const changesZeroSign = changesZero && isFloat(context.elementType(other));
      const witness = changesZeroSign && zeroSignWitness(outputOf(node), context);
      if (!witness) return offer(`Remove the ${node.opType} with ${neutral}`, value, { changesZeroSign });
      const message = `${quoted(node.label)} turns -0.0 into 0.0, which may matter at or after ${quoted(witness.label)}.`;
      return refuse("zero-sign-matters", witness, message);
    }
    return undefined;
  },
});

/** The Where stays if its other inputs may enlarge the result. */
const selectBranch = defineRule({
  id: "drop-no-op-where",
  title: "Remove the Where nodes that always choose alike",
  summary: "A Where has a condition that is the same everywhere, or the same value on both sides.",
  changes: "nothing",
  roots: ["Where"],
  match(node, context) {
    const truth = node.inputs[1] === node.inputs[2] ? 1 : uniformValue(inputOf(node), context);
    if (truth === undefined) return undefined;
    const chosen = inputOf(node, truth === 0 ? 2 : 1);
    const fits = node.inputs.every((other) => other === chosen || (other && fitsInto(other, chosen, context)));
    return fits || keepsShape(node, chosen, context) ? offer(`Use ${quoted(chosen.name)} directly`, chosen) : undefined;
  },
});

const dropNoOpExpand = defineRule({
  id: "drop-no-op-expand",
  title: "Remove the Expand, Tile and Pad nodes that add nothing",
  summary: "An Expand, Tile or Pad adds nothing to its input.",
  changes: "nothing",
  roots: ["Expand", "Tile", "Pad"],
  match(node, context) {
    const data = inputOf(node);
    const amounts = context.list(node, "pads", 1);
    const addsNothing = node.is("Pad")
      ? amounts?.every((pad) => pad === 0)
      : keepsShape(node, data, context) || (node.is("Tile") && amounts?.every((count) => count === 1));
    return addsNothing ? offer(`Remove the ${node.opType}, which adds nothing`, data) : undefined;
  },
});

/** The ways to map coordinates under which a scale of 1 maps each to itself. */
const centredModes = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"];

/** A Resize stays if it crops or shifts coordinates. */
const dropNoOpResize = defineRule({
  id: "drop-no-op-resize",
  title: "Remove the resizes to the same size",
  summary: "A Resize has a scale of 1 on every axis.",
  changes: "nothing",
  roots: ["Resize"],
  since: 11,
  match(node, context) {
    const [data, , scales, sizes] = node.inputs;
    if (!data || !centredModes.includes(node.string("coordinate_transformation_mode") ?? "half_pixel"))
      return undefined;
    const isStretched = (node.string("keep_aspect_ratio_policy") ?? "stretch") === "stretch";
    // An empty list stands for an omitted one. A scale of 1.2 can keep a small size, and still moves the samples.
    const hasSizes = sizes !== undefined && context.shape(sizes)?.[0] !== 0;
    const isSame = hasSizes ? isStretched && keepsShape(node, data, context) : uniformValue(scales, context) === 1;
    return isSame ? offer("Remove the Resize, whose scale is 1", data) : undefined;
  },
});

const broadcastingOperators = ["Add", "Sub", "Mul", "Div", "And", "Or", "Equal", "Greater", "Less", "Where"];

/** f(Expand(x), y) = f(x, y), when y has the result's shape anyway. Another operand must have the full shape. */
const dropExpandBeforeBroadcast = defineRule({
  id: "drop-expand-before-broadcast",
  title: "Leave the expanding to broadcasting",
  summary: "An operand is expanded to a shape that the operator would broadcast it to anyway.",
  changes: "nothing",
  roots: broadcastingOperators,
  match(node, context) {
    for (const [index, value] of node.inputs.entries()) {
      const expand = context.producer(value, "Expand", "ConstantOfShape");
      if (!expand || !node.inputs.some((other) => other && other !== value && keepsShape(node, other, context)))
        continue;
      const fill = expand.tensor("value") ?? Tensor.of("float", [1], new Float32Array(1));
      const small = expand.is("Expand") ? inputOf(expand) : fill.with({ dims: [] });
      if (fill.problem !== undefined || fill.elementCount !== 1) continue;
      const inputs = node.inputs.map((input, slot) => (slot === index ? small : input));
      return offer(`Skip the ${expand.opType} ${quoted(expand.label)}`, op(node.opType, inputs, ...node.attributes));
    }
    return undefined;
  },
});

const involutions = ["Neg", "Not"];
const idempotents = ["Abs", "Ceil", "Floor", "Relu", "Round", "Sign"];

/** f(f(x)) is x for an involution, and f(x) for an idempotent f. */
const dropRepeatedOperator = defineRule({
  id: "drop-repeated-operator",
  title: "Remove the operators that are applied twice",
  summary: "An operator undoes or repeats itself, as in Not(Not(x)) or Relu(Relu(x)).",
  changes: "nothing",
  roots: [...involutions, ...idempotents],
  match(node, context) {
    const first = context.producer(inputOf(node), node.opType);
    if (!first) return undefined;
    return involutions.includes(node.opType)
      ? offer(`Remove both ${node.opType} nodes`, inputOf(first))
      : offer(`Remove the second ${node.opType}`, inputOf(node));
  },
});

/** Where(Not(c), a, b) = Where(c, b, a). The Not must have no other reader. */
const swapWhere = defineRule({
  id: "fuse-not-into-where",
  title: "Swap the sides of Where instead of negating",
  summary: "The condition of a Where is negated, and swapping its sides does the same.",
  changes: "nothing",
  roots: ["Where"],
  match(node, context) {
    const not = context.producer(inputOf(node), "Not");
    if (!not || !context.isPrivate(inputOf(node))) return undefined;
    return offer("Swap the sides and drop the Not", op("Where", [inputOf(not), inputOf(node, 2), inputOf(node, 1)]));
  },
});

export const noOpRules = [
  dropIdentity,
  dropNoOpArithmetic,
  selectBranch,
  dropNoOpExpand,
  dropNoOpResize,
  dropRepeatedOperator,
];

/** These keep their root, so they are tried only after folding and merging have had their turn. */
export const bypassRules = [dropExpandBeforeBroadcast, swapWhere];
