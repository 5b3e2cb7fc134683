import type { Node } from "../../../ir/node";
import { inputOf, offer, outputOf } from "../../../rewrite/rule";
import { viewBehind, viewOperators } from "../../../rewrite/rules/views";
import { type Fix, needsShape, roundsIf } from "../fix";
import { reshapeTo, sizesOf } from "../terms";
import { LowerRank, lowerableOperators } from "./lower-rank";

/** The order in which a runtime sums or multiplies depends on the shape. */
const isSumming = ({ opType }: Node): boolean => /^(MatMul|ReduceMean|ReduceProd|ReduceSum)$/.test(opType);

/** A Reshape from a high rank may itself be refused, so at such a Reshape the fix also absorbs the node that feeds it. */
function lowering(title: string, splitsTransposes: boolean): Fix["match"] {
  return (node, context) => {
    const lower = new LowerRank(context, splitsTransposes);
    const input = inputOf(node);
    if (!node.inputs.some((each) => lower.isHigh(each))) return undefined;
    const shape = context.shape(outputOf(node));
    const sizes = shape && sizesOf(shape);
    if (!sizes || !reshapeTo(input, sizes)) {
      return splitsTransposes ? undefined : needsShape(outputOf(node), "all sizes but one");
    }
    const isView = viewOperators.includes(node.opType);
    const own = isView ? undefined : lower.lowered(node);
    const result = isView ? lower.reshaped(input, sizes) : own && reshapeTo(own, sizes);
    const isLower = lower.nodes.length > 0 || (isView && viewBehind(input, context) !== undefined);
    if (!result || !isLower || splitsTransposes !== lower.hasSplit) return undefined;
    const absorbs = isView && context.isPrivate(input) ? lower.nodes.filter((each) => each === input.producer) : [];
    return offer(title, [result], { ...(absorbs.length > 0 && { absorbs }), ...roundsIf(lower.nodes.some(isSumming)) });
  };
}

const roots = [...lowerableOperators, ...viewOperators];

/** The rule merges axes between two Reshape nodes. At most one size may be dynamic. */
const mergeAxes: Fix = {
  id: "merge-axes",
  title: "Merge adjacent axes where the rank is too high",
  summary: "The target takes the operator only at a lower rank.",
  changes: "rounding",
  roots,
  match: lowering("Merge adjacent axes, to work at a lower rank", false),
};

/** The rule writes several transposes of rank 4. At most one size may be dynamic. */
const transposeInSteps: Fix = {
  id: "transpose-in-steps",
  title: "Transpose in several steps where the rank is too high",
  summary: "The target takes a Transpose only at a lower rank than merging its axes gives.",
  changes: "rounding",
  roots,
  match: lowering("Transpose in several steps of rank 4", true),
};

export const rankFixes = [mergeAxes, transposeInSteps];
