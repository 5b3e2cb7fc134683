import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { repository } from "../../scripts/profile.mjs";

/** The code blocks of one language on a page of the manual. */
export function blocksOf(page: string, language: string) {
  const text = readFileSync(join(repository, "docs", page), "utf8").replaceAll("\r\n", "\n");
  return Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, "gm")), ([, block]) => block);
}

/** Lets scripts in the folder import the built package by its name. */
export function linkPackage(folder: string) {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(repository, join(folder, "node_modules/graphwright"), "junction");
}

/** Writes the script, and runs it in its folder. One that does not end by itself has no status. */
export function runScript(path: string, source: string) {
  writeFileSync(path, source);
  return spawnSync(process.execPath, [path], { cwd: dirname(path), encoding: "utf8", timeout: 55_000 });
}
