// Stored tensors in the other float type. Each is computed a chunk at a time, when it is read.
import { mapBlocks } from "../../ir/derived-tensor";
import { required } from "../../ir/errors";
import { roundHalfToEven } from "../../ir/minifloat";
import type { Tensor } from "../../ir/tensor";
import { decodeNumbers, viewAs } from "../../ops/kernels/numbers";

export type Precision = "float" | "float16";

export const LARGEST_FLOAT16 = 65_504;
/** Below this, float16 has fewer digits, and some devices compute with 0 instead. */
export const SMALLEST_NORMAL_FLOAT16 = 2 ** -14;

/** A constant with this many elements is worth a Cast at load time to store it once, and in float16. */
const SMALLEST_WEIGHT = 256;
export const isWeight = (tensor: Tensor | undefined): boolean => (tensor?.elementCount ?? 0) >= SMALLEST_WEIGHT;

// Magnitudes, as the bits of a float32.
const [INFINITY, LARGEST, SMALLEST_NORMAL] = [0x7f800000, 0x477fe000, 0x38800000];
const REBIAS = (127 - 15) << 23;

/**
 * Rounds to the nearest, ties to even. A finite number stays finite, and one that is not 0 does not become 0. This is
 * ten times faster than `encodeMinifloat`, which matters for weights.
 */
function narrow(source: Uint8Array, result: Uint16Array): void {
  const numbers = viewAs(Float32Array, source);
  const words = new Int32Array(numbers.buffer, numbers.byteOffset, numbers.length);
  for (let index = 0; index < result.length; index++) {
    const word = words[index] ?? 0;
    const magnitude = word & 0x7fffffff;
    let pattern: number;
    if (magnitude >= SMALLEST_NORMAL && magnitude <= LARGEST) {
      pattern = (magnitude - REBIAS + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    } else if (magnitude > LARGEST) pattern = magnitude < INFINITY ? 0x7bff : magnitude === INFINITY ? 0x7c00 : 0x7e00;
    else pattern = magnitude && Math.max(1, roundHalfToEven(Math.abs(numbers[index] ?? 0) * 2 ** 24));
    result[index] = ((word >>> 16) & 0x8000) | pattern;
  }
}

/** The candidates of a search share their converted weights, so the runtime's files and digests are made once. */
const converted = new WeakMap<Tensor, Tensor>();

/** A float tensor as float16, or a float16 one as float. It is saved where its source was. */
export function inOtherPrecision(tensor: Tensor): Tensor {
  const known = converted.get(tensor);
  if (known) return known;
  const isNarrowing = tensor.elementType === "float";
  const result = mapBlocks({
    elementType: isNarrowing ? "float16" : "float",
    dims: tensor.dims,
    blockLength: 1,
    sources: [{ tensor, blockLength: 1 }],
    compute([source = new Uint8Array()], bytes) {
      if (isNarrowing) narrow(source, viewAs(Uint16Array, bytes));
      else viewAs(Float32Array, bytes).set(required(decodeNumbers("float16", source, bytes.length / 4), "float16"));
    },
  }).with({
    name: tensor.name,
    extras: tensor.extras,
    external: tensor.external && { location: tensor.external.location },
  });
  converted.set(tensor, result);
  return result;
}

const peaks = new WeakMap<Tensor, number>();

/** The greatest finite magnitude in a float tensor, which this streams. */
export function peakOf(tensor: Tensor): number {
  const known = peaks.get(tensor);
  if (known !== undefined) return known;
  let greatest = 0;
  for (const chunk of tensor.content.chunks()) greatest = Math.max(greatest, greatestWord(viewAs(Int32Array, chunk)));
  const [peak = 0] = new Float32Array(Int32Array.of(greatest).buffer);
  peaks.set(tensor, peak);
  return peak;
}

/** Magnitudes are ordered as their bits are. */
function greatestWord(words: Int32Array): number {
  let greatest = 0;
  for (let index = 0; index < words.length; index++) {
    const magnitude = (words[index] ?? 0) & 0x7fffffff;
    if (magnitude > greatest && magnitude < INFINITY) greatest = magnitude;
  }
  return greatest;
}
