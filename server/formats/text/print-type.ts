import { elementInfo } from "../../ir/element-type";
import type { DeclaredDim, TensorType, ValueType } from "../../ir/type";
import { isIdentifier, quoteForView } from "./print-names";

type Quote = (text: string) => string;

export function printType(type: ValueType, quote: Quote = quoteForView): string {
  switch (type.kind) {
    case "tensor":
      return printTensorType(type, quote);
    case "sparse_tensor":
      return `sparse_tensor(${printTensorType(type, quote)})`;
    case "seq":
    case "optional":
      return `${type.kind}(${printType(type.element, quote)})`;
    case "map":
      return `map(${type.key}, ${printType(type.element, quote)})`;
    case "opaque": {
      const name = isIdentifier(type.name) ? type.name : quote(type.name);
      return type.domain ? `opaque(${printDomain(type.domain, quote)}, ${name})` : `opaque(${type.name && name})`;
    }
    case "unspecified":
      return "?";
  }
}

function printTensorType({ elementType, shape }: TensorType, quote: Quote): string {
  if (shape?.length === 0) return elementType;
  return `${elementType}[${shape?.map((dim) => printDim(dim, quote)).join(",") ?? ""}]`;
}

function printDim(dim: DeclaredDim, quote: Quote): string {
  if (typeof dim === "string") return isIdentifier(dim) ? dim : quote(dim);
  return dim === undefined ? "?" : String(dim);
}

export function isDottedName(domain: string): boolean {
  return domain.split(".").every(isIdentifier);
}

function printDomain(domain: string, quote: Quote): string {
  return isDottedName(domain) ? domain : quote(domain);
}

/** Whether ONNX's own parser reads what `printType` writes. */
export function isStandardType(type: ValueType): boolean {
  switch (type.kind) {
    case "tensor":
    case "sparse_tensor":
      return elementInfo(type.elementType).kind !== "unknown";
    case "seq":
    case "optional":
    case "map":
      return isStandardType(type.element);
    case "opaque":
      return type.domain ? isDottedName(type.domain) && isIdentifier(type.name) : !type.name || isIdentifier(type.name);
    case "unspecified":
      return false;
  }
}
