// Transposes a matrix of any size in bounded memory. Stripes of rows are transposed one at a time, into a scratch file
// if there are several, and each chunk of the result is then gathered from all stripes.
import { CHUNK_BYTES, type TensorContent } from "../../ir/tensor";
import { viewAs } from "../../ops/kernels/numbers";
import { ScratchFile } from "./scratch-file";

const STRIPE_BYTES = 16 << 20;
/** A band of this many rows stays in the processor's cache. */
const BAND_ROWS = 16;

export interface Matrix {
  readonly content: TensorContent;
  readonly rows: number;
  readonly columns: number;
  /** Of an element, in bytes: 2 or 4. */
  readonly width: number;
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
  for (const band of inPiecesOf(BAND_ROWS * columns * width, content)) {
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
  for (let column = 0; column < columns; column++) {
    for (let row = 0; row < rows; row++) to[column * stride + left + row] = band[row * columns + column] ?? 0;
  }
}

/** A piece is valid only until the next one is asked for. The last may be shorter. */
function* inPiecesOf(size: number, content: TensorContent): Iterable<Uint8Array> {
  const piece = new Uint8Array(Math.min(size, content.byteLength));
  let filled = 0;
  for (const chunk of content.chunks()) {
    for (let done = 0; done < chunk.length;) {
      const part = chunk.subarray(done, done + piece.length - filled);
      piece.set(part, filled);
      done += part.length;
      filled = (filled + part.length) % piece.length;
      if (filled === 0) yield piece;
    }
  }
  if (filled > 0) yield piece.subarray(0, filled);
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
