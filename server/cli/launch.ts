// The `graphwright` executable. Compiling the command's code takes longer than optimizing a small model, so the first
// `optimize` or `check` on each Node stores V8's bytecode beside that code, as Python does, and later runs load it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { BytecodeFile } from "./bytecode";

/** What dist/command.js evaluates to. */
type Command = (load: (id: string) => unknown, filename: string, folder: string) => void;

/** These modules of Node take 15 ms to load, and most runs use none of them. */
const SELDOM_USED = /^(node:)?(child_process|crypto|module|net|worker_threads)$/;

const filename = join(__dirname, "command.js");
const source = readFileSync(filename);
const bytecode = new BytecodeFile(join(__dirname, "command.bytecode"), source);
// The build has left only ASCII in the source.
const script = new Script(source.toString("latin1"), { filename, cachedData: bytecode.read() });

// Other commands run too little of the code to be worth storing.
const [command = "", ...words] = process.argv.slice(2);
const isTypical = ["optimize", "check"].includes(command) && !words.includes("--help") && !words.includes("-h");
const willStore = script.cachedDataRejected !== false && isTypical && bytecode.isWritable;

const required: (id: string) => object = require;

function load(id: string): unknown {
  // V8 accepts bytecode only under the flags that it was stored with, so a run that stores it changes none.
  if (id === "node:v8" && willStore) return { ...required(id), setFlagsFromString: () => undefined };
  return SELDOM_USED.test(id)
    ? new Proxy({}, { get: (_, name): unknown => Reflect.get(required(id), name) })
    : required(id);
}

(script.runInThisContext() as Command)(load, filename, __dirname);

// With nothing left to do, there is no need to take the heap apart. A failure to store is no failure of the command.
process.once("beforeExit", () => {
  if (willStore && !process.exitCode) void bytecode.store(script).finally(() => process.exit());
  else process.exit();
});
