// A value's distribution over all samples, and the range in which quantizing it causes the least error.
import { BIN_COUNT, BIN_SHIFT, type Distribution } from "../../../runtime/observations";
import type { Curve, Range } from "./activations";
import type { Bits } from "./rules";

/** Each end of a range is tried at this many shares of its extreme, which fall by this factor. */
const [TRIALS, SHRINKING] = [90, 0.95];
/** Clipping moves the strongest signals, and all one way, so it harms more than rounding noise of the same power. */
const CLIPPING_WEIGHT = 3;
/** 16 bits can spare this much room for inputs that go beyond the samples. */
const HEADROOM = 1.25;
/** The shares of further inputs that are taken to be one and two steps louder than the samples, and the largest step. */
const [LOUDER_SHARES, LARGEST_STEP] = [[0.3, 0.1], 1.5];
/** No range would clip a number below this share of the extreme. */
const NEVER_CLIPPED = 1 / 64;
/** With too few samples to tell, a typical sample is taken to reach this share of the extreme. */
const USUAL_SPREAD = 0.75;

export class Histogram {
  elementCount = 0;
  /** For each channel, or for the whole value. */
  lows: Float32Array = new Float32Array();
  highs: Float32Array = new Float32Array();
  private readonly counts = new Float32Array(BIN_COUNT);
  private readonly sampleRanges: Range[] = [];

  add({ elementCount, bins, counts, lows, highs }: Distribution): void {
    this.elementCount += elementCount;
    for (const [index, bin] of bins.entries()) this.counts[bin] = (this.counts[bin] ?? 0) + (counts[index] ?? 0);
    this.sampleRanges.push(rangeOver(lows, highs));
    this.lows = lows.map((low, channel) => Math.min(low, this.lows[channel] ?? 0));
    this.highs = highs.map((high, channel) => Math.max(high, this.highs[channel] ?? 0));
  }

  /** The largest magnitude in each channel. */
  get reaches(): Float32Array {
    return this.highs.map((high, channel) => Math.max(high, -(this.lows[channel] ?? 0)));
  }

  /** The middle of each bin that is not empty, with its count. Numbers from `floor` down are left out. */
  masses(floor = -Infinity): Masses {
    const [lowest, highest] = rangeOver(this.lows, this.highs);
    const word = new Uint32Array(1);
    const float = new Float32Array(word.buffer);
    const numberAt = (bin: number): number => ((word[0] = bin * 2 ** BIN_SHIFT), float[0] ?? 0);
    const masses: Masses = { numbers: [], counts: [], range: [0, 0], isFinite: true };
    for (const [bin, count] of this.counts.entries()) {
      if (count === 0) continue;
      const inner = numberAt(bin);
      if (inner <= floor && floor > -Infinity) continue;
      masses.isFinite &&= Number.isFinite(inner);
      if (!Number.isFinite(inner)) continue;
      const outer = inner === 0 ? 0 : Math.min(highest, Math.max(lowest, numberAt(bin + 1)));
      masses.numbers.push((inner + outer) / 2);
      masses.counts.push(count);
      masses.range = [Math.min(masses.range[0], outer), Math.max(masses.range[1], outer)];
    }
    return masses;
  }

  /**
   * With the louder inputs that the samples lack. An unlike input, such as another scene, is louder in many elements at
   * once, so it gets a stretched copy of the distribution. A step is the ratio of the samples' extreme to a typical
   * sample's, which is 1 for a bounded value.
   */
  expectedMasses(): Masses {
    const seen = this.masses();
    const [numbers, counts] = [[...seen.numbers], [...seen.counts]];
    const stretch = (side: 0 | 1): number => {
      const extremes = this.sampleRanges.map((range) => range[side]).sort((a, b) => Math.abs(b) - Math.abs(a));
      const [extreme = 0] = extremes;
      if (extreme === 0) return 0;
      const typical = extremes.length > 2 ? (extremes[extremes.length >> 1] ?? 0) : USUAL_SPREAD * extreme;
      const step = Math.min(LARGEST_STEP, Math.abs(extreme / typical));
      for (const [at, number] of seen.numbers.entries()) {
        if (number / extreme < NEVER_CLIPPED) continue;
        for (const [index, share] of LOUDER_SHARES.entries()) {
          numbers.push(number * step ** (index + 1));
          counts.push((seen.counts[at] ?? 0) * share);
        }
      }
      return extreme * step ** LOUDER_SHARES.length;
    };
    return { numbers, counts, range: [stretch(0), stretch(1)], isFinite: seen.isFinite };
  }
}

const rangeOver = (lows: Float32Array, highs: Float32Array): Range => [
  lows.reduce((a, b) => Math.min(a, b), 0),
  highs.reduce((a, b) => Math.max(a, b), 0),
];

export interface Masses {
  readonly numbers: number[];
  readonly counts: number[];
  /** It has all the numbers in it, and 0. */
  range: Range;
  isFinite: boolean;
}

export interface Fit {
  readonly range: Range;
  /** The power of the error, as a share of the value's own. */
  readonly noise: number;
}

/** The error is that after `curve`, through which the value goes on. */
export function fitRange(masses: Masses, bits: Bits, isSymmetric: boolean, curve: Curve = (x) => x): Fit {
  const { numbers, counts } = masses;
  const results = numbers.map(curve);
  const slopes = numbers.map((x) => {
    const nudge = 1e-3 * Math.max(1, Math.abs(x));
    return (curve(x + nudge) - curve(x - nudge)) / (2 * nudge);
  });
  const power = results.reduce((sum, result, at) => sum + (counts[at] ?? 0) * result * result, 0);
  const errorOf = ([low, high]: Range): number => {
    const rounding = ((high - low) / (2 ** bits - 1)) ** 2 / 12;
    const [bottom, top] = [curve(low), curve(high)];
    let error = 0;
    for (let at = 0; at < numbers.length; at++) {
      const x = numbers[at] ?? 0;
      const each =
        x < low || x > high
          ? CLIPPING_WEIGHT * ((results[at] ?? 0) - (x < low ? bottom : top)) ** 2
          : (slopes[at] ?? 1) ** 2 * Math.min(rounding, x * x);
      error += (counts[at] ?? 0) * each;
    }
    return error;
  };

  const [lowest, highest] = masses.range;
  const reach = Math.max(-lowest, highest);
  const whole: Range = isSymmetric ? [-reach, reach] : masses.range;
  let range: Range = bits === 16 ? [HEADROOM * whole[0], HEADROOM * whole[1]] : whole;
  let least = errorOf(range);
  const sides = bits === 16 ? [] : isSymmetric ? ["both"] : lowest < 0 ? ["high", "low", "high"] : ["high"];
  for (const side of sides) {
    const [low, high] = range;
    for (let trial = 0, share = 1; trial < TRIALS; trial++, share *= SHRINKING) {
      const tried: Range = [side === "high" ? low : share * whole[0], side === "low" ? high : share * whole[1]];
      const error = errorOf(tried);
      if (error < least) [least, range] = [error, tried];
    }
  }
  return { range, noise: power > 0 ? least / power : 0 };
}
