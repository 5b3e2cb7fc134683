import { closeSync, fsyncSync, openSync, rmSync, writeFileSync } from "node:fs";
import type { TensorContent } from "../../ir/tensor";
import { beginFlush } from "./early-flush";
import { FileContent } from "./file-content";
import { applyPermissions, type Permissions } from "./permissions";
import { type FileRange, keepingFilesOpen, type SourceFile } from "./source-file";

/** All files are written synchronously, one at a time, so one buffer serves them all. It fits the processor's cache. */
const buffer = Buffer.allocUnsafeSlow(1 << 18);
const BUFFERS_BETWEEN_FLUSHES = 12;

/** Streams bytes into a file. */
export class FileSink {
  /** The count of bytes written so far. */
  position = 0;
  private filled = 0;
  private buffersWritten = 0;
  /** The files that were copied from, which are checked once the copying is over. */
  private readonly sources = new Set<SourceFile>();

  constructor(
    private readonly path: string,
    private readonly descriptor: number,
  ) {}

  write(bytes: Uint8Array): void {
    this.fill(bytes.length, (room, done) => room.set(bytes.subarray(done, done + room.length)));
  }

  copy({ file, offset, length }: FileRange): void {
    this.sources.add(file);
    this.fill(length, (room, done) => file.readInto(room, offset + done, "later"));
  }

  writeContent(content: TensorContent): void {
    if (content instanceof FileContent) this.copy(content.range);
    else for (const chunk of content.chunks()) this.write(chunk);
  }

  padTo(position: number): void {
    this.fill(position - this.position, (room) => room.fill(0));
  }

  checkSources(): void {
    for (const source of this.sources) source.requireUnchanged();
  }

  flush(): void {
    writeFileSync(this.descriptor, buffer.subarray(0, this.filled));
    this.filled = 0;
    if (++this.buffersWritten % BUFFERS_BETWEEN_FLUSHES === 0) beginFlush(this.path);
  }

  private fill(length: number, produce: (room: Buffer, done: number) => void): void {
    for (let done = 0; done < length;) {
      const count = Math.min(length - done, buffer.length - this.filled);
      produce(buffer.subarray(this.filled, this.filled + count), done);
      done += count;
      this.filled += count;
      if (this.filled === buffer.length) this.flush();
    }
    this.position += length;
  }
}

/** Creates the file at `path` and flushes it to the disk. On any failure, no file is left. */
export function writeNewFile(path: string, write: (sink: FileSink) => void, permissions?: Permissions): void {
  // Nobody else may open the file before it has its permissions.
  const descriptor = openSync(path, "wx", permissions ? 0o600 : 0o666);
  let complete = false;
  try {
    if (permissions) applyPermissions(descriptor, permissions);
    const sink = new FileSink(path, descriptor);
    keepingFilesOpen(() => {
      write(sink);
      sink.checkSources();
    });
    sink.flush();
    fsyncSync(descriptor);
    complete = true;
  } finally {
    closeSync(descriptor);
    if (!complete) rmSync(path, { force: true });
  }
}
