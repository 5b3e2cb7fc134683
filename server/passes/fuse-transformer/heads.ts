// Finds attention's queries, keys and values in the layouts that the fused operators read.
import { formatShape } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Context } from "../../rewrite/context";
import { inputOf, outputOf, refuse, type Refusal } from "../../rewrite/rule";
import { withHeads } from "./bias";
import { hasSize } from "./broadcasting";
import { type Arranged, arranged, BY_HEAD, BY_POSITION, layoutsOf, type Order, type Role, sizesFor } from "./layout";
import { sizesOf } from "./operands";

/** What the target wants of the fused operator. */
export interface Form {
  /** ONNX's `Attention`, and not `MultiHeadAttention`. */
  readonly isStandard: boolean;
  /** Whether the bias must not broadcast over the batch or the heads. */
  readonly needsWholeBias: boolean;
  /** Whether the scale may be another than 1 or the default. */
  readonly takesAnyScale: boolean;
  readonly isCpu: boolean;
}

/** Queries, keys and values as the fused operator reads them. */
export interface Operands {
  readonly query: Arranged;
  readonly key: Arranged;
  readonly value: Arranged;
  /** Whether keys and values have the heads on an axis of their own, as a cache does. */
  readonly isByHead: boolean;
  readonly heads: number;
  /** How many heads of the queries share one of the keys. */
  readonly group: number;
  readonly width: number;
  readonly valueWidth: number;
}

function rolesFor(rank: number): Role[] {
  return rank === 4 ? ["batch", "heads", "length", "width"] : (["batch", "length", "width"] as const).slice(-rank);
}

export function operandsOf(
  product: Node,
  weighing: Node,
  { isStandard, isCpu }: Form,
  context: Context,
): Operands | Refusal<"attention-shape"> {
  const values = [inputOf(product), inputOf(product, 1), inputOf(weighing, 1)] as const;
  const result = sizesOf(outputOf(weighing), context);
  const rank = result?.length ?? 0;
  const misfit = (value: Value, why: string): Refusal<"attention-shape"> => {
    const shape = context.shape(value);
    const message = `Attention does not fuse, because ${quoted(value.name)} (${shape ? formatShape(shape) : "of unknown rank"}) ${why}.`;
    return refuse("attention-shape", value.producer ?? value, message);
  };
  const odd = values.find((value) => rank < 2 || rank > 4 || context.rank(value) !== rank);
  if (odd || !result) return misfit(odd ?? values[0], "needs the result's rank, which must be 2, 3 or 4");
  const [query = [], key = [], value = []] = values.map((each) => withHeads(sizesOf(each, context) ?? []));
  const valueWidth = result.at(-1);
  const [, heads, , width] = query;
  if (typeof heads !== "number" || typeof width !== "number" || withHeads(result)[1] !== heads) {
    return misfit(values[0], "needs a fixed width, and as many heads as the result");
  }
  if (typeof valueWidth !== "number") return misfit(values[2], "needs a fixed width");

  const roles = rolesFor(rank);
  const [queries, keys, weighed] = [
    layoutsOf(values[0], { roles, takesScale: true }, context),
    layoutsOf(
      values[1],
      { roles: [...roles.slice(0, -2), "width", "length"], takesScale: true, repeats: key[1] === 1 ? heads : 1 },
      context,
    ),
    layoutsOf(values[2], { roles, repeats: value[1] === 1 ? heads : 1 }, context),
  ];
  const groups = keys.map(({ repeats }) => repeats).filter((each) => weighed.some(({ repeats }) => repeats === each));
  // A GPU picks its kernel by the number of queries, which `multiHeadAttention` multiplies by the group.
  const group = groups.at(isStandard || isCpu ? 0 : -1);
  const inOrder = (order: Order): (Arranged | undefined)[] =>
    [keys, weighed].map((layouts) =>
      arranged(
        layouts.filter(({ repeats }) => repeats === group),
        order,
        context,
      ),
    );
  const [byPosition, byHead] = [inOrder(BY_POSITION), inOrder(BY_HEAD)];
  const transposes = (pair: (Arranged | undefined)[]): number => pair.filter((each) => each?.needsTranspose).length;
  const isByHead = rank === 4 && transposes(byPosition) > 0 && transposes(byHead) <= transposes(byPosition);
  const [k, v] = isByHead ? byHead : byPosition;
  const ungrouped = queries.filter(({ repeats }) => repeats === 1);
  const q = arranged(ungrouped, isByHead && isStandard ? BY_HEAD : BY_POSITION, context);
  const hasHeads = (each: Arranged): boolean =>
    hasSize({ sizes: sizesFor("heads", each, context) }, heads / (group ?? NaN));
  if (!k || !hasHeads(k)) return misfit(values[1], "needs a fixed number of heads, as many as the values have");
  if (!q || !v || !hasHeads(v) || group === undefined) return misfit(values[2], "needs a fixed number of heads");
  return { query: q, key: k, value: v, isByHead, heads, group, width, valueWidth };
}
