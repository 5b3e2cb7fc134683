// Transposes a matrix of any size in bounded memory. Stripes of rows are transposed one at a time, into a scratch file
// if there are several, and each chunk of the result is then gathered from all stripes.
import { ScratchFile } from "../../formats/files/scratch-file";
import { DerivedContent, derivedTensor, inPiecesOf, readFromChunks } from "../../ir/derived-tensor";
import { elementInfo } from "../../ir/element-type";
import { CHUNK_BYTES, type Tensor, type TensorContent } from "../../ir/tensor";
import { viewAs } from "../kernels/numbers";

const STRIPE_BYTES = 16 << 20;
/** A band of this many rows stays in the processor's cache. */
const BAND_ROWS = 32;
/** Up to this many elements are fetched one by one. More are cut from the whole result. */
const MAX_SINGLE_READS = 64;

export interface Matrix {
  readonly content: TensorContent;
  readonly rows: number;
  readonly columns: number;
  /** Of an element, in bytes: 2 or 4. */
  readonly width: number;
}

/** The transpose of a matrix whose elements have 16 or 32 bits. Nothing is read until the result is. */
export function transposedMatrix(source: Tensor): Tensor | undefined {
  const { elementType, dims } = source;
  const { bits } = elementInfo(elementType);
  if (dims.length !== 2 || (bits !== 16 && bits !== 32)) return undefined;
  return derivedTensor(elementType, dims.toReversed(), new TransposedContent(source));
}

class TransposedContent extends DerivedContent {
  private readonly matrix: Matrix;

  constructor(source: Tensor) {
    super(source.byteLength, [source]);
    const [rows = 1, columns = 1] = source.dims;
    this.matrix = { content: source.content, rows, columns, width: elementInfo(source.elementType).bits / 8 };
  }

  chunks(): Iterable<Uint8Array> {
    return transposedChunks(this.matrix);
  }

  read(start: number, length: number): Uint8Array {
    const { content, rows, columns, width } = this.matrix;
    const end = Math.min(start + length, this.byteLength);
    const first = Math.floor(start / width);
    const count = Math.ceil(end / width) - first;
    if (count > MAX_SINGLE_READS) return readFromChunks(this, start, end - start);
    const elements = Array.from({ length: count }, (_, index) => first + index).map((index) =>
      content.read(((index % rows) * columns + Math.floor(index / rows)) * width, width),
    );
    return Buffer.concat(elements).subarray(start - first * width, end - first * width);
  }
}

/** The garbage collector would let several stripes pile up, so one transposition hands its buffer to the next. */
let spareStripe: WeakRef<Uint8Array> | undefined;

function takeStripe(byteLength: number): Uint8Array {
  const spare = spareStripe?.deref();
  spareStripe = undefined;
  return spare && spare.length >= byteLength ? spare : new Uint8Array(Math.max(byteLength, STRIPE_BYTES));
}

/** The bytes of the transpose, as `TensorContent.chunks` gives them. */
export function* transposedChunks(matrix: Matrix, stripeBytes = STRIPE_BYTES): Iterable<Uint8Array> {
  const { content, rows, columns, width } = matrix;
  if (content.byteLength === 0) return;
  const height = BAND_ROWS * Math.max(1, Math.floor(stripeBytes / (BAND_ROWS * columns * width)));
  const buffer = takeStripe(Math.min(height, rows) * columns * width);
  const file = rows > height ? new ScratchFile() : undefined;
  try {
    for (const stripe of transposedStripes(matrix, height, buffer)) {
      if (file) file.append(stripe);
      else for (let at = 0; at < stripe.length; at += CHUNK_BYTES) yield stripe.subarray(at, at + CHUNK_BYTES);
    }
    if (file) yield* gathered(matrix, height, file);
  } finally {
    file?.close();
    spareStripe = new WeakRef(buffer);
  }
}

/** Each run of `height` rows, transposed into `buffer`. */
function* transposedStripes(matrix: Matrix, height: number, buffer: Uint8Array): Iterable<Uint8Array> {
  const { content, rows, columns, width } = matrix;
  const wordsOf = (bytes: Uint8Array): Words => (width === 4 ? viewAs(Uint32Array, bytes) : viewAs(Uint16Array, bytes));
  const to = wordsOf(buffer);
  let [top, filled] = [0, 0];
  for (const band of inPiecesOf(BAND_ROWS * columns * width, content.chunks(), content.byteLength)) {
    const stripeRows = Math.min(height, rows - top);
    transposeBand(wordsOf(band), columns, to, stripeRows, filled);
    filled += BAND_ROWS;
    if (filled < stripeRows) continue;
    yield buffer.subarray(0, stripeRows * columns * width);
    [top, filled] = [top + height, 0];
  }
}

type Words = Uint16Array | Uint32Array;

/** Writes the rows of `band` as columns of `to`, whose rows have the length `stride`, from the column `left` on. */
function transposeBand(band: Words, columns: number, to: Words, stride: number, left: number): void {
  const rows = band.length / columns;
  let column = 0;
  // Rows of a power of two in length push each other out of the cache, so four columns at a time are twice as fast.
  for (; column + 4 <= columns; column += 4) {
    for (let from = column, at = column * stride + left; from < band.length; from += columns, at++) {
      to[at] = band[from] ?? 0;
      to[at + stride] = band[from + 1] ?? 0;
      to[at + 2 * stride] = band[from + 2] ?? 0;
      to[at + 3 * stride] = band[from + 3] ?? 0;
    }
  }
  for (; column < columns; column++) {
    for (let row = 0; row < rows; row++) to[column * stride + left + row] = band[row * columns + column] ?? 0;
  }
}

/** A stripe holds its elements in the result's order, so its share of a chunk takes one read. */
function* gathered({ content, rows, columns, width }: Matrix, height: number, file: ScratchFile): Iterable<Uint8Array> {
  const [chunk, share] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];
  for (let start = 0; start < content.byteLength; start += CHUNK_BYTES) {
    const end = Math.min(start + CHUNK_BYTES, content.byteLength);
    for (let top = 0; top < rows; top += height) {
      // All in bytes: each row of the result has one run from this stripe, at `left`.
      const [rowLength, left, run] = [rows * width, top * width, Math.min(height, rows - top) * width];
      const stripeBytesBefore = (offset: number): number =>
        Math.floor(offset / rowLength) * run + Math.min(Math.max((offset % rowLength) - left, 0), run);
      const [from, to] = [stripeBytesBefore(start), stripeBytesBefore(end)];
      file.readInto(share.subarray(0, to - from), left * columns + from);
      for (let at = from; at < to;) {
        const [row, within] = [Math.floor(at / run), at % run];
        const length = Math.min(run - within, to - at);
        at += share.copy(chunk, row * rowLength + left + within - start, at - from, at - from + length);
      }
    }
    yield chunk.subarray(0, end - start);
  }
}
