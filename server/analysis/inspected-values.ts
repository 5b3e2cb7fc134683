import type { Model } from "../ir/model";
import type { Value } from "../ir/value";
import { valuesDefinedIn } from "../ir/walk";
import { formatInferred, shapeIn } from "../ops/shapes/types";
import { dimText } from "../ops/symbolic/format";
import type { ShapeView } from "./shapes";

interface InspectedValue {
  /** An element type, or a type such as `seq(float[2])`. `null` when it is unknown. */
  readonly type: string | null;
  readonly shape: readonly (number | string | null)[] | null;
}

/** The `values` of `graphwright inspect --format json`: the main graph's inputs, initializers and node outputs. */
export function inspectedValues(model: Model, shapes: ShapeView): Record<string, InspectedValue> {
  const inspected = (value: Value): InspectedValue => {
    const type = shapes.typeOf(value);
    const isPlain = "shape" in type || type.kind === "unspecified";
    return {
      type: isPlain ? (shapes.elementTypeOf(value) ?? null) : formatInferred(type),
      shape: shapeIn(type)?.map((dim) => dimText(dim) ?? null) ?? null,
    };
  };
  return Object.fromEntries(valuesDefinedIn(model.graph).map((value) => [value.name, inspected(value)]));
}
