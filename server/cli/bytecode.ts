import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Script } from "node:vm";
import { ignoringFileErrors } from "../formats/files/file-errors";
import { isReadOnly } from "../formats/files/permissions";

/**
 * A file with V8's bytecode for a script. It starts with the build of Node and the source that it was made from, since V8
 * compares neither in full, and builds that agree in its version and flags crash on each other's bytecode.
 */
export class BytecodeFile {
  private readonly nodeBuild: Buffer;

  constructor(
    private readonly path: string,
    private readonly source: Buffer,
  ) {
    const { platform, arch, versions, config, execPath } = process;
    const { size, mtimeMs } = statSync(execPath);
    this.nodeBuild = Buffer.from(JSON.stringify([platform, arch, versions, config, size, mtimeMs]));
  }

  get isWritable(): boolean {
    return !isReadOnly(dirname(this.path));
  }

  /** The bytecode, if this very Node has stored it for this very source. */
  read(): Buffer | undefined {
    let stored: Buffer | undefined;
    ignoringFileErrors(() => (stored = readFileSync(this.path)));
    return after(this.source, after(this.nodeBuild, stored));
  }

  /** Stores the functions that have run so far. Loading all of them would cost more than compiling a few others does. */
  async store(script: Script): Promise<void> {
    const { removeAbandoned, writeWhole } = await import("../formats/files/replace");
    removeAbandoned(this.path);
    writeWhole(this.path, (sink) => {
      for (const part of [this.nodeBuild, this.source, script.createCachedData()]) sink.write(part);
    });
  }
}

function after(head: Buffer, bytes: Buffer | undefined): Buffer | undefined {
  return bytes?.subarray(0, head.length).equals(head) ? bytes.subarray(head.length) : undefined;
}
