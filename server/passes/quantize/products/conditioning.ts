// Smoothing and rotation even out a product's inputs before they are rounded, and leave the product as it is:
// x·wᵀ = (x / s)·R · ((w × s)·R)ᵀ, where R is orthonormal and works on blocks of neighbouring channels.
import { seededRandom } from "../../../runtime/data";
import { type Matrix, transposed, zeros } from "../numerics/matrix";
import type { Moments } from "../numerics/moments";
import { scaleColumns } from "../numerics/simd";

/** A larger block evens out more, and takes more time. The first that divides the width is used. */
const ROTATION_BLOCKS = [32, 16, 8];

export interface Conditioning {
  /** The factor `s` of each channel. */
  readonly smoothing: Float32Array | undefined;
  readonly rotates: boolean;
}

export const rotationBlockFor = (width: number): number | undefined =>
  ROTATION_BLOCKS.find((size) => width % size === 0);

/** Hadamard's matrix alone would gather a block's common offset in one channel, which random signs prevent. */
function signsOf(size: number): Float32Array {
  const random = seededRandom("rotation");
  return new Float32Array(size).map(() => (random() < 0.5 ? -1 : 1) / Math.sqrt(size));
}

/** Multiplies each block of each row by R, in place, by the fast Walsh-Hadamard transform. */
export function rotate({ columns, data }: Matrix): void {
  const size = rotationBlockFor(columns) ?? 1;
  const signs = signsOf(size);
  for (let start = 0; start < data.length; start += size) {
    const end = start + size;
    for (let at = start; at < end; at++) data[at] = (data[at] ?? 0) * (signs[at - start] ?? 0);
    for (let half = 1; half < size; half *= 2) {
      for (let left = start; left < end; left += 2 * half) {
        for (let at = left; at < left + half; at++) {
          const first = data[at] ?? 0;
          const second = data[at + half] ?? 0;
          data[at] = first + second;
          data[at + half] = first - second;
        }
      }
    }
  }
}

/** R, for one block. */
export function rotationMatrix(size: number): Matrix {
  const matrix = zeros(size, size);
  for (let index = 0; index < size; index++) matrix.data[index * (size + 1)] = 1;
  rotate(matrix);
  return matrix;
}

export const inverseOf = (factors: Float32Array): Float32Array => factors.map((factor) => 1 / factor);

/** Changes the weights in place. */
export function conditionWeights(weights: Matrix, { smoothing, rotates }: Conditioning): Matrix {
  if (smoothing) scaleColumns(weights, smoothing);
  if (rotates) rotate(weights);
  return weights;
}

/** Changes the inputs in place. */
export function conditionInputs(inputs: Matrix, { smoothing, rotates }: Conditioning): Matrix {
  return conditionWeights(inputs, { smoothing: smoothing && inverseOf(smoothing), rotates });
}

/** The moments of the conditioned inputs. It uses up those that it is given. */
export function conditionMoments({ count, mean, second }: Moments, conditioning: Conditioning): Moments {
  return {
    count,
    mean: conditionInputs({ rows: 1, columns: mean.length, data: mean }, conditioning).data,
    second: conditionInputs(transposed(conditionInputs(second, conditioning)), conditioning),
  };
}
