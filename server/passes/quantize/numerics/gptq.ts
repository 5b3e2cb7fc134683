// GPTQ, in the form that needs no inverse. With the inputs' second moments H = U·D·Uᵀ, where U is upper triangular with
// ones on its diagonal, column k is rounded after adding Σ (w[j] − rounded[j])·U[j][k] over the columns j before it.
import type { Arithmetic } from "./arithmetic";
import { type Grid, nearestCode } from "./grid";
import { columnsOf, type Matrix, rowsOf, zeros } from "./matrix";
import { diagonalOf, type Moments } from "./moments";

/** The share of the mean diagonal that is added to the diagonal, since the samples do not show every direction. */
const DAMPING = 0.1;
/** Up to this many columns are worked on here. What they do to the others is a product in the runtime. */
const PANEL_COLUMNS = 64;

/** How the error of each column is spread over those that are rounded later. */
export interface Feedback {
  /** The columns by falling power of their inputs, which is the order in which they are rounded. */
  readonly order: Int32Array;
  /** Uᵀ, in that order. */
  readonly lower: Matrix;
}

/** There is none if the inputs are all zero, or not finite. */
export async function feedbackOf({ count, second }: Moments, arithmetic: Arithmetic): Promise<Feedback | undefined> {
  const size = second.columns;
  const diagonal = diagonalOf(second);
  const power = diagonal.reduce((sum, each) => sum + each, 0) / size;
  if (!(power > 0 && power < Infinity)) return undefined;
  const order = Int32Array.from(diagonal.keys()).sort((a, b) => (diagonal[b] ?? 0) - (diagonal[a] ?? 0) || a - b);
  // Cholesky's factor of the moments in the opposite order is U·√D, read backwards.
  const reversed = zeros(size, size);
  const damping = DAMPING * Math.max(1, size / count);
  for (let row = 0; row < size; row++) {
    const from = (order[size - 1 - row] ?? 0) * size;
    for (let column = 0; column <= row; column++) {
      const moment = (second.data[from + (order[size - 1 - column] ?? 0)] ?? 0) / power;
      reversed.data[row * size + column] = column === row ? moment + damping : moment;
    }
  }
  await factorize(reversed, damping, arithmetic);
  const lower = zeros(size, size);
  for (let row = 0; row < size; row++) {
    const column = size - 1 - row;
    const pivot = reversed.data[column * (size + 1)] ?? 1;
    for (let earlier = 0; earlier < row; earlier++) {
      lower.data[row * size + earlier] = (reversed.data[(size - 1 - earlier) * size + column] ?? 0) / pivot;
    }
  }
  return { order, lower };
}

/**
 * Works through the columns from `start` to before `end` by halves. `spread` passes the effect of one half on to the
 * next, so most of the arithmetic lies in a few large products.
 */
async function byHalves(
  start: number,
  end: number,
  panel: (start: number, end: number) => void,
  spread: (start: number, middle: number, end: number) => Promise<void>,
): Promise<void> {
  if (end - start <= PANEL_COLUMNS) {
    panel(start, end);
    return;
  }
  const middle = (start + end) >> 1;
  await byHalves(start, middle, panel, spread);
  await spread(start, middle, end);
  await byHalves(middle, end, panel, spread);
}

/** Adds `factor` times `part` to the columns of `whole` from `left` on. */
function addInto(whole: Matrix, left: number, { rows, columns, data }: Matrix, factor: number): void {
  const sums = whole.data;
  for (let row = 0, from = 0; row < rows; row++) {
    for (let at = row * whole.columns + left, end = at + columns; at < end; at++) {
      sums[at] = (sums[at] ?? 0) + factor * (data[from++] ?? 0);
    }
  }
}

/** Replaces the lower triangle by Cholesky's factor. Only rounding errors could take a pivot below `leastPivot`. */
function factorize(matrix: Matrix, leastPivot: number, arithmetic: Arithmetic): Promise<void> {
  const { columns: size, data } = matrix;
  const panel = (start: number, end: number): void => {
    for (let row = start; row < size; row++) {
      for (let column = start, last = Math.min(row, end - 1); column <= last; column++) {
        let rest = data[row * size + column] ?? 0;
        for (let k = start; k < column; k++) rest -= (data[row * size + k] ?? 0) * (data[column * size + k] ?? 0);
        data[row * size + column] =
          column === row ? Math.sqrt(Math.max(rest, leastPivot)) : rest / (data[column * (size + 1)] ?? 1);
      }
    }
  };
  return byHalves(0, size, panel, async (start, middle, end) => {
    const below = rowsOf(matrix, middle, size);
    const known = columnsOf(below, start, middle);
    addInto(below, middle, await arithmetic.timesTransposed(known, rowsOf(known, 0, end - middle)), -1);
  });
}

/** The codes, laid out as the weights are. Rows are independent, so a large weight can be rounded in parts. */
export async function roundWithGptq(
  weights: Matrix,
  grid: Grid,
  { order, lower }: Feedback,
  arithmetic: Arithmetic,
): Promise<Int16Array> {
  const { rows, columns, data } = weights;
  const { format, blockSize, blocksPerRow, scales, zeroPoints } = grid;
  const codes = new Int16Array(data.length);
  const blocks = order.map((column) => Math.floor(column / blockSize));
  // In the order of rounding. A column holds what is to be added to it until it is rounded, and its error afterwards.
  const errors = zeros(rows, columns);
  const [sums, factors] = [errors.data, lower.data];

  const panel = (start: number, end: number): void => {
    for (let row = 0; row < rows; row++) {
      const first = row * columns;
      for (let k = start; k < end; k++) {
        let added = sums[first + k] ?? 0;
        for (let j = start; j < k; j++) added += (sums[first + j] ?? 0) * (factors[k * columns + j] ?? 0);
        const column = order[k] ?? 0;
        const index = row * blocksPerRow + (blocks[k] ?? 0);
        const weight = data[first + column] ?? 0;
        const scale = scales[index] ?? 1;
        const zero = zeroPoints[index] ?? 0;
        const partner = (column ^ 1) < columns ? (codes[first + (column ^ 1)] ?? 0) : 0;
        const code = nearestCode((weight + added) / scale + zero, format, partner);
        codes[first + column] = code;
        sums[first + k] = weight - (code - zero) * scale;
      }
    }
  };
  await byHalves(0, columns, panel, async (start, middle, end) => {
    const shares = columnsOf(rowsOf(lower, middle, end), start, middle);
    addInto(errors, middle, await arithmetic.timesTransposed(columnsOf(errors, start, middle), shares), 1);
  });
  return codes;
}
