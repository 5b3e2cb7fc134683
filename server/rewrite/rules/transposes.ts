import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { transpose } from "../builders";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf } from "../rule";
import { op, type Term } from "../term";
import { allDefined, paddedTo, sameList } from "./operands";
import { viewAs, viewBehind, viewOperators } from "./views";

export function permutationOf(node: Node, context: Context): number[] | undefined {
  const shape = context.shape(inputOf(node));
  return node.ints("perm") ?? (shape && [...shape.keys()].reverse());
}

const isAscending = (axes: readonly number[]): boolean => axes.every((axis, index) => axis > (axes[index - 1] ?? -1));

/** Whether the Transpose moves only axes of size 1, and so no element. */
function isView(node: Node, context: Context): boolean {
  const [perm, shape] = [permutationOf(node, context), context.shape(inputOf(node))];
  return !!perm && !!shape && isAscending(perm.filter((axis) => shape[axis] !== 1));
}

const dropNoOpTranspose = defineRule({
  id: "drop-no-op-transpose",
  title: "Remove the transposes that change nothing",
  summary: "A Transpose keeps the axes in their order.",
  roots: ["Transpose"],
  match(node, context) {
    const perm = permutationOf(node, context);
    return perm && isAscending(perm) ? offer("Remove the Transpose, which moves no axis", inputOf(node)) : undefined;
  },
});

const mergeTransposes = defineRule({
  id: "merge-transposes",
  title: "Merge the chains of transposes",
  summary: "Two transposes in a row are one, or none.",
  roots: ["Transpose"],
  match(node, context) {
    const first = context.producer(inputOf(node), "Transpose");
    const [inner, outer] = [first && permutationOf(first, context), permutationOf(node, context)];
    const perm = inner && outer && allDefined(outer.map((axis) => inner[axis]));
    if (!first || !perm) return undefined;
    if (isAscending(perm)) return offer("Remove the transposes, which undo each other", inputOf(first));
    return offer(`Transpose once, by [${perm.join()}]`, transpose(inputOf(first), perm));
  },
});

const mergeTransposeIntoReshape = defineRule({
  id: "merge-transpose-into-reshape",
  title: "Merge the transposes of size-1 axes into reshapes",
  summary: "A Transpose that moves only axes of size 1 is a reshape, and stands next to another.",
  roots: ["Transpose", ...viewOperators],
  match(node, context) {
    const isOuter = node.is("Transpose");
    const first = isOuter ? viewBehind(inputOf(node), context) : context.producer(inputOf(node), "Transpose");
    const to = context.shape(outputOf(node));
    if (!first || !to || !isView(isOuter ? node : first, context)) return undefined;
    const view = viewAs(inputOf(first), context.shape(inputOf(first)), to, context);
    return view && offer("Reshape in one step, since no element moves", view);
  },
});

/** Each element of the result depends on the inputs' elements at its own place alone. */
export const elementwiseOperators = `Abs Add And Cast Ceil Clip Cos Div Elu Equal Erf Exp Floor Gelu Greater HardSigmoid
  HardSwish LeakyRelu Less Log Max Min Mish Mul Neg Not Or Pow Reciprocal Relu Round Selu Sigmoid Sign Sin Softplus
  Softsign Sqrt Sub Tanh Where`.split(/\s+/);

const MOST_NODES_CROSSED = 8;

/** Transpose(f(Transpose(x, p)), q) = f(x) for elementwise f, when q undoes p. */
const cancelTransposes = defineRule({
  id: "cancel-transposes",
  title: "Cancel the transposes around elementwise operators",
  summary: "A Transpose undoes earlier ones, with only elementwise operators in between.",
  roots: ["Transpose"],
  match(node, context) {
    const perm = permutationOf(node, context);
    if (!perm || !context.producer(inputOf(node), ...elementwiseOperators)) return undefined;
    const inverse = perm.map((_, axis) => perm.indexOf(axis));
    const crossed = new Map<Node, Term | undefined>();
    let cancelled = 0;

    const transposed = (value: Value): Term | undefined => {
      const constant = context.constant(value);
      if (constant?.elementCount === 1 || context.rank(value) === 0) return value;
      if (constant) {
        const dims = paddedTo(perm.length, constant.dims);
        const isSameOrder = isAscending(perm.filter((axis) => dims[axis] !== 1));
        return isSameOrder ? constant.with({ dims: perm.map((axis) => dims[axis] ?? 1) }) : undefined;
      }
      const producer = context.producer(value, "Transpose", ...elementwiseOperators);
      if (!producer || context.rank(value) !== perm.length) return undefined;
      if (producer.is("Transpose")) {
        cancelled++;
        return sameList(permutationOf(producer, context) ?? [], inverse) ? inputOf(producer) : undefined;
      }
      if (crossed.has(producer) || crossed.size >= MOST_NODES_CROSSED) return crossed.get(producer);
      crossed.set(producer, undefined);
      const inputs = producer.inputs.map((input) => input && transposed(input));
      if (inputs.some((term, index) => !term && producer.inputs[index])) return undefined;
      crossed.set(producer, op(producer.opType, inputs, ...producer.attributes));
      return crossed.get(producer);
    };

    const result = transposed(inputOf(node));
    if (!result || cancelled === 0) return undefined;
    return offer("Remove the transposes, which undo each other", result, { absorbs: [...crossed.keys()] });
  },
});

export const transposeRules = [dropNoOpTranspose, mergeTransposes, mergeTransposeIntoReshape, cancelTransposes];
