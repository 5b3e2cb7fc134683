// Finds the npm packages that have code in the bundles.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { bundles } from "../bundles.mjs";

/** The folder of the innermost package in a path. */
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /licen[cs]e|notice/i;

async function sourcesOf({ entry, ...options }) {
  const { metafile } = await build({ ...options, entryPoints: [entry], bundle: true, write: false, metafile: true });
  return Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => path);
}

/** A package may come as a bundle itself, and then only its source map says which others are in it. */
function prebundledIn(path) {
  if (!existsSync(`${path}.map`)) return [];
  const { sources } = JSON.parse(readFileSync(`${path}.map`, "utf8"));
  return sources.flatMap((source) => PACKAGE_FOLDER.exec(source)?.[0].replace(/^.*(?=node_modules)/, "") ?? []);
}

function describe(folder) {
  const name = folder.replace(/^.*node_modules\//, "");
  if (!existsSync(folder)) return { name, title: name, texts: [] };
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => LEGAL_FILE.test(file));
  const texts = files.sort().map((file) => readFileSync(join(folder, file), "utf8"));
  return { name, title: `${name} ${version}`, texts };
}

/** Each with its name, a title that adds its version if that is known, and the texts of the licence and notice files that it ships. */
export async function bundledPackages() {
  const sources = (await Promise.all(Object.values(bundles).map(sourcesOf))).flat();
  const folders = sources.flatMap((path) => {
    const folder = PACKAGE_FOLDER.exec(path)?.[0];
    return folder ? [folder, ...prebundledIn(path)] : [];
  });
  return [...new Set(folders)].sort().map(describe);
}
