import { isStatic, type Shape } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import { elementCountOf, type ElementType } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { schemaAt } from "../../../ops/schemas";
import { transpose } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer } from "../../../rewrite/rule";
import { fromFront, sameList } from "../../../rewrite/rules/operands";
import { SIMPLIFIED_NORMALIZATION } from "../../../rewrite/rules/simplified-normalization";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, type FixMatch, FLOATS, forTypes, isWanted, needsShape, REALS, roundsIf, wouldDiffer } from "../fix";
import { attributesWith, cast, range, reduce, scalar, swapWithLast, withTail } from "../terms";

interface Standardized {
  /** The normalized data, in its own element type. */
  readonly result: Term;
  /** The statistics, which are floats whatever the type of the data. */
  readonly mean: Term;
  readonly inverseDeviation: Term;
}

/** The first stage of a normalization, in at least 32 bits. RMSNormalization does not subtract the mean. */
export function standardized(
  node: Node,
  data: Term,
  axes: readonly number[],
  type: ElementType,
  context: Context,
): Standardized {
  const wide = type === "double" ? type : "float";
  const x = type === wide ? data : cast(data, wide);
  const mean = reduce(context, "ReduceMean", x, axes);
  const centred = /RMS|Simplified/.test(node.opType) ? x : op("Sub", [x, mean]);
  const variance = reduce(context, "ReduceMean", op("Mul", [centred, centred]), axes);
  const deviation = op("Sqrt", [
    op("Add", [variance, scalar(wide, node.float("epsilon") ?? (node.opType.startsWith("Skip") ? 1e-12 : 1e-5))]),
  ]);
  const from = (term: Term, to: ElementType): Term => (to === wide ? term : cast(term, to));
  return {
    result: from(op("Div", [centred, deviation]), type),
    mean: from(mean, "float"),
    inverseDeviation: from(op("Div", [scalar(wide, 1), deviation]), "float"),
  };
}

/** The rule computes in at least 32 bits, and needs a `stash_type` of float. */
export const expandLayerNormalization: Fix = {
  id: "expand-layer-normalization",
  title: "Spell out each LayerNormalization and RMSNormalization",
  summary: "The target takes ReduceMean and arithmetic, but not this normalization.",
  changes: "rounding",
  roots: ["LayerNormalization", "RMSNormalization", SIMPLIFIED_NORMALIZATION],
  match(node, context) {
    const [x, scale, bias] = node.inputs;
    if (!x || !scale) return undefined;
    const axis = node.int("axis") ?? -1;
    const end = axis < 0 ? 0 : context.rank(x);
    if (end === undefined) return needsShape(x, "the rank");
    if ((node.int("stash_type") ?? 1) !== 1) return wouldDiffer(node, "its stash_type is not float");
    return forTypes(REALS, x, context, (type) => {
      if ((context.elementType(scale) ?? type) !== type) return wouldDiffer(node, "its scale has another type");
      const { result, mean, inverseDeviation } = standardized(node, x, range(axis, end), type, context);
      const stretched = op("Mul", [result, scale]);
      const statistics = (node.is(SIMPLIFIED_NORMALIZATION) ? [inverseDeviation] : [mean, inverseDeviation]).map(
        (term, index) => (isWanted(node.outputs[index + 1], context) ? term : undefined),
      );
      const y = bias ? op("Add", [stretched, bias]) : stretched;
      return offer(`Spell out ${node.opType} with ReduceMean and arithmetic`, [y, ...statistics]);
    });
  },
};

