import { elementInfo } from "../../ir/element-type";
import { bytesOf } from "../../ir/elements";
import { required } from "../../ir/errors";
import { CHUNK_BYTES, Tensor, type TensorContent } from "../../ir/tensor";
import { tensorOfNumbers } from "../../ops/evaluate";
import { decodeNumbers, viewAs } from "../../ops/kernels/numbers";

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

  *chunks(): Iterable<Uint8Array> {
    for (let start = 0; start < this.byteLength; start += CHUNK_BYTES) yield this.read(start, CHUNK_BYTES);
  }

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

  protected elements(first: number, count: number): Uint8Array {
    const { elementType, content } = this.source;
    const bytes = content.read(first * this.width, count * this.width);
    const numbers = required(decodeNumbers(elementType, bytes, count), "A reader of floats");
    const scaled = elementType === "float" ? new Float32Array(count) : new Float64Array(count);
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
const TILE = 16;

type Words = Uint16Array | Uint32Array;

/** A band of rows at a time stays in the processor's cache. */
function transposeRows(from: Words, to: Words, rows: number, columns: number, top: number): void {
  const bottom = Math.min(rows, top + TILE);
  for (let column = 0; column < columns; column++) {
    for (let row = top; row < bottom; row++) to[column * rows + row] = from[row * columns + column] ?? 0;
  }
}

class TransposedContent extends DerivedContent {
  override *chunks(): Iterable<Uint8Array> {
    const bytes = this.whole();
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
  }

  protected elements(first: number, count: number): Uint8Array {
    const { width, source } = this;
    if (count > MOST_SINGLE_READS) return this.whole().subarray(first * width, (first + count) * width);
    const [rows = 1, columns = 1] = source.dims;
    const offsets = Array.from({ length: count }, (_, index) => first + index).map(
      (index) => ((index % rows) * columns + Math.floor(index / rows)) * width,
    );
    return Buffer.concat(offsets.map((offset) => source.content.read(offset, width)));
  }

  private whole(): Uint8Array {
    const [rows = 1, columns = 1] = this.source.dims;
    const bytes = this.source.bytes();
    const from = this.width === 4 ? viewAs(Uint32Array, bytes) : viewAs(Uint16Array, bytes);
    const to = this.width === 4 ? new Uint32Array(from.length) : new Uint16Array(from.length);
    for (let top = 0; top < rows; top += TILE) transposeRows(from, to, rows, columns, top);
    return bytesOf(to);
  }
}

/** The transpose of a matrix whose elements have 16 or 32 bits. Nothing is read until the result is. */
export function transposedMatrix(matrix: Tensor): Tensor | undefined {
  const { bits } = elementInfo(matrix.elementType);
  if (matrix.dims.length !== 2 || (bits !== 16 && bits !== 32)) return undefined;
  return derived(matrix, matrix.dims.toReversed(), new TransposedContent(matrix));
}
