import { elementCountOf, elementInfo, type ElementType, elementTypeOfCode, rawByteLength } from "../../ir/element-type";
import { MemoryContent, type SparseTensor, StringContent, Tensor, type TensorContent } from "../../ir/tensor";
import { DataFolder } from "../files/data-folder";
import { FileContent } from "../files/file-content";
import { EntryTag, packedTag, SparseTensorTag, TensorTag } from "./tags";
import { decodeVarints, typedDataTag, VarintContent } from "./varint-content";
import { extrasOf, Wire } from "./wire";

/** Tensors up to this size are read with the graph, and larger ones stay on disk. */
export const SMALL_TENSOR_BYTES = 1024;

/** One occurrence of a data field. An unpacked element is encoded just as it would be in a packed field. */
interface DataPiece {
  readonly tag: number;
  readonly start: number;
  readonly end: number;
}

export function readTensor(wire: Wire, folder: DataFolder): Tensor {
  const dims: number[] = [];
  const pieces: DataPiece[] = [];
  const strings: Uint8Array[] = [];
  const entries: [string, string][] = [];
  let elementType: ElementType = "undefined";
  let name = "";
  let isExternal = false;
  let kept: Buffer[] | undefined;
  while (wire.more()) {
    const tag = wire.tag();
    switch (tag) {
      case TensorTag.dim:
        dims.push(wire.integer());
        break;
      case TensorTag.packedDims:
        readPackedDims(wire, dims);
        break;
      case TensorTag.elementType:
        elementType = elementTypeOfCode(wire.uint32());
        break;
      case TensorTag.name:
        name = wire.string();
        break;
      case TensorTag.string:
        strings.push(wire.payload(tag));
        break;
      case TensorTag.externalEntry:
        entries.push(wire.message(readEntry));
        break;
      case TensorTag.isExternal:
        isExternal = wire.uint32() === 1;
        break;
      default:
        // Of a type that we do not know, only the raw layout can be understood.
        if (tag === TensorTag.raw || (isTypedData(tag) && !elementType.startsWith("elem_type_"))) {
          pieces.push({ tag: packedTag(tag), start: wire.skip(tag), end: wire.position });
        } else kept = wire.keep(tag, kept);
    }
  }
  const count = elementCountOf(dims);
  const extras = extrasOf(kept, TensorTag.docString);
  if (isExternal) return new Tensor({ elementType, dims, name, extras, ...folder.locate(entries, elementType, count) });
  const content = elementType === "string" ? new StringContent(strings) : contentOf(wire, pieces, elementType, count);
  return new Tensor({ elementType, dims: dims.slice(), content, external: undefined, name, extras });
}

const typedDataTags = [TensorTag.floats, TensorTag.int32s, TensorTag.int64s, TensorTag.doubles, TensorTag.uint64s];

function isTypedData(tag: number): boolean {
  return typedDataTags.includes(packedTag(tag));
}

function contentOf(wire: Wire, all: DataPiece[], type: ElementType, count: number): TensorContent {
  const raw = all.findLast(({ tag }) => tag === TensorTag.raw);
  const usesRaw = raw !== undefined && raw.end > raw.start;
  const tag = usesRaw ? TensorTag.raw : typedDataTag(type);
  const pieces = usesRaw ? [raw] : all.filter((piece) => piece.tag === tag);
  const isRawLayout = usesRaw || tag === TensorTag.floats || tag === TensorTag.doubles || elementInfo(type).bits === 0;

  const only = pieces.length === 1 ? pieces[0] : undefined;
  if (only && wire.file && only.end - only.start > SMALL_TENSOR_BYTES) {
    const range = { file: wire.file, offset: only.start, length: only.end - only.start };
    if (isRawLayout) return new FileContent(range);
    // A varint takes a byte at least, so a shape that claims more is caught below, at no cost in memory.
    if (count >= 0 && rawByteLength(type, count) <= 8 * range.length) return new VarintContent(range, type, count);
  }
  const bytes = only ? wire.copy(only.start, only.end) : Buffer.concat(pieces.map((p) => wire.copy(p.start, p.end)));
  if (isRawLayout) return new MemoryContent(bytes);
  const decoded = Array.from(decodeVarints(type, [bytes], bytes.length), (chunk) => Buffer.from(chunk));
  return new MemoryContent(Buffer.concat(decoded));
}

function readPackedDims(wire: Wire, dims: number[]): void {
  const outer = wire.enter();
  while (wire.more()) dims.push(wire.integer());
  wire.leave(outer);
}

export function readEntry(wire: Wire): [key: string, value: string] {
  let [key, value] = ["", ""];
  while (wire.more()) {
    const tag = wire.tag();
    if (tag === EntryTag.key) key = wire.string();
    else if (tag === EntryTag.value) value = wire.string();
    else wire.skip(tag);
  }
  return [key, value];
}

export function readSparseTensor(wire: Wire, folder: DataFolder): SparseTensor {
  const dims: number[] = [];
  let values = Tensor.of("float", [0], new Uint8Array());
  let indices = Tensor.ofInt64([0], []);
  let kept: Buffer[] | undefined;
  while (wire.more()) {
    const tag = wire.tag();
    if (tag === SparseTensorTag.values) values = wire.message(() => readTensor(wire, folder));
    else if (tag === SparseTensorTag.indices) indices = wire.message(() => readTensor(wire, folder));
    else if (tag === SparseTensorTag.dim) dims.push(wire.integer());
    else if (tag === SparseTensorTag.packedDims) readPackedDims(wire, dims);
    else kept = wire.keep(tag, kept);
  }
  return { dims, values, indices, extras: extrasOf(kept) };
}

/** Reads a serialized `TensorProto` that holds its own data. */
export function decodeTensor(bytes: Uint8Array): Tensor {
  return readTensor(new Wire(bytes), new DataFolder(undefined, false));
}
