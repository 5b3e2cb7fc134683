import type { DeclaredDim, ValueType } from "../../ir/type";

export function dimsIn(type: ValueType | undefined): readonly DeclaredDim[] {
  if (type && "element" in type) return dimsIn(type.element);
  return (type && "shape" in type ? type.shape : undefined) ?? [];
}

/** The type with each dimension changed, also inside sequences, optionals and maps. All else in it is kept. */
export function mapDims(type: ValueType, change: (dim: DeclaredDim) => DeclaredDim): ValueType {
  if ("element" in type) return { ...type, element: mapDims(type.element, change) };
  return "shape" in type ? { ...type, shape: type.shape?.map(change) } : type;
}
