import { sameDim, sameShape, type Shape } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import { draftNode } from "../../ir/draft";
import { elementCountOf } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import { counted, quoted } from "../../ir/wording";
import { withAxes } from "../../rewrite/builders";
import type { Context } from "../../rewrite/context";
import { defineRule, inputOf, type Match, offer, outputOf, refuse, type Rule } from "../../rewrite/rule";
import { sameList } from "../../rewrite/rules/operands";
import { permutationOf } from "../../rewrite/rules/transposes";
import type { Term } from "../../rewrite/term";
import { Judge } from "../../targets/judge";
import type { Target } from "../../targets/target";
import { permuted, range, withTail } from "../legalize/terms";
import { attend } from "./attention-call";
import { type Form, type Operands, operandsOf } from "./heads";
import { SWAP_HEADS } from "./layout";
import { fusableType, sizesOf } from "./operands";
import { chooseOperator, MICROSOFT, operatorRefusals } from "./operators";
import { scoreRefusals, scoresBehind } from "./scores";

const refusals = {
  ...operatorRefusals,
  ...scoreRefusals,
  "attention-shape":
    "Attention's operands have a rank, heads or a width that is unknown, or that no fused operator takes.",
  "attention-type": "Attention is computed in another type than float32 or float16.",
};
type Code = keyof typeof refusals;

/** Asks the target's table about a small `MultiHeadAttention`. ONNX Runtime Web's default bundle is strict with both. */
function takes(target: Target, trait: "broadcast bias" | "any scale", context: Context): boolean {
  const zeros = (...dims: number[]): Tensor => Tensor.of("float", dims, new Float32Array(elementCountOf(dims)));
  const rows = zeros(2, 2, 8);
  const inputs =
    trait === "any scale" ? [rows, rows, rows] : [rows, rows, rows, undefined, undefined, zeros(1, 1, 2, 2)];
  const attributes = [attribute.int("num_heads", 2), attribute.float("scale", trait === "any scale" ? 0.3 : 1)];
  const draft = draftNode(context.graph, { opType: "MultiHeadAttention", domain: MICROSOFT, inputs, attributes });
  context.shapes.update(draft);
  return new Judge(context.model, context.shapes, target).examine(draft).kind !== "refused";
}

/** A new judge infers the model's shapes, so each target is asked once. */
const runtimeForms = new WeakMap<Target, Form>();

function formFor(isStandard: boolean, target: Target, context: Context): Form {
  const isCpu = target.definition.lacksFallback ?? false;
  if (isStandard) return { isStandard, isCpu, needsWholeBias: false, takesAnyScale: true };
  const form = runtimeForms.get(target) ?? {
    isStandard,
    isCpu,
    needsWholeBias: !takes(target, "broadcast bias", context),
    takesAnyScale: takes(target, "any scale", context),
  };
  runtimeForms.set(target, form);
  return form;
}

/** The nodes after the product with the values that bring the heads back together. The operator does that itself. */
function nodesAfter(weighing: Node, context: Context): Node[] {
  const swap = context.rank(outputOf(weighing)) === 4 ? context.soleReader(outputOf(weighing), "Transpose") : undefined;
  if (!swap) return [];
  const merge = context.soleReader(outputOf(swap), "Reshape");
  const [from, to] = [sizesOf(outputOf(swap), context), merge && sizesOf(outputOf(merge), context)];
  const mergesHeads = (shape: Shape): boolean =>
    sameShape(from?.slice(0, 2), shape.slice(0, 2)) && sameDim(Number(from?.[2]) * Number(from?.[3]), shape[2] ?? NaN);
  const isUsual = sameList(permutationOf(swap, context) ?? [], SWAP_HEADS);
  return merge && isUsual && to?.length === 3 && mergesHeads(to) ? [swap, merge] : [swap];
}

/** `result` has the axes batch, positions, heads and width. */
function asAfter(result: Term, weighing: Node, { heads, valueWidth }: Operands, context: Context): Term {
  const [swap, merge] = nodesAfter(weighing, context);
  const rank = context.rank(outputOf(weighing));
  if (rank === 2) return withAxes(context, "Squeeze", result, [0, 2]);
  if (merge || rank === 3) return withTail(result, 2, [heads * valueWidth]);
  const perm = (swap && permutationOf(swap, context)) ?? range(0, 4);
  return permuted(
    result,
    perm.map((axis) => SWAP_HEADS[axis] ?? axis),
  );
}

function match(root: Node, target: Target, context: Context): Match<Code> {
  const swap = root.is("Reshape") ? context.producer(inputOf(root), "Transpose") : root;
  const weighing = root.is("MatMul") ? root : swap && context.producer(inputOf(swap), "MatMul");
  const scores = weighing && scoresBehind(inputOf(weighing), context);
  if (!weighing || !scores) return undefined;
  const after = nodesAfter(weighing, context);
  if ((after.at(-1) ?? weighing) !== root) return undefined;
  const names = { standard: "Attention", runtime: `${MICROSOFT}.MultiHeadAttention` };
  const choice = chooseOperator(names, root, target, context);
  if (!choice || choice.kind === "refusal") return choice;
  if ("kind" in scores) return scores;
  const type = fusableType(outputOf(weighing), context);
  if (!type || context.elementType(outputOf(scores.product)) !== type) {
    const message = `Attention does not fuse, because ${quoted(scores.product.label)} and ${quoted(weighing.label)} must both be float32 or both float16.`;
    return refuse("attention-type", scores.product, message);
  }
  const form = formFor(choice.kind === "standard", target, context);
  const operands = operandsOf(scores.product, weighing, form, context);
  if ("kind" in operands) return operands;
  const result = attend(scores, weighing, operands, form, context);
  if ("kind" in result) return result;
  const title = `Fuse attention with ${counted(operands.heads, "head")} into ${quoted(choice.name)}`;
  return offer(title, asAfter(result, weighing, operands, context), { absorbs: [...scores.nodes, weighing, ...after] });
}

/**
 * The rule writes `Attention` or `MultiHeadAttention`. On a CPU, heads that share a key become further positions of one
 * head, so the cache is not copied.
 */
export const fuseAttention = (target: () => Target): Rule =>
  defineRule({
    id: "fuse-attention",
    title: "Fuse each attention layer",
    summary: "Two products and a Softmax spell out attention, which the target runs as one operator.",
    changes: "rounding",
    roots: ["MatMul", "Transpose", "Reshape"],
    since: 11,
    refusals,
    match: (node, context) => match(node, target(), context),
  });
