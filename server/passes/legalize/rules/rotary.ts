import { slice, withAxes } from "../../../rewrite/builders";
import { offer } from "../../../rewrite/rule";
import { op, type Term } from "../../../rewrite/term";
import { namedSizesOf } from "../../fuse-transformer/operands";
import { type Fix, FLOATS, forTypes, needsShape, wouldDiffer } from "../fix";
import { concat, cut, withTail } from "../terms";
import { positionsAlong } from "./attention";

/** The node stays if its batch is packed. */
export const expandRotaryEmbedding: Fix = {
  id: "expand-rotary-embedding",
  title: "Spell out each RotaryEmbedding",
  summary: "The target takes Slice and arithmetic, but not this rotary embedding.",
  changes: "rounding",
  roots: ["RotaryEmbedding", "com.microsoft.RotaryEmbedding"],
  since: 11,
  match(node, context) {
    const isStandard = node.is("RotaryEmbedding");
    const [x, cos, sin, positions] = (isStandard ? [0, 1, 2, 3] : [0, 2, 3, 1]).map((index) => node.inputs[index]);
    if (!x || !cos || !sin) return undefined;
    if (node.int("is_packed_batching")) return wouldDiffer(node, "its batch is packed");
    const [shape, half] = [namedSizesOf(x, context), Number(namedSizesOf(cos, context)?.at(-1))];
    const [isByHead, last] = [shape?.length === 4, Number(shape?.at(-1))];
    const given = node.int("num_heads") ?? 0;
    const width = isByHead ? last : given > 0 ? last / given : 2 * half;
    const turned = [node.int("rotary_embedding_dim")].find(Boolean) ?? width;
    if (!Number.isInteger(width) || !(half > 0)) return needsShape(half > 0 ? x : cos, "the width");
    if (turned !== 2 * half) return wouldDiffer(node, "its tables are not half as wide as the channels that turn");
    const count = positions && context.shape(positions)?.reduce<number>((all, size) => all * Number(size), 1);
    // For ONNX Runtime's operator, one position is the one at which every sequence starts.
    const isOffset = !isStandard && count === 1;
    if (positions && !isOffset && context.rank(positions) !== 2) return needsShape(positions, "the rank");
    const rows =
      positions && isOffset
        ? op("Add", [withAxes(context, "Unsqueeze", positionsAlong(x, isByHead ? 2 : 1), [0]), positions])
        : positions;
    return forTypes(FLOATS, x, context, () => {
      const [c, s] = [cos, sin].map((table) =>
        withAxes(context, "Unsqueeze", rows ? op("Gather", [table, rows]) : table, [isByHead ? 1 : 2]),
      );
      const heads = isByHead ? x : withTail(x, 2, [last / width, width]);
      const isInterleaved = !!node.int("interleaved");
      const [a, b] = [0, 1].map((index) =>
        slice(context, heads, [isInterleaved ? cut(3, index, turned, 2) : cut(3, index * half, (index + 1) * half)]),
      );
      const pair = [
        op("Sub", [op("Mul", [a, c]), op("Mul", [b, s])]),
        op("Add", [op("Mul", [b, c]), op("Mul", [a, s])]),
      ];
      const columns = pair.map((each) => withAxes(context, "Unsqueeze", each, [4]));
      const rest = turned < width ? [slice(context, heads, [cut(3, turned, width)])] : [];
      const parts: Term[] = [...(isInterleaved ? [withTail(concat(columns, 4), 3, [turned])] : pair), ...rest];
      const joined = parts.length === 1 && parts[0] ? parts[0] : concat(parts, 3);
      return offer(
        "Spell out RotaryEmbedding with Slice and arithmetic",
        isByHead ? joined : withTail(joined, 2, [last]),
      );
    });
  },
};
