import { isStatic, sameDim, type Shape } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import { elementCountOf } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { type Dim, highOf, lowOf } from "../../../ops/symbolic/dim";
import { slice, withAxes } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer } from "../../../rewrite/rule";
import { int64s, op, type Term } from "../../../rewrite/term";
import { type Fix, type FixMatch, type FixRefusal, forTypes, needsShape, REALS, roundsIf, wouldDiffer } from "../fix";
import { callLike, concat, cut, permuted, range, reduce, swapWithLast, withTail } from "../terms";

const ELLIPSIS = "...";
const LOWER_CASE = "abcdefghijklmnopqrstuvwxyz".split("");

/** Each list has letters, and perhaps one ellipsis. */
interface Equation {
  readonly inputs: readonly (readonly string[])[];
  readonly output: readonly string[];
}

const isUpperCase = (letter: string): boolean => /[A-Z]/.test(letter);
const tokensOf = (text: string): string[] => text.match(/\.\.\.|[a-zA-Z]/g) ?? [];

/** With its output made explicit. */
function equationOf(node: Node): Equation | FixRefusal {
  const [left = "", right] = (node.string("equation") ?? "").replaceAll(" ", "").split("->");
  const inputs = left.split(",").map(tokensOf);
  if (right !== undefined) return { inputs, output: tokensOf(right) };
  const all = inputs.flat();
  const single = all.filter((token) => token !== ELLIPSIS && all.indexOf(token) === all.lastIndexOf(token)).sort();
  if (single.some(isUpperCase) && !single.every(isUpperCase)) {
    return wouldDiffer(node, "runtimes disagree on the order of an implicit output with letters of both cases");
  }
  return { inputs, output: all.includes(ELLIPSIS) ? [ELLIPSIS, ...single] : single };
}

/** The node stays if its implicit output has letters of both cases. */
const renameEinsumLetters: Fix = {
  id: "rename-einsum-letters",
  title: "Write each Einsum in lower case",
  summary: "The target takes no upper-case letters in an Einsum equation.",
  changes: "nothing",
  roots: ["Einsum"],
  match(node) {
    const text = node.string("equation") ?? "";
    const upper = [...new Set(tokensOf(text).filter(isUpperCase))];
    const unused = LOWER_CASE.filter((letter) => !text.includes(letter));
    if (upper.length === 0) return undefined;
    if (upper.length > unused.length) return wouldDiffer(node, "it has more than 26 letters");
    const equation = equationOf(node);
    if ("kind" in equation) return equation;
    const spelled = (tokens: readonly string[]): string =>
      tokens.map((token) => unused[upper.indexOf(token)] ?? token).join("");
    const renamed = `${equation.inputs.map(spelled).join(",")}->${spelled(equation.output)}`;
    return offer(
      "Write the equation in lower case",
      callLike(node, node.inputs, [attribute.string("equation", renamed)]),
    );
  },
};

/** A tensor whose axes have names. */
interface Labelled {
  readonly term: Term;
  readonly labels: readonly string[];
  readonly sizes: ReadonlyMap<string, Dim | undefined>;
}

/** The axes of an ellipsis are named by their distance from its end, so that they line up as in broadcasting. */
function expanded(tokens: readonly string[], ellipsisRank: number): string[] {
  const axes = range(0, ellipsisRank).map((index) => String(ellipsisRank - index));
  return tokens.flatMap((token) => (token === ELLIPSIS ? axes : token));
}

/** With the axes `wanted`. Those that it lacks get length 1, and those that are not wanted must have it. */
function arranged({ term, labels }: Omit<Labelled, "sizes">, wanted: readonly string[], context: Context): Term {
  const apart = (from: readonly string[], others: readonly string[]): number[] =>
    from.flatMap((label, axis) => (others.includes(label) ? [] : axis));
  const [dropped, added] = [apart(labels, wanted), apart(wanted, labels)];
  const kept = labels.filter((label) => wanted.includes(label));
  const perm = wanted.flatMap((label) => (kept.includes(label) ? kept.indexOf(label) : []));
  const ordered = permuted(dropped.length > 0 ? withAxes(context, "Squeeze", term, dropped) : term, perm);
  return added.length > 0 ? withAxes(context, "Unsqueeze", ordered, added) : ordered;
}

/** Summed over the axes that are not `needed`. */
function summed(operand: Labelled, needed: readonly string[], context: Context): Labelled {
  const { term, labels } = operand;
  const axes = labels.flatMap((label, axis) => (needed.includes(label) ? [] : axis));
  if (axes.length === 0) return operand;
  const sum = withAxes(context, "Squeeze", reduce(context, "ReduceSum", term, axes), axes);
  return { ...operand, term: sum, labels: labels.filter((label) => needed.includes(label)) };
}

const mayBe = (dim: Dim, size: number): boolean => lowOf(dim) <= size && size <= highOf(dim);

/** A MatMul whose operands are first expanded to each other's batch. */
function expandedProduct(a: Term, b: Term, context: Context): Term {
  const batchOf = (term: Term): Term =>
    concat([slice(context, op("Shape", [term]), [cut(0, 0, -2)]), int64s([1, 1])], 0);
  return op("MatMul", [op("Expand", [a, batchOf(b)]), op("Expand", [b, batchOf(a)])]);
}

