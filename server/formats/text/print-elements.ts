import { isUtf8 } from "node:buffer";
import { textOf } from "../../ir/attribute";
import { elementInfo } from "../../ir/element-type";
import { dataViewOf, patternAt } from "../../ir/elements";
import type { Tensor } from "../../ir/tensor";
import { hasPayload32, hasPayload64, printFloat32, printFloat64 } from "./floats";

function words32(tensor: Tensor): number[] {
  const view = dataViewOf(tensor.bytes());
  return Array.from({ length: view.byteLength / 4 }, (_, index) => view.getUint32(4 * index, true));
}

function words64(tensor: Tensor): bigint[] {
  const view = dataViewOf(tensor.bytes());
  return Array.from({ length: view.byteLength / 8 }, (_, index) => view.getBigUint64(8 * index, true));
}

/** Whether `printElements` gives text that reads back as the same bytes. Reads the whole tensor. */
export function canSpellElements(tensor: Tensor): boolean {
  if (tensor.problem !== undefined) return false;
  switch (tensor.elementType) {
    case "string":
      return tensor.strings?.every((text) => isUtf8(text)) ?? false;
    case "float":
    case "complex64":
      return !words32(tensor).some(hasPayload32);
    case "double":
    case "complex128":
      return !words64(tensor).some(hasPayload64);
    default:
      return elementInfo(tensor.elementType).kind !== "unknown";
  }
}

export function printElements(tensor: Tensor, quote: (text: string) => string): string {
  return `{${elementsOf(tensor, quote).join(", ")}}`;
}

function elementsOf(tensor: Tensor, quote: (text: string) => string): readonly (string | number | bigint)[] {
  const { elementType, strings } = tensor;
  const { bits, kind } = elementInfo(elementType);
  if (strings) return strings.map((text) => quote(textOf(text)));
  if (elementType === "float" || elementType === "complex64") return words32(tensor).map(printFloat32);
  if (elementType === "double" || elementType === "complex128") return words64(tensor).map(printFloat64);
  const bytes = tensor.bytes();
  if (bits === 2 || bits === 4) return [...bytes];
  if (kind === "float") return Array.from({ length: tensor.elementCount }, (_, index) => patternAt(bytes, index, bits));
  return tensor.integers() ?? [];
}
