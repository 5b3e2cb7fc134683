import { closeSync, fsyncSync, openSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode, ignoringFileErrors } from "./file-errors";

const TEMPORARY_ENDING = ".graphwright-tmp";

/** A hidden name beside `path`, on the same file system, so that a rename to `path` is atomic. */
export function temporaryPathFor(path: string): string {
  const unique = Math.random().toString(36).slice(2, 10);
  return join(dirname(path), `.${basename(path).slice(0, 60)}.${unique}${TEMPORARY_ENDING}`);
}

export function isTemporary(name: string): boolean {
  return name.endsWith(TEMPORARY_ENDING);
}

/** Replaces `to`, and if that is a link, the link and not its target. */
export function replaceFile(from: string, to: string): void {
  for (let pause = 10; ; pause *= 2) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      // Windows refuses while a virus scanner or an indexer has either file open, which soon passes.
      const code = errorCode(error);
      if ((code !== "EPERM" && code !== "EBUSY") || pause > 1000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

/** Makes the renames in a folder durable, so that none overtakes an earlier one in a power cut. */
export function flushFolder(folder: string): void {
  // Windows and some network file systems cannot flush a folder, and order renames by themselves.
  ignoringFileErrors(() => {
    const descriptor = openSync(folder, "r");
    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  });
}
