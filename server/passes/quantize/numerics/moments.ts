import type { Arithmetic } from "./arithmetic";
import { type Matrix, rowsOf } from "./matrix";

/** So many elements go to the runtime in one message. */
const BATCH_ELEMENTS = 1 << 22;

/** What is known of a layer's inputs, as means over their rows. */
export interface Moments {
  readonly count: number;
  readonly mean: Float32Array;
  /** E[x·xᵀ]. */
  readonly second: Matrix;
}

/** Each of the batches has a row for each token or patch. Few large ones take less time than many small ones. */
export async function momentsOf(batches: Iterable<Matrix>, arithmetic: Arithmetic): Promise<Moments | undefined> {
  let [count, sums] = [0, new Float64Array()];
  let second: Matrix | undefined;
  for (const batch of batches) {
    const { rows, columns, data } = batch;
    if (count === 0) sums = new Float64Array(columns);
    count += rows;
    for (let row = 0, at = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) sums[column] = (sums[column] ?? 0) + (data[at++] ?? 0);
    }
    const step = Math.max(columns, Math.floor(BATCH_ELEMENTS / columns));
    for (let start = 0; start < rows; start += step) {
      const gram = await arithmetic.gram(rowsOf(batch, start, start + step));
      const total = second?.data ?? new Float32Array();
      for (let at = 0; at < total.length; at++) total[at] = (total[at] ?? 0) + (gram.data[at] ?? 0);
      second ??= gram;
    }
  }
  if (!second) return undefined;
  const { data } = second;
  for (let at = 0; at < data.length; at++) data[at] = (data[at] ?? 0) / count;
  return { count, mean: Float32Array.from(sums, (sum) => sum / count), second };
}

export function diagonalOf({ columns, data }: Matrix): Float32Array {
  return new Float32Array(columns).map((_, index) => data[index * (columns + 1)] ?? 0);
}
