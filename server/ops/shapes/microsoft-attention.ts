import { add, multiply } from "../symbolic/arithmetic";
import { type Dim, UNKNOWN } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { max } from "../symbolic/extremes";
import { headsOf, pastLength } from "./attention";
import { at, type Call, type ShapeRule, type ShapeRules } from "./call";

/** Projects its input itself, and keeps keys and values in one cache: [2, batch, heads, length, size]. */
const projectingAttention =
  (pastIndex: number): ShapeRule =>
  (call) => {
    const input = call.ranked(0, 3);
    const [batch, length, heads] = [at(input, 0), at(input, 1), call.int("num_heads")];
    const width = call.ints("qkv_hidden_sizes")?.[2] ?? floorDivide(at(call.ranked(1, 2), 1), 3);
    const past = call.has(pastIndex) ? at(call.ranked(pastIndex, 5), 3) : 0;
    const total = call.flag("past_present_share_buffer") ? past : add(past, length);
    call.setShapes([batch, length, width], [2, batch, heads, total, floorDivide(width, heads)]);
  };

function multiHeadAttention(call: Call): void {
  const query = call.rankedAtLeast(0, 3);
  const [batch, length] = [at(query, 0), at(query, 1)];
  // Queries, keys and values packed as [batch, length, heads, 3, size].
  if (query.length === 5) {
    call.setShapes([batch, length, multiply(at(query, 2), at(query, 4))]);
    return;
  }
  if (!call.has(2)) {
    call.setShapes(call.has(1) ? query : undefined);
    return;
  }
  const [key, value] = [headsOf(call, 1, "num_heads"), headsOf(call, 2, "num_heads")];
  const sharesBuffer = call.has(6) && call.has(8);
  const total = sharesBuffer ? pastLength(call, 6) : add(pastLength(call, 6), key.length);
  call.setShapes(
    [batch, length, multiply(call.int("num_heads"), value.size)],
    [batch, key.heads, total, key.size],
    [batch, value.heads, total, value.size],
    [batch, key.heads, length, sharesBuffer ? UNKNOWN : total],
  );
}

function groupQueryAttention(call: Call): void {
  const query = call.ranked(0, 3);
  const [batch, length] = [at(query, 0), at(query, 1)];
  const [heads, keyHeads] = [call.int("num_heads"), call.int("kv_num_heads")];
  const size = floorDivide(at(query, 2), call.has(1) ? heads : heads + 2 * keyHeads);
  // The cache is either a buffer with room to spare, or grows to the total length.
  const total: Dim = call.scalar(6);
  const cacheLength = max(pastLength(call, 3), total);
  const cache = (past: number): Dim[] => [
    batch,
    keyHeads,
    cacheLength,
    call.has(past) ? at(call.ranked(past, 4), 3) : size,
  ];
  call.setShapes([batch, length, multiply(heads, size)], cache(3), cache(4), [batch, heads, length, total]);
  if (call.has(3)) call.elementTypes[1] = call.elementTypes[2] = call.elementType(3);
}

export const microsoftAttentionRules: ShapeRules = {
  Attention: projectingAttention(4),
  QAttention(call) {
    call.elementTypes[0] = call.elementTypes[1] = call.elementType(2);
    projectingAttention(8)(call);
  },
  MultiHeadAttention: multiHeadAttention,
  GroupQueryAttention: groupQueryAttention,
};
