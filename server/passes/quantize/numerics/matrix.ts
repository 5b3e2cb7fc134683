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
  copyRows(data.subarray(start), columns, part.data, part.columns, rows);
  return part;
}

/** Copies as much of each row as fits, between arrays whose rows have different lengths. */
export function copyRows(from: Elements, fromLength: number, to: Elements, toLength: number, rows: number): void {
  const length = Math.min(fromLength, toLength);
  if (fromLength === toLength) to.set(from.subarray(0, rows * length));
  else {
    for (let row = 0; row < rows; row++) {
      to.set(from.subarray(row * fromLength, row * fromLength + length), row * toLength);
    }
  }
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
