// The scales and zero points of a weight, and rounding to the nearest code. A weight is (code − zero point) × scale.
import type { Matrix } from "./matrix";

/**
 * Without VNNI, x86 adds the products of two neighbouring int8 weights with uint8 activations in 16 bits. That cannot
 * saturate while the two add up to no more than this, since 255 × 128 < 2^15.
 */
export const LARGEST_PAIR = 128;

/** Clipping tries these shares of a block's range. */
const CLIP_SHARES = [0.97, 0.94, 0.91, 0.88, 0.84, 0.8];

export interface Format {
  /** The range of the codes. */
  readonly lowest: number;
  readonly highest: number;
  /** A symmetric format's one zero point. Without it, each scale has its own. */
  readonly zeroPoint?: number | undefined;
  /** What shares a scale: a row by default, or else the whole tensor, or this many neighbours in a row. */
  readonly block?: number | "tensor" | undefined;
  /** Keeps the columns 2i and 2i + 1 of each row within `LARGEST_PAIR`. The zero point must be 0. */
  readonly hasSafePairs?: boolean | undefined;
}

export const INT8: Format = { lowest: -127, highest: 127, zeroPoint: 0 };
export const INT16: Format = { lowest: -32767, highest: 32767, zeroPoint: 0 };
export const SAFE_INT8: Format = { ...INT8, hasSafePairs: true };

export interface Grid {
  readonly format: Format;
  readonly blockSize: number;
  readonly blocksPerRow: number;
  /** One for each block of each row. Those of a format with one scale for the tensor are all equal. */
  readonly scales: Float32Array;
  readonly zeroPoints: Int16Array;
}

export interface GridOptions {
  /** Clips each block's range where that lowers its error, with the squared error in each column weighted by this. */
  readonly importance?: Float32Array | undefined;
  /** Gives a scale as it will be stored, where that is not as float32. */
  readonly storedScale?: ((scale: number) => number) | undefined;
}

export function fitGrid(weights: Matrix, format: Format, options: GridOptions = {}): Grid {
  const { rows, columns, data } = weights;
  const { lowest, highest, block } = format;
  const { importance, storedScale = Math.fround } = options;
  const blockSize = typeof block === "number" ? block : columns;
  const blocksPerRow = Math.ceil(columns / blockSize);
  const [scales, zeroPoints] = [new Float32Array(rows * blocksPerRow), new Int16Array(rows * blocksPerRow)];

  /** Fits the elements from `start` to before `end`, as the block with this index. */
  const fit = (start: number, end: number, index: number): void => {
    let [low, high] = [0, 0];
    for (let at = start; at < end; at++) {
      const weight = data[at] ?? 0;
      if (weight < low) low = weight;
      if (weight > high) high = weight;
    }
    const { zeroPoint } = format;
    let full =
      zeroPoint === undefined
        ? (high - low) / (highest - lowest)
        : Math.max(high / (highest - zeroPoint), low / (lowest - zeroPoint));
    if (format.hasSafePairs) full = Math.max(full, largestPair(weights, start, end) / LARGEST_PAIR);
    let leastError = Infinity;
    for (let trial = 0; trial <= (importance ? CLIP_SHARES.length : 0); trial++) {
      const scale = storedScale(full * (CLIP_SHARES[trial - 1] ?? 1)) || 1;
      const centred = Math.round((lowest + highest - (low + high) / scale) / 2);
      const zero = zeroPoint ?? Math.min(highest, Math.max(lowest, centred));
      const error = importance ? errorOf(data, start, end, importance, scale, lowest - zero, highest - zero) : 0;
      if (trial > 0 && !(error < leastError)) continue;
      leastError = error;
      scales[index] = scale;
      zeroPoints[index] = zero;
    }
  };

  if (block === "tensor") {
    fit(0, data.length, 0);
    scales.fill(scales[0] ?? 1);
    zeroPoints.fill(zeroPoints[0] ?? 0);
  } else {
    for (let row = 0, index = 0; row < rows; row++) {
      const end = (row + 1) * columns;
      for (let start = row * columns; start < end; start += blockSize) {
        fit(start, Math.min(end, start + blockSize), index++);
      }
    }
  }
  return { format, blockSize, blocksPerRow, scales, zeroPoints };
}

/** `start` and `end` are the bounds of whole rows. */
function largestPair({ columns, data }: Matrix, start: number, end: number): number {
  let largest = 0;
  for (let first = start; first < end; first += columns) {
    for (let at = first + 1; at < first + columns; at += 2) {
      largest = Math.max(largest, Math.abs((data[at - 1] ?? 0) + (data[at] ?? 0)));
    }
  }
  return largest;
}

function errorOf(
  data: Float32Array,
  start: number,
  end: number,
  importance: Float32Array,
  scale: number,
  fewestSteps: number,
  mostSteps: number,
): number {
  const inverse = 1 / scale;
  let error = 0;
  for (let at = start, column = start % importance.length; at < end; at++) {
    const steps = (data[at] ?? 0) * inverse;
    const rounded = Math.floor(steps + 0.5);
    const gap = steps - (rounded > mostSteps ? mostSteps : rounded < fewestSteps ? fewestSteps : rounded);
    error += gap * gap * (importance[column] ?? 0);
    if (++column === importance.length) column = 0;
  }
  return error * scale * scale;
}

/** The allowed code that lies nearest to `exact`. `partner` is the other code of its pair, or 0 while that is open. */
export function nearestCode(exact: number, { lowest, highest, hasSafePairs }: Format, partner: number): number {
  const code = Math.floor(exact + 0.5);
  const allowed = code > highest ? highest : code < lowest ? lowest : code;
  if (!hasSafePairs) return allowed;
  const sum = allowed + partner;
  return sum > LARGEST_PAIR ? LARGEST_PAIR - partner : sum < -LARGEST_PAIR ? -LARGEST_PAIR - partner : allowed;
}

/** The codes, laid out as the weights are. */
export function roundToNearest({ rows, columns, data }: Matrix, grid: Grid): Int16Array {
  const { format, blockSize, scales, zeroPoints } = grid;
  const codes = new Int16Array(data.length);
  for (let row = 0, index = 0; row < rows; row++) {
    for (let start = 0; start < columns; start += blockSize, index++) {
      const [inverse, zero] = [1 / (scales[index] ?? 1), zeroPoints[index] ?? 0];
      const end = Math.min(columns, start + blockSize);
      for (let column = start, at = row * columns + start; column < end; column++, at++) {
        codes[at] = nearestCode((data[at] ?? 0) * inverse + zero, format, column & 1 ? (codes[at - 1] ?? 0) : 0);
      }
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
