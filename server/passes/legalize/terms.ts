// Pieces of replacements, each in the form that the opset wants.
import { type Attribute, attribute } from "../../ir/attribute";
import { elementCountOf, type ElementType } from "../../ir/element-type";
import { required } from "../../ir/errors";
import { canonicalDomain, type Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import { tensorOfNumbers } from "../../ops/evaluate";
import type { Dim } from "../../ops/symbolic/dim";
import { type Cut, transpose } from "../../rewrite/builders";
import { int64s, type NewNode, type NewOutput, op, outputsOf, type Term } from "../../rewrite/term";

export { cast, reduce } from "../../rewrite/builders";

/** An end that Slice clamps to the length of any axis. */
export const TO_THE_END = 2n ** 63n - 1n;

export const LARGEST_FLOAT = 3.4028234663852886e38;

export function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

export function scalar(type: ElementType, value: number): Tensor {
  return required(tensorOfNumbers(type, [], [value]), `${value} as ${type}`);
}

export function concat(parts: readonly Term[], axis: number): NewOutput {
  return op("Concat", parts, attribute.int("axis", axis));
}

export function cut(axis: number, start: number, end: number | bigint, step = 1): Cut {
  return { axis, start: BigInt(start), end: BigInt(end), step: BigInt(step) };
}

export function permuted(data: Term, perm: readonly number[]): Term {
  return perm.every((axis, index) => axis === index) ? data : transpose(data, perm);
}

/** The permutation that swaps `axis` with the last one. It is its own inverse. */
export function swapWithLast(axis: number, rank: number): number[] {
  return range(0, rank)
    .with(axis, rank - 1)
    .with(rank - 1, axis);
}

/** A size, or `undefined` if it is dynamic. */
export type Size = number | undefined;

export function productOf(dims: readonly Dim[]): Size {
  return dims.every((dim) => typeof dim === "number") ? elementCountOf(dims) : undefined;
}

export const sizesOf = (dims: readonly Dim[]): Size[] => dims.map((dim) => productOf([dim]));

/**
 * A Reshape to a constant shape. The shape can have only one dynamic size, written as -1, and no 0, which Reshape reads
 * as "copy the input's size".
 */
export function reshapeTo(data: Term, sizes: readonly Size[]): NewOutput | undefined {
  if (sizes.includes(0) || sizes.filter((size) => size === undefined).length > 1) return undefined;
  return op("Reshape", [data, int64s(sizes.map((size) => size ?? -1))]);
}

/** A Reshape that keeps the first axes whatever their sizes, and follows them with `tail`, which must hold no 0. */
export function withTail(data: Term, kept: number, tail: readonly number[]): NewOutput {
  return op("Reshape", [data, int64s([...range(0, kept).map(() => 0), ...tail])]);
}

/** The node's attributes without those in `dropped`, and with `changed` in place of their namesakes. */
export function attributesWith(node: Node, changed: readonly Attribute[], ...dropped: readonly string[]): Attribute[] {
  const gone = new Set([...dropped, ...changed.map(({ name }) => name)]);
  return [...node.attributes.filter(({ name }) => !gone.has(name)), ...changed];
}

/** The outputs of another call of the node's operator. */
export function callLike(node: Node, inputs: NewNode["inputs"], attributes = node.attributes): NewOutput[] {
  const { opType, domain, outputs } = node;
  return outputsOf({ opType, domain: canonicalDomain(domain), inputs, attributes, outputCount: outputs.length });
}

/** The length of an axis: a number, or a list of one that is computed. */
export type Length = number | Term;

export const asList = (size: Length): Term => (typeof size === "number" ? int64s([size]) : size);

export function shapeOf(sizes: readonly Length[]): Term {
  return sizes.every((size) => typeof size === "number") ? int64s(sizes) : concat(sizes.map(asList), 0);
}
