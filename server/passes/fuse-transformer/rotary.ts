// x * cos + turned(x) * sin, where `turned` gives (-b, a) for each pair of channels (a, b).
import { type Dim, sameShape } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { slice, transpose, withAxes } from "../../rewrite/builders";
import type { Context } from "../../rewrite/context";
import { defineRule, inputOf, type Match, offer, outputOf, refuse, type Rule } from "../../rewrite/rule";
import { operandOrders, paddedTo } from "../../rewrite/rules/operands";
import { cutsOf } from "../../rewrite/rules/slices";
import { viewBehind } from "../../rewrite/rules/views";
import { int64s, op, opIn, type Term } from "../../rewrite/term";
import type { Target } from "../../targets/target";
import { type Length, shapeOf, cut, range, withTail } from "../legalize/terms";
import { type Axis, broadcastSize, expanded, hasSize } from "./broadcasting";
import { arranged, BY_POSITION, layoutsOf, type Role, sizesFor, SWAP_HEADS } from "./layout";
import { fusableType, namedSizesOf, pieceBehind, sizesOf } from "./operands";
import { chooseOperator, MICROSOFT, operatorRefusals } from "./operators";
import { repeatsInPairs } from "./rotary-tables";

const refusals = {
  ...operatorRefusals,
  "rotary-table": "A rotary embedding's table may differ between heads, or between the two channels of a pair.",
};

interface Rotation {
  readonly x: Value;
  readonly tables: readonly [cos: Value, sin: Value];
  readonly isInterleaved: boolean;
  readonly nodes: readonly Node[];
}

/** The two operands of a Concat along the last axis. */
function halvesOf(node: Node | undefined, context: Context): readonly [Value, Value] | undefined {
  const isLast = [-1, (context.rank(node?.outputs[0]) ?? NaN) - 1].includes(node?.int("axis") ?? NaN);
  return node?.is("Concat") && isLast ? operandOrders(node)[0] : undefined;
}

function isRun(value: Value | undefined, x: Value, start: number, end: number, context: Context): boolean {
  const piece = value && pieceBehind(value, context);
  return piece?.source === x && piece.axis === 3 && piece.start === start && piece.end === end;
}

function isEverySecond(value: Value | undefined, x: Value, start: bigint, width: number, context: Context): boolean {
  const node = context.producer(value, "Slice");
  const [first, ...others] = (node?.inputs[0] === x ? cutsOf(node, context) : undefined) ?? [];
  return others.length === 0 && first?.axis === 3 && first.step === 2n && first.start === start && first.end >= width;
}

/** Whether `value` is `x` with its pairs turned, and if so whether they are interleaved. */
function turning(value: Value, x: Value, context: Context): { isInterleaved: boolean } | undefined {
  const shape = context.shape(x);
  const width = shape?.[3];
  if (shape?.length !== 4 || typeof width !== "number" || width % 2 !== 0) return undefined;
  const negated = (each: Value | undefined): Value | undefined => context.producer(each, "Neg")?.inputs[0];
  const [left, right] = halvesOf(context.producer(value, "Concat"), context) ?? [];
  if (isRun(negated(left), x, width / 2, width, context) && isRun(right, x, 0, width / 2, context)) {
    return { isInterleaved: false };
  }
  const stacked = sameShape(context.shape(value), shape) ? viewBehind(value, context)?.inputs[0] : undefined;
  const columns = halvesOf(context.producer(stacked, "Concat"), context)?.map((column) =>
    context.shape(column)?.at(-1) === 1 ? viewBehind(column, context)?.inputs[0] : undefined,
  );
  const areTurned =
    isEverySecond(negated(columns?.[0]), x, 1n, width, context) && isEverySecond(columns?.[1], x, 0n, width, context);
  return areTurned ? { isInterleaved: true } : undefined;
}

function rotationAt(sum: Node, context: Context): Rotation | undefined {
  for (const [first, second] of operandOrders(sum)) {
    const [straight, crossed] = [context.producer(first, "Mul"), context.producer(second, "Mul")];
    if (!straight || !crossed) continue;
    for (const [x, cos] of operandOrders(straight)) {
      for (const [turned, sin] of operandOrders(crossed)) {
        const how = turning(turned, x, context);
        if (how) return { x, tables: [cos, sin], ...how, nodes: [sum, straight, crossed] };
      }
    }
  }
  return undefined;
}

/** If only the first channels of each head turn: the whole heads, and the Concat that puts the others back. */
function partialAt(sum: Node, { x }: Rotation, context: Context): { whole: Value; join: Node } | undefined {
  const [join, piece] = [context.soleReader(outputOf(sum), "Concat"), pieceBehind(x, context)];
  const [turned, rest] = halvesOf(join, context) ?? [];
  if (!join || piece?.axis !== 3 || piece.start !== 0 || turned !== outputOf(sum)) return undefined;
  return isRun(rest, piece.source, piece.end, piece.whole, context) ? { whole: piece.source, join } : undefined;
}

const BY_HEAD: readonly Role[] = ["batch", "heads", "length", "width"];

