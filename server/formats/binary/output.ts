import { BinaryWriter } from "@bufbuild/protobuf/wire";
import { MemoryContent, type TensorContent } from "../../ir/tensor";

/**
 * A protobuf message being written, as pieces. Large contents are only referred to, so that the message's length is
 * known, and it can be streamed, without any of them in memory.
 */
export class Output {
  private readonly writer = new BinaryWriter();
  private readonly finished: TensorContent[] = [];

  integer(tag: number, value: number | bigint): void {
    const writer = this.writer.uint32(tag);
    if (value >= 0 && value < 2 ** 32) writer.uint32(Number(value));
    // A size or a version is a number, in which the largest int64 has been rounded up.
    else writer.int64(value === 2 ** 63 ? 2n ** 63n - 1n : BigInt(value));
  }

  string(tag: number, value: string): void {
    this.writer.uint32(tag).string(value);
  }

  /** Leaves out an empty string, which is the default. */
  optionalString(tag: number, value: string): void {
    if (value !== "") this.string(tag, value);
  }

  bytes(tag: number, value: Uint8Array): void {
    this.writer.uint32(tag).bytes(value);
  }

  fixed32(tag: number, bits: number): void {
    this.writer.uint32(tag).fixed32(bits);
  }

  /** Fields that are serialized already. */
  raw(fields: Uint8Array | undefined): void {
    if (fields) this.writer.raw(fields);
  }

  /** A nested message. Unless it is `streamed`, which is slower, `write` may not call `content`. */
  message(tag: number, write: (output: Output) => void, streamed = false): void {
    if (streamed) {
      const inner = new Output();
      write(inner);
      this.content(tag, inner.pieces());
    } else {
      this.writer.uint32(tag).fork();
      write(this);
      this.writer.join();
    }
  }

  content(tag: number, pieces: readonly TensorContent[]): void {
    this.writer.uint32(tag).uint64(totalLength(pieces));
    this.pieces();
    for (const piece of pieces) this.finished.push(piece);
  }

  pieces(): readonly TensorContent[] {
    const pending = this.writer.finish();
    if (pending.length > 0) this.finished.push(new MemoryContent(pending));
    return this.finished;
  }
}

export function totalLength(pieces: readonly TensorContent[]): number {
  return pieces.reduce((sum, { byteLength }) => sum + byteLength, 0);
}

/** The bytes of a message that is small enough to hold in memory. */
export function serialize(write: (output: Output) => void): Buffer {
  const output = new Output();
  write(output);
  return joined(output.pieces());
}

export function joined(pieces: readonly TensorContent[]): Buffer {
  return Buffer.concat(pieces.map((piece) => piece.read(0, piece.byteLength)));
}
