// The time and the bytes of a layer at each width. Time is counted in float multiplications of a large product.
import type { Value } from "../../../ir/value";
import type { Calibrated } from "./calibrate";
import type { Layer, Operations } from "./operations";
import { operandsOf } from "./placement";
import type { Bits } from "./rules";
import { outputChannelsOf } from "./weights";

/** Moving one float through memory takes as long as this many multiplications. */
const ELEMENT_TIME = 8;
/** The share of float's time that a multiplication takes at each width. */
const PRODUCT_SHARES: Readonly<Record<Bits, number>> = { 8: 0.35, 16: 0.6 };

export interface Cost {
  readonly time: number;
  readonly bytes: number;
}

export function costOf(layer: Layer, bits: Bits | undefined, operations: Operations, { histograms }: Calibrated): Cost {
  const sizeOf = (value: Value | undefined): number => (value && histograms.get(value)?.elementCount) ?? 0;
  const { head } = layer;
  const own = operations.byNode.get(head);
  const moved = layer.operations.flatMap((each) => [...operandsOf(each), ...each.results]);
  const elements = moved.reduce((sum, value) => sum + sizeOf(value), 0);
  const weight = operations.literal(head.inputs[own?.kind === "table" ? 0 : 1]);
  const stored = weight?.elementCount ?? 0;
  const share = (bits ?? 32) / 32;

  let products = 0;
  if (own?.kind === "weighted" && weight) {
    // Each input element meets one weight for each output channel of its group and each tap, less what strides skip.
    const inputChannels = head.is("Conv") ? (weight.dims[1] ?? 1) * (head.int("group") ?? 1) : undefined;
    const channels =
      inputChannels ?? (head.is("ConvTranspose") ? (weight.dims[0] ?? 1) : stored / outputChannelsOf(head, weight));
    const skipped = head.is("Conv") ? (head.ints("strides") ?? []).reduce((a, b) => a * b, 1) : 1;
    products = (sizeOf(head.inputs[0]) * stored) / channels / skipped;
  } else if (head.is("MatMul")) {
    const inner = operations.shapes.shapeOf(head.inputs[0] ?? moved[0]!)?.at(-1);
    products = sizeOf(own?.results[0]) * (typeof inner === "number" ? inner : 64);
  }
  return {
    time: products * (bits ? PRODUCT_SHARES[bits] : 1) + ELEMENT_TIME * elements * share,
    bytes: stored * (own?.kind === "table" || !bits ? 4 * share : 1),
  };
}
