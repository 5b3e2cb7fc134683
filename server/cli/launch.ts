// The `graphwright` executable. Compiling the command's code takes longer than optimizing a small model, so the build
// stores V8's bytecode for it, and this file runs that.
import "node:crypto"; // Most commands need it, and it loads faster before the flag below is set.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

/** What dist/command.js evaluates to. */
type Command = (load: NodeJS.Require, filename: string, folder: string) => void;

const filename = join(__dirname, "command.js");
const source = readFileSync(filename);

/** The file starts with the source that it was made from, since V8 would compare only the length. */
function storedBytecode(): Buffer | undefined {
  const path = join(__dirname, "command.bytecode");
  const stored = existsSync(path) ? readFileSync(path) : undefined;
  return stored?.subarray(0, source.length).equals(source) ? stored.subarray(source.length) : undefined;
}

// Another version of V8 rejects the bytecode, and compiles the source as usual.
const command = new Script(source.toString(), { filename, cachedData: storedBytecode() }).runInThisContext() as Command;
command(require, filename, __dirname);

// With nothing left to do, there is no need to take the heap apart.
process.once("beforeExit", () => process.exit());

// Node 20 optimizes code so eagerly that a short run spends as long on that as on its work. Later versions have no such
// flag. It comes last, because V8 accepts stored bytecode, Node's own too, only under the flags that it was made with.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=400000");