function match(root: Node, target: Target, context: Context): Match<keyof typeof refusals> {
  const sum = root.is("Add") ? root : context.producer(inputOf(root), "Add");
  const rotation = sum && rotationAt(sum, context);
  if (!sum || !rotation) return undefined;
  const partial = partialAt(sum, rotation, context);
  const { x, tables, isInterleaved, nodes } = rotation;
  const [whole, result] = [partial?.whole ?? x, sizesOf(outputOf(root), context)];
  if ((partial?.join ?? sum) !== root || result?.length !== 4 || !fusableType(x, context)) return undefined;
  const names = { standard: "RotaryEmbedding", runtime: `${MICROSOFT}.RotaryEmbedding` };
  const choice = chooseOperator(names, root, target, context);
  if (!choice || choice.kind === "refusal") return choice;

  const [turned, width] = [Number(context.shape(x)?.[3]), Number(context.shape(whole)?.[3])];
  const shapes = tables.map((table) => context.shape(table)).map((shape) => shape && paddedTo(4, shape));
  const candidates = [1, 2]
    .filter((axis) => typeof result[axis] === "number" && shapes.every((shape) => shape?.[axis] === 1))
    .flatMap((axis) => {
      const roles = axis === 1 ? BY_HEAD : SWAP_HEADS.map((each) => BY_HEAD[each] ?? "width");
      const layouts = layoutsOf(whole, { roles }, context).filter(({ repeats }) => repeats === 1);
      const rows = arranged(layouts, BY_POSITION, context);
      return rows ? [{ headsAxis: axis, rows }] : [];
    });
  const chosen = candidates.find(({ rows }) => !rows.needsTranspose) ?? candidates[0];
  const odd = tables.find((table, at) => shapes[at]?.[3] !== turned || !repeatsInPairs(table, isInterleaved, context));
  if (!chosen || odd) {
    const culprit = odd ?? tables[0];
    const why = odd ? "may differ between the two channels of a pair" : "may differ between heads";
    const message = `The rotary embedding at ${quoted(sum.label)} does not fuse, because ${quoted(culprit.name)} ${why}.`;
    return refuse("rotary-table", culprit.producer ?? culprit, message);
  }

  const { headsAxis, rows } = chosen;
  const [heads, lengthAxis] = [Number(result[headsAxis]), 3 - headsAxis];
  const halves = tables.map((table) => {
    const added = range(0, 4 - (context.rank(table) ?? 4));
    const padded = added.length > 0 ? withAxes(context, "Unsqueeze", table, added) : table;
    const pairs = isInterleaved ? cut(2, 0, turned, 2) : cut(2, 0, turned / 2);
    return slice(context, withAxes(context, "Squeeze", padded, [headsAxis]), [pairs]);
  });
  const along = (role: Role, from: number, axis: number): { size: Length; lacking: (at: number) => Length } => {
    const wanted: Dim = result[from] ?? 1;
    const axes: Axis[] = [
      ...halves.map((term, at) => ({ term, axis, sizes: shapes[at]?.slice(from, from + 1) ?? [] })),
      { term: rows.term, axis, sizes: sizesFor(role, rows, context) },
    ];
    const size = broadcastSize(wanted, axes);
    return { size, lacking: (at) => (axes[at] && hasSize(axes[at], wanted) ? 1 : size) };
  };
  const [batch, length] = [along("batch", 0, 0), along("length", lengthAxis, 1)];
  const isShared = choice.kind === "runtime" && shapes.every((shape) => shape?.[0] === 1);
  const caches = halves.map((term, at) => expanded(term, [isShared ? 1 : batch.lacking(at), length.lacking(at), 1]));
  const [asked, named] = [whole, outputOf(root)].map((value) => namedSizesOf(value, context));
  const data = sameShape(asked, named) ? rows.term : expanded(rows.term, [batch.lacking(2), length.lacking(2), 1]);
  const attributes = [
    ...(isInterleaved ? [attribute.int("interleaved", 1)] : []),
    attribute.int("num_heads", heads),
    ...(partial ? [attribute.int("rotary_embedding_dim", turned)] : []),
  ];
  const flat = caches.map((cache) => op("Reshape", [cache, int64s([-1, turned / 2])]));
  const rotated =
    choice.kind === "standard"
      ? op("RotaryEmbedding", [data, ...caches], ...attributes)
      : opIn(
          MICROSOFT,
          "RotaryEmbedding",
          [data, rowsOf(isShared, batch.size, length.size, context), ...flat],
          ...attributes,
        );
  const split = withTail(rotated, 2, [heads, width]);
  const title = `Fuse the rotary embedding into ${quoted(choice.name)}`;
  return offer(title, headsAxis === 1 ? transpose(split, SWAP_HEADS) : split, { absorbs: nodes });
}

/** ONNX Runtime's operator looks its tables up by position. One number is the row at which every sequence starts. */
function rowsOf(isShared: boolean, batch: Length, length: Length, context: Context): Term {
  if (isShared) return int64s([0]);
  const shape = shapeOf([batch, length]);
  const count = withAxes(context, "Squeeze", op("Mul", [shapeOf([batch]), shapeOf([length])]), [0]);
  return op("Reshape", [op("Range", [Tensor.ofInt64([], [0]), count, Tensor.ofInt64([], [1])]), shape]);
}

/** The rule takes turned halves and turned neighbours, on all channels or on the first ones. */
export const fuseRotaryEmbedding = (target: () => Target): Rule =>
  defineRule({
    id: "fuse-rotary-embedding",
    title: "Fuse each rotary embedding",
    summary: "Several nodes spell out a rotary embedding, which the target runs as one operator.",
    changes: "rounding",
    roots: ["Add", "Concat"],
    since: 11,
    refusals,
    match: (node, context) => match(node, target(), context),
  });
