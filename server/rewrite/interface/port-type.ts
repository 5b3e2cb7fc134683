import { declarableType, type ShapeView } from "../../analysis/shapes";
import { UserError } from "../../ir/errors";
import type { ValueType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";

function isComplete(type: ValueType): boolean {
  if ("element" in type) return isComplete(type.element);
  return "elementType" in type ? type.elementType !== "undefined" : type.kind !== "unspecified";
}

function hasRank(type: ValueType): boolean {
  return !("shape" in type) || type.shape !== undefined;
}

/** The type with which a value can be an input or an output of a model, where ONNX requires one. */
export function portTypeOf(value: Value, shapes: ShapeView): ValueType {
  const [declared, inferred] = [value.declaredType, declarableType(shapes.typeOf(value))];
  const isModelInput = value.isInput && !value.graph.parent;
  const usable = (isModelInput ? [declared, inferred] : [inferred, declared]).filter(
    (type): type is ValueType => type !== undefined && isComplete(type),
  );
  const type = usable.find(hasRank) ?? usable[0];
  if (type) return type;
  throw new UserError(
    `The type of ${quoted(value.name)} cannot be inferred, and a model's inputs and outputs need one. Declare it first.`,
  );
}