/** One free axis of each side becomes a side of the matrix. The others broadcast, so no size need be known. */
function product(left: Labelled, right: Labelled, output: readonly string[], inner: Shape, context: Context): Term {
  const contracted = left.labels.filter((label) => !output.includes(label));
  const row = output.findLast((label) => !right.labels.includes(label)) ?? "row";
  const column = output.findLast((label) => !left.labels.includes(label)) ?? "column";
  const batch = output.filter((label) => label !== row && label !== column);

  // ONNX Runtime's MatMul cannot broadcast a batch axis of 1 to 0, unless its second operand is a plain matrix.
  const isMatrix = ({ labels }: Labelled): boolean => !batch.some((label) => labels.includes(label));
  const mayFail =
    !isMatrix(right) &&
    batch.some((label) => {
      const [a = 1, b = 1] = [left, right].map(({ sizes }) => sizes.get(label));
      return !sameDim(a, b) && ((mayBe(a, 0) && mayBe(b, 1)) || (mayBe(a, 1) && mayBe(b, 0)));
    });
  if (mayFail && isMatrix(left)) return product(right, left, output, inner, context);
  const matMul = (a: Term, b: Term): Term => (mayFail ? expandedProduct(a, b, context) : op("MatMul", [a, b]));

  const matrix = (side: Labelled, axes: readonly string[]): Term => {
    const first = batch.findIndex((label) => side.labels.includes(label));
    return arranged(side, [...(first < 0 ? [] : batch.slice(first)), ...axes], context);
  };
  const labels = [...batch, row, column];
  if (contracted.length < 2 || !isStatic(inner)) {
    const [sum = "sum"] = contracted;
    return arranged({ term: matMul(matrix(left, [row, sum]), matrix(right, [sum, column])), labels }, output, context);
  }
  const size = elementCountOf(inner);
  const merged = (side: Labelled, free: string): Term =>
    withTail(arranged(side, [...batch, free, ...contracted], context), batch.length + 1, [size]);
  const columns = permuted(merged(right, column), swapWithLast(batch.length, batch.length + 2));
  return arranged({ term: matMul(merged(left, row), columns), labels }, output, context);
}

function spelledOut(node: Node, equation: Equation, context: Context): FixMatch {
  const operands: Labelled[] = [];
  let ellipsisRank = 0;
  for (const [index, tokens] of equation.inputs.entries()) {
    const term = inputOf(node, index);
    const shape = context.shape(term);
    if (!shape) return needsShape(term, "the rank");
    const hidden = tokens.includes(ELLIPSIS) ? shape.length - tokens.length + 1 : 0;
    const labels = expanded(tokens, hidden);
    if (labels.length !== shape.length) return undefined;
    if (new Set(labels).size < labels.length) return wouldDiffer(node, "it takes a diagonal");
    operands.push({ term, labels, sizes: new Map(labels.map((label, axis) => [label, shape[axis]])) });
    ellipsisRank = Math.max(ellipsisRank, hidden);
  }
  const output = expanded(equation.output, ellipsisRank);
  const [left, right] = operands;
  if (!left || !output.every((label) => operands.some(({ labels }) => labels.includes(label)))) return undefined;
  if (!right) {
    const sum = summed(left, output, context);
    return offer("Use Transpose and ReduceSum", arranged(sum, output, context), roundsIf(sum !== left));
  }

  const contracted = left.labels.filter((label) => right.labels.includes(label) && !output.includes(label));
  const [inner = [], otherInner = []] = [left, right].map(({ sizes }) =>
    contracted.map((label) => sizes.get(label) ?? NaN),
  );
  // Einsum broadcasts a summed axis of length 1, and MatMul does not.
  if (!inner.every((dim, index) => sameDim(dim, otherInner[index] ?? NaN))) {
    return wouldDiffer(node, "the summed axes of its inputs may differ in length");
  }
  if (inner.length > 1 && (!isStatic(inner) || inner.includes(0))) return needsShape(inputOf(node), "the summed sizes");
  const needed = [...output, ...contracted];
  const result = product(summed(left, needed, context), summed(right, needed, context), output, inner, context);
  return offer("Use Transpose and MatMul", result);
}

/** The node stays if it has a diagonal or more than two inputs, or if a summed axis may be broadcast. */
export const einsumToMatMul: Fix = {
  id: "einsum-to-matmul",
  title: "Replace each Einsum with Transpose and MatMul",
  summary: "The target takes Transpose and MatMul, but not this Einsum.",
  changes: "rounding",
  roots: ["Einsum"],
  match(node, context) {
    const equation = equationOf(node);
    if ("kind" in equation) return equation;
    if (equation.inputs.length !== node.inputs.length) return undefined;
    if (node.inputs.length > 2) return wouldDiffer(node, "it has more than two inputs");
    return forTypes(REALS, inputOf(node), context, () => spelledOut(node, equation, context));
  },
};

export const einsumFixes = [renameEinsumLetters, einsumToMatMul];
