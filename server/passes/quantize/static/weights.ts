// How the weight of each operator is laid out, and where its bias is.
import { elementCountOf } from "../../../ir/element-type";
import { required } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import type { Tensor } from "../../../ir/tensor";
import { floatsOf } from "../numerics/matrix";
import { type Operations, soleReaderOf } from "./operations";
import type { QdqRules } from "./rules";

/** A weight as it is stored. Its codes are int8 and symmetric, in the layout of the floats. */
export interface QuantizedWeight {
  readonly codes: Tensor;
  /** A scalar, or one for each output channel. */
  readonly scales: Tensor;
}

export const weightOf = (node: Node, operations: Operations): Tensor =>
  required(operations.literal(node.inputs[1]), `the weight of ${node.label}`);

/** The axis of the weight along which the output's channels lie. */
export const channelAxisOf = (node: Node): 0 | 1 =>
  node.is("Conv") || (node.is("Gemm") && node.int("transB")) ? 0 : 1;

export const groupsOf = (node: Node): number => node.int("group") ?? 1;

export function outputChannelsOf(node: Node, { dims }: Tensor): number {
  return (dims[channelAxisOf(node)] ?? 1) * (node.is("ConvTranspose") ? groupsOf(node) : 1);
}

/** The input that holds the node's bias or could hold one. For a MatMul, that is the constant of an Add after it. */
export function biasSlotOf(node: Node, operations: Operations): { node: Node; index: number } | undefined {
  if (!node.is("MatMul")) return { node, index: 2 };
  const add = soleReaderOf(node.outputs[0]);
  const columns = outputChannelsOf(node, weightOf(node, operations));
  const index = add?.inputs.findIndex((input) => operations.literal(input)?.dims.join() === String(columns)) ?? -1;
  return add?.is("Add") && index >= 0 ? { node: add, index } : undefined;
}

/** The groups of a transposed convolution would share scales along the weight's axis, and their biases could not. */
export const isPerChannel = (node: Node, rules: QdqRules): boolean =>
  rules.lists("perChannel", node) && !(node.is("ConvTranspose") && groupsOf(node) > 1);

/** How the elements of a Conv's or a Gemm's weight lie: the channel that each run reads, and the one that it writes. */
export interface Runs {
  readonly length: number;
  inputOf(run: number): number;
  outputOf(run: number): number;
}

export function runsOf(node: Node, { dims }: Tensor): Runs {
  const [first = 1, second = 1] = dims;
  const length = elementCountOf(dims.slice(2));
  const [outer, inner] = [(run: number): number => Math.floor(run / second), (run: number): number => run % second];
  if (channelAxisOf(node) === 1) return { length, inputOf: outer, outputOf: inner };
  const height = first / groupsOf(node);
  return { length, inputOf: (run) => Math.floor(outer(run) / height) * second + inner(run), outputOf: outer };
}

/** For each input channel of a Conv or a Gemm, the sum of the squares of the weights that read it. */
export function inputPowersOf(node: Node, weight: Tensor): Float32Array {
  const [numbers, runs] = [floatsOf(weight), runsOf(node, weight)];
  const powers = new Float32Array(runs.inputOf(numbers.length / runs.length - 1) + 1);
  for (let run = 0, at = 0; at < numbers.length; run++) {
    let power = 0;
    for (const end = at + runs.length; at < end; at++) power += (numbers[at] ?? 0) ** 2;
    const channel = runs.inputOf(run);
    powers[channel] = (powers[channel] ?? 0) + power;
  }
  return powers;
}
