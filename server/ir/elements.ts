import { type ElementType, elementInfo } from "./element-type";
import { decodeMinifloat, minifloatFormats } from "./minifloat";

export function dataViewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function bytesOf(array: ArrayBufferView): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/** One character for each byte, as a key for a table. */
export function latin1Of(bytes: Uint8Array): string {
  return (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)).toString(
    "latin1",
  );
}

/** The bit pattern of element `index` in raw data whose elements have at most 16 bits, lowest bits first. */
export function patternAt(bytes: Uint8Array, index: number, bits: number): number {
  const first = Math.floor((index * bits) / 8);
  const pair = (bytes[first] ?? 0) | ((bytes[first + 1] ?? 0) << 8);
  return (pair >> ((index * bits) % 8)) & ((1 << bits) - 1);
}

/** The inverse of `patternAt`, for elements narrower than a byte. */
export function packPatterns(patterns: ArrayLike<number>, bits: number): Uint8Array {
  const bytes = new Uint8Array(Math.ceil((patterns.length * bits) / 8));
  for (let index = 0; index < patterns.length; index++) {
    const first = Math.floor((index * bits) / 8);
    const pair = ((patterns[index] ?? 0) & ((1 << bits) - 1)) << ((index * bits) % 8);
    bytes[first] = (bytes[first] ?? 0) | pair;
    if (pair > 0xff) bytes[first + 1] = pair >> 8;
  }
  return bytes;
}

/**
 * Reads the elements of raw data as numbers, which is exact except for 64-bit integers beyond 2^53.
 * Strings, complex numbers and unknown types have no reader.
 */
export function numberReader(type: ElementType, bytes: Uint8Array): ((index: number) => number) | undefined {
  const view = dataViewOf(bytes);
  switch (type) {
    case "float":
      return (index) => view.getFloat32(4 * index, true);
    case "double":
      return (index) => view.getFloat64(8 * index, true);
    case "int32":
      return (index) => view.getInt32(4 * index, true);
    case "uint32":
      return (index) => view.getUint32(4 * index, true);
    case "int64":
      return (index) => view.getInt32(8 * index + 4, true) * 2 ** 32 + view.getUint32(8 * index, true);
    case "uint64":
      return (index) => view.getUint32(8 * index + 4, true) * 2 ** 32 + view.getUint32(8 * index, true);
    default:
      return narrowReader(type, bytes);
  }
}

function narrowReader(type: ElementType, bytes: Uint8Array): ((index: number) => number) | undefined {
  const { bits, kind } = elementInfo(type);
  const format = minifloatFormats[type];
  if (format) return (index) => decodeMinifloat(patternAt(bytes, index, bits), format);
  if (kind === "signed") return (index) => (patternAt(bytes, index, bits) << (32 - bits)) >> (32 - bits);
  if (kind === "unsigned" || kind === "bool") return (index) => patternAt(bytes, index, bits);
  return undefined;
}
