import { isUtf8 } from "node:buffer";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { grouped } from "../../ir/wording";
import { SourceFile } from "../files/source-file";

const WINDOW_BYTES = 1 << 16;
/** What follows a large field, such as a weight, is mostly the head of the next one. */
const WINDOW_BYTES_AFTER_SKIP = 1 << 11;
const LONGEST_VARINT = 10;
/** The bit of a varint's byte that says that another follows. */
const CONTINUES = 0x80;

/** The bytes are not the protobuf message that was expected. The message is a clause, without the file's name. */
export class WireError extends Error {
  constructor(
    message: string,
    readonly truncated = false,
  ) {
    super(message);
  }
}

/**
 * A position in protobuf data. Over a file it slides a small window, so that what is skipped is never read. Its user
 * has to check afterwards that the file has not changed.
 */
export class Wire {
  readonly file: SourceFile | undefined;
  position = 0;
  private readonly size: number;
  private window: Buffer;
  private windowStart = 0;
  /** Where the innermost open message ends. */
  private limit: number;
  private fieldStart = 0;
  private words: Map<string, string> | undefined;

  constructor(source: SourceFile | Uint8Array) {
    const inFile = source instanceof SourceFile;
    this.file = inFile ? source : undefined;
    this.size = this.limit = inFile ? source.size : source.length;
    this.window = inFile ? Buffer.alloc(0) : Buffer.from(source.buffer, source.byteOffset, source.length);
  }

  /** Another position in the same data. */
  fromStart(): Wire {
    return new Wire(this.file ?? this.window);
  }

  /** Whether the open message has another field. */
  more(): boolean {
    const { position } = this;
    if (position > this.limit) throw this.overrun(0);
    return position < this.limit;
  }

  tag(): number {
    this.fieldStart = this.position;
    const tag = this.uint32();
    if (tag < 8) throw this.malformed("has the field number 0");
    return tag;
  }

  /** Opens the message that follows. Hand the result to `leave`. */
  enter(): number {
    const outer = this.limit;
    const length = this.length();
    this.limit = this.position + length;
    return outer;
  }

  leave(outer: number): void {
    this.limit = outer;
  }

  /** Reads the message that follows with `read`, which loops while there is `more`. */
  message<T>(read: (wire: Wire) => T): T {
    const outer = this.enter();
    const result = read(this);
    this.leave(outer);
    return result;
  }

  /** Where the open message ends. */
  get end(): number {
    return this.limit;
  }

  uint32(): number {
    return this.shortVarint() ?? this.longUint32();
  }

  /** Nearly all tags, lengths and attributes are varints of one byte or two. */
  private shortVarint(): number | undefined {
    const at = this.position - this.windowStart;
    const first = this.window[at] ?? CONTINUES;
    if (first < CONTINUES) {
      this.position++;
      return first;
    }
    const second = this.window[at + 1] ?? CONTINUES;
    if (second >= CONTINUES) return undefined;
    this.position += 2;
    return first - CONTINUES + (second << 7);
  }

  private longVarint<Read>(read: (reader: BinaryReader) => Read): Read {
    const at = this.want(LONGEST_VARINT);
    const reader = new BinaryReader(this.window.subarray(at, at + LONGEST_VARINT));
    try {
      const number = read(reader);
      this.position += reader.pos;
      return number;
    } catch {
      this.position += reader.pos;
      throw this.position > this.size ? this.overrun(0) : this.malformed("holds a number of more than 64 bits");
    }
  }

  private longUint32(): number {
    return this.longVarint((reader) => reader.uint32() >>> 0);
  }

  int64(): bigint {
    return BigInt(this.shortVarint() ?? this.longVarint((reader) => reader.int64()));
  }

  /** An int64 that is a size or a version, so rounding beyond 2^53 does no harm. */
  integer(): number {
    return this.shortVarint() ?? Number(this.int64());
  }

  string(): string {
    const text = this.textIfValid();
    if (text === undefined) throw this.malformed("holds a name that is not UTF-8");
    return text;
  }

  /** A string that recurs, such as an operator's name. All its occurrences share one copy, which is quick to compare. */
  word(): string {
    const text = this.string();
    const known = (this.words ??= new Map<string, string>()).get(text);
    if (known === undefined) this.words.set(text, text);
    return known ?? text;
  }

  textIfValid(): string | undefined {
    const length = this.length();
    const start = this.want(length);
    this.position += length;
    // UTF-8 is the default, and Node is quicker if it has no encoding's name to look up.
    const text = this.window.toString(undefined, start, start + length);
    return text.includes("\ufffd") && !isUtf8(this.window.subarray(start, start + length)) ? undefined : text;
  }

