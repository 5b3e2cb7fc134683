import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { Context } from "../context";
import { inputOf } from "../rule";
import { allDefined, operandOrders, paddedTo } from "./operands";

/** y = x * scale + shift, with one number of each for every channel. */
export interface Affine {
  readonly scale: readonly number[] | undefined;
  readonly shift: readonly number[] | undefined;
}

export const transformed = (numbers: readonly number[], { scale, shift }: Affine): number[] =>
  numbers.map((each, channel) => each * (scale?.[channel] ?? 1) + (shift?.[channel] ?? 0));

export interface Channels {
  readonly rank: number;
  readonly axis: number;
  readonly count: number;
}

export const affineOperators = ["BatchNormalization", "Mul", "Div", "Add", "Sub"];

/** The value that an affine node would transform, each with its other operand. */
export function affineOperands(node: Node): (readonly [data: Value, other: Value])[] {
  return node.is("BatchNormalization") ? [[inputOf(node), inputOf(node, 1)]] : operandOrders(node);
}

/** A constant's number for each channel, if it broadcasts along the other axes and enlarges none. */
export function perChannel(
  value: Value | undefined,
  { rank, axis, count }: Channels,
  context: Context,
): number[] | undefined {
  const dims = context.constant(value)?.dims;
  if (!dims || dims.length > rank) return undefined;
  if (!paddedTo(rank, dims).every((dim, index) => dim === 1 || (index === axis && dim === count))) return undefined;
  const numbers = context.numbers(value);
  return numbers?.length === 1 ? Array.from({ length: count }, () => numbers[0] ?? 0) : numbers;
}

/** Whether a BatchNormalization uses the statistics that it is given, and not those of the batch. */
export function isInference(node: Node): boolean {
  const hasStatistics = node.outputs.slice(1).some((output) => output !== undefined);
  return !hasStatistics && (node.int("training_mode") ?? 0) === 0 && (node.int("spatial") ?? 1) === 1;
}

function normalization(node: Node, { axis, count }: Channels, context: Context): Affine | undefined {
  const parameters = allDefined(node.inputs.slice(1).map((input) => context.numbers(input)));
  if (axis !== 1 || !isInference(node) || !parameters?.every(({ length }) => length === count)) return undefined;
  const [gain = [], bias = [], mean = [], variance = []] = parameters;
  const epsilon = node.float("epsilon") ?? Math.fround(1e-5);
  const scale = gain.map((each, channel) => each / Math.sqrt((variance[channel] ?? 0) + epsilon));
  return { scale, shift: bias.map((each, channel) => each - (mean[channel] ?? 0) * (scale[channel] ?? 0)) };
}

/** What `node` does to its data, given that `other` is its other operand. */
export function affineOf(node: Node, other: Value, channels: Channels, context: Context): Affine | undefined {
  if (node.is("BatchNormalization")) return normalization(node, channels, context);
  const numbers = perChannel(other, channels, context);
  if (!numbers) return undefined;
  if (node.is("Add")) return { scale: undefined, shift: numbers };
  if (node.is("Sub")) return { scale: undefined, shift: numbers.map((each) => -each) };
  return { scale: node.is("Mul") ? numbers : numbers.map((each) => 1 / each), shift: undefined };
}
