import { expect, test } from "vitest";
import { bytesOf } from "../../server/ir/elements";
import { CHUNK_BYTES, MemoryContent, Tensor } from "../../server/ir/tensor";
import { scaled, transposedMatrix } from "../../server/rewrite/rules/derived-content";
import { transposedChunks } from "../../server/rewrite/rules/transposition";

/** A matrix of distinct or scattered elements, and its transpose. */
function matrices(Words: Uint16ArrayConstructor | Float32ArrayConstructor, rows: number, columns: number) {
  const matrix = new Words(rows * columns).map((_, index) => index % 65521);
  const transpose = matrix.map((_, index) => matrix[(index % rows) * columns + Math.floor(index / rows)]);
  return { matrix, transpose };
}

const copiesOf = (chunks: Iterable<Uint8Array>) => Array.from(chunks, (chunk) => Buffer.from(chunk));

test.each([
  { shape: "one stripe", rows: 701, columns: 333, stripeBytes: 1 << 20 },
  { shape: "stripes with a short last one", rows: 701, columns: 601, stripeBytes: 100_000 },
  { shape: "columns longer than a chunk", rows: 400_001, columns: 3, stripeBytes: 100_000 },
  { shape: "rows longer than a stripe", rows: 33, columns: 15_001, stripeBytes: 1000 },
  { shape: "fewer rows than a band", rows: 3, columns: 5, stripeBytes: 4 },
])("a matrix of $shape is transposed in whole chunks", ({ rows, columns, stripeBytes }) => {
  for (const Words of [Uint16Array, Float32Array]) {
    const { matrix, transpose } = matrices(Words, rows, columns);
    const content = new MemoryContent(bytesOf(matrix));
    const chunks = copiesOf(transposedChunks({ content, rows, columns, width: Words.BYTES_PER_ELEMENT }, stripeBytes));
    expect(Buffer.concat(chunks).equals(bytesOf(transpose))).toBe(true);
    expect(chunks.slice(0, -1).every(({ length }) => length === CHUNK_BYTES)).toBe(true);
  }
});

test("any range of a transpose can be read", () => {
  const { matrix, transpose } = matrices(Float32Array, 701, 601);
  const { content } = transposedMatrix(Tensor.of("float", [701, 601], bytesOf(matrix)))!;
  for (const [start, length] of [
    [6, 9],
    [CHUNK_BYTES - 501, 1002],
    [CHUNK_BYTES + 8, 4000],
    [0, content.byteLength],
  ]) {
    expect(Buffer.compare(content.read(start, length), bytesOf(transpose).subarray(start, start + length))).toBe(0);
  }
});

test("a weight that is transposed, scaled and transposed back is read once", () => {
  const [rows, columns] = [701, 601];
  const { matrix } = matrices(Float32Array, rows, columns);
  const source = new MemoryContent(bytesOf(matrix));
  let bytesRead = 0;
  const counted = (bytes: Uint8Array) => ((bytesRead += bytes.length), bytes);
  const content = {
    byteLength: source.byteLength,
    read: (start: number, length: number) => counted(source.read(start, length)),
    chunks: () => Array.from(source.chunks(), counted),
  };
  const transpose = transposedMatrix(new Tensor({ elementType: "float", dims: [rows, columns], content }))!;
  const result = transposedMatrix(scaled(transpose, { run: rows, factorOf: (column) => column }))!;

  const expected = matrix.map((element, index) => element * (index % columns));
  expect(Buffer.concat(copiesOf(result.content.chunks())).equals(bytesOf(expected))).toBe(true);
  expect(bytesRead).toBe(source.byteLength);
});