  /** The rest of the open message, with a character for each byte, as a key for a table. */
  peek(): string {
    const length = this.limit - this.position;
    const start = this.want(length);
    return this.window.toString("latin1", start, start + length);
  }

  /** Steps over the value of the field whose tag was just read, and gives the position at which the value starts. */
  skip(tag: number): number {
    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- Other numbers are refused below.
    const wireType: WireType = tag & 7;
    if (wireType === WireType.Varint) {
      const start = this.position;
      this.int64();
      return start;
    }
    const fixed = wireType === WireType.Bit32 ? 4 : wireType === WireType.Bit64 ? 8 : undefined;
    if (fixed === undefined && wireType !== WireType.LengthDelimited) {
      throw this.malformed(`has the wire type ${tag & 7}, which ONNX does not use`);
    }
    const length = fixed ?? this.length();
    if (this.position + length > this.limit) throw this.overrun(length);
    this.position += length;
    return this.position - length;
  }

  /** A copy of the value of the field whose tag was just read. */
  payload(tag: number): Buffer {
    return this.copy(this.skip(tag), this.position);
  }

  /** Adds the field whose tag was just read, whole, to those that are kept as they are. See `extrasOf`. */
  keep(tag: number, kept: Buffer[] = []): Buffer[] {
    const start = this.fieldStart;
    this.skip(tag);
    kept.push(this.view(start, this.position));
    return kept;
  }

  copy(start: number, end: number): Buffer {
    return this.isInWindow(start, end) ? Buffer.from(this.view(start, end)) : this.view(start, end);
  }

  /** The bytes from `start` to `end`. The result may share the window's memory, and then keeps all of that alive. */
  private view(start: number, end: number): Buffer {
    if (this.file && !this.isInWindow(start, end)) return this.file.read(start, end - start);
    return this.window.subarray(start - this.windowStart, end - this.windowStart);
  }

  private isInWindow(start: number, end: number): boolean {
    return start >= this.windowStart && end <= this.windowStart + this.window.length;
  }

  malformed(what: string): WireError {
    return new WireError(`the field at byte ${grouped(this.fieldStart)} ${what}`);
  }

  private length(): number {
    const length = this.shortVarint() ?? this.longLength();
    if (length < 0 || this.position + length > this.limit) throw this.overrun(length);
    return length;
  }

  private longLength(): number {
    const start = this.position;
    const length = this.longUint32();
    if (this.position - start <= 4) return length;
    // Protobuf stops at 2 GB, but some writers do not.
    this.position = start;
    return this.integer();
  }

  /** Gets the next `count` bytes into the window, as far as there are any, and gives the index of the first. */
  private want(count: number): number {
    const { position, window } = this;
    const at = position - this.windowStart;
    if (at + count <= window.length || !this.file || this.windowStart + window.length === this.size) return at;
    const usual = at > window.length + WINDOW_BYTES_AFTER_SKIP ? WINDOW_BYTES_AFTER_SKIP : WINDOW_BYTES;
    this.windowStart = position;
    const length = Math.min(Math.max(count, usual), this.size - position);
    this.window = this.file.readInto(Buffer.allocUnsafe(length), position, "later");
    return 0;
  }

  private overrun(length: number): WireError {
    const end = this.position + length;
    if (this.limit < this.size || length < 0) return this.malformed("runs past the end of the message that holds it");
    const sizes = `it has ${grouped(this.size)} bytes, and the field at byte ${grouped(this.fieldStart)}`;
    return new WireError(`${sizes} needs ${grouped(end)}`, true);
  }
}

/** Joins kept fields into the `extras` of an item. An empty doc string, which many exporters write, is nothing. */
export function extrasOf(kept: Buffer[] | undefined, docStringTag?: number): Uint8Array | undefined {
  if (!kept) return undefined;
  const fields = kept.filter((field) => field.length !== 2 || field[0] !== docStringTag);
  return fields.length > 0 ? Buffer.concat(fields) : undefined;
}

/** The values of each field with this tag in a serialized message, such as an item's `extras`. */
export function fieldsOf(message: Uint8Array | undefined, tag: number): Buffer[] {
  const found: Buffer[] = [];
  for (const wire = new Wire(message ?? new Uint8Array()); wire.more();) {
    const next = wire.tag();
    if (next === tag) found.push(wire.payload(next));
    else wire.skip(next);
  }
  return found;
}

/** A serialized message without the fields that have one of these tags. */
export function fieldsOtherThan(message: Uint8Array, tags: readonly number[]): Buffer {
  const kept: Buffer[] = [];
  for (const wire = new Wire(message); wire.more();) {
    const tag = wire.tag();
    if (tags.includes(tag)) wire.skip(tag);
    else wire.keep(tag, kept);
  }
  return Buffer.concat(kept);
}
