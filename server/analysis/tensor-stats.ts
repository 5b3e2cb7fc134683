import { elementInfo } from "../ir/element-type";
import type { Tensor } from "../ir/tensor";
import { decodeNumbers, type NumberArray } from "../ops/kernels/numbers";

export interface TensorStats {
  /** How many elements, from the first on, the figures cover. */
  readonly count: number;
  /** Whether that is fewer than the tensor has. */
  readonly isPartial: boolean;
  /** Of the finite elements, and absent if there is none. Integers beyond 2^53 are rounded. */
  readonly finite: { readonly min: number; readonly max: number; readonly mean: number } | undefined;
  readonly zeros: number;
  readonly nans: number;
  readonly infinities: number;
}

class Tally {
  count = 0;
  min = Infinity;
  max = -Infinity;
  sum = 0;
  zeros = 0;
  nans = 0;
  infinities = 0;
  /** The loop in `add` is fast only while it sees one kind of array. */
  private readonly block = new Float64Array(4096);

  addAll(values: NumberArray): void {
    for (let start = 0; start < values.length; start += this.block.length) {
      const part = values.subarray(start, start + this.block.length);
      this.block.set(part);
      this.add(this.block, part.length);
    }
  }

  private add(values: Float64Array, count: number): void {
    let { min, max } = this;
    let sum = 0;
    for (let index = 0; index < count; index++) {
      const value = values[index] ?? 0;
      if (Number.isFinite(value)) {
        if (value < min) min = value;
        if (value > max) max = value;
        if (value === 0) this.zeros++;
        sum += value;
      } else if (Number.isNaN(value)) this.nans++;
      else this.infinities++;
    }
    this.min = min;
    this.max = max;
    this.sum += sum;
    this.count += count;
  }
}

/**
 * Streams the tensor, or only its first `maxBytes`, so it does I/O and fails as a read does. There is no answer for
 * strings, complex numbers, unknown types or a tensor with a `problem`.
 */
export function tensorStats(tensor: Tensor, maxBytes = Infinity): TensorStats | undefined {
  const { elementType, elementCount } = tensor;
  const { bits, kind } = elementInfo(elementType);
  if (tensor.problem !== undefined || bits === 0 || kind === "complex") return undefined;

  const wanted = Math.min(elementCount, Math.floor((maxBytes * 8) / bits));
  const tally = new Tally();
  for (const chunk of tensor.content.chunks()) {
    const count = Math.min(wanted - tally.count, Math.floor((chunk.length * 8) / bits));
    const values = decodeNumbers(elementType, chunk, count);
    if (!values) return undefined;
    tally.addAll(values);
    if (tally.count >= wanted) break;
  }

  const { count, min, max, sum, zeros, nans, infinities } = tally;
  const finiteCount = count - nans - infinities;
  const finite = finiteCount > 0 ? { min, max, mean: sum / finiteCount } : undefined;
  return { count, isPartial: count < elementCount, finite, zeros, nans, infinities };
}
