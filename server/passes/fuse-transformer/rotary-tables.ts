// The fused operators take one cosine and one sine for each pair of channels. Exporters write one for each channel, so a
// table fuses only if it provably holds every number twice.
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { numbersOf } from "../../ops/evaluate";
import { ifReadable } from "../../ops/shapes/constants";
import type { Context } from "../../rewrite/context";
import { inputOf } from "../../rewrite/rule";
import { fromFront } from "../../rewrite/rules/operands";
import { cutsOf } from "../../rewrite/rules/slices";
import { permutationOf } from "../../rewrite/rules/transposes";
import { viewBehind, viewOperators } from "../../rewrite/rules/views";
import { scaledFrom } from "./operands";

const LONGEST_CHAIN = 16;
/** 128,000 positions of 128 channels. */
const MAX_TABLE_ELEMENTS = 1 << 24;

/** Pairs are neighbours if `isInterleaved`, and otherwise half of the last axis apart. */
export function repeatsInPairs(table: Value, isInterleaved: boolean, context: Context): boolean {
  const width = context.shape(table)?.at(-1);
  let value: Value | undefined = table;
  for (let step = 0; value && step < LONGEST_CHAIN && context.shape(value)?.at(-1) === width; step++) {
    const constant = context.constant(value);
    if (constant) return holdsPairs(constant, isInterleaved);
    if (isInterleaved ? repeatsEach(value, context) : repeatsWhole(value, context)) return true;
    value = sourceOfRows(value, context);
  }
  return false;
}

const isLastAxis = (axis: number | undefined, value: Value, context: Context): boolean =>
  axis === -1 || axis === (context.rank(value) ?? NaN) - 1;

function repeatsWhole(value: Value, context: Context): boolean {
  const node = context.producer(value, "Concat");
  return node?.inputs.length === 2 && node.inputs[0] === node.inputs[1] && isLastAxis(node.int("axis"), value, context);
}

/** A new last axis of size 1 is doubled, and merged with the one before. */
function repeatsEach(value: Value, context: Context): boolean {
  const doubled = viewBehind(value, context)?.inputs[0];
  const node = context.producer(doubled, "Tile", "Expand", "Concat");
  if (!doubled || !node || (node.is("Concat") && !repeatsWhole(doubled, context))) return false;
  return context.shape(doubled)?.at(-1) === 2 && context.shape(inputOf(node))?.at(-1) === 1;
}

/** The tensor from whose rows the value's rows are picked, or computed element by element. */
function sourceOfRows(value: Value, context: Context): Value | undefined {
  const node = context.producer(
    value,
    "Cos",
    "Sin",
    "Cast",
    "Identity",
    "Expand",
    "Gather",
    "Slice",
    "Transpose",
    ...viewOperators,
  );
  if (!node) return scaledFrom(value, context)?.source;
  const [source, last] = [inputOf(node), (context.rank(inputOf(node)) ?? NaN) - 1];
  if (node.is("Gather")) return (fromFront(node.int("axis") ?? 0, last + 1) ?? last) < last ? source : undefined;
  if (node.is("Transpose")) return permutationOf(node, context)?.at(-1) === last ? source : undefined;
  if (!node.is("Slice")) return source;
  const axes = node.inputs[3] ? context.numbers(node.inputs[3]) : cutsOf(node, context)?.map(({ axis }) => axis);
  return axes?.every((axis) => (fromFront(axis, last + 1) ?? last) < last) ? source : undefined;
}

/** Every layer asks about the same table. */
const answers = [new WeakMap<Tensor, boolean>(), new WeakMap<Tensor, boolean>()] as const;

function holdsPairs(table: Tensor, isInterleaved: boolean): boolean {
  const known = answers[isInterleaved ? 1 : 0];
  let answer = known.get(table);
  if (answer === undefined) {
    const numbers = table.elementCount <= MAX_TABLE_ELEMENTS ? ifReadable(() => numbersOf(table)) : undefined;
    const distance = isInterleaved ? 1 : (table.dims.at(-1) ?? 0) / 2;
    answer = numbers?.every((each, at) => at % (2 * distance) < distance || each === numbers[at - distance]) ?? false;
    known.set(table, answer);
  }
  return answer;
}
