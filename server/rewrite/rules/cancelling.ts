import { sameShape, type Shape } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { transpose } from "../builders";
import type { Context } from "../context";
import { defineRule, inputOf, type Match, offer, outputOf } from "../rule";
import { op, type Term } from "../term";
import { elementwiseOperators, paddedTo, sameList } from "./operands";
import { isAscending, permutationOf } from "./transposes";
import { keepsLastAxes, viewBehind, viewOperators } from "./views";

/** A change of layout at the root that may undo earlier ones, if the nodes in between work in either layout. */
interface Relayout {
  /** The value in the root's layout, where that costs no node. */
  direct(value: Value): Term | undefined;
  /** Whether the node gives its result in the root's layout, once it has its inputs in it. */
  canCross(node: Node): boolean;
}

const MAX_NODES_CROSSED = 16;

function cancel(root: Node, relayout: Relayout, title: string, context: Context): Match<never> {
  const crossed = new Map<Node, Term | undefined>();
  const convert = (value: Value): Term | undefined => {
    const { producer } = value;
    if (!producer || crossed.has(producer)) return producer ? crossed.get(producer) : relayout.direct(value);
    const direct = relayout.direct(value);
    if (direct || crossed.size >= MAX_NODES_CROSSED || producer.outputs.length > 1) return direct;
    if (!relayout.canCross(producer)) return undefined;
    crossed.set(producer, undefined);
    const inputs: (Term | undefined)[] = [];
    for (const [index, input] of producer.inputs.entries()) {
      const isParameter = index > 0 && !elementwiseOperators.includes(producer.opType);
      inputs.push(isParameter ? input : input && convert(input));
      if (input && !inputs[index]) return undefined;
    }
    crossed.set(producer, op(producer.opType, inputs, ...producer.attributes));
    return crossed.get(producer);
  };
  const result = convert(inputOf(root));
  const isCrossed = (value: Value | undefined): boolean =>
    !!value && !context.facts.pins.of(value) && value.uses.every(({ node }) => node === root || crossed.has(node));
  const isWhole = result && crossed.size > 0 && [...crossed.keys()].every(({ outputs }) => isCrossed(outputs[0]));
  return isWhole ? offer(title, result, { absorbs: [...crossed.keys()] }) : undefined;
}

/**
 * Transpose(f(Transpose(x, p)), q) = f(x) for elementwise f, when q undoes p. No value in between may have another
 * reader.
 */
const cancelTransposes = defineRule({
  id: "cancel-transposes",
  title: "Cancel the transposes around elementwise operators",
  summary: "A Transpose undoes earlier ones, with only elementwise operators in between.",
  changes: "nothing",
  roots: ["Transpose"],
  match(node, context) {
    const perm = permutationOf(node, context);
    if (!perm || context.constant(inputOf(node))) return undefined;
    const inverse = perm.map((_, axis) => perm.indexOf(axis));
    const relayout: Relayout = {
      direct(value) {
        const constant = context.constant(value);
        if (constant?.elementCount === 1 || context.rank(value) === 0) return value;
        if (constant) {
          const dims = paddedTo(perm.length, constant.dims);
          const isSameOrder = isAscending(perm.filter((axis) => dims[axis] !== 1));
          return isSameOrder ? constant.with({ dims: perm.map((axis) => dims[axis] ?? 1) }) : undefined;
        }
        const first = context.producer(value, "Transpose");
        return first && sameList(permutationOf(first, context) ?? [], inverse) ? inputOf(first) : undefined;
      },
      canCross: ({ outputs: [value] }) =>
        !!context.producer(value, ...elementwiseOperators) && context.rank(value) === perm.length,
    };
    return cancel(node, relayout, "Remove the transposes, which undo each other", context);
  },
});

/** Whether the node treats each row of its first input by itself, whatever the axes before the last are. */
function worksOnRows(node: Node, context: Context): boolean {
  const value = node.outputs[0];
  if (context.producer(value, ...elementwiseOperators)) return true;
  if (context.producer(value, "MatMul")) return context.rank(node.inputs[1]) === 2;
  if (!context.producer(value, "LayerNormalization", "RMSNormalization", "Softmax", "LogSoftmax")) return false;
  const areRows = node.inputs.slice(1).every((input) => !input || context.rank(input) === 1);
  return areRows && (node.int("axis") ?? (context.opset >= 13 ? -1 : 1)) === -1;
}

/**
 * Reshape(f(Reshape(x))) = f(x), when the reshapes undo each other and f works on the last axis, which both keep. No
 * value in between may have another reader.
 */
const cancelReshapes = defineRule({
  id: "cancel-reshapes",
  title: "Cancel the reshapes around operators that work on rows",
  summary: "A reshape undoes earlier ones, with only operators in between that work on the last axis or on elements.",
  changes: "nothing",
  roots: viewOperators,
  match(node, context) {
    const [from, to] = [context.shape(inputOf(node)), context.shape(outputOf(node))];
    if (!from?.length || !to?.length || !sameShape(from.slice(-1), to.slice(-1))) return undefined;
    const hasRows = (shape: Shape | undefined, like: Shape): boolean =>
      shape?.length === like.length && sameShape(shape.slice(0, -1), like.slice(0, -1));
    const relayout: Relayout = {
      direct(value) {
        const shape = context.shape(value);
        if (shape && shape.length <= 1 && from.length > 1) return value;
        const view = hasRows(shape, from) ? viewBehind(value, context) : undefined;
        const source = view && context.shape(inputOf(view));
        const isUndone = shape && hasRows(source, to) && sameShape(source?.slice(-1), shape.slice(-1));
        return view && isUndone ? inputOf(view) : undefined;
      },
      canCross: (inner) => hasRows(context.shape(inner.outputs[0]), from) && worksOnRows(inner, context),
    };
    return cancel(node, relayout, "Remove the reshapes, which undo each other", context);
  },
});

/** Exporters flatten the batch axes to swap the last two, and restore them after. */
const unflattenTranspose = defineRule({
  id: "unflatten-transpose",
  title: "Remove the reshapes around transposes",
  summary: "The leading axes are regrouped for a Transpose that leaves them alone, and restored after it.",
  changes: "nothing",
  roots: viewOperators,
  match(node, context) {
    const middle = context.producer(inputOf(node), "Transpose");
    const view = middle && viewBehind(inputOf(middle), context);
    if (!middle || !view) return undefined;
    const perm = permutationOf(middle, context);
    const [source, flat, result] = [inputOf(view), inputOf(middle), outputOf(node)].map((each) => context.shape(each));
    const fixed = perm?.findIndex((axis, index) => axis !== index) ?? -1;
    if (!perm || !source || !flat || fixed < 0) return undefined;
    const shift = source.length - flat.length;
    if (fixed + shift < 0 || !keepsLastAxes(view, flat.length - fixed, context)) return undefined;
    const wider = source.map((_, axis) => (axis < fixed + shift ? axis : (perm[axis - shift] ?? 0) + shift));
    const isSame = sameShape(
      result,
      wider.map((axis) => source[axis] ?? NaN),
    );
    return isSame
      ? offer("Transpose without the reshapes", transpose(inputOf(view), wider), { absorbs: [middle] })
      : undefined;
  },
});

export const cancellingRules = [cancelTransposes, cancelReshapes, unflattenTranspose];
