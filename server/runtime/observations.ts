// Reduces a run's floats to what calibration needs, where they are computed, so that their elements never cross.
import { elementCountOf } from "../ir/element-type";
import { numbersOf, seededRandom } from "./data";
import type { Engine } from "./engine";
import type { RunRequest } from "./messages";

/** A histogram's bin is a float's highest bits: the sign, the exponent, and five of the fraction. No range is needed. */
export const BIN_SHIFT = 18;
export const BIN_COUNT = 1 << (32 - BIN_SHIFT);

export interface DistributionRequest {
  readonly name: string;
  /** Whether axis 1 holds channels, which then have extremes of their own. */
  readonly hasChannels: boolean;
  /** What an element of each channel counts in the histogram. */
  readonly importance?: Float32Array | undefined;
}

export interface Distribution {
  readonly elementCount: number;
  /** The bins that are not empty, and their counts. */
  readonly bins: Uint16Array;
  readonly counts: Float32Array;
  /** For each channel, or for the whole value. Each range has 0 in it. */
  readonly lows: Float32Array;
  readonly highs: Float32Array;
}

/** The elements that one output of a convolution reads, along each spatial axis. */
export type Window = readonly { size: number; stride: number; dilation: number; before: number; after: number }[];

export interface PatchRequest {
  readonly name: string;
  /** Without one, a patch is a row along the last axis. */
  readonly window: Window | undefined;
  /** If there are more patches, this many are drawn. */
  readonly count: number;
  readonly wantsRows: boolean;
}

/** A patch lists the window's positions, and for each of them all channels. */
export interface Patches {
  readonly count: number;
  readonly rows: Float32Array | undefined;
  /** Of each column. */
  readonly sums: Float64Array;
  readonly squares: Float64Array;
}

export interface ObservationRequest extends RunRequest {
  readonly distributions: readonly DistributionRequest[];
  readonly patches: readonly PatchRequest[];
  readonly seed: string;
}

interface Floats {
  readonly dims: readonly number[];
  readonly numbers: Float32Array;
}

export async function runAndObserve(
  engine: Engine,
  request: ObservationRequest,
): Promise<{ distributions: Distribution[]; patches: Patches[] }> {
  const values = await engine.run(request);
  const floatsOf = ({ name }: { name: string }): Floats => {
    const data = values.get(name);
    const numbers = data && numbersOf(data);
    return data && numbers instanceof Float32Array
      ? { dims: data.dims, numbers }
      : { dims: [0], numbers: new Float32Array() };
  };
  const random = seededRandom(request.seed);
  return {
    distributions: request.distributions.map((each) => distributionOf(floatsOf(each), each)),
    patches: request.patches.map((each) => patchesOf(floatsOf(each), each, random)),
  };
}

const histogram = new Float64Array(BIN_COUNT);

export function distributionOf(
  { dims, numbers }: Floats,
  { hasChannels, importance }: Omit<DistributionRequest, "name">,
): Distribution {
  const [channels, run] = hasChannels ? [dims[1] ?? 1, elementCountOf(dims.slice(2))] : [1, numbers.length];
  const words = new Uint32Array(numbers.buffer, numbers.byteOffset, numbers.length);
  const [lows, highs] = [new Float32Array(channels), new Float32Array(channels)];
  histogram.fill(0);
  for (let at = 0, channel = 0; at < numbers.length; channel = (channel + 1) % channels) {
    const weight = importance?.[channel] ?? 1;
    let low = lows[channel] ?? 0;
    let high = highs[channel] ?? 0;
    for (const end = at + run; at < end; at++) {
      const number = numbers[at] ?? 0;
      if (number < low) low = number;
      if (number > high) high = number;
      const bin = (words[at] ?? 0) >>> BIN_SHIFT;
      histogram[bin] = (histogram[bin] ?? 0) + weight;
    }
    lows[channel] = low;
    highs[channel] = high;
  }
  const filled: number[] = [];
  for (let bin = 0; bin < BIN_COUNT; bin++) if (histogram[bin] !== 0) filled.push(bin);
  const counts = new Float32Array(filled.map((bin) => histogram[bin] ?? 0));
  return { elementCount: numbers.length, bins: new Uint16Array(filled), counts, lows, highs };
}

export function patchesOf(
  { dims, numbers }: Floats,
  { window, count: most, wantsRows }: Omit<PatchRequest, "name">,
  random: () => number,
): Patches {
  const channels = (window ? dims[1] : dims.at(-1)) ?? 1;
  const axes = (window ?? []).map((axis, index) => {
    const length = dims[index + 2] ?? 1;
    const slack = length + axis.before + axis.after - (axis.size - 1) * axis.dilation - 1;
    return { ...axis, length, places: Math.max(0, Math.floor(slack / axis.stride) + 1) };
  });
  const plane = elementCountOf(axes.map(({ length }) => length));
  const places = elementCountOf(axes.map((axis) => axis.places));
  const columns = channels * elementCountOf(axes.map(({ size }) => size));
  const total = numbers.length && (numbers.length / (channels * plane)) * places;
  const count = Math.min(most, total);
  const rows = wantsRows ? new Float32Array(count * columns) : undefined;
  const [sums, squares] = [new Float64Array(columns), new Float64Array(columns)];

  for (let row = 0; row < count; row++) {
    const drawn = count === total ? row : Math.floor(((row + random()) * total) / count);
    const first = Math.floor(drawn / places) * channels * plane;
    // A position in the padding has the offset NaN.
    let [offsets, rest] = [[0], places];
    for (const { size, stride, dilation, before, length, places: along } of axes) {
      rest /= along;
      const start = (Math.floor(drawn / rest) % along) * stride - before;
      const taps = Array.from({ length: size }, (_, tap) => start + tap * dilation);
      offsets = offsets.flatMap((offset) => taps.map((at) => (at >= 0 && at < length ? offset * length + at : NaN)));
    }
    for (const [tap, offset] of offsets.entries()) {
      if (Number.isNaN(offset)) continue;
      for (let column = tap * channels, end = column + channels, at = first + offset; column < end; column++) {
        const number = numbers[at] ?? 0;
        at += plane;
        sums[column] = (sums[column] ?? 0) + number;
        squares[column] = (squares[column] ?? 0) + number * number;
        if (rows) rows[row * columns + column] = number;
      }
    }
  }
  return { count, rows, sums, squares };
}
