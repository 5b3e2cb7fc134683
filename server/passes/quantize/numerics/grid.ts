// The scales and zero points of a weight, and rounding to the nearest code. A weight is (code − zero point) × scale.
import type { Matrix } from "./matrix";
import { bestShares, type BlockScales, type CodeRange, type Four, rangesOf, roundInto, type Spans } from "./simd";

/**
 * Without VNNI, x86 adds the products of two neighbouring int8 weights with uint8 activations in 16 bits. That cannot
 * saturate while the two add up to no more than this, since 255 × 128 < 2^15.
 */
export const LARGEST_PAIR = 128;

/** Clipping tries these shares of a block's range. */
const CLIP_SHARES: readonly Four[] = [
  [1, 0.97, 0.94, 0.91],
  [0.88, 0.85, 0.82, 0.78],
];

export interface Format extends CodeRange {
  /** What shares a scale: a row by default, or else the whole tensor, or this many neighbours in a row. */
  readonly block?: number | "tensor" | undefined;
  /** Keeps the columns 2i and 2i + 1 of each row within `LARGEST_PAIR`. The zero point must be 0, and a row one block. */
  readonly hasSafePairs?: boolean | undefined;
}

export const INT8: Format = { lowest: -127, highest: 127, zeroPoint: 0 };
export const INT16: Format = { lowest: -32767, highest: 32767, zeroPoint: 0 };
export const SAFE_INT8: Format = { ...INT8, hasSafePairs: true };

/** In a format with one scale for the tensor, all rows have the same. */
export interface Grid extends BlockScales {
  readonly format: Format;
  readonly blockSize: number;
  readonly blocksPerRow: number;
}

export interface GridOptions {
  /** Clips each block's range where that lowers its error, with the squared error in each column weighted by this. */
  readonly importance?: Float32Array | undefined;
  /** Gives a scale as it will be stored, where that is not as float32. */
  readonly storedScale?: ((scale: number) => number) | undefined;
}

export function fitGrid(weights: Matrix, format: Format, options: GridOptions = {}): Grid {
  const { importance, storedScale } = options;
  const blockSize = typeof format.block === "number" ? format.block : weights.columns;
  const spans = spansOf(weights, format, blockSize);
  const shares = importance && bestShares(weights, blockSize, format, spans, CLIP_SHARES, importance);
  const blocksPerRow = Math.ceil(weights.columns / blockSize);
  return { format, blockSize, blocksPerRow, ...scalesAt(shares, spans, format, storedScale) };
}

function spansOf(weights: Matrix, format: Format, blockSize: number): Spans {
  const { lowest, highest, zeroPoint, hasSafePairs } = format;
  const { lows, highs } = rangesOf(weights, blockSize);
  const pairs = hasSafePairs ? largestPairs(weights) : undefined;
  if (format.block === "tensor") {
    lows.fill(lows.reduce((a, b) => Math.min(a, b), 0));
    for (const each of [highs, pairs]) each?.fill(each.reduce((a, b) => Math.max(a, b), 0));
  }
  for (let index = 0; index < lows.length; index++) {
    const low = lows[index] ?? 0;
    const high = highs[index] ?? 0;
    const scale =
      zeroPoint === undefined
        ? (high - low) / (highest - lowest)
        : Math.max(high / (highest - zeroPoint), low / (lowest - zeroPoint));
    highs[index] = pairs ? Math.max(scale, (pairs[index] ?? 0) / LARGEST_PAIR) : scale;
    lows[index] = low + high;
  }
  return { scales: highs, sums: lows };
}

/** For each row. */
function largestPairs({ rows, columns, data }: Matrix): Float32Array {
  return new Float32Array(rows).map((_, row) => {
    let largest = 0;
    for (let at = row * columns + 1, end = (row + 1) * columns; at < end; at += 2) {
      const sum = Math.abs((data[at - 1] ?? 0) + (data[at] ?? 0));
      if (sum > largest) largest = sum;
    }
    return largest;
  });
}

/** Each block's codes cover its share of its range, around its middle. */
function scalesAt(
  shares: Float32Array | undefined,
  spans: Spans,
  format: Format,
  storedScale: GridOptions["storedScale"],
): BlockScales {
  const { lowest, highest, zeroPoint } = format;
  const { length } = spans.scales;
  const [scales, zeroPoints] = [new Float32Array(length), new Int16Array(length).fill(zeroPoint ?? 0)];
  for (let index = 0; index < length; index++) {
    const exact = (shares?.[index] ?? 1) * (spans.scales[index] ?? 0);
    const scale = (scales[index] = (storedScale ? storedScale(exact) : Math.fround(exact)) || 1);
    if (zeroPoint !== undefined) continue;
    const centred = Math.floor((lowest + highest + 1 - (spans.sums[index] ?? 0) / scale) / 2);
    zeroPoints[index] = centred > highest ? highest : centred < lowest ? lowest : centred;
  }
  return { scales, zeroPoints };
}

/** The allowed code that lies nearest to `exact`. `partner` is the other code of its pair, or 0 while that is open. */
export function nearestCode(exact: number, { lowest, highest, hasSafePairs }: Format, partner: number): number {
  const code = Math.floor(exact + 0.5);
  const allowed = code > highest ? highest : code < lowest ? lowest : code;
  return hasSafePairs ? beside(partner, allowed) : allowed;
}

/** The code nearest to `code` that makes a safe pair with `partner`. */
function beside(partner: number, code: number): number {
  const sum = code + partner;
  return sum > LARGEST_PAIR ? LARGEST_PAIR - partner : sum < -LARGEST_PAIR ? -LARGEST_PAIR - partner : code;
}

/** The codes, laid out as the weights are. They take the start of `buffer`, if there is one. */
export function roundToNearest(weights: Matrix, grid: Grid, buffer?: Int16Array): Int16Array {
  const { format, blockSize } = grid;
  const codes = buffer?.subarray(0, weights.data.length) ?? new Int16Array(weights.data.length);
  roundInto(codes, weights, blockSize, format, grid);
  for (let start = 0; format.hasSafePairs && start < codes.length; start += weights.columns) {
    for (let at = start + 1, end = start + weights.columns; at < end; at += 2) {
      codes[at] = beside(codes[at - 1] ?? 0, codes[at] ?? 0);
    }
  }
  return codes;
}

/** The weights less what their codes stand for. */
export function residualOf({ rows, columns, data }: Matrix, grid: Grid, codes: Int16Array): Matrix {
  const { blockSize, scales, zeroPoints } = grid;
  const residual = new Float32Array(data.length);
  for (let row = 0, index = 0; row < rows; row++) {
    for (let start = 0; start < columns; start += blockSize, index++) {
      const [scale, zero] = [scales[index] ?? 1, zeroPoints[index] ?? 0];
      const end = row * columns + Math.min(columns, start + blockSize);
      for (let at = row * columns + start; at < end; at++) {
        residual[at] = (data[at] ?? 0) - ((codes[at] ?? 0) - zero) * scale;
      }
    }
  }
  return { rows, columns, data: residual };
}

/** From the residual: what to add to each row's bias, so that rounding leaves the mean of its output as it was. */
export function biasCorrection({ rows, columns, data }: Matrix, meanInput: Float32Array): Float32Array {
  const correction = new Float32Array(rows);
  for (let row = 0; row < rows; row++) {
    let sum = 0;
    for (let column = 0; column < columns; column++)
      sum += (data[row * columns + column] ?? 0) * (meanInput[column] ?? 0);
    correction[row] = sum;
  }
  return correction;
}
