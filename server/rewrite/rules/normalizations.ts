import { isStatic, type Shape } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import { elementCountOf } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { tensorOfNumbers } from "../../ops/evaluate";
import type { Context } from "../context";
import { defineRule, inputOf, type Match, offer, outputOf, refuse, type Rule } from "../rule";
import { describeFault, runtimeFaults } from "../runtime-faults/table";
import { op } from "../term";
import { allDefined, fromFront, operandOrders, sameList, uniformValue } from "./operands";
import { call, either, matchesOf, named, near, type Pattern } from "./patterns";

const square = (base: Pattern): Pattern => either(call("Pow", base, near(2)), call("Mul", base, base));

/** `value / sqrt(mean(value ^ 2) + epsilon)`. */
function normalized(value: Pattern): Pattern {
  const variance = call("Add", call("ReduceMean", square(value)), named("epsilon"));
  const root = call("Sqrt", variance);
  const inverse = either(call("Reciprocal", root), call("Div", near(1), root), call("Pow", variance, near(-0.5)));
  return either(call("Div", value, root), call("Mul", value, inverse));
}

const x = named("x");
export const centred = call("Sub", x, call("ReduceMean", x));

/** The first axis that a mean reduces, if it reduces that and all after it, and keeps them. */
function firstAxisOf(mean: Node, rank: number, context: Context): number | undefined {
  const listed = context.list(mean, "axes", 1);
  const axes = listed && allDefined(listed.map((axis) => fromFront(axis, rank)))?.sort((a, b) => a - b);
  const areLast = axes?.every((axis, index) => axis === rank - axes.length + index);
  return areLast && (mean.int("keepdims") ?? 1) === 1 ? axes?.[0] : undefined;
}

const MAX_ELEMENTS = 1 << 16;

export function fuseNormalization(
  opType: string,
  pattern: Pattern,
  node: Node,
  context: Context,
): Match<"not-last-axes" | "loses-variance"> {
  for (const { values, nodes } of matchesOf(pattern, outputOf(node), context)) {
    const [shape, epsilon] = [context.shape(values.x), context.scalar(values.epsilon)];
    // The operator computes its statistics in single precision, which would lose something of a double.
    const type = context.elementType(values.x);
    if (!shape || epsilon === undefined || (type !== "float" && type !== "float16")) continue;
    if (context.rank(outputOf(node)) !== shape.length) continue;
    const means = nodes.filter((each) => each.is("ReduceMean"));
    const axes = means.map((mean) => firstAxisOf(mean, shape.length, context));
    const [axis] = axes;
    if (axis === undefined || axes.some((other) => other !== axis)) {
      const message = `${quoted(node.label)} is no ${opType}: its means must all reduce the same last axes, and keep them.`;
      return refuse("not-last-axes", means[axes.indexOf(undefined)] ?? node, message);
    }
    const dims: Shape = shape.slice(axis);
    if (!isStatic(dims)) continue;
    const count = elementCountOf(dims);
    if (count === 0 || count > MAX_ELEMENTS) continue;
    const attributes = [attribute.int("axis", axis - shape.length), attribute.float("epsilon", epsilon)];
    const hasGain = values.gain !== undefined;
    if (hasGain && !suitsAxes(values.gain, dims, context)) continue;
    const next = hasGain ? undefined : readerWithParameter(node, "Mul", dims, context);
    // The fusion is better made at that Mul, unless it multiplies by 1 and is about to go.
    if (next && uniformValue(next.parameter, context) !== 1) continue;
    if (
      opType === "LayerNormalization" &&
      !isFusedByRuntime(nodes, next?.node ?? (hasGain ? node : undefined), dims, context)
    ) {
      const fault = describeFault(runtimeFaults["normalization-far-from-zero"]);
      return refuse("loses-variance", node, `${quoted(node.label)} stays spelled out. ${fault}.`);
    }
    const gain = values.gain ?? tensorOfNumbers(type, dims, new Float32Array(count).fill(1));
    return offer(`Fuse ${nodes.length} nodes into ${opType}`, op(opType, [values.x, gain], ...attributes), {
      absorbs: nodes,
    });
  }
  return undefined;
}

function suitsAxes(parameter: Value | undefined, dims: readonly number[], context: Context): boolean {
  const shape = context.shape(parameter);
  return isStatic(shape) && sameList(shape, dims);
}

/** The node that alone reads the result, and combines it with a gain or a bias for the normalized axes. */
function readerWithParameter(
  from: Node,
  opType: "Mul" | "Add",
  dims: readonly number[],
  context: Context,
): { node: Node; parameter: Value } | undefined {
  const node = context.soleReader(outputOf(from), opType);
  const parameter = node?.inputs.find((input) => input !== outputOf(from) && suitsAxes(input, dims, context));
  return node && parameter && { node, parameter };
}

/** ONNX Runtime forms the operator by itself from a Pow, a Div by the root, a gain and a bias, so fusing those loses nothing. */
function isFusedByRuntime(
  nodes: readonly Node[],
  scaling: Node | undefined,
  dims: readonly number[],
  context: Context,
): boolean {
  const isUsual = nodes.every((node) => node === scaling || !node.is("Mul"));
  return isUsual && !!scaling && readerWithParameter(scaling, "Add", dims, context) !== undefined;
}

const withGain = (core: Pattern): Pattern => either(call("Mul", core, named("gain")), core);
export const layerNormalization = withGain(normalized(centred));
export const rmsNormalization = withGain(normalized(x));

function normalizationRule(id: string, opType: string, pattern: Pattern): Rule {
  return defineRule({
    id,
    title: `Fuse each decomposed ${opType}`,
    summary: `Several nodes spell out ${opType}.`,
    changes: "rounding",
    roots: ["Mul", "Div"],
    forms: opType,
    refusals: {
      "not-last-axes": "Nodes look like a normalization, but their means do not reduce and keep the last axes.",
      "loses-variance":
        "Nodes spell out a LayerNormalization that ONNX Runtime would compute less exactly as one operator.",
    },
    match: (node, context) => fuseNormalization(opType, pattern, node, context),
  });
}

/** The rule needs opset 17, and leaves doubles alone. */
const fuseLayerNormalization = normalizationRule("fuse-layer-normalization", "LayerNormalization", layerNormalization);

/** The rule needs opset 23, and leaves doubles alone. */
const fuseRmsNormalization = normalizationRule("fuse-rms-normalization", "RMSNormalization", rmsNormalization);

/** The bias must have the shape of the gain. */
const fuseNormalizationBias = defineRule({
  id: "fuse-normalization-bias",
  title: "Move the biases into LayerNormalization",
  summary: "An Add follows a LayerNormalization that has no bias.",
  // A kernel may scale and add with one fused multiply-add.
  changes: "rounding",
  roots: ["Add"],
  match(node, context) {
    for (const [value, bias] of operandOrders(node)) {
      const layer = context.producer(value, "LayerNormalization");
      if (!layer || layer.outputs.length > 1 || !context.isPrivate(value)) continue;
      const dims = context.shape(value)?.slice(layer.int("axis") ?? -1);
      if (!isStatic(dims) || !suitsAxes(bias, dims, context)) continue;
      if (layer.inputs[2] && uniformValue(layer.inputs[2], context) !== 0) continue;
      const fused = op(layer.opType, [inputOf(layer), inputOf(layer, 1), bias], ...layer.attributes);
      return offer(`Make it the bias of ${quoted(layer.label)}`, fused, { absorbs: [layer] });
    }
    return undefined;
  },
});

export const normalizationRules = [fuseLayerNormalization, fuseRmsNormalization, fuseNormalizationBias];
