// Bundles every entry point into dist/.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { bundles, runtime } from "./bundles.mjs";
import { splitCommand } from "./split-command.mjs";

/** A running editor or test may load a file at any moment, so none is ever half written. */
function replace(path, contents, mode = 0o644) {
  writeFileSync(`${path}.${process.pid}`, contents, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

/** esbuild escapes all but regular expressions. One other character would double the memory and the time to load. */
const inAscii = (source) =>
  source.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

mkdirSync("dist", { recursive: true });

// The runner loads these from its own folder. They are large, so they are copied only when they have changed.
for (const name of ["ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"]) {
  const [source, target] = [`${runtime}/${name}`, `dist/${name}`];
  const [original, copy] = [statSync(source), statSync(target, { throwIfNoEntry: false })];
  if (copy?.size === original.size && copy.ctimeMs >= original.ctimeMs) continue;
  replace(target, readFileSync(source));
}

// The API's declarations are written as such, so they need no compiler.
mkdirSync("dist/types/generated", { recursive: true });
for (const name of ["graphwright.d.ts", "generated/options.d.ts"]) {
  replace(`dist/types/${name}`, readFileSync(`server/api/${name}`));
}

const usual = { bundle: true, minifyWhitespace: true, minifySyntax: true, write: false, logLevel: "warning" };
await Promise.all(
  Object.entries(bundles).map(async ([name, { entry, ...options }]) => {
    if (name === "command") {
      const scripts = await splitCommand({ ...usual, ...options, entry });
      for (const [script, text] of Object.entries(scripts)) replace(`dist/${script}.js`, inAscii(text));
    } else {
      const { outputFiles } = await build({ ...usual, ...options, entryPoints: [entry] });
      replace(`dist/${name}.js`, inAscii(outputFiles[0].text), name === "graphwright" ? 0o755 : 0o644);
    }
  }),
);

// Bytecode suits only the Node that made it, so the package has none.
replace("dist/.npmignore", "*.bytecode\n");
// The command stores the bytecode of each script when it first needs that, and `check` needs both.
execFileSync(process.execPath, ["dist/graphwright.js", "check", "--help"], { stdio: "pipe" });
