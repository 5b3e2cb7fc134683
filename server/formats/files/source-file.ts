import { type BigIntStats, closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../../ir/errors";
import { errorCode, explained } from "./file-errors";

/** Tells one version of a file from another without reading it. It survives a rename, and JSON. */
export interface FileStamp {
  readonly size: number;
  /** In nanoseconds. Absent for a file in our storage, which is named after its content and so never changes. */
  readonly modified?: string;
  readonly inode?: string;
}

function stampFrom({ size, mtimeNs, ino }: BigIntStats): FileStamp {
  return { size: Number(size), modified: String(mtimeNs), inode: String(ino) };
}

/** The stamp of the regular file at `path`, following links. */
export function stampAt(path: string): FileStamp | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    return stats.isFile() ? stampFrom(stats) : undefined;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return undefined;
  }
}

/** Two files can agree in size and time: clocks are coarse, and archives and `cp -p` set the time. */
export function isUnchanged(recorded: FileStamp, now: FileStamp | undefined): boolean {
  if (now === undefined) return false;
  return recorded.modified === undefined ? recorded.size === now.size : versionKey(recorded) === versionKey(now);
}

/** Equal for one version of one file under any of its names. */
export function versionKey({ size, modified = "", inode = "" }: FileStamp): string {
  return `${inode}-${size}-${modified}`;
}

export function versionAt(path: string): string | undefined {
  const stamp = stampAt(path);
  return stamp && versionKey(stamp);
}

/** Whether both paths lead to one file, whatever their letter case, drive letter or links. */
export function isSameFile(first: string, second: string): boolean {
  const version = versionAt(first);
  return resolve(first) === resolve(second) || (version !== undefined && version === versionAt(second));
}

/** Whether `keepingFilesOpen` is at work, and the file that was read last. */
let isKeepingOpen = false;
let lastOpened: { readonly file: SourceFile; readonly descriptor: number } | undefined;

/**
 * Within `work`, reads of one file that follow each other share a descriptor, since opening a file costs more than
 * reading a few bytes does. `work` must not replace a file that it reads, which Windows may refuse while that is open.
 */
export function keepingFilesOpen<Result>(work: () => Result): Result {
  if (isKeepingOpen) return work();
  isKeepingOpen = true;
  try {
    return work();
  } finally {
    isKeepingOpen = false;
    closeLastOpened();
  }
}

function descriptorOf(file: SourceFile): number {
  if (lastOpened?.file !== file) {
    closeLastOpened();
    lastOpened = { file, descriptor: openSync(file.path, "r") };
  }
  return lastOpened.descriptor;
}

function closeLastOpened(): void {
  const descriptor = lastOpened?.descriptor;
  lastOpened = undefined;
  if (descriptor !== undefined) closeSync(descriptor);
}

/** One version of a file. It is closed between pieces of work, and a checked read fails once the file has changed. */
export class SourceFile {
  /** For a data file: its name relative to the model's folder. */
  location: string | undefined;
  /** For a data file: how many bytes the model's tensors took up in it, which tells whether any were dropped. */
  tensorBytes = 0;

  constructor(
    readonly path: string,
    readonly stamp: FileStamp,
  ) {}

  static open(path: string): SourceFile {
    const stats = explained("read", path, () => statSync(path, { bigint: true }));
    if (!stats.isFile()) {
      throw new UserError(`Cannot read ${path}: it is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
    }
    return new SourceFile(resolve(path), stampFrom(stats));
  }

  get size(): number {
    return this.stamp.size;
  }

  /**
   * Fills `target` with the bytes from `offset` on. Checking the file costs more than a small read, so a caller with
   * many reads may do that `later`, by `requireUnchanged`, before it relies on any of them.
   */
  readInto<Target extends Uint8Array>(target: Target, offset: number, checks: "now" | "later" = "now"): Target {
    return explained("read", this.path, () => {
      const descriptor = descriptorOf(this);
      try {
        let done = 0;
        for (let count = 1; count > 0 && done < target.length; done += count) {
          count = readSync(descriptor, target, done, Math.min(target.length - done, 1 << 30), offset + done);
        }
        // Checking after the read also catches a write during it.
        const hasChanged =
          checks === "now" && !isUnchanged(this.stamp, stampFrom(fstatSync(descriptor, { bigint: true })));
        if (done < target.length || hasChanged)
          throw new UserError(`${this.path} has changed on disk since it was opened.`);
        return target;
      } finally {
        if (!isKeepingOpen) closeLastOpened();
      }
    });
  }

  requireUnchanged(): void {
    this.read(0, 0);
  }

  read(offset: number, length: number): Buffer {
    return this.readInto(Buffer.allocUnsafe(length), offset);
  }
}

export interface FileRange {
  readonly file: SourceFile;
  readonly offset: number;
  readonly length: number;
}
