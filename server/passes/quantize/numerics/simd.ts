// Runs the loops of `simd.wat` on a matrix, a batch of rows at a time. Rows are padded with zeros to whole blocks, and a
// block to whole vectors, which changes no range and no error.
import simd from "./generated/simd.json";
import { copyRows, type Matrix, rowsOf } from "./matrix";

/** A batch of about this many elements stays in the processor's cache. */
const BATCH_ELEMENTS = 1 << 15;
/** The loops take this many elements in one step. */
const STEP = 8;
const PAGE_BYTES = 1 << 16;

/** A scale and a zero point for each block of each row. */
export interface BlockScales {
  readonly scales: Float32Array;
  readonly zeroPoints: Int16Array;
}

/** For each block, the scale at which no weight is clipped, and the sum of the ends of its range. */
export interface Spans {
  readonly scales: Float32Array;
  readonly sums: Float32Array;
}

export interface CodeRange {
  readonly lowest: number;
  readonly highest: number;
  /** A symmetric format's one zero point. Without it, each scale has its own. */
  readonly zeroPoint?: number | undefined;
}

export type Four<Each = number> = readonly [Each, Each, Each, Each];

type Loop = (...numbers: number[]) => void;
type Exports = Record<"ranges" | "clip" | "scale" | "codes" | "nibbles", Loop> & {
  readonly memory: WebAssembly.Memory;
};

let loaded: Exports | undefined;
const loops = (): Exports =>
  (loaded ??= new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(simd.base64, "base64"))).exports as Exports);

/** The least and the greatest of each block's weights and zero. */
export function rangesOf(weights: Matrix, blockSize: number): { lows: Float32Array; highs: Float32Array } {
  const batch = new Batch(weights, blockSize);
  const [lows, highs] = [new Float32Array(batch.blockCount), new Float32Array(batch.blockCount)];
  const [first, second] = batch.figures;
  batch.forEach((_, start, count) => {
    loops().ranges(0, count, batch.blockBytes, first.byteOffset, second.byteOffset);
    lows.set(first.subarray(0, count), start);
    highs.set(second.subarray(0, count), start);
  });
  return { lows, highs };
}

/** For each block, the one of the `shares` of its scale that gives the least error, weighted by each column's `importance`. */
export function bestShares(
  weights: Matrix,
  blockSize: number,
  { lowest, highest, zeroPoint }: CodeRange,
  spans: Spans,
  shares: readonly Four[],
  importance: Float32Array,
): Float32Array {
  const batch = new Batch(weights, blockSize);
  const { blockBytes, row, vector, figures } = batch;
  const [scales, sums, errors, chosen] = figures;
  const best = new Float32Array(batch.blockCount);
  const limits = [lowest, highest, zeroPoint ?? lowest, zeroPoint ?? highest];
  const inputs = [scales.byteOffset, sums.byteOffset, vector.byteOffset, ...limits];
  const parameters = [...inputs, row.byteOffset, row.byteOffset + row.byteLength, errors.byteOffset, chosen.byteOffset];
  row.fill(0).set(importance);
  batch.forEach((_, start, count) => {
    scales.set(spans.scales.subarray(start, start + count));
    sums.set(spans.sums.subarray(start, start + count));
    errors.fill(Infinity);
    chosen.fill(1);
    for (const four of shares) {
      vector.set(four);
      loops().clip(0, count, blockBytes, ...parameters);
    }
    best.set(chosen.subarray(0, count), start);
  });
  return best;
}

/** Multiplies each column by its factor, in place. */
export function scaleColumns(matrix: Matrix, factors: Float32Array): void {
  const { columns, data } = matrix;
  const batch = new Batch(matrix, columns);
  batch.row.fill(0).set(factors);
  batch.forEach((top, _, rows) => {
    loops().scale(0, rows, batch.blockBytes, batch.row.byteOffset);
    copyRows(batch.padded, batch.row.length, data.subarray(top * columns), columns, rows);
  });
}

