// Compiling the command's code takes longer than optimizing a small model, so the first run on each Node stores V8's
// bytecode beside that code, as Python does, and later runs load it.
import { readdirSync, readFileSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cachedDataVersionTag, setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { ignoringFileErrors } from "../formats/files/file-errors";
import { isReadOnly } from "../formats/files/permissions";

/** V8 first copies bytecode that does not start at a multiple of this. */
const ALIGNMENT = 8;
/** Each Node and each set of its flags has its own, of up to 7 MB. */
const MAX_FILES = 8;

/** `stored` settles once the bytecode is on disk, or is known not to get there. */
export function compileStored(filename: string): { script: Script; stored: Promise<void> } {
  const source = readFileSync(filename);
  // The build has left only ASCII in the source.
  const text = source.toString("latin1");
  // V8 accepts bytecode only under the flags that it was made with, and the tag follows those.
  const path = filename.replace(/js$/, `${cachedDataVersionTag().toString(16)}.bytecode`);
  // V8 compares neither the build of Node nor the source in full, and builds that agree in its version and flags crash
  // on each other's bytecode. So the file starts with both.
  const build = nodeBuild();
  const head = [build, source, Buffer.alloc(ALIGNMENT - ((build.length + source.length) % ALIGNMENT))];
  let file: Buffer | undefined;
  ignoringFileErrors(() => (file = readFileSync(path)));
  const cachedData = head.reduce<Buffer | undefined>(after, file);
  if (cachedData || !canStore(path)) {
    const script = new Script(text, { filename, cachedData });
    // The next run then replaces it.
    if (script.cachedDataRejected) ignoringFileErrors(() => unlinkSync(path));
    return { script, stored: Promise.resolve() };
  }
  // Loading all functions costs less than compiling those that a run uses.
  setFlagsFromString("--no-lazy");
  const script = new Script(text, { filename });
  setFlagsFromString("--lazy");
  return { script, stored: store(path, [...head, script.createCachedData()]) };
}

/** Only a write tells, since `access` overlooks the permissions of Windows. No run takes the empty file for bytecode. */
function canStore(path: string): boolean {
  let isWritten = false;
  ignoringFileErrors(() => {
    if (isReadOnly(dirname(path))) return;
    writeFileSync(path, "", { flag: "a" });
    isWritten = true;
  });
  return isWritten;
}

function nodeBuild(): Buffer {
  const { platform, arch, versions, config, execPath } = process;
  const { size, mtimeMs } = statSync(execPath);
  return Buffer.from(JSON.stringify([platform, arch, versions, config, size, mtimeMs]));
}

function after(bytes: Buffer | undefined, head: Buffer): Buffer | undefined {
  return bytes?.subarray(0, head.length).equals(head) ? bytes.subarray(head.length) : undefined;
}

async function store(path: string, parts: readonly Buffer[]): Promise<void> {
  const { removeAbandoned, writeWhole } = await import("../formats/files/replace");
  removeAbandoned(path);
  writeWhole(path, (sink) => parts.forEach((part) => sink.write(part)));
  const folder = dirname(path);
  const newestFirst = readdirSync(folder)
    .filter((name) => name.endsWith(".bytecode"))
    .map((name) => join(folder, name))
    .sort((first, second) => statSync(second).mtimeMs - statSync(first).mtimeMs);
  for (const old of newestFirst.slice(MAX_FILES)) unlinkSync(old);
}
