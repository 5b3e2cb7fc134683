import { formatShape, sameDim, sameShape } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf, refuse } from "../rule";
import { int64s, op } from "../term";
import { keepsShape } from "./operands";
import { constantTarget, isNeverZero, viewAs, viewBehind, viewOperators } from "./views";

const dropNoOpReshape = defineRule({
  id: "drop-no-op-reshape",
  title: "Remove the reshapes that change nothing",
  summary: "A value is reshaped to the shape that it has.",
  changes: "nothing",
  roots: viewOperators,
  match(node, context) {
    const [from, to] = [context.shape(inputOf(node)), context.shape(outputOf(node))];
    if (!from || from.length !== to?.length) return undefined;
    // A reshape keeps the number of elements, so if all sizes but one agree and are not 0, that one agrees too.
    const agreeing = from.filter((dim, axis) => sameDim(dim, to[axis] ?? NaN));
    const isSame = sameShape(from, to) || (agreeing.length === from.length - 1 && agreeing.every(isNeverZero));
    return isSame ? offer(`Remove the ${node.opType} to the same shape`, inputOf(node)) : undefined;
  },
});

/** A Reshape with a -1 fails if any other size is 0, so on a run that succeeds none is. */
function provesNotZero(node: Node, context: Context): (axis: number) => boolean {
  const entries = node.is("Reshape") ? context.shapes.contentsOf(inputOf(node, 1)) : undefined;
  const open = entries?.indexOf(-1) ?? -1;
  return (axis) => open >= 0 && axis !== open;
}

/** Whether a Reshape's target means the same for any input with that many elements. */
function ignoresInputShape(node: Node, context: Context): boolean {
  if (!node.is("Reshape")) return false;
  const entries = context.shapes.contentsOf(inputOf(node, 1));
  return node.int("allowzero") === 1 || (entries?.every((entry) => entry === -1 || isNeverZero(entry)) ?? false);
}

const LONGEST_CHAIN = 8;

/** The inputs of `view` and of the views before it. A long chain may undo itself though no two of its links merge. */
function sourcesBehind(view: Node, context: Context): Value[] {
  const sources: Value[] = [];
  let link: Node | undefined = view;
  while (link && sources.length < LONGEST_CHAIN) {
    sources.push(inputOf(link));
    link = viewBehind(inputOf(link), context);
  }
  return sources;
}

const HIDES_MASK = "ONNX Runtime's transformer optimizer recognizes an attention mask by its two Unsqueeze nodes.";

/** BERT's mask is `(1 - Cast(Unsqueeze(Unsqueeze(mask)))) * fill`. Some exporters leave out the Cast. */
function isAttentionMask(first: Node, second: Node, context: Context): boolean {
  if (!first.is("Unsqueeze") || !second.is("Unsqueeze") || context.rank(inputOf(first)) !== 2) return false;
  const readers = [...outputOf(second).readers];
  return readers.some(
    (node) => node.is("Sub") || (node.is("Cast") && [...outputOf(node).readers].some((next) => next.is("Sub"))),
  );
}

/**
 * On the two Unsqueeze nodes of an attention mask the rule waits to be chosen, because ONNX Runtime's transformer
 * optimizer would then fuse no attention.
 */
const mergeReshapes = defineRule({
  id: "merge-reshapes",
  title: "Merge the chains of reshapes",
  summary: "Of a chain of Reshape, Flatten, Squeeze and Unsqueeze nodes, only the last shape matters.",
  changes: "nothing",
  roots: viewOperators,
  refusals: {
    "reshape-copies-size": "The second of two reshapes may copy a size that only the first one's result has.",
  },
  match(node, context) {
    const first = viewBehind(inputOf(node), context);
    if (!first) return undefined;
    const source = inputOf(first);
    const [from, to] = [context.shape(source), context.shape(outputOf(node))];
    const title = `Reshape ${quoted(source.name)} in one step`;
    const origin = sourcesBehind(first, context).find((value) => keepsShape(node, value, context));
    if (origin) return offer("Remove the reshapes, which undo each other", origin);
    const view = to && viewAs(source, from, to, context);
    if (view) return offer(title, view, { hinders: isAttentionMask(first, node, context) ? HIDES_MASK : undefined });
    const target = to && constantTarget(from, to, provesNotZero(node, context));
    if (target) return offer(title, op("Reshape", [source, int64s(target)]));
    if (ignoresInputShape(node, context)) {
      return offer(title, op("Reshape", [source, inputOf(node, 1)], ...node.attributes));
    }
    if (!node.is("Reshape")) return undefined;
    const message = `A 0 in the target of ${quoted(node.label)} would copy a size from the result of ${quoted(first.label)}.`;
    return refuse("reshape-copies-size", first, message);
  },
});

const fixReshapeTarget = defineRule({
  id: "constant-reshape-target",
  title: "Give the reshapes constant targets",
  summary: "The computed target of a Reshape can be a constant, with 0 and -1 for its symbolic sizes.",
  changes: "nothing",
  roots: ["Reshape"],
  refusals: { "reshape-target-symbolic": "A computed target has symbolic sizes that 0 and -1 cannot safely express." },
  match(node, context) {
    const [data, computed] = [inputOf(node), inputOf(node, 1)];
    const to = context.shape(outputOf(node));
    if (!to || !computed.producer || context.constant(computed)) return undefined;
    const target = constantTarget(context.shape(data), to, provesNotZero(node, context));
    if (target) return offer(`Reshape to the constant [${target.join()}]`, op("Reshape", [data, int64s(target)]));
    const message =
      `The target of ${quoted(node.label)} stays computed. A constant can express ${formatShape(to)} only with ` +
      "one -1, and only if no other size can be 0.";
    return refuse("reshape-target-symbolic", computed, message, "Fixing a dimension would settle it.");
  },
});

export const reshapeRules = [dropNoOpReshape, mergeReshapes, fixReshapeTarget];
