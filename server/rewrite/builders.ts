import { attribute } from "../ir/attribute";
import { elementInfo, type ElementType } from "../ir/element-type";
import type { Context } from "./context";
import { int64s, type NewOutput, op, opWithOutputs, type Term } from "./term";

// New nodes of the operators whose attributes became inputs, in the form that the graph's opset wants.

type Opset = Pick<Context, "opset">;

export function withAxes({ opset }: Opset, opType: "Squeeze" | "Unsqueeze", data: Term, axes: number[]): NewOutput {
  return opset >= 13 ? op(opType, [data, int64s(axes)]) : op(opType, [data], attribute.ints("axes", axes));
}

export function split({ opset }: Opset, data: Term, axis: number, sizes: readonly number[]): NewOutput[] {
  const along = attribute.int("axis", axis);
  return opset >= 13
    ? opWithOutputs(sizes.length, "Split", [data, int64s(sizes)], along)
    : opWithOutputs(sizes.length, "Split", [data], along, attribute.ints("split", sizes));
}

export interface Cut {
  readonly axis: number;
  readonly start: bigint;
  readonly end: bigint;
  /** The step, which must be 1 before opset 10. */
  readonly step: bigint;
}

export function slice({ opset }: Opset, data: Term, cuts: readonly Cut[]): NewOutput {
  const [starts, ends] = [cuts.map(({ start }) => start), cuts.map(({ end }) => end)];
  const [axes, steps] = [cuts.map(({ axis }) => axis), cuts.map(({ step }) => step)];
  if (opset >= 10) return op("Slice", [data, ...[starts, ends, axes, steps].map(int64s)]);
  const { ints } = attribute;
  return op("Slice", [data], ints("starts", starts), ints("ends", ends), ints("axes", axes));
}

/** A reduction that keeps the rank. */
export function reduce({ opset }: Opset, opType: string, data: Term, axes: readonly number[]): NewOutput {
  const takesInput = opset >= (opType === "ReduceSum" ? 13 : 18);
  return takesInput ? op(opType, [data, int64s(axes)]) : op(opType, [data], attribute.ints("axes", axes));
}

export function cast(data: Term, to: ElementType): NewOutput {
  return op("Cast", [data], attribute.int("to", elementInfo(to).code));
}

export const transpose = (data: Term, perm: readonly number[]): NewOutput =>
  op("Transpose", [data], attribute.ints("perm", perm));
