import type { ElementType } from "./element-type";

/** A size, a symbol, or unknown. Some exporters write an unknown size as a negative number, which is kept. */
export type DeclaredDim = number | string | undefined;

interface TypeBase {
  /**
   * The `TypeProto` as it was read, present only when it has fields that we do not model, such as denotations.
   * The writer copies those fields from it, so a changed type should carry it along.
   */
  readonly original?: Uint8Array | undefined;
}

export interface TensorType extends TypeBase {
  readonly kind: "tensor" | "sparse_tensor";
  readonly elementType: ElementType;
  /** Absent when the rank is unknown. */
  readonly shape: readonly DeclaredDim[] | undefined;
}

/** A type as the model declares it. What analysis infers is a different, richer thing. */
export type ValueType =
  | TensorType
  | (TypeBase & { readonly kind: "seq" | "optional"; readonly element: ValueType })
  | (TypeBase & { readonly kind: "map"; readonly key: ElementType; readonly element: ValueType })
  | (TypeBase & { readonly kind: "opaque"; readonly domain: string; readonly name: string })
  | (TypeBase & { readonly kind: "unspecified" });

export function tensorType(elementType: ElementType, shape: readonly DeclaredDim[] | undefined): TensorType {
  return { kind: "tensor", elementType, shape };
}

/** Whether it says all that a declaration must, which a shape need not be part of. */
export function isCompleteType(type: ValueType): boolean {
  if ("element" in type) return isCompleteType(type.element);
  return "elementType" in type ? type.elementType !== "undefined" : type.kind !== "unspecified";
}
