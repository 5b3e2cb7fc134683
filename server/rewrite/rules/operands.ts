import { sameShape, type Shape } from "../../analysis/shapes";
import { elementInfo, type ElementType } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import type { Context } from "../context";
import { inputOf, outputOf } from "../rule";

/** Both orders of a commutative operator's two inputs, and the one order of any other's. */
export function operandOrders(node: Node): (readonly [Value, Value])[] {
  if (node.inputs.length !== 2) return [];
  const first = inputOf(node, 0);
  const second = inputOf(node, 1);
  return isCommutative(node)
    ? [
        [first, second],
        [second, first],
      ]
    : [[first, second]];
}

const commutativeOperators = new Set(["Add", "Mul", "And", "Or", "Xor", "Equal"]);

export const isCommutative = (node: Node): boolean => commutativeOperators.has(node.opType) && node.is(node.opType);

/** Every bias is asked about in every round, and reading it may mean opening a file. */
const uniformValues = new WeakMap<Tensor, number | undefined>();

/** The one number that every element of a value is, whatever its shape. */
export function uniformValue(value: Value | undefined, context: Context): number | undefined {
  const filled = context.producer(value, "ConstantOfShape");
  if (filled) {
    const fill = filled.tensor("value");
    return fill ? (fill.problem === undefined ? fill.numbers()?.[0] : undefined) : 0;
  }
  const source = context.producer(value, "Expand")?.inputs[0] ?? value;
  const tensor = context.constant(source);
  if (!tensor) return undefined;
  if (!uniformValues.has(tensor)) {
    const numbers = context.elements(source);
    uniformValues.set(tensor, numbers?.every((each) => Object.is(each, numbers[0])) ? numbers[0] : undefined);
  }
  return uniformValues.get(tensor);
}

/** Whether broadcasting against `other` is sure to leave the shape of `value` as it is. */
export function fitsInto(other: Value, value: Value, context: Context): boolean {
  const [small, large] = [context.shape(other), context.shape(value)];
  if (small?.length === 0) return true;
  if (!small || !large || small.length > large.length) return false;
  const offset = large.length - small.length;
  return small.every((dim, axis) => dim === 1 || sameShape([dim], large.slice(offset + axis, offset + axis + 1)));
}

/** Whether the node's result is known to have the shape of `value`. */
export function keepsShape(node: Node, value: Value, context: Context): boolean {
  return sameShape(context.shape(outputOf(node)), context.shape(value));
}

export const isFloat = (type: ElementType | undefined): boolean => !!type && elementInfo(type).kind === "float";

/** An axis counted from the front, or `undefined` if it counts from the back of an unknown rank. */
export function fromFront(axis: number, rank: number | undefined): number | undefined {
  const result = axis >= 0 ? axis : axis + (rank ?? NaN);
  return result >= 0 && result < (rank ?? Infinity) ? result : undefined;
}

export const sameList = (first: readonly number[], second: readonly number[]): boolean =>
  first.length === second.length && first.every((each, index) => each === second[index]);

/** `shape` with leading axes of size 1, as broadcasting sees it. */
export function paddedTo<Size extends Shape[number]>(rank: number, shape: readonly Size[]): (Size | 1)[] {
  return [...Array.from({ length: rank - shape.length }, () => 1 as const), ...shape];
}

/** The items, if none is missing. */
export function allDefined<Item>(items: readonly (Item | undefined)[]): Item[] | undefined {
  const defined = items.filter((item) => item !== undefined);
  return defined.length === items.length ? defined : undefined;
}

/** Each element of the result depends on the inputs' elements at its own place alone. */
export const elementwiseOperators = `Abs Add And Cast Ceil Clip Cos Div Elu Equal Erf Exp Floor Gelu Greater HardSigmoid
  HardSwish LeakyRelu Less Log Max Min Mish Mul Neg Not Or Pow Reciprocal Relu Round Selu Sigmoid Sign Sin Softplus
  Softsign Sqrt Sub Tanh Where`.split(/\s+/);
