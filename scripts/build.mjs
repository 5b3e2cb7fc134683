// Bundles every entry point into dist/.
import { copyFileSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { bundles, runtime } from "./bundles.mjs";

mkdirSync("dist", { recursive: true });

// The runner loads these from its own folder. They are large, so they are copied only when they have changed.
for (const name of ["ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"]) {
  const [source, target] = [`${runtime}/${name}`, `dist/${name}`];
  const [original, copy] = [statSync(source), statSync(target, { throwIfNoEntry: false })];
  if (copy?.size === original.size && copy.ctimeMs >= original.ctimeMs) continue;
  copyFileSync(source, `${target}.${process.pid}`);
  renameSync(`${target}.${process.pid}`, target);
}

await Promise.all(
  Object.entries(bundles).map(async ([name, { entry, ...options }]) => {
    const { outputFiles } = await build({
      ...options,
      entryPoints: [entry],
      outfile: `dist/${name}.js`,
      bundle: true,
      minifyWhitespace: true,
      minifySyntax: true,
      write: false,
      logLevel: "warning",
    });
    // A running editor or test may load a bundle at any moment, so none is ever half written.
    for (const { path, contents } of outputFiles) {
      writeFileSync(`${path}.${process.pid}`, contents, { mode: name === "graphwright" ? 0o755 : 0o644 });
      renameSync(`${path}.${process.pid}`, path);
    }
  }),
);
