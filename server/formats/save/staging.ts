import { chmodSync, mkdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { required } from "../../ir/errors";
import { ignoringFileErrors } from "../files/file-errors";
import { type FileSink, writeNewFile } from "../files/file-sink";
import { removeAbandoned, temporaryPathFor } from "../files/replace";
import { type FileStamp, SourceFile, stampAt } from "../files/source-file";

/** A file that is complete on the disk under a temporary name. */
export interface StagedFile {
  readonly temporary: string;
  /** The file as it will be once it has been renamed. */
  readonly result: SourceFile;
}

/** Keeps track of the files that a save has made, so that a failed save leaves none. */
export class Staging {
  private readonly leftovers = new Set<string>();

  /** `replaced` is the file whose name the new one is to get in the end. */
  stage(path: string, write: (sink: FileSink) => void, replaced = path): StagedFile {
    mkdirSync(dirname(path), { recursive: true });
    removeAbandoned(path);
    const temporary = temporaryPathFor(path);
    writeNewFile(temporary, write);
    this.leftovers.add(temporary);
    const old = stampAt(replaced);
    if (old) {
      chmodSync(temporary, statSync(replaced).mode);
      makeNewerThan(temporary, old);
    }
    return { temporary, result: new SourceFile(path, required(stampAt(temporary), temporary)) };
  }

  removeOnFailure(path: string): void {
    this.leftovers.add(path);
  }

  keep(path: string): void {
    this.leftovers.delete(path);
  }

  cleanUp(): void {
    for (const path of this.leftovers) ignoringFileErrors(() => rmSync(path, { force: true }));
  }
}

/** Versions of a file are told apart by their time, which some file systems keep only to two seconds. */
function makeNewerThan(path: string, old: FileStamp): void {
  const oldTime = BigInt(old.modified ?? 0);
  for (const seconds of [0.01, 2]) {
    if (BigInt(stampAt(path)?.modified ?? 0) > oldTime) return;
    utimesSync(path, new Date(), Number(oldTime) / 1e9 + seconds);
  }
}
