import { closeSync, fsyncSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode, ignoringFileErrors } from "./file-errors";
import { type FileSink, writeNewFile } from "./file-sink";

const TEMPORARY_ENDING = ".graphwright-tmp";

let noteTemporary: ((path: string) => void) | undefined;

/** For a front end that can be stopped where no `finally` runs. It learns each name before the file exists. */
export function onTemporary(listener: (path: string) => void): void {
  noteTemporary = listener;
}

const temporaryPrefixFor = (path: string): string => `.${basename(path).slice(0, 50)}.`;

/** A hidden name beside `path`, on the same file system, so that a rename to `path` is atomic. */
export function temporaryPathFor(path: string): string {
  const unique = `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;
  const temporary = join(dirname(path), temporaryPrefixFor(path) + unique + TEMPORARY_ENDING);
  noteTemporary?.(temporary);
  return temporary;
}

export function isTemporary(name: string): boolean {
  return name.endsWith(TEMPORARY_ENDING);
}

/**
 * Removes what killed processes left of their attempts to write `path`. A process on another machine looks dead from
 * here; if it is writing the same path right now, its save fails whole.
 */
export function removeAbandoned(path: string): void {
  const folder = dirname(path);
  // Only we have been in there, and it may hold thousands of files.
  if (isTemporary(folder)) return;
  ignoringFileErrors(() => {
    for (const name of readdirSync(folder)) {
      if (!isTemporary(name) || !name.startsWith(temporaryPrefixFor(path))) continue;
      const owner = /\.(\d{1,9})-\w+$/.exec(name.slice(0, -TEMPORARY_ENDING.length))?.[1];
      if (owner !== undefined && !isRunning(Number(owner))) removeTemporary(join(folder, name));
    }
  });
}

export function removeTemporary(path: string): void {
  ignoringFileErrors(() => rmSync(path, { recursive: true, force: true }));
}

function isRunning(processId: number): boolean {
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** Writes one file, all or nothing. */
export function writeWhole(path: string, write: (sink: FileSink) => void): void {
  const temporary = temporaryPathFor(path);
  writeNewFile(temporary, write);
  try {
    replaceFile(temporary, path);
  } catch (error) {
    removeTemporary(temporary);
    throw error;
  }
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
