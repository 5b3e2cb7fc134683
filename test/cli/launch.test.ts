import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { scratchFolder } from "../support/files";

const node = (...parameters: string[]) => spawnSync(process.execPath, parameters, { encoding: "utf8" }).stdout.trim();

/** A copy of the command, which other tests cannot disturb. */
function install() {
  const at = scratchFolder();
  for (const name of ["graphwright.js", "command.js", "command-rest.js"]) copyFileSync(`dist/${name}`, at(name));
  return at;
}

/** The names of the files with the bytecode of the first script. */
const bytecodeIn = (folder: string) => readdirSync(folder).filter((name) => /^command\.\w+\.bytecode$/.test(name));

/** Runs the executable, and says what became of the bytecode that it gave to V8. */
function fateOfBytecode(executable: string, preparation = "") {
  const watch = `const vm = require("vm");
    vm.Script = class extends vm.Script {
      constructor(source, options) {
        super(source, options);
        console.log(options.cachedData ? (this.cachedDataRejected ? "rejected" : "accepted") : "withheld");
        process.exit();
      }
    };
    ${preparation};
    require(${JSON.stringify(executable)});`;
  return node("--eval", watch);
}

const MODEL = "media/examples/tiny_cnn.onnx";

test("the first run stores its bytecode, later runs use it, and that of another Node is replaced", () => {
  const at = install();
  const executable = at("graphwright.js");
  expect(fateOfBytecode(executable)).toBe("withheld");
  node(executable, "optimize", MODEL, "-o", at("out.onnx"));
  expect(fateOfBytecode(executable)).toBe("accepted");
  writeFileSync(at(bytecodeIn(at(""))[0]), "of another Node");
  expect(fateOfBytecode(executable)).toBe("withheld");
  node(executable, "optimize", MODEL, "-o", at("out.onnx"));
  expect(fateOfBytecode(executable)).toBe("accepted");
});

test("bytecode that can be neither read nor stored does not disturb the command", () => {
  const at = install();
  for (const name of bytecodeIn("dist")) mkdirSync(at(name));
  const { status, stderr } = spawnSync(process.execPath, [at("graphwright.js"), "check", MODEL], { encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
});

test("the bytecode of former Nodes does not pile up", () => {
  const at = install();
  const former = Array.from({ length: 10 }, (_, index) => `command.former${index}.bytecode`);
  for (const [index, name] of former.entries()) {
    writeFileSync(at(name), "");
    utimesSync(at(name), index, index);
  }
  node(at("graphwright.js"), "optimize", "media/examples/tiny_lm.onnx", "-o", at("out.onnx"));
  expect(bytecodeIn(at("")).filter((name) => former.includes(name))).toEqual(former.slice(3));
  expect(fateOfBytecode(at("graphwright.js"))).toBe("accepted");
});

test("a plain optimize of a binary model needs only the first script, and a flag of a pass needs the second", () => {
  const at = install();
  rmSync(at("command-rest.js"));
  const optimize = (...flags: string[]) =>
    node(at("graphwright.js"), "optimize", "media/examples/tiny_lm.onnx", "-o", at("out.onnx"), ...flags);
  expect(optimize()).toContain("from 27 nodes to 13");
  expect(JSON.parse(optimize("--format", "json")).after.nodes).toBe(13);
  expect(optimize("--opset", "21")).toBe("");
});

test.each([
  ["release", `Object.defineProperty(process, "versions", { value: { ...process.versions, node: "20.0.1" } })`],
  ["platform", `Object.defineProperty(process, "platform", { value: "aix" })`],
  ["configuration", `Object.defineProperty(process, "config", { value: {} })`],
  ["executable", `process.execPath = "package.json"`],
])("a Node of another %s never sees it", (_, disguise) => {
  expect(fateOfBytecode("./dist/graphwright.js", disguise)).toBe("withheld");
});

test("the command runs without its bytecode, and ignores that of another source of the same length", () => {
  const at = install();
  const other = version.replace(/\d/g, "9");
  writeFileSync(at("command.js"), readFileSync("dist/command.js", "utf8").replaceAll(`"${version}"`, `"${other}"`));
  expect(node(at("graphwright.js"), "--version")).toBe(other);
  for (const name of bytecodeIn("dist")) copyFileSync(`dist/${name}`, at(name));
  expect(node(at("graphwright.js"), "--version")).toBe(other);
});
