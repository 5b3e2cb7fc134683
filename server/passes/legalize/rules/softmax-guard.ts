// PyTorch exports attention with `Where(IsNaN(p), 0, p)` after the Softmax, because a row whose scores are all -inf
// gives NaN. Both fixes take the products of queries and keys to be finite, and prove the rest from the graph.
import { sameShape } from "../../../analysis/shapes";
import type { ElementType } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { numbersOf } from "../../../ops/evaluate";
import { ifReadable } from "../../../ops/shapes/constants";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, outputOf } from "../../../rewrite/rule";
import { fromFront } from "../../../rewrite/rules/operands";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, REALS, wouldDiffer } from "../fix";
import { cast, LARGEST_FLOAT, reduce, scalar } from "../terms";
import { MOVERS } from "./movers";

const PRODUCTS = ["MatMul", "Gemm", "Einsum"];
/** The most nodes that one proof follows back, and the most elements of a constant that it reads. */
const [MAX_NODES, MAX_ELEMENTS] = [64, 1 << 22];
const LARGEST_HALF = 65504;
/** The bound on a product. Only in float16, or times a huge factor, could a larger one overflow. */
const LARGEST_SCORE = 1e4;

interface Guard {
  readonly test: Node;
  readonly softmax: Node;
  readonly type: ElementType;
  /** The Softmax's axis, counted from the end. */
  readonly axis: number;
}

function guardAt(where: Node, context: Context): Guard | undefined {
  const [test, softmax] = [context.producer(where.inputs[0], "IsNaN"), context.producer(where.inputs[2], "Softmax")];
  if (!test || !softmax || inputOf(test) !== outputOf(softmax)) return undefined;
  const [type, rank] = [context.elementType(outputOf(softmax)), context.rank(outputOf(softmax))];
  const axis = fromFront(softmax.int("axis") ?? (context.opset < 13 ? 1 : -1), rank);
  if (!type || !REALS.includes(type) || rank === undefined || axis === undefined) return undefined;
  const isOneAxis = context.opset >= 13 || axis === rank - 1;
  const keepsShape = sameShape(context.shape(outputOf(where)), context.shape(outputOf(softmax)));
  return isOneAxis && keepsShape ? { test, softmax, type, axis: axis - rank } : undefined;
}

function elementsOf(value: Value, context: Context): ArrayLike<number> | undefined {
  const tensor = context.constant(value);
  return tensor && tensor.elementCount <= MAX_ELEMENTS ? ifReadable(() => numbersOf(tensor)) : undefined;
}

/** Bounds the magnitude of what masks and biases add to the scores. What it cannot bound is infinite. */
class Magnitudes {
  private readonly known = new Map<Value, number>();

  constructor(private readonly context: Context) {}

  of(value: Value, depth = 0): number {
    const magnitude = this.known.get(value) ?? (depth < MAX_NODES ? this.find(value, depth) : Infinity);
    this.known.set(value, Number.isNaN(magnitude) ? Infinity : magnitude);
    return this.known.get(value) ?? Infinity;
  }

  private find(value: Value, depth: number): number {
    const { context } = this;
    const elements = elementsOf(value, context);
    if (elements) {
      let largest = 0;
      for (let index = 0; index < elements.length; index++)
        largest = Math.max(largest, Math.abs(elements[index] ?? NaN));
      return largest;
    }
    if (context.elementType(value) === "bool") return 1;
    const node = context.producer(value, ...PRODUCTS, ...MOVERS, "Add", "Sub", "Mul", "Div", "Where", "Cast", "Tanh");
    if (!node) return Infinity;
    const input = (index: number): number => this.of(inputOf(node, index), depth + 1);
    if (PRODUCTS.includes(node.opType)) return LARGEST_SCORE;
    if (node.is("Tanh")) return 1;
    if (node.is("Add") || node.is("Sub")) return input(0) + input(1);
    if (node.is("Mul")) return input(0) * input(1);
    if (node.is("Div")) return input(0) / Math.abs(context.scalar(node.inputs[1]) ?? 0);
    if (node.is("Where")) return Math.max(input(1), input(2));
    return staysFinite(input(0), context.elementType(value)) ? input(0) : Infinity;
  }
}

/** A float absorbs any score when it is added to the lowest number. In float16, a score of -16 makes that -inf. */
function staysFinite(magnitude: number, type: ElementType | undefined): boolean {
  return magnitude <= (type === "float16" ? LARGEST_HALF / 2 : LARGEST_FLOAT);
}

/** Whether the constant holds only finite numbers and -inf, with one that stays finite in each row along its last axis. */
function leavesEveryRow(mask: Value, others: number, type: ElementType, context: Context): boolean {
  const [elements, length] = [elementsOf(mask, context), context.constant(mask)?.dims.at(-1)];
  if (!elements || !length) return false;
  for (let start = 0; start < elements.length; start += length) {
    let isLeft = false;
    for (let index = start; index < start + length; index++) {
      const element = elements[index] ?? NaN;
      if (!(element <= 0 || staysFinite(element + others, type))) return false;
      isLeft ||= staysFinite(Math.abs(element) + others, type);
    }
    if (!isLeft) return false;
  }
  return true;
}

