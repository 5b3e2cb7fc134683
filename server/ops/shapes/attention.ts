import { add, multiply } from "../symbolic/arithmetic";
import type { Dim } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { at, type Call, type ShapeRule, type ShapeRules } from "./call";
import { likeInput } from "./elementwise";

interface Heads {
  readonly batch: Dim;
  readonly heads: Dim;
  readonly length: Dim;
  readonly size: Dim;
}

/** An input is [batch, heads, length, size], or [batch, length, heads * size] with the heads in an attribute. */
export function headsOf(call: Call, index: number, attribute: string): Heads {
  if (call.shape(index).length === 4) {
    const shape = call.shape(index);
    return { batch: at(shape, 0), heads: at(shape, 1), length: at(shape, 2), size: at(shape, 3) };
  }
  const [shape, heads] = [call.ranked(index, 3), call.int(attribute)];
  return { batch: at(shape, 0), heads, length: at(shape, 1), size: floorDivide(at(shape, 2), heads) };
}

/** The length of a cache of rank 4, or 0 without one. */
export const pastLength = (call: Call, index: number): Dim => (call.has(index) ? at(call.ranked(index, 4), 2) : 0);

const attention: ShapeRule = (call) => {
  const query = headsOf(call, 0, "q_num_heads");
  const [key, value] = [headsOf(call, 1, "kv_num_heads"), headsOf(call, 2, "kv_num_heads")];
  const { batch, heads, length } = query;
  const total = add(pastLength(call, 4), key.length);
  call.setShapes(
    call.shape(0).length === 4 ? [batch, heads, length, value.size] : [batch, length, multiply(heads, value.size)],
    [batch, key.heads, total, key.size],
    [batch, value.heads, total, value.size],
    [batch, heads, length, total],
  );
};

const linearAttention: ShapeRule = (call) => {
  const { batch, heads, length, size } = headsOf(call, 0, "q_num_heads");
  const ownHeads = call.int("v_num_heads", 0);
  const value = headsOf(call, 2, ownHeads > 0 ? "v_num_heads" : "kv_num_heads");
  const state = [value.heads, size, value.size];
  const width = multiply(ownHeads > 0 ? ownHeads : heads, value.size);
  call.setShapes([batch, length, width], [batch, ...state], [batch, length, ...state]);
  call.elementTypes[1] = call.elementTypes[2] = call.elementType(call.has(3) ? 3 : 0);
};

/** The recurrent operators differ in their gates, but not in the shapes of their results. */
export const recurrent: ShapeRule = (call) => {
  const input = call.ranked(0, 3);
  const directions = call.string("direction") === "bidirectional" ? 2 : 1;
  const hidden = call.hasAttribute("hidden_size") ? call.int("hidden_size") : at(call.ranked(2, 3), 2);
  const [outer, inner] = [at(input, 0), at(input, 1)];
  const isBatchFirst = call.flag("layout");
  const state = isBatchFirst ? [outer, directions, hidden] : [directions, inner, hidden];
  call.setShapes(isBatchFirst ? [outer, inner, directions, hidden] : [outer, ...state], state, state);
};

export const flexAttention: ShapeRule = (call) => call.setShapes(call.ranked(0, 4).with(3, at(call.ranked(2, 4), 3)));

export const attentionRules: ShapeRules = {
  Attention: attention,
  LinearAttention: linearAttention,
  RotaryEmbedding: likeInput,
  GRU: recurrent,
  LSTM: recurrent,
  RNN: recurrent,
};