/** The node stays if its statistics are read. */
const expandSkipNormalization: Fix = {
  id: "expand-skip-normalization",
  title: "Take the Add out of each skip normalization",
  summary: "The target takes an Add and a normalization, but not both in one operator.",
  changes: "rounding",
  roots: ["com.microsoft.SkipLayerNormalization", "com.microsoft.SkipSimplifiedLayerNormalization"],
  since: 11,
  match(node, context) {
    const subtractsMean = node.opType === "SkipLayerNormalization";
    const [x, skip, gain] = node.inputs;
    const [shift, bias] = subtractsMean ? node.inputs.slice(3) : [undefined, node.inputs[3]];
    if (!x || !skip || !gain) return undefined;
    if (node.outputs.slice(1, 3).some((each) => isWanted(each, context))) {
      return wouldDiffer(node, "its statistics are read");
    }
    return forTypes(FLOATS, x, context, (type) => {
      const sum = op("Add", [bias ? op("Add", [x, bias]) : x, skip]);
      const opType = subtractsMean ? "LayerNormalization" : "RMSNormalization";
      const stretched = op("Mul", [standardized(node, sum, [-1], type, context).result, gain]);
      const spelled = shift ? op("Add", [stretched, shift]) : stretched;
      const epsilon = attribute.float("epsilon", node.float("epsilon") ?? 1e-12);
      const result = schemaAt(opType, "", context.opset) ? op(opType, [sum, gain, shift], epsilon) : spelled;
      const results = [result, undefined, undefined, isWanted(node.outputs[3], context) ? sum : undefined];
      return offer(`Replace ${node.opType} with an Add and a normalization`, results);
    });
  },
};

const onLastAxis = (node: Node, inputs: readonly (Term | undefined)[]): Term =>
  op(node.opType, inputs, ...attributesWith(node, [attribute.int("axis", -1)]));

/** For an operator that works on all the axes from `axis` on, as if they were one. */
function withMergedTail(node: Node, axis: number, context: Context): FixMatch {
  const x = inputOf(node);
  const tail: Shape | undefined = context.shape(x)?.slice(axis);
  if (!isStatic(tail) || tail.includes(0)) return needsShape(x, "the sizes of the normalized axes");
  const size = elementCountOf(tail);
  const parameters = node.inputs.slice(1).filter((input) => input !== undefined);
  const coversTail = (value: Value): boolean => {
    const shape = context.shape(value);
    return isStatic(shape) && sameList(shape, tail);
  };
  if (!parameters.every(coversTail)) return wouldDiffer(node, "its scale or bias is broadcast");
  const flattened = (value: Value): Term =>
    context.constant(value)?.with({ dims: [size] }) ?? withTail(value, 0, [size]);
  const result = onLastAxis(node, [withTail(x, axis, [size]), ...parameters.map(flattened)]);
  return offer("Merge the normalized axes into one last axis", withTail(result, axis, tail), { rounds: [] });
}

/** The rule transposes or reshapes around the node. At most one normalized axis may be dynamic. */
const transposeNormalizedAxis: Fix = {
  id: "transpose-normalized-axis",
  title: "Normalize over the last axis",
  summary: "The target normalizes over the last axis only.",
  changes: "rounding",
  roots: ["LayerNormalization", "RMSNormalization", "Softmax", "LogSoftmax", "LpNormalization"],
  since: 11,
  match(node, context) {
    const x = inputOf(node);
    const isOldSoftmax = node.opType.endsWith("Softmax") && context.opset < 13;
    const written = node.int("axis") ?? (isOldSoftmax ? 1 : -1);
    if (written === -1 || node.outputs.slice(1).some((output) => isWanted(output, context))) return undefined;
    const rank = context.rank(x);
    const axis = fromFront(written, rank);
    if (rank === undefined || axis === undefined) return needsShape(x, "the rank");
    if (axis === rank - 1) return undefined;
    if (isOldSoftmax || node.inputs.length > 1) return withMergedTail(node, axis, context);
    const swap = swapWithLast(axis, rank);
    const result = transpose(onLastAxis(node, [transpose(x, swap)]), swap);
    // ONNX Runtime transposes for a Softmax itself, but sums a norm where it lies.
    return offer("Transpose the axis to the end, and back", result, roundsIf(node.is("LpNormalization")));
  },
};

export const normalizationFixes = [transposeNormalizedAxis, expandLayerNormalization, expandSkipNormalization];
