import { currentShapes } from "../../analysis/current-shapes";
import { declarableType } from "../../analysis/shapes";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { type DeclaredDim, isCompleteType, type ValueType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";

function hasRank(type: ValueType): boolean {
  return !("shape" in type) || type.shape !== undefined;
}

const shapeOf = (type: ValueType | undefined): readonly DeclaredDim[] | undefined =>
  type && "shape" in type ? type.shape : undefined;

/**
 * A runtime enforces the numbers in a port's shape, so they must hold on every input, or be what the model declares
 * for this value. It does not check the names, so those for typical inputs will do.
 */
function inferredTypeOf(value: Value, model: Model): ValueType {
  const exact = declarableType(currentShapes(model).typeOf(value));
  if (!("shape" in exact) || exact.shape?.every((dim) => dim !== undefined)) return exact;
  const typical = shapeOf(declarableType(currentShapes(model, {}).typeOf(value)));
  const hint = (axis: number): DeclaredDim => {
    const dim = typical?.[axis];
    return typeof dim === "string" || dim === shapeOf(value.declaredType)?.[axis] ? dim : undefined;
  };
  return { ...exact, shape: (exact.shape ?? typical)?.map((_, axis) => exact.shape?.[axis] ?? hint(axis)) };
}

/** The type with which a value can be an input or an output of a model, where ONNX requires one. */
export function portTypeOf(value: Value, model: Model): ValueType {
  const [declared, inferred] = [value.declaredType, inferredTypeOf(value, model)];
  const isModelInput = value.isInput && !value.graph.parent;
  const usable = (isModelInput ? [declared, inferred] : [inferred, declared]).filter(
    (type): type is ValueType => type !== undefined && isCompleteType(type),
  );
  const type = usable.find(hasRank) ?? usable[0];
  if (type) return type;
  throw new UserError(
    `The type of ${quoted(value.name)} cannot be inferred, and a model's inputs and outputs need one. Declare it first.`,
  );
}
