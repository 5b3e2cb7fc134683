// The `graphwright` executable. It runs `command.js`, and links that to `command-rest.js` once a command needs more than
// a plain `optimize` does; see `scripts/split-command.mjs`.
import { join } from "node:path";
import { required } from "../ir/errors";
import { compileStored } from "./bytecode";

type Exports = Readonly<Record<string | symbol, unknown>>;

/** A script gives the exports of each of its modules that the other imports, by the module's path. */
interface Module {
  exports: { readonly modules?: Readonly<Record<string, (() => Exports) | undefined>> };
}

/** What a script evaluates to. */
type Wrapper = (load: (id: string) => Exports, module: Module, filename: string, folder: string) => void;

/** These modules of Node take 15 ms to load, and most runs use none of them. */
const SELDOM_USED = /^(node:)?(child_process|crypto|module|net|worker_threads)$/;

const ofNode: (id: string) => Exports = require;
const scripts = new Map<string, Module>();
const storing: Promise<void>[] = [];

function run(name: string, other: string): Module {
  const module: Module = { exports: {} };
  scripts.set(name, module);
  const exportsOf = (path: string): Exports =>
    required((scripts.get(other) ?? run(other, name)).exports.modules?.[path], path)();
  const load = (id: string): Exports =>
    id.startsWith("server/")
      ? lazily(() => exportsOf(id))
      : SELDOM_USED.test(id)
        ? lazily(() => ofNode(id))
        : ofNode(id);
  const filename = join(__dirname, `${name}.js`);
  const { script, stored } = compileStored(filename);
  // A failure to store is no failure of the command.
  storing.push(stored.catch(() => undefined));
  (script.runInThisContext() as Wrapper)(load, module, filename, __dirname);
  return module;
}

/** Stands for a module that is loaded when one of its names is first read. Later reads find an ordinary property. */
function lazily(load: () => Exports): Exports {
  let loaded: Exports | undefined;
  const get = (_: unknown, name: string | symbol): unknown => {
    const value = (loaded ??= load())[name];
    Object.defineProperty(module, name, { value, enumerable: true });
    return value;
  };
  const module = Object.create(new Proxy({}, { get })) as Exports;
  return module;
}

run("command", "command-rest");

// With nothing left to do, there is no need to take the heap apart.
process.once("beforeExit", () => void Promise.all(storing).then(() => process.exit()));
