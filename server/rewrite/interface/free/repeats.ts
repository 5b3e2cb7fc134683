// Whether a value of fixed size merely repeats along an axis, so that it can be made to suit any other size.
import type { Constants } from "../../../analysis/constants";
import { elementCountOf } from "../../../ir/element-type";
import type { Value } from "../../../ir/value";
import type { Context } from "../../context";
import { lanesOf, shapeOf } from "./lanes";

/** No larger constant is computed to find out. */
export const MAX_ELEMENTS_COMPARED = 1 << 24;

/** Whether the constant stays the same over `count` steps of `step` positions along `axis`, wherever they start. */
export function repeatsInSteps(constants: Constants, value: Value, axis: number, step: number, count: number): boolean {
  const tensor = constants.tensorOf(value);
  if (!tensor || tensor.strings || tensor.elementCount > MAX_ELEMENTS_COMPARED) return false;
  const length = (step * elementCountOf(tensor.dims.slice(axis + 1)) * tensor.byteLength) / tensor.elementCount;
  if (!Number.isInteger(length)) return false;
  const bytes = tensor.bytes();
  for (let start = 0; start < bytes.length; start += count * length) {
    const end = start + count * length;
    if (Buffer.compare(bytes.subarray(start, end - length), bytes.subarray(start + length, end)) !== 0) return false;
  }
  return true;
}

/** Whether all positions along the axis hold the same, because they are equal constants or were broadcast from one. */
export function isUniform(context: Context, constants: Constants, value: Value, axis: number): boolean {
  const pending: [Value, number][] = [[value, axis]];
  const seen = new Map<Value, number>();
  for (const [next, along] of pending) {
    const size = along < 0 ? 1 : shapeOf(context, next)?.[along];
    const { producer } = next;
    if (size === 1 || seen.get(next) === along || producer?.is("ConstantOfShape")) continue;
    seen.set(next, along);
    if (typeof size === "number" && repeatsInSteps(constants, next, along, 1, size)) continue;
    if (!producer || producer.opType.startsWith("Random")) return false;
    const lane = lanesOf(producer, context)?.find(({ outputs }) => outputs[producer.outputs.indexOf(next)] === along);
    if (!lane) return false;
    for (const [index, input] of producer.inputs.entries()) {
      const from = lane.inputs[index];
      if (input && from !== undefined) pending.push([input, from]);
    }
  }
  return true;
}
