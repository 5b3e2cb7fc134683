import { elementInfo } from "../../ir/element-type";
import { bytesOf } from "../../ir/elements";
import { required } from "../../ir/errors";
import { CHUNK_BYTES, Tensor, type TensorContent } from "../../ir/tensor";
import { tensorOfNumbers } from "../../ops/evaluate";
import { decodeNumbers } from "../../ops/kernels/numbers";
import { transposedChunks } from "./transposition";

/** Bytes that are worked out from another tensor's each time that they are read, so that no weight stays in memory. */
abstract class DerivedContent implements TensorContent {
  readonly byteLength: number;
  /** How many derivations a read goes through. */
  readonly depth: number;
  protected readonly width: number;

  constructor(protected readonly source: Tensor) {
    this.byteLength = source.byteLength;
    this.depth = source.content instanceof DerivedContent ? source.content.depth + 1 : 1;
    this.width = elementInfo(source.elementType).bits / 8;
  }

  read(start: number, length: number): Uint8Array {
    const first = Math.floor(start / this.width);
    const end = Math.ceil(Math.min(start + length, this.byteLength) / this.width);
    return this.elements(first, end - first).subarray(start - first * this.width, start - first * this.width + length);
  }

  /** Goes through the source's own chunks, since each `read` of a transpose may cost as much as all of it. */
  abstract chunks(): Iterable<Uint8Array>;

  protected abstract elements(first: number, count: number): Uint8Array;
}

/** A longer chain of derivations is worked out once and kept, so that reading stays linear. */
const DEEPEST = 6;

function derived(source: Tensor, dims: readonly number[], content: DerivedContent): Tensor {
  const tensor = new Tensor({ elementType: source.elementType, dims, content });
  return content.depth < DEEPEST ? tensor : Tensor.of(source.elementType, dims, tensor.bytes());
}

/** The factor for an element goes by `floor(index / run)`. */
export interface Scaling {
  readonly run: number;
  factorOf(runIndex: number): number;
}

class ScaledContent extends DerivedContent {
  constructor(
    source: Tensor,
    private readonly scaling: Scaling,
  ) {
    super(source);
  }

  *chunks(): Iterable<Uint8Array> {
    const room = this.roomFor(Math.min(this.byteLength, CHUNK_BYTES) / this.width);
    let first = 0;
    for (const chunk of this.source.content.chunks()) {
      const count = chunk.length / this.width;
      yield this.scale(chunk, first, room.subarray(0, count));
      first += count;
    }
  }

  protected elements(first: number, count: number): Uint8Array {
    return this.scale(this.source.content.read(first * this.width, count * this.width), first, this.roomFor(count));
  }

  private roomFor(count: number): Float32Array | Float64Array {
    return this.source.elementType === "float" ? new Float32Array(count) : new Float64Array(count);
  }

  /** `bytes` has the source's elements from the index `first` on, as many as `scaled` has room for. */
  private scale(bytes: Uint8Array, first: number, scaled: Float32Array | Float64Array): Uint8Array {
    const [{ elementType }, count] = [this.source, scaled.length];
    const numbers = required(decodeNumbers(elementType, bytes, count), "A reader of floats");
    const { run } = this.scaling;
    for (let index = 0, runIndex = Math.floor(first / run); index < count; runIndex++) {
      const factor = this.scaling.factorOf(runIndex);
      const end = Math.min(count, (runIndex + 1) * run - first);
      for (; index < end; index++) scaled[index] = (numbers[index] ?? 0) * factor;
    }
    if (elementType === "float") return bytesOf(scaled);
    return required(tensorOfNumbers(elementType, [count], scaled), "A scaled weight").bytes();
  }
}

export function scaled(weight: Tensor, scaling: Scaling): Tensor {
  return derived(weight, weight.dims, new ScaledContent(weight, scaling));
}

/** Up to this many elements are fetched one by one. More are cut from the whole result. */
const MOST_SINGLE_READS = 64;

class TransposedContent extends DerivedContent {
  chunks(): Iterable<Uint8Array> {
    const [rows = 1, columns = 1] = this.source.dims;
    return transposedChunks({ content: this.source.content, rows, columns, width: this.width });
  }

  protected elements(first: number, count: number): Uint8Array {
    const { width, source } = this;
    if (count > MOST_SINGLE_READS) return this.cut(first * width, count * width);
    const [rows = 1, columns = 1] = source.dims;
    const offsets = Array.from({ length: count }, (_, index) => first + index).map(
      (index) => ((index % rows) * columns + Math.floor(index / rows)) * width,
    );
    return Buffer.concat(offsets.map((offset) => source.content.read(offset, width)));
  }

  private cut(start: number, length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    let [position, filled] = [0, 0];
    for (const chunk of this.chunks()) {
      const part = chunk.subarray(start + filled - position, start + length - position);
      bytes.set(part, filled);
      position += chunk.length;
      filled += part.length;
      if (filled === length) break;
    }
    return bytes;
  }
}

/** The transpose of a matrix whose elements have 16 or 32 bits. Nothing is read until the result is. */
export function transposedMatrix(matrix: Tensor): Tensor | undefined {
  const { bits } = elementInfo(matrix.elementType);
  if (matrix.dims.length !== 2 || (bits !== 16 && bits !== 32)) return undefined;
  return derived(matrix, matrix.dims.toReversed(), new TransposedContent(matrix));
}
