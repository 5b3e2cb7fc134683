// Fixes that give an attention kernel its mask at the full size of the scores, and a scale that it can read.
import { attribute } from "../../../ir/attribute";
import { type Node, operatorName } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { slice } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer } from "../../../rewrite/rule";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, FLOATS, forTypes, needsShape, wouldDiffer } from "../fix";
import { attributesWith, callLike, cut, scalar, shapeOf, type Length } from "../terms";

const MULTI_HEAD = "com.microsoft.MultiHeadAttention";
const BIAS = 5;

function lengthOf(value: Value, axis: number, context: Context): Length {
  const dim = context.shape(value)?.[axis];
  return typeof dim === "number" ? dim : slice(context, op("Shape", [value]), [cut(0, axis, axis + 1)]);
}

/** For `MultiHeadAttention`: [batch, heads, queries]. */
function leadingLengths(node: Node, context: Context): Length[] {
  const query = inputOf(node);
  return [lengthOf(query, 0, context), node.int("num_heads") ?? 1, lengthOf(query, 1, context)];
}

const withInput = ({ inputs }: Node, index: number, term: Term): (Term | undefined)[] =>
  Array.from({ length: Math.max(inputs.length, index + 1) }, (_, at) => (at === index ? term : inputs[at]));

/** The rule expands the mask to every query and head. On WebGPU, that needs static sizes. */
const expandAttentionMask: Fix = {
  id: "expand-attention-mask",
  title: "Expand each attention's mask",
  summary: "The target's attention does not broadcast its mask.",
  changes: "nothing",
  roots: ["Attention", MULTI_HEAD],
  since: 8,
  match(node, context) {
    const isStandard = operatorName(node) !== MULTI_HEAD;
    const index = isStandard ? 3 : BIAS;
    const [query, mask] = [inputOf(node), node.inputs[index]];
    if (!mask || mask.producer?.isDraft) return undefined;
    const rank = context.rank(query);
    if (rank === undefined) return needsShape(query, "the rank");
    const lengths = isStandard ? [lengthOf(query, rank - 2, context)] : leadingLengths(node, context);
    const expanded = op("Expand", [mask, shapeOf([...lengths, 1])]);
    return offer("Expand the mask", callLike(node, withInput(node, index, expanded)));
  },
};

/** The rule writes a causal `attention_bias`. It needs a static length and no cache. */
const causalToBias: Fix = {
  id: "causal-to-bias",
  title: "Pass each causal mask as a bias",
  summary: "The target ignores `unidirectional`.",
  changes: "rounding",
  roots: [MULTI_HEAD],
  since: 14,
  match(node, context) {
    if (!node.int("unidirectional")) return undefined;
    const [query, key, bias] = [inputOf(node), node.inputs[1], node.inputs[BIAS]];
    const [length, keys] = [query, key].map((value) => context.shape(value)?.at(-2));
    if (typeof length !== "number") return needsShape(query, "the length");
    if (keys !== length || node.inputs[6]) return wouldDiffer(node, "it has more or fewer keys than queries");
    return forTypes(FLOATS, query, context, (type) => {
      const fill = attribute.tensor("value", scalar(type, -Infinity).with({ dims: [1] }));
      const shape = shapeOf([...leadingLengths(node, context), length]);
      const causal = op("Trilu", [op("ConstantOfShape", [shape], fill), scalar("int64", 1)]);
      const inputs = withInput(node, BIAS, bias ? op("Add", [bias, causal]) : causal);
      return offer(
        "Pass the causal mask as a bias",
        callLike(node, inputs, attributesWith(node, [], "unidirectional")),
      );
    });
  },
};

/** The rule multiplies the queries instead, unless the node adds a bias to them. */
const scaleQueries: Fix = {
  id: "scale-queries",
  title: "Scale each attention's queries instead",
  summary: "The target cuts attention's scale to an integer.",
  changes: "rounding",
  roots: [MULTI_HEAD],
  match(node, context) {
    const [query, scale] = [inputOf(node), node.float("scale") ?? 0];
    if (Number.isInteger(scale)) return undefined;
    if (node.inputs[3] ?? context.rank(query) !== 3)
      return wouldDiffer(node, "it adds a bias to its queries, or packs them");
    return forTypes(FLOATS, query, context, (type) => {
      const inputs = withInput(node, 0, op("Mul", [query, scalar(type, scale)]));
      return offer("Scale the queries", callLike(node, inputs, attributesWith(node, [attribute.float("scale", 1)])));
    });
  },
};

export const attentionMaskFixes = [causalToBias, scaleQueries, expandAttentionMask];
