import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHUNK_BYTES, type TensorContent } from "../../ir/tensor";
import { explained } from "./file-errors";
import { patiently } from "./patience";

const openFiles = new FinalizationRegistry(closeSync);

function openNameless(): number {
  // Windows keeps the name until the file is closed, so there can be no folder of ours around it.
  const path = join(tmpdir(), `graphwright-${crypto.randomUUID()}`);
  const descriptor = openSync(path, "wx+", 0o600);
  patiently(() => unlinkSync(path));
  return descriptor;
}

/** A file that has no name, so that nothing is left behind however the process ends. */
export class ScratchFile {
  private readonly descriptor: number;
  private size = 0;

  /** `contents` is what an error calls them. */
  constructor(private readonly contents = "folded weights") {
    this.descriptor = this.explaining(openNameless);
    openFiles.register(this, this.descriptor, this);
  }

  append(bytes: Uint8Array): TensorContent {
    this.explaining(() => writeFileSync(this.descriptor, bytes));
    this.size += bytes.length;
    return this.contentAt(this.size - bytes.length, bytes.length);
  }

  /** The closures of one call share their variables, so those that live on are made where `bytes` is out of reach. */
  private contentAt(offset: number, byteLength: number): TensorContent {
    const read = (start: number, length: number): Uint8Array =>
      this.readInto(new Uint8Array(Math.min(length, byteLength - start)), offset + start);
    return {
      byteLength,
      read,
      *chunks() {
        for (let start = 0; start < byteLength; start += CHUNK_BYTES) yield read(start, CHUNK_BYTES);
      },
    };
  }

  readInto(bytes: Uint8Array, offset: number): Uint8Array {
    for (let done = 0, count = 1; done < bytes.length && count > 0; done += count) {
      count = readSync(this.descriptor, bytes, done, Math.min(bytes.length - done, 1 << 30), offset + done);
    }
    return bytes;
  }

  /** Frees the disk now, and not when the garbage collector comes by. */
  close(): void {
    openFiles.unregister(this);
    closeSync(this.descriptor);
  }

  private explaining<Result>(work: () => Result): Result {
    return explained(`keep ${this.contents} in the temporary folder`, tmpdir(), work);
  }
}