/** Fills `codes` with the nearest ones, laid out as the weights are. */
export function roundInto(
  codes: Int16Array,
  weights: Matrix,
  blockSize: number,
  range: CodeRange,
  grid: BlockScales,
): void {
  const [batch, { columns }] = [new Batch(weights, blockSize), weights];
  const {
    figures: [scales],
    zeroPoints,
    blockBytes,
  } = batch;
  const parameters = [scales.byteOffset, zeroPoints.byteOffset, range.lowest, range.highest, batch.codes.byteOffset];
  batch.forEach((top, start, count) => {
    scales.set(grid.scales.subarray(start, start + count));
    zeroPoints.set(grid.zeroPoints.subarray(start, start + count));
    loops().codes(0, count, blockBytes, ...parameters);
    copyRows(batch.codes, batch.row.length, codes.subarray(top * columns), columns, count / batch.blocksPerRow);
  });
}

/** Packs codes of 4 bits two to a byte. The first of two neighbours takes the low half. */
export function nibblesOf(codes: Uint8Array | Int16Array): Uint8Array {
  const { memory, nibbles } = loops();
  const [batch, packed] = [new Uint8Array(memory.buffer), new Uint8Array(Math.ceil(codes.length / 2))];
  for (let start = 0; start < codes.length; start += BATCH_ELEMENTS) {
    const part = codes.subarray(start, start + BATCH_ELEMENTS);
    batch.set(part);
    // An odd code at the end gets a zero for its partner.
    batch[part.length] = 0;
    nibbles(part.length);
    packed.set(batch.subarray(0, Math.ceil(part.length / 2)), start / 2);
  }
  return packed;
}

/** The arrays of one batch in the module's memory, with the weights at the address 0. Only the newest is valid. */
class Batch {
  readonly blocksPerRow: number;
  readonly blockCount: number;
  readonly blockBytes: number;
  readonly padded: Float32Array;
  readonly codes: Int16Array;
  readonly row: Float32Array;
  readonly vector: Float32Array;
  /** These have an entry for each block. */
  readonly figures: Four<Float32Array>;
  readonly zeroPoints: Int16Array;
  private readonly height: number;

  /** A block is a whole row, or a multiple of `STEP`. */
  constructor(
    private readonly weights: Matrix,
    blockSize: number,
  ) {
    const paddedSize = Math.ceil(blockSize / STEP) * STEP;
    this.blocksPerRow = Math.ceil(weights.columns / blockSize);
    if (this.blocksPerRow > 1 && paddedSize > blockSize) throw new Error(`Internal error: blocks of ${blockSize}.`);
    const width = this.blocksPerRow * paddedSize;
    this.blockCount = weights.rows * this.blocksPerRow;
    this.blockBytes = 4 * paddedSize;
    this.height = Math.min(weights.rows, Math.ceil(BATCH_ELEMENTS / width));
    const [elements, blocks] = [this.height * width, this.height * this.blocksPerRow];

    const { memory } = loops();
    const lacking = 4 * (2 * elements + width + 4 + 5 * blocks) - memory.buffer.byteLength;
    if (lacking > 0) memory.grow(Math.ceil(lacking / PAGE_BYTES));
    let end = 0;
    const floats = (length: number): Float32Array =>
      new Float32Array(memory.buffer, 4 * ((end += length) - length), length);
    const integers = (length: number): Int16Array => new Int16Array(memory.buffer, floats(length).byteOffset, length);
    this.padded = floats(elements).fill(0);
    [this.codes, this.row, this.vector] = [integers(elements), floats(width), floats(4)];
    this.figures = [floats(blocks), floats(blocks), floats(blocks), floats(blocks)];
    this.zeroPoints = integers(blocks);
  }

  /** Loads each batch, and gives its first row, its first block and its number of blocks. */
  forEach(work: (top: number, start: number, count: number) => void): void {
    const { weights, height, blocksPerRow } = this;
    for (let top = 0; top < weights.rows; top += height) {
      const { rows, columns, data } = rowsOf(weights, top, top + height);
      copyRows(data, columns, this.padded, this.row.length, rows);
      work(top, top * blocksPerRow, rows * blocksPerRow);
    }
  }
}
