import { elementCountOf, elementInfo, type ElementType, rawByteLength } from "./element-type";
import { bytesOf, dataViewOf, numberReader } from "./elements";
import { UserError } from "./errors";
import { type TensorType, tensorType } from "./type";

/** Every `chunks()` yields pieces of this size, the last aside. It splits no element: 6-bit types need the 3. */
export const CHUNK_BYTES = 3 << 18;

/** Where a tensor's bytes are now. They always read as ONNX's raw layout, however they are stored. */
export interface TensorContent {
  readonly byteLength: number;
  /** Why the bytes cannot be had, if that is known without reading them. */
  readonly problem?: string | undefined;
  /** May do I/O. The result is the caller's to keep, but not to change. */
  read(start: number, length: number): Uint8Array;
  /** May do I/O. A piece is valid only until the next one is asked for. */
  chunks(): Iterable<Uint8Array>;
}

export class MemoryContent implements TensorContent {
  constructor(readonly bytes: Uint8Array) {}

  get byteLength(): number {
    return this.bytes.length;
  }

  read(start: number, length: number): Uint8Array {
    return length === this.bytes.length ? this.bytes : this.bytes.subarray(start, start + length);
  }

  *chunks(): Iterable<Uint8Array> {
    for (let start = 0; start < this.bytes.length; start += CHUNK_BYTES) {
      yield this.bytes.subarray(start, start + CHUNK_BYTES);
    }
  }
}

/** Strings have no raw layout. Their bytes here are length-prefixed, so that equal bytes mean equal strings. */
export class StringContent extends MemoryContent {
  constructor(readonly strings: readonly Uint8Array[]) {
    super(Buffer.concat(strings.flatMap((text) => [bytesOf(Uint32Array.of(text.length)), text])));
  }
}

export class UnavailableContent implements TensorContent {
  constructor(
    readonly byteLength: number,
    readonly problem: string,
  ) {}

  read(): never {
    throw new UserError(this.problem);
  }

  chunks(): never {
    throw new UserError(this.problem);
  }
}

/** The data file that a tensor is to be saved in. The save chooses the offset. */
export interface ExternalPlacement {
  /** Relative to the model's folder. */
  readonly location: string;
  /** The file is to be laid out afresh, even if it has the right tensors already. */
  readonly repack?: boolean;
  /** Entries of `external_data` other than location, offset and length, such as a checksum. */
  readonly otherEntries?: readonly (readonly [key: string, value: string])[];
  /** The version of the data file that `otherEntries` were read with. Their offsets and checksums hold for no other. */
  readonly fileVersion?: string;
}

export interface TensorFields {
  readonly elementType: ElementType;
  readonly dims: readonly number[];
  readonly content: TensorContent;
  readonly external?: ExternalPlacement | undefined;
  readonly name?: string;
  readonly extras?: Uint8Array | undefined;
}

/** Immutable. Type, shape and size never cost a read. */
export class Tensor implements TensorFields {
  readonly elementType: ElementType;
  readonly dims: readonly number[];
  readonly content: TensorContent;
  /** Absent when the tensor is saved inside the model file. */
  readonly external: ExternalPlacement | undefined;
  /** The name of a tensor inside an attribute. An initializer's name is its value's. */
  readonly name: string;
  /** Protobuf fields that we do not model, kept as they were read. */
  readonly extras: Uint8Array | undefined;
  readonly elementCount: number;
  readonly byteLength: number;
  /** Why the tensor's value is not known. Check this before reading it. */
  readonly problem: string | undefined;

  constructor(fields: TensorFields) {
    this.elementType = fields.elementType;
    this.dims = fields.dims;
    this.content = fields.content;
    this.external = fields.external;
    this.name = fields.name ?? "";
    this.extras = fields.extras;
    this.elementCount = elementCountOf(fields.dims);
    this.byteLength = fields.content.byteLength;
    this.problem = fields.content.problem ?? this.mismatch();
  }

  /** `data` must already be in the raw layout of `elementType`, and is not copied. */
  static of(elementType: ElementType, dims: readonly number[], data: ArrayBufferView): Tensor {
    return new Tensor({ elementType, dims, content: new MemoryContent(bytesOf(data)) });
  }

  static ofInt64(dims: readonly number[], values: readonly (number | bigint)[]): Tensor {
    return Tensor.of("int64", dims, BigInt64Array.from(values, BigInt));
  }

  static ofStrings(dims: readonly number[], strings: readonly Uint8Array[]): Tensor {
    return new Tensor({ elementType: "string", dims, content: new StringContent(strings) });
  }

  with(changes: Partial<TensorFields>): Tensor {
    const { elementType, dims, content, external, name, extras } = this;
    return new Tensor({ elementType, dims, content, external, name, extras, ...changes });
  }

  get type(): TensorType {
    return tensorType(this.elementType, this.dims);
  }

  get strings(): readonly Uint8Array[] | undefined {
    return this.content instanceof StringContent ? this.content.strings : undefined;
  }

  /** Reads the whole tensor into memory. For a weight, prefer `content.chunks()`. */
  bytes(): Uint8Array {
    return this.content.read(0, this.byteLength);
  }

  /** Reads the whole tensor; see `numberReader` for the types that this serves. */
  numbers(): number[] | undefined {
    const at = numberReader(this.elementType, this.bytes());
    if (!at) return undefined;
    const numbers: number[] = [];
    for (let index = 0; index < this.elementCount; index++) numbers.push(at(index));
    return numbers;
  }

  /** Reads the whole of an integer or boolean tensor, exactly. */
  integers(): bigint[] | undefined {
    const { kind, bits } = elementInfo(this.elementType);
    if (kind !== "signed" && kind !== "unsigned" && kind !== "bool") return undefined;
    if (bits < 64) return this.numbers()?.map(BigInt);
    const view = dataViewOf(this.bytes());
    const integers: bigint[] = [];
    for (let at = 0; at < 8 * this.elementCount; at += 8) {
      integers.push(kind === "signed" ? view.getBigInt64(at, true) : view.getBigUint64(at, true));
    }
    return integers;
  }

  /** How the content fails to fit the type and the shape, if it does. */
  private mismatch(): string | undefined {
    if (this.dims.some((dim) => dim < 0)) return `Its shape [${this.dims.join(",")}] has a negative size.`;
    if (elementInfo(this.elementType).kind === "unknown") return undefined;
    const isText = this.elementType === "string";
    const actual = isText ? (this.strings?.length ?? 0) : this.byteLength;
    const expected = isText ? this.elementCount : rawByteLength(this.elementType, this.elementCount);
    if (actual === expected) return undefined;
    const type = `${this.elementType}[${this.dims.join(",")}]`;
    return `It holds ${actual} ${isText ? "strings" : "bytes"}, but ${type} needs ${expected}.`;
  }
}

export interface SparseTensor {
  readonly dims: readonly number[];
  readonly values: Tensor;
  readonly indices: Tensor;
  readonly extras?: Uint8Array | undefined;
}

/** A dense tensor itself, or the two that make up a sparse one. */
export function partsOf(stored: Tensor | SparseTensor): Tensor[] {
  return stored instanceof Tensor ? [stored] : [stored.values, stored.indices];
}
