// Writes the fused attention operator, with the nodes that fit its operands to it.
import { type Dim, sameDim } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { transpose } from "../../rewrite/builders";
import type { Context } from "../../rewrite/context";
import { inputOf, outputOf, refuse, type Refusal } from "../../rewrite/rule";
import { int64s, op, opIn, type Term } from "../../rewrite/term";
import { type Length, shapeOf, concat, range, scalar, withTail } from "../legalize/terms";
import { aboveLowest, axisOf, type Bias, biasOf, withHeads, withoutHiddenRows } from "./bias";
import { type Axis, broadcastSize, expanded, hasSize, measured, sharesSize } from "./broadcasting";
import type { Form, Operands } from "./heads";
import { type Arranged, type Role, sizesFor, SWAP_HEADS } from "./layout";
import { namedSizesOf, sizesOf } from "./operands";
import { MICROSOFT } from "./operators";
import { affineOf, type ScoreRefusal, type Scores } from "./scores";

/** What a fused operator computes. Its operands have the result's batch, and its bias has all positions. */
interface Call {
  readonly query: Term;
  readonly key: Term;
  readonly value: Term;
  readonly bias: Bias | undefined;
  readonly scale: number;
}

/** The result has the axes batch, positions, heads and width. */
function standardAttention(call: Call, { isByHead, heads, group, valueWidth }: Operands): Term {
  const counts = [attribute.int("q_num_heads", heads), attribute.int("kv_num_heads", heads / group)];
  const inputs = [call.query, call.key, call.value, call.bias?.term];
  const result = op("Attention", inputs, ...(isByHead ? [] : counts), attribute.float("scale", call.scale));
  return isByHead ? transpose(result, SWAP_HEADS) : withTail(result, 2, [heads, valueWidth]);
}

/**
 * Like `standardAttention`. `GroupQueryAttention` takes lengths for a mask, which cannot express left padding. So the
 * heads that share a key become further positions of one head, and the keys and values are not repeated.
 */
function multiHeadAttention(call: Call, { heads, group, width, valueWidth }: Operands): Term {
  const keyHeads = heads / group;
  const attend = (query: Term, bias: Term | undefined): Term =>
    opIn(
      MICROSOFT,
      "MultiHeadAttention",
      [query, call.key, call.value, undefined, undefined, bias],
      attribute.int("num_heads", keyHeads),
      attribute.float("scale", call.scale),
    );
  if (group === 1) return withTail(attend(call.query, call.bias?.term), 2, [heads, valueWidth]);
  const grouped = transpose(withTail(call.query, 2, [keyHeads, group, width]), [0, 3, 1, 2, 4]);
  const result = attend(
    withTail(grouped, 1, [-1, keyHeads * width]),
    call.bias && groupedBias(call.bias, heads, group),
  );
  const ungrouped = transpose(withTail(result, 1, [group, -1, keyHeads, valueWidth]), [0, 2, 3, 1, 4]);
  return withTail(ungrouped, 2, [heads, valueWidth]);
}

function groupedBias(bias: Bias, heads: number, group: number): Term {
  if (hasSize(axisOf(bias, 1), 1))
    return concat(
      range(0, group).map(() => bias.term),
      2,
    );
  return op("Reshape", [expanded(bias.term, [1, heads, 1, 1]), int64s([0, heads / group, -1, 0])]);
}

const isDefaultScale = (scale: number, width: number): boolean => Math.abs(scale * Math.sqrt(width) - 1) < 5e-7;

/** A size of the result, and whether the queries, keys and values have it without being expanded. */
interface Extent {
  readonly size: Length;
  readonly lacking: (axis: Axis) => Length;
}

