import { storedTensor } from "../../analysis/literals";
import { type ElementType, elementTypeOfCode } from "../../ir/element-type";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { isFloat } from "../../runtime/data";
import { namesAffectedBy } from "./dependence";

/** Limits on the relative error of `compare`. */
export interface Tolerance {
  readonly usual: number;
  /** For an output that rounding alone is shown to move by more than `usual`. */
  readonly widest: number;
}

export type ToleranceOf = (name: string, type: ElementType) => Tolerance;

export const EXACT: Tolerance = { usual: 0, widest: 0 };
const HALF: Tolerance = { usual: 1e-2, widest: 1e-1 };
const SINGLE: Tolerance = { usual: 1e-4, widest: 1e-2 };
const DOUBLE: Tolerance = { usual: 1e-10, widest: 1e-6 };

/**
 * A value is as precise as the narrowest float type that the original computes in on the way to it.
 *
 * @command verify
 * ### Tolerances
 *
 * Integers, booleans and strings must be equal, and NaNs and infinities must be in the same places. Other floats agree
 * if `|after - before| <= tolerance * (|before| + m)`, where `m` is the median magnitude of the output's nonzero
 * elements.
 *
 * | The narrowest type on the way to the output | Tolerance | Widest tolerance |
 * |---|---|---|
 * | `double` | 1e-10 | 1e-6 |
 * | `float` | 1e-4 | 1e-2 |
 * | `float16`, `bfloat16` | 1e-2 | 1e-1 |
 *
 * Some models magnify rounding. So when an output differs, the original runs again with the last bits of its weights
 * and inputs changed. If that moves the output at least an eighth as far, the difference is accepted up to the widest
 * tolerance. Beyond that, the verdict is Could not check. For such a model, `optimize --exact` makes only the rewrites
 * that keep every bit.
 */
export function tolerancesFor(model: Model): ToleranceOf {
  const half = namesAffectedBy(model, (node) => computesIn(node, ["float16", "bfloat16"]));
  const single = namesAffectedBy(model, (node) => computesIn(node, ["float"]));
  return (name, type) => {
    if (!isFloat(type)) return EXACT;
    if (type === "float16" || half.has(name)) return HALF;
    return type === "float" || single.has(name) ? SINGLE : DOUBLE;
  };
}

/** A cast rounds the same way in every model, so weights that are only stored in half precision widen nothing. */
function computesIn(node: Node, types: readonly ElementType[]): boolean {
  return !node.is("Cast") && node.inputs.some((input) => input && types.includes(evidentType(input)));
}

/** Every float type enters a graph through an input, a constant or a cast, so no inference is needed. */
export function evidentType(value: Value): ElementType {
  if (value.producer?.is("Cast")) return elementTypeOfCode(value.producer.int("to") ?? 0);
  const declared = value.declaredType;
  return storedTensor(value)?.elementType ?? (declared?.kind === "tensor" ? declared.elementType : "undefined");
}
