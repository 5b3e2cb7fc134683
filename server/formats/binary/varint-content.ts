import { type ElementType, elementInfo, rawByteLength } from "../../ir/element-type";
import { packPatterns } from "../../ir/elements";
import { UserError } from "../../ir/errors";
import { CHUNK_BYTES, type TensorContent } from "../../ir/tensor";
import { FileContent } from "../files/file-content";
import type { FileRange } from "../files/source-file";
import { TensorTag } from "./tags";

/** The packed field in which ONNX keeps this type's elements when it does not use `raw_data`. */
export function typedDataTag(type: ElementType): number {
  if (type === "float" || type === "complex64") return TensorTag.floats;
  if (type === "double" || type === "complex128") return TensorTag.doubles;
  if (type === "uint32" || type === "uint64") return TensorTag.uint64s;
  return type === "int64" ? TensorTag.int64s : TensorTag.int32s;
}

/**
 * Turns varints into raw layout, in pieces of `CHUNK_BYTES`. The pieces that come in may split a varint.
 * A weight has millions, so this keeps the low bits directly and makes no bigint for each.
 */
export function* decodeVarints(type: ElementType, pieces: Iterable<Uint8Array>, most: number): Iterable<Uint8Array> {
  const { bits } = elementInfo(type);
  const width = Math.ceil(bits / 8);
  // Each entry is one 6-bit element, whereas 4-bit and 2-bit elements come packed into bytes already.
  const finish = (bytes: Uint8Array): Uint8Array => (bits === 6 ? packPatterns(bytes, 6) : bytes);
  const output = Buffer.allocUnsafe(Math.min(most * width, bits === 6 ? (CHUNK_BYTES * 8) / 6 : CHUNK_BYTES));
  let [filled, shift, low, high] = [0, 0, 0, 0];
  for (const piece of pieces) {
    for (const byte of piece) {
      if (shift < 32) low |= (byte & 0x7f) << shift;
      if (shift === 28) high |= (byte & 0x7f) >> 4;
      else if (shift > 28 && shift < 64) high |= (byte & 0x7f) << (shift - 32);
      shift += 7;
      if (byte & 0x80) continue;
      for (let index = 0; index < width; index++) output[filled++] = (index < 4 ? low : high) >> (8 * (index & 3));
      shift = low = high = 0;
      if (filled < output.length) continue;
      yield finish(output);
      filled = 0;
    }
  }
  if (filled > 0) yield finish(output.subarray(0, filled));
}

/** A large tensor that its file keeps as varints, in `int32_data`, `int64_data` or `uint64_data`. */
export class VarintContent implements TensorContent {
  readonly byteLength: number;

  constructor(
    readonly range: FileRange,
    readonly elementType: ElementType,
    elementCount: number,
  ) {
    this.byteLength = rawByteLength(elementType, elementCount);
  }

  read(start: number, length: number): Uint8Array {
    const result = Buffer.alloc(Math.min(length, this.byteLength - start));
    let position = 0;
    for (const chunk of this.chunks()) {
      const wanted = chunk.subarray(Math.max(0, start - position), start + result.length - position);
      if (wanted.length > 0) result.set(wanted, Math.max(0, position - start));
      position += chunk.length;
      if (position >= start + length && position < this.byteLength) break;
    }
    return result;
  }

  *chunks(): Iterable<Uint8Array> {
    let total = 0;
    for (const chunk of decodeVarints(this.elementType, new FileContent(this.range).chunks(), this.range.length)) {
      total += chunk.length;
      if (total <= this.byteLength) yield chunk;
    }
    if (total === this.byteLength) return;
    const { file, offset } = this.range;
    throw new UserError(
      `${file.path}: the tensor at byte ${offset} holds ${total} bytes, but its shape needs ${this.byteLength}.`,
    );
  }
}

/** Where the content lies, if it is in a file. */
export function rangeOf(content: TensorContent): FileRange | undefined {
  return content instanceof FileContent || content instanceof VarintContent ? content.range : undefined;
}
