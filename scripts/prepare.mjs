// Makes all that a package holds. npm runs this after `npm ci`, before `npm pack`, and to install from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join, sep } from "node:path";

const { env } = process;
const node = (...parameters) => execFileSync(process.execPath, parameters, { stdio: "inherit" });

// For `npm install -g GIT_URL`, npm clones into its cache, runs `npm install` there, and packs the clone. That inner
// install inherits `-g` (https://github.com/npm/cli/issues/3692), which has two effects that are mended here.
const isGlobal = env.npm_config_global === "true" || env.npm_config_location === "global";

/** The inner install leaves out the tools that build the package. */
function installTools() {
  if (existsSync("node_modules/esbuild")) return;
  node(
    env.npm_execpath,
    "ci",
    "--global=false",
    "--location=project",
    "--prefix=.",
    "--include=dev",
    "--ignore-scripts",
  );
}

/** It also links the package's final place to the clone, so the package would be unpacked there and deleted with it. */
function unlinkClone() {
  const isInnerInstall = env._PACOTE_NO_PREPARE_ !== undefined;
  const isClone = process.cwd().startsWith(realpathSync(env.npm_config_cache) + sep);
  if (isInnerInstall || !isClone) return;
  const modules = process.platform === "win32" ? "node_modules" : "lib/node_modules";
  const place = join(env.npm_config_global_prefix, modules, env.npm_package_name);
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() || realpathSync(place) !== process.cwd()) return;
  unlinkSync(place);
  mkdirSync(place);
}

if (isGlobal) {
  installTools();
  unlinkClone();
}
node("scripts/build.mjs");
node("scripts/notices/write.mjs");
