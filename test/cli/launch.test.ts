import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { scratchFolder } from "../support/files";

const node = (...parameters: string[]) => spawnSync(process.execPath, parameters, { encoding: "utf8" }).stdout.trim();

test("a plain Node accepts the stored bytecode", () => {
  const rejection = `const source = fs.readFileSync("dist/command.js");
    const cachedData = fs.readFileSync("dist/command.bytecode").subarray(source.length);
    new vm.Script(source.toString(), { cachedData }).cachedDataRejected`;
  expect(node("--print", rejection)).toBe("false");
});

test("the command runs without its bytecode, and ignores that of another source of the same length", () => {
  const at = scratchFolder();
  const other = version.replace(/\d/g, "9");
  copyFileSync("dist/graphwright.js", at("graphwright.js"));
  writeFileSync(at("command.js"), readFileSync("dist/command.js", "utf8").replaceAll(`"${version}"`, `"${other}"`));
  expect(node(at("graphwright.js"), "--version")).toBe(other);
  copyFileSync("dist/command.bytecode", at("command.bytecode"));
  expect(node(at("graphwright.js"), "--version")).toBe(other);
});
