// Writes the VSIX. With `--target`, it also carries that platform's native ONNX Runtime. Other arguments go to vsce.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const NATIVE = "node_modules/onnxruntime-node";
/** Models run on the CPU, so Windows needs no library for DirectML or WebGPU. macOS has its library under two names. */
const NEEDED_BINARY = /^(onnxruntime_binding\.node|onnxruntime\.dll|libonnxruntime\.(so\.1|1\.dylib))$/;

const given = process.argv.slice(2);
const { values } = parseArgs({
  args: given,
  options: { target: { type: "string", short: "t" }, out: { type: "string", short: "o" } },
  strict: false,
});

/** The runner finds these packages in a `node_modules` beside it, as it does when npm has installed them. */
function addNativeRuntime(stage, target) {
  const binaries = `${NATIVE}/bin/napi-v6/${target.replace("-", "/")}`;
  if (!existsSync(binaries)) {
    console.log(`ONNX Runtime has no native build for ${target}, so this VSIX runs models in WebAssembly only.`);
    return;
  }
  const filesIn = (folder, pattern) =>
    readdirSync(folder).flatMap((name) => (pattern.test(name) ? `${folder}/${name}` : []));
  const files = [
    ...filesIn(binaries, NEEDED_BINARY),
    ...[NATIVE, "node_modules/onnxruntime-common"].map((folder) => `${folder}/package.json`),
    ...filesIn(`${NATIVE}/dist`, /\.js$/),
    ...filesIn("node_modules/onnxruntime-common/dist/cjs", /\.js(on)?$/),
  ];
  for (const file of files) cpSync(file, join(stage, "dist", file));
}

/** The extension's page in VS Code shows no picture and follows no link but from the web, and the manual is not there. */
function removeLocalLinks(path) {
  const withoutPictures = readFileSync(path, "utf8").replace(/^!\[.*\]\(.*\)\s*\n/gm, "");
  writeFileSync(path, withoutPictures.replace(/\[([^\]]*)\]\((?!https:)[^)]*\)/g, "$1"));
}

execFileSync(process.execPath, ["scripts/prepare.mjs"], { stdio: "inherit" });

// The files are gathered elsewhere, so that no platform's binaries are ever left in dist/ for the next package.
const stage = mkdtempSync(join(tmpdir(), "graphwright-package-"));
try {
  const manifest = JSON.parse(readFileSync("package.json", "utf8"));
  for (const path of manifest.files) cpSync(path, join(stage, path), { recursive: true });
  // The command's bytecode suits only the Node that built it, and the extension never runs the command.
  for (const name of readdirSync("dist")) if (name.endsWith(".bytecode")) rmSync(join(stage, "dist", name));
  writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, scripts: undefined }, undefined, 2));
  for (const page of ["README.md", "CHANGELOG.md"]) removeLocalLinks(join(stage, page));
  if (values.target) addNativeRuntime(stage, values.target);

  const vsce = [resolve("node_modules/@vscode/vsce/vsce"), "package", ...given, "--out", resolve(values.out ?? ".")];
  process.exitCode = spawnSync(process.execPath, vsce, { cwd: stage, stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(stage, { recursive: true, force: true });
}