const inBothOrders = (add: Node | undefined): [Value, Value][] =>
  add ? [0, 1].map((index) => [inputOf(add, index), inputOf(add, 1 - index)]) : [];

function hasNoMaskedRow({ softmax, type, axis }: Guard, context: Context): boolean {
  const magnitudes = context.memo(Magnitudes);
  const scores = inputOf(softmax);
  if (staysFinite(magnitudes.of(scores), type)) return true;
  const addends = axis === -1 ? inBothOrders(context.producer(scores, "Add")) : [];
  return addends.some(([mask, rest]) => leavesEveryRow(mask, magnitudes.of(rest), type, context));
}

/**
 * PyTorch exports attention with `Where(IsNaN(p), 0, p)`, and the rule removes that guard. A NaN among the scores then
 * reaches the output, so `--exact` leaves the rule out.
 */
const dropSoftmaxGuard: Fix = {
  id: "drop-softmax-guard",
  title: "Remove each IsNaN guard that no row needs",
  summary: "The target takes no IsNaN, and no row of the Softmax before it can be all masked.",
  changes: "rounding",
  roots: ["Where"],
  match(node, context) {
    const guard = guardAt(node, context);
    if (!guard) return undefined;
    if (!hasNoMaskedRow(guard, context)) return wouldDiffer(guard.test, "a row of the Softmax may be all masked");
    return offer("Remove the guard, since no row can be all masked", outputOf(guard.softmax), {
      absorbs: [guard.test],
    });
  },
};

/** A `Where` that puts -inf in some places and finite numbers in the others. */
interface Masking {
  readonly condition: Value;
  /** The Softmax's input, with `fill` in place of -inf. */
  readonly scoresWith: (fill: Term) => Term;
  readonly masksWhereTrue: boolean;
}

function maskingOf({ softmax, type }: Guard, context: Context): Masking | undefined {
  const magnitudes = context.memo(Magnitudes);
  const scores = inputOf(softmax);
  const forms: [Value, Value?][] = [[scores], ...inBothOrders(context.producer(scores, "Add"))];
  for (const [mask, rest] of forms) {
    const where = context.producer(mask, "Where");
    const side = [1, 2].find((index) => context.scalar(where?.inputs[index]) === -Infinity);
    if (!where || side === undefined) continue;
    if (!staysFinite(magnitudes.of(inputOf(where, 3 - side)) + (rest ? magnitudes.of(rest) : 0), type)) continue;
    const scoresWith = (fill: Term): Term => {
      const masked = op(
        "Where",
        where.inputs.map((input, index) => (index === side ? fill : input)),
      );
      return rest ? op("Add", [rest, masked]) : masked;
    };
    return { condition: inputOf(where), scoresWith, masksWhereTrue: side === 1 };
  }
  return undefined;
}

/**
 * A row that is all masked is left unmasked, so that no NaN arises at any precision, and is multiplied by 0 afterwards.
 * The rule leaves such a row unmasked and multiplies it by 0. A NaN among the scores then reaches the output, so
 * `--exact` leaves the rule out.
 */
const zeroMaskedRows: Fix = {
  id: "zero-masked-rows",
  title: "Replace each IsNaN guard with a factor from the mask",
  summary: "The target takes no IsNaN, and the mask itself tells which rows of the Softmax are all masked.",
  changes: "rounding",
  roots: ["Where"],
  since: 11,
  match(node, context) {
    const guard = guardAt(node, context);
    if (!guard || context.scalar(node.inputs[1]) !== 0 || hasNoMaskedRow(guard, context)) return undefined;
    const { test, softmax, type, axis } = guard;
    const masking = maskingOf(guard, context);
    if (!masking || (context.rank(masking.condition) ?? 0) < -axis) {
      return wouldDiffer(test, "no `Where` before the Softmax tells which rows are all masked");
    }
    const [zero, one] = [scalar(type, 0), scalar(type, 1)];
    const isKept = op("Where", [masking.condition, ...(masking.masksWhereTrue ? [zero, one] : [one, zero])]);
    const factor = reduce(context, "ReduceMax", isKept, [axis]);
    const fill = op("Where", [cast(factor, "bool"), scalar(type, -Infinity), zero]);
    const result = op("Mul", [op("Softmax", [masking.scoresWith(fill)], ...softmax.attributes), factor]);
    return offer("Multiply the rows that are all masked by 0 instead", result, { absorbs: [test, softmax] });
  },
};

export const softmaxGuardFixes = [dropSoftmaxGuard, zeroMaskedRows];
