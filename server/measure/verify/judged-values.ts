// Which values of a model stand for its accuracy.
import { currentShapes } from "../../analysis/current-shapes";
import { doubtOf, type ShapeView } from "../../analysis/shapes";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { listed, quoted } from "../../ir/wording";
import { isFloat } from "../../runtime/data";
import { upstreamOf } from "./dependence";

export interface JudgedValues {
  readonly values: readonly Value[];
  /** Says which outputs other values stand in for, if any. */
  readonly notes: readonly string[];
  /** The float outputs that others stand in for, and the indices, counts and flags by which rounding changes their shapes. */
  readonly behind?: { readonly outputs: readonly Value[]; readonly decisions: readonly Value[] };
}

const DECIDING_TYPES = ["int64", "int32", "bool"];

const readsOnlyShape = (node: Node): boolean => node.is("Shape") || node.is("Size");

/**
 * The outputs. Where rounding can change an output's shape, as it can the number of boxes that a detector finds, two runs
 * cannot be compared element by element, so the last floats of fixed shape before that output stand in for it.
 */
export function judgedValues(model: Model): JudgedValues {
  const shapes = currentShapes(model, {});
  const outputs = [...new Set(model.graph.outputs.map(({ value }) => value))];
  const { rounded, reordered, unstable } = effectsOfRounding(model, shapes);
  const replaced = outputs.filter((value) => unstable.has(value));
  const isStandIn = (value: Value): boolean =>
    rounded.has(value) && !reordered.has(value) && !unstable.has(value) && isFloat(shapes.elementTypeOf(value) ?? "");
  const before = upstreamOf(replaced, (node) =>
    node.outputs.some((output) => output && isStandIn(output)) ? [] : dependenciesOf(node),
  );
  const standIns = [...before].filter((value) => value.producer && isStandIn(value));
  if (standIns.length === 0) return { values: outputs, notes: [] };
  const names = (values: readonly Value[]): string => listed(values.map(({ name }) => quoted(name)));
  const values = [...new Set([...outputs.filter((value) => !unstable.has(value)), ...standIns])];
  const hasFloats = (value: Value): boolean => isFloat(shapes.elementTypeOf(value) ?? "");
  const decides = (value: Value): boolean =>
    DECIDING_TYPES.includes(shapes.elementTypeOf(value) ?? "") &&
    value.producer !== undefined &&
    !readsOnlyShape(value.producer) &&
    dependenciesOf(value.producer).some((source) => rounded.has(source) && hasFloats(source));
  const judged = upstreamOf(values);
  const decisions = [...upstreamOf(replaced)].filter((value) => !judged.has(value) && decides(value));
  return {
    values,
    behind: { outputs: replaced.filter(hasFloats), decisions },
    notes: [
      `The shape of ${names(replaced)} depends on the data, so the error is that of the last values of fixed shape ` +
        `before: ${names(standIns)}.`,
    ],
  };
}

/**
 * The values that a change of precision can move, those of them that it can put in another order, as when two scores
 * trade places in a `TopK`, and those whose shape it can change.
 */
function effectsOfRounding(model: Model, shapes: ShapeView): Record<"rounded" | "reordered" | "unstable", Set<Value>> {
  const fromData = new Set(model.graph.inputs.filter(({ value }) => !value.initializer).map(({ value }) => value));
  const [rounded, reordered, unstable] = [new Set<Value>(), new Set<Value>(), new Set<Value>()];
  for (const node of dependencyOrder(model.graph).nodes) {
    const sources = dependenciesOf(node).filter((value) => !readsOnlyShape(node) || unstable.has(value));
    if (!sources.some((value) => fromData.has(value))) continue;
    const readsRounded = sources.some((value) => rounded.has(value));
    const readsUnstable = sources.some((value) => unstable.has(value));
    const readsReordered = sources.some((value) => reordered.has(value));
    const inheritsSize = sources.some((value) => hasDataSize(shapes, value));
    for (const output of node.outputs) {
      if (!output) continue;
      fromData.add(output);
      if (readsRounded || isFloat(shapes.elementTypeOf(output) ?? "")) rounded.add(output);
      if (readsReordered || (readsRounded && node.is("TopK") && output === node.outputs[1])) reordered.add(output);
      const mayVary = hasDataSize(shapes, output);
      if (readsUnstable ? mayVary || !shapes.shapeOf(output) : mayVary && readsRounded && !inheritsSize) {
        unstable.add(output);
      }
    }
  }
  return { rounded, reordered, unstable };
}

function hasDataSize(shapes: ShapeView, value: Value): boolean {
  return shapes.shapeOf(value)?.some((dim) => doubtOf(dim) === "data") ?? false;
}

const [SCORE_NAME, FEATURE_NAME] = [/logit|score|prob|class/i, /embed|hidden|feature|pool|present|past|state/i];
const FORWARDING = new Set(["Add", "Cast", "Flatten", "Identity", "Reshape", "Squeeze"]);

/** The names of those values that are a classifier's or a language model's scores, whose largest entry is the answer. */
export function scoresAmong(model: Model, values: readonly Value[]): string[] {
  return values.filter((value) => areScores(model, value)).map(({ name }) => name);
}

function areScores(model: Model, value: Value): boolean {
  if (SCORE_NAME.test(value.name)) return true;
  if (FEATURE_NAME.test(value.name)) return false;
  let node = value.producer;
  while (node && FORWARDING.has(node.opType)) node = node.inputs.find((input) => input?.producer)?.producer;
  const rank = currentShapes(model, {}).shapeOf(value)?.length ?? 0;
  if (node?.is("Softmax") || node?.is("LogSoftmax"))
    return rank === 2 || [-1, rank - 1].includes(node.int("axis") ?? -1);
  return rank === 2 && ["Gemm", "MatMul", "GlobalAveragePool"].some((opType) => node?.is(opType));
}
