import type { ElementType } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { Context } from "../context";
import { operandOrders } from "./operands";

/** What has been matched so far: the named values, and the nodes that compute the pattern. */
export interface Bindings {
  readonly values: Readonly<Record<string, Value>>;
  readonly nodes: readonly Node[];
}

/** Gives each way in which a value has the wanted form. */
export type Pattern = (value: Value, bound: Bindings, context: Context) => Bindings[];

/** As `flatMap`, which takes several times as long, for lists that are nearly always empty. */
function joined<Item>(items: readonly Item[], waysOf: (item: Item) => Bindings[]): Bindings[] {
  return items.reduce<Bindings[]>((ways, item) => (ways.length === 0 ? waysOf(item) : ways.concat(waysOf(item))), []);
}

/** Any value, but the same one wherever the name comes again. */
export const named =
  (name: string): Pattern =>
  (value, bound) => {
    const known = bound.values[name];
    if (known) return known === value ? [bound] : [];
    const values = { ...bound.values };
    values[name] = value;
    return [{ values, nodes: bound.nodes }];
  };

export const either =
  (...patterns: readonly Pattern[]): Pattern =>
  (value, bound, context) =>
    joined(patterns, (pattern) => pattern(value, bound, context));

/** How far a constant such as the square root of 2 may be off: the rounding of its type, and of a short decimal. */
const tolerances: Partial<Record<ElementType, number>> = { float16: 1e-3, double: 1e-12 };
const FLOAT_TOLERANCE = 1e-6;

/** A constant with one element. It may have any rank, so a rule must check that it does not add axes. */
export const near =
  (wanted: number): Pattern =>
  (value, bound, context) => {
    const tolerance = Number.isInteger(2 * wanted)
      ? 0
      : (tolerances[context.elementType(value) ?? "float"] ?? FLOAT_TOLERANCE);
    return Math.abs((context.scalar(value) ?? NaN) - wanted) <= tolerance * Math.abs(wanted) ? [bound] : [];
  };

/** The result of a standard operator whose first inputs match. Those of a commutative one may come in either order. */
export const call =
  (opType: string, ...operands: readonly Pattern[]): Pattern =>
  (value, bound, context) => {
    const node = context.producer(value, opType);
    if (!node) return [];
    const entered = bound.nodes.includes(node) ? bound : { values: bound.values, nodes: [...bound.nodes, node] };
    const orders: readonly Node["inputs"][] = operands.length === 2 ? operandOrders(node) : [node.inputs];
    return joined(orders, (inputs) =>
      operands.reduce(
        (ways, operand, index) => {
          const input = inputs[index];
          return input ? joined(ways, (way) => operand(input, way, context)) : [];
        },
        [entered],
      ),
    );
  };

/** `pattern` times `factor`, written as a product or as a quotient. */
export const times = (pattern: Pattern, factor: number): Pattern =>
  either(call("Mul", pattern, near(factor)), call("Div", pattern, near(1 / factor)));

/** `first * second * factor`, grouped in any way. */
export const scaledProduct = (first: Pattern, second: Pattern, factor: number): Pattern =>
  either(
    times(call("Mul", first, second), factor),
    call("Mul", times(first, factor), second),
    call("Mul", first, times(second, factor)),
  );

export function matchesOf(pattern: Pattern, value: Value, context: Context): Bindings[] {
  return pattern(value, { values: {}, nodes: [] }, context);
}
