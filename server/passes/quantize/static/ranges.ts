// Chooses the range of every value that may get a pair.
import type { Model } from "../../../ir/model";
import type { Value } from "../../../ir/value";
import { MASK_FILL, maskFillAt } from "../../../rewrite/rules/mask-fills";
import { curveAfter, type Range } from "./activations";
import { type Fit, fitRange, type Histogram } from "./histogram";
import { type Operations, soleReaderOf } from "./operations";
import type { Bits } from "./rules";

/** A score that lies this far below the others has no weight after a Softmax. */
const HIDDEN = 16;
/** Masked scores may have been scaled down on their way, and still lie below this. */
const HIGHEST_MASKED = -MASK_FILL / 40;

export type Fits = ReadonlyMap<Value, Partial<Record<Bits, Fit>>>;

/** These pass on no more than a part of their input, so errors in the rest do no harm. */
const SELECTORS = new Set(["GlobalMaxPool", "MaxPool", "ReduceMax", "ReduceMin", "Slice"]);

/** A value with a NaN or an infinity in it gets no range, unless that is a mask's fill. */
export function fitRanges(operations: Operations, histograms: ReadonlyMap<Value, Histogram>): Fits {
  const { model, rules } = operations;
  const fits = new Map<Value, Partial<Record<Bits, Fit>>>();
  const masks = maskRanges(model, histograms);
  for (const [value, range] of masks) fits.set(value, { 8: { range, noise: 0 }, 16: { range, noise: 0 } });
  for (const [value, own] of histograms) {
    if (masks.has(value)) continue;
    const reader = soleReaderOf(value);
    const selected = reader && SELECTORS.has(reader.opType) ? reader.outputs[0] : undefined;
    const passed = selected && histograms.get(selected);
    const masses = (passed ?? own).expectedMasses();
    if (!masses.isFinite || own.elementCount === 0) continue;
    const curve = curveAfter(selected && passed ? selected : value, model);
    const widths = rules.widths.map((bits) => [bits, fitRange(masses, bits, rules.isSymmetric, curve)] as const);
    fits.set(value, Object.fromEntries(widths));
  }
  return fits;
}

/**
 * A mask's fill would take up all of a range. So the range ends just far enough below the real scores to hide one, and
 * quantizing raises the fill to that.
 */
function maskRanges(model: Model, histograms: ReadonlyMap<Value, Histogram>): Map<Value, Range> {
  const ranges = new Map<Value, Range>();
  const carriers = new Set<Value>();
  const fills = new Map<Value, number>();
  for (const node of model.graph.nodes) {
    const found = maskFillAt(model, node, MASK_FILL);
    const constant = found?.index === undefined ? undefined : node.inputs[found.index];
    for (const carrier of found?.carriers ?? []) carriers.add(carrier);
    if (found && constant) fills.set(constant, found.fill);
  }
  for (const value of carriers) {
    const range = histograms.get(value)?.masses(HIGHEST_MASKED).range;
    if (range) ranges.set(value, range);
  }
  const depth = HIDDEN + 1.25 * [...ranges.values()].reduce((most, [low, high]) => Math.max(most, high - low), 0);
  for (const [value, [low, high]] of ranges) {
    const isScores = value.readers.every((reader) => reader.is("Softmax"));
    ranges.set(value, [low - (isScores ? HIDDEN : depth), 1.25 * high]);
  }
  for (const [value, fill] of fills) ranges.set(value, fill < 0 ? [-depth, 0] : [0, depth]);
  return ranges;
}
