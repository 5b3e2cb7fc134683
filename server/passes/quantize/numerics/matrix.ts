import { required } from "../../../ir/errors";
import type { Tensor } from "../../../ir/tensor";
import { numbersOf, tensorOfNumbers } from "../../../ops/kernels/numbers";

/** Row-major. Weights have a row for each output channel, and activations one for each token or patch. */
export interface Matrix {
  readonly rows: number;
  readonly columns: number;
  readonly data: Float32Array;
}

type Elements = Float32Array | Int16Array | Int8Array | Uint8Array;

/** A square of this many rows and columns stays in the processor's cache. */
const TILE = 32;

export const zeros = (rows: number, columns: number): Matrix => ({
  rows,
  columns,
  data: new Float32Array(rows * columns),
});

export const copyOf = (matrix: Matrix): Matrix => ({ ...matrix, data: matrix.data.slice() });

/** Reads a whole tensor of any float type. The result may share the tensor's memory. */
export function floatsOf(tensor: Tensor): Float32Array {
  const numbers = required(numbersOf(tensor), "the numbers of a weight");
  return numbers instanceof Float32Array ? numbers : new Float32Array(numbers);
}

export function floatTensor(type: Tensor["elementType"], dims: readonly number[], values: ArrayLike<number>): Tensor {
  return required(tensorOfNumbers(type, dims, values, true), "a tensor of floats");
}

/** The rows from `start` to before `end`. They share the matrix's memory. */
export function rowsOf({ rows, columns, data }: Matrix, start: number, end: number): Matrix {
  const last = Math.min(end, rows);
  return { rows: last - start, columns, data: data.subarray(start * columns, last * columns) };
}

/** A copy of the columns from `start` to before `end`. */
export function columnsOf({ rows, columns, data }: Matrix, start: number, end: number): Matrix {
  const part = zeros(rows, end - start);
  for (let row = 0; row < rows; row++) {
    part.data.set(data.subarray(row * columns + start, row * columns + end), row * part.columns);
  }
  return part;
}

export function stacked(parts: readonly Matrix[], columns: number): Matrix {
  const whole = zeros(
    parts.reduce((sum, { rows }) => sum + rows, 0),
    columns,
  );
  let at = 0;
  for (const { data } of parts) {
    whole.data.set(data, at);
    at += data.length;
  }
  return whole;
}

/** Writes the rows of `from` as columns of `to`, whose rows have the length `stride`, from the column `left` on. */
export function transposeInto(from: Elements, columns: number, to: Elements, stride: number, left = 0): void {
  const rows = from.length / columns;
  for (let top = 0; top < rows; top += TILE) {
    const bottom = Math.min(rows, top + TILE);
    for (let column = 0; column < columns; column++) {
      for (let row = top; row < bottom; row++) to[column * stride + left + row] = from[row * columns + column] ?? 0;
    }
  }
}

export function transposed({ rows, columns, data }: Matrix): Matrix {
  const result = zeros(columns, rows);
  transposeInto(data, columns, result.data, rows);
  return result;
}

/** Multiplies each column by its factor, in place. */
export function scaleColumns({ rows, columns, data }: Matrix, factors: Float32Array): void {
  for (let row = 0, at = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++, at++) data[at] = (data[at] ?? 0) * (factors[column] ?? 0);
  }
}