/** `weighing` is the product with the values. The result has the axes batch, positions, heads and width. */
export function attend(
  scores: Scores,
  weighing: Node,
  operands: Operands,
  form: Form,
  context: Context,
): Term | ScoreRefusal | Refusal<"attention-shape"> {
  const { query, key, value, isByHead, heads } = operands;
  const [type = "float", rank] = [context.elementType(outputOf(weighing)), context.rank(outputOf(weighing))];
  const axis = (operand: Arranged, role: Role, index: number): Axis => ({
    term: operand.term,
    axis: index,
    sizes: sizesFor(role, operand, context),
  });
  const isQueryByHead = isByHead && form.isStandard;
  const [queries, keys] = [axis(query, "length", isQueryByHead ? 2 : 1), axis(key, "length", isByHead ? 2 : 1)];
  const batches = [axis(query, "batch", 0), axis(key, "batch", 0), axis(value, "batch", 0)] as const;
  const productShape = (): Term => {
    const [batch = 1] = withHeads(context.shape(outputOf(scores.product)) ?? []);
    const sizes = [broadcastSize(batch, batches.slice(0, 2)), heads, measured(queries), measured(keys)];
    return shapeOf(rank === 3 ? sizes.toSpliced(1, 1) : sizes.slice(-(rank ?? 4)));
  };
  const affine = affineOf(scores, productShape, context);
  if ("kind" in affine) return affine;
  const read = sizesOf(inputOf(scores.softmax), context);
  const given =
    affine.bias && read && read.length === rank
      ? biasOf(affine.bias, affine, read, inputOf(scores.product, 1), context)
      : undefined;
  if (affine.bias && !given) {
    const message = `Attention does not fuse, because the mask of ${quoted(scores.softmax.label)} has an unknown rank, or a higher one than the scores.`;
    return refuse("attention-shape", scores.softmax, message);
  }
  const guarded = given && scores.zeroesHiddenRows ? withoutHiddenRows(given.term, type, context) : undefined;
  const term = guarded?.term ?? given?.term;
  const bias = given && term && { ...given, term: form.isStandard || !form.isCpu ? aboveLowest(term, type) : term };

  const named = (each: Value, index: number): Dim => withHeads(namedSizesOf(each, context) ?? [])[index] ?? NaN;
  // A cache is joined to keys and values that come from the queries' own rows.
  const isJoint = ({ layout }: Arranged, own: Axis): boolean =>
    sharesSize(own, batches[0]) ||
    (!!context.producer(layout.value, "Concat") && sameDim(named(layout.value, 0), named(outputOf(weighing), 0)));
  const extent = (index: 0 | 2, own: readonly [Axis, ...Axis[]]): Extent => {
    const areJoint = index === 2 || (isJoint(key, batches[1]) && isJoint(value, batches[2]));
    const isSettled = areJoint && sameDim(named(inputOf(scores.product), index), named(outputOf(weighing), index));
    if (isSettled) return { size: measured(own[0]), lacking: () => 1 };
    const wanted = withHeads(context.shape(outputOf(weighing)) ?? [])[index] ?? 1;
    const size = broadcastSize(wanted, bias ? [...own, axisOf(bias, index)] : own);
    return { size, lacking: (each) => (hasSize(each, wanted) ? 1 : size) };
  };
  const [batch, length] = [extent(0, batches), extent(2, [queries])];
  // In float16, the operands' scales may be what keeps the product finite, so they stay where they are.
  const kept = ({ layout }: Arranged): number => (type === "float16" ? layout.scale : 1);
  const total = (affine.scale * query.layout.scale * key.layout.scale) / (kept(query) * kept(key));
  const scale = form.takesAnyScale || isDefaultScale(total, operands.width) ? total : 1;
  const whole = (operand: Arranged, hasHeadsAxis: boolean, positions: Length = 1): Term => {
    const factor = kept(operand) * (operand === query ? total / scale : 1);
    const scaled = factor === 1 ? operand.term : op("Mul", [operand.term, scalar(type, factor)]);
    const first = batch.lacking(axis(operand, "batch", 0));
    return expanded(scaled, hasHeadsAxis ? [first, 1, positions, 1] : [first, positions, 1]);
  };
  const fitted = (mask: Bias): Bias => {
    const isWhole = form.needsWholeBias;
    const has = (index: number, other: Axis): boolean => sharesSize(axisOf(mask, index), other);
    const sizes = [
      !isWhole || (has(0, batches[0]) && batch.lacking(batches[0]) === 1) ? 1 : batch.size,
      !isWhole || hasSize(axisOf(mask, 1), heads) ? 1 : heads,
      has(2, queries) && length.lacking(queries) === 1 ? 1 : length.size,
      has(3, keys) || mask.hasAllKeys ? 1 : measured(keys),
    ];
    return { ...mask, term: expanded(mask.term, sizes), sizes: isWhole ? mask.sizes.with(1, [heads]) : mask.sizes };
  };
  const call = {
    query: whole(query, isQueryByHead, length.lacking(queries)),
    key: whole(key, isByHead),
    value: whole(value, isByHead),
    bias: bias && fitted(bias),
    scale,
  };
  const result = form.isStandard ? standardAttention(call, operands) : multiHeadAttention(call, operands);
  return guarded ? op("Mul", [result, transpose(guarded.visible, SWAP_HEADS)]) : result;
}
