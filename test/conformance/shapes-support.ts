import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Dim, evaluateDim, formatInferred, type InferredType, type Shapes } from "../../server/analysis/shapes";
import { elementInfo } from "../../server/ir/element-type";
import type { Model } from "../../server/ir/model";
import { valuesDefinedIn } from "../../server/ir/walk";
import { highOf, isAnonymous, keyOf, lowOf } from "../../server/ops/symbolic/dim";
import { formatDim } from "../../server/ops/symbolic/format";
import { labPython } from "../support/lab";

/** As shapes_observed.py describes a value. */
export type Observed = { code: number; shape: number[]; contents?: number[] } | { items: Observed[] } | null;

export interface Run {
  sizes: Record<string, number>;
  values: Record<string, Observed>;
}

export function askPython<T>(script: string, ...args: string[]): T {
  const options = {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1" },
  } as const;
  return JSON.parse(execFileSync(labPython, [join(import.meta.dirname, script), ...args], options));
}

/** What the inferred types get wrong about one run: a type, a size, an element, a range, or that two unknowns are equal. */
export function contradictions(model: Model, shapes: Shapes, { sizes, values }: Run) {
  const seen = new Map<string, number>();
  const holds = (dim: Dim, actual: number) => {
    if (isAnonymous(dim)) return true;
    const stated = evaluateDim(dim, sizes) ?? seen.get(keyOf(dim)) ?? actual;
    seen.set(keyOf(dim), stated);
    return stated === actual && actual >= lowOf(dim) && actual <= highOf(dim);
  };
  const allHold = (dims?: readonly Dim[], actual?: number[]) =>
    !dims || !actual || (dims.length === actual.length && dims.every((dim, index) => holds(dim, actual[index])));
  const fits = (type: InferredType, actual: Observed): boolean => {
    if (actual === null || type.kind === "unspecified") return true;
    if (type.kind === "optional") return type.isPresent !== false && fits(type.element, actual);
    if ("items" in actual) {
      if (type.kind !== "seq" || (type.items && type.items.length !== actual.items.length)) return false;
      return actual.items.every(
        (item, index) => fits(type.element, item) && fits(type.items?.[index] ?? type.element, item),
      );
    }
    return (
      type.kind === "tensor" &&
      [0, actual.code].includes(elementInfo(type.elementType).code) &&
      allHold(type.shape, actual.shape)
    );
  };
  return valuesDefinedIn(model.graph).flatMap((value) => {
    const [actual, contents] = [values[value.name] ?? null, shapes.contentsOf(value)];
    const elements = actual && "contents" in actual ? actual.contents : undefined;
    if (fits(shapes.typeOf(value), actual) && allHold(contents, elements)) return [];
    const stated = `${formatInferred(shapes.typeOf(value))} {${contents?.map(formatDim) ?? ""}}`;
    return [`${value.name} is ${JSON.stringify(actual)} at ${JSON.stringify(sizes)}, not ${stated}`];
  });
}
