import { type ElementType, elementInfo } from "../../ir/element-type";
import { UserError } from "../../ir/errors";
import type { Tensor } from "../../ir/tensor";
import { tensorOfIntegers, tensorOfNumbers } from "../evaluate";
import { ANY_INTEGER, ofInteger, type Range } from "../symbolic/dim";
import { elementTypeIn, type Inferred, isStatic, shapeIn, smallCount, tensorOf } from "./types";

/** The values of an integer or boolean type; `undefined` for the others. */
export function rangeOfType(type: ElementType): Range | undefined {
  const { kind, bits } = elementInfo(type);
  if (kind === "bool") return { low: 0, high: 1 };
  if (kind === "unsigned") return { low: 0, high: bits < 64 ? 2 ** bits - 1 : Infinity };
  if (kind !== "signed") return undefined;
  return bits < 64 ? { low: -(2 ** (bits - 1)), high: 2 ** (bits - 1) - 1 } : ANY_INTEGER;
}

/** A data file may be missing or may have changed. That is reported elsewhere, and here leaves the values unknown. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Reads the tensor only if it is small and holds integers. */
export function inferredOfTensor(tensor: Tensor): Inferred {
  const type = tensorOf(tensor.elementType, tensor.dims.some((dim) => dim < 0) ? undefined : tensor.dims);
  if (smallCount(type.shape) === undefined || tensor.problem !== undefined) return { type, isFromData: false };
  const integers = ifReadable(() => tensor.integers());
  const contents = tensor.elementType === "bool" ? integers?.map((x) => Number(x !== 0n)) : integers?.map(ofInteger);
  return { type, contents, constant: tensor, isFromData: false };
}

/** The elements of a small tensor of any numeric type, when all are fixed. */
export function numbersIn({ contents, fractions, constant }: Inferred): readonly number[] | undefined {
  if (isStatic(contents)) return contents;
  if (constant) return ifReadable(() => constant.numbers());
  const numerators = fractions?.numerators;
  const isExact = fractions && Number.isInteger(Math.log2(fractions.denominator));
  return isExact && isStatic(numerators) ? numerators.map((each) => each / fractions.denominator) : undefined;
}

/** Several rules ask about each value, in each round. */
const tensors = new WeakMap<Inferred, Tensor | undefined>();

/** The value of a small tensor that is the same on every run. */
export function tensorIn(inferred: Inferred): Tensor | undefined {
  if (inferred.constant || !(inferred.contents ?? inferred.fractions)) return inferred.constant;
  if (!tensors.has(inferred)) tensors.set(inferred, tensorOfElements(inferred));
  return tensors.get(inferred);
}

function tensorOfElements(inferred: Inferred): Tensor | undefined {
  const numbers = numbersIn(inferred);
  const shape = shapeIn(inferred.type);
  if (!numbers || !isStatic(shape)) return undefined;
  const elementType = elementTypeIn(inferred.type);
  if (!rangeOfType(elementType)) return tensorOfNumbers(elementType, shape, numbers);
  return tensorOfIntegers(elementType, shape, numbers.map(BigInt));
}
