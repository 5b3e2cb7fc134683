// The scale and the zero point of an activation. A number is (code − zero point) × scale.
import { elementInfo } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Range } from "./activations";
import type { ActivationType } from "./rules";

/** QNN refuses a narrower range. */
const NARROWEST_RANGE = 1e-4;

export interface Parameters {
  readonly type: ActivationType;
  readonly scale: number;
  readonly zeroPoint: number;
}

export function codesOf(type: ActivationType): Range {
  const { bits, kind } = elementInfo(type);
  return kind === "signed" ? [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] : [0, 2 ** bits - 1];
}

const middleOf = ([lowest, highest]: Range): number => (lowest + highest + 1) / 2;

/** Covers the range, which has 0 in it, but for the half step by which the zero point is rounded. */
export function parametersFor([low, high]: Range, type: ActivationType, isSymmetric: boolean): Parameters {
  const codes = codesOf(type);
  const [lowest, highest] = codes;
  if (isSymmetric) {
    const zeroPoint = middleOf(codes);
    return { type, zeroPoint, scale: Math.fround(Math.max(-low, high, NARROWEST_RANGE) / (highest - zeroPoint)) };
  }
  const scale = Math.fround(Math.max(high - low, NARROWEST_RANGE) / (highest - lowest));
  return { type, scale, zeroPoint: lowest + Math.round(-low / scale) };
}

/** The numbers that the lowest and the highest code stand for. */
export function rangeOf({ type, scale, zeroPoint }: Parameters): Range {
  const [lowest, highest] = codesOf(type);
  return [(lowest - zeroPoint) * scale, (highest - zeroPoint) * scale];
}

/** Narrows the steps until no code lies outside the bounds, so that quantizing does the work of a clamp. */
export function keptWithin(parameters: Parameters, [least, most]: Range): Parameters {
  const [low, high] = rangeOf(parameters);
  const share = Math.min(1, low < 0 ? least / low : 1, high > 0 ? most / high : 1);
  return { ...parameters, scale: Math.fround(share * parameters.scale) };
}

/** NNAPI and QNN demand these for the operators whose range is known, and they suit every other target too. */
export function fixedParameters({ opType }: Node, type: ActivationType, isSymmetric: boolean): Parameters | undefined {
  const codes = codesOf(type);
  const count = codes[1] - codes[0] + 1;
  const isUnit = opType === "Sigmoid" || opType === "HardSigmoid" || opType === "Softmax";
  if (isUnit && !isSymmetric) return { type, scale: 1 / count, zeroPoint: codes[0] };
  return isUnit || opType === "Tanh" ? { type, scale: 2 / count, zeroPoint: middleOf(codes) } : undefined;
}

const ARRAYS = { uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array, int32: Int32Array };
export type IntegerType = keyof typeof ARRAYS;

export function integerTensor(type: IntegerType, dims: readonly number[], codes: ArrayLike<number>): Tensor {
  return Tensor.of(type, dims, new ARRAYS[type](codes));
}

/** Writes the nearest codes of the numbers into `bytes`, which is aligned. */
export function quantizeInto(numbers: Float32Array, bytes: Uint8Array, { type, scale, zeroPoint }: Parameters): void {
  const [lowest, highest] = codesOf(type);
  const { buffer, byteOffset } = bytes;
  // A store wraps a negative code around, so the unsigned arrays serve both signs.
  const codes = bytes.length > numbers.length ? new Uint16Array(buffer, byteOffset, numbers.length) : bytes;
  for (let at = 0; at < numbers.length; at++) {
    codes[at] = Math.min(highest, Math.max(lowest, Math.round((numbers[at] ?? 0) / scale) + zeroPoint));
  }
}
