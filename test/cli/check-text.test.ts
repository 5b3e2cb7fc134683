import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { inferShapes } from "../../server/analysis/shapes";
import { checkValidity } from "../../server/analysis/validity";
import { reportFindings } from "../../server/api/findings";
import { checkText } from "../../server/cli/check-text";
import { explanationOf } from "../../server/cli/explain";
import { withDisjointGains } from "../../server/api/savings";
import { settingsOf } from "../../server/api/settings";
import { Terminal } from "../../server/cli/terminal";
import type { Finding } from "../../server/ir/finding";
import { defaultSettings } from "../../server/passes/options/shared";
import { passNamed } from "../../server/passes/registry";
import { inspectModel } from "../../server/passes/run";
import { commandAt, scratchFolder } from "../support/files";
import { parse, parseWithPositions, withHeader } from "../support/models";

function folderWith(name: string, text: string) {
  const at = scratchFolder();
  writeFileSync(at(name), withHeader(text, 17));
  return { at, graphwright: commandAt({ cwd: at() }) };
}

function reportOn(text: string, screen = new Terminal({})) {
  const parsed = parseWithPositions(text);
  const findings = reportFindings("m.onnxtxt", { parsed }, checkValidity(parsed.model, inferShapes(parsed.model)));
  const file = { file: "m.onnxtxt", findings, isValid: false, ignored: 0 };
  return checkText(screen, [file], [], { failOn: "error", hasTarget: false, readFlags: [] });
}

const MISSPELT = "g (float[2] x) => (float[2] y) {\r\n\thidden = Relu (x)\r\n\ty = Neg (hiden)\r\n}";

test("a fault has the verdict before it, its line marked, and a command after it", () => {
  expect(reportOn(MISSPELT)).toMatchInlineSnapshot(`
    "failed: m.onnxtxt has 1 error.

    error[undefined-name]: \`hiden\` is read, but nothing in scope defines it. Did you mean \`hidden\`?
      --> m.onnxtxt:4:11
       | y = Neg (hiden)
       |          ^^^^^
      help: Change to \`hidden\`.

    Next, to see how to deal with undefined-name:
      graphwright explain undefined-name"
  `);
});

test("colour changes nothing else", () => {
  const coloured = reportOn(MISSPELT, new Terminal({ hasColors: () => true }));
  expect(coloured).toContain("\u001b[31merror[undefined-name]");
  expect(stripVTControlCharacters(coloured)).toBe(reportOn(MISSPELT));
});

test("many faults fit a narrow terminal and 150 lines, and the rest are counted", () => {
  const nodes = Array.from({ length: 60 }, (_, index) => `v${index} = Neg (the_missing_value_${index})`);
  const text = `g (float[2] x) => (float[2] y) { ${nodes.join(" ")} y = Neg (x) }`;
  const report = reportOn(text, new Terminal({ columns: 60 }));
  const lines = report.split("\n");
  expect(lines.length).toBeLessThanOrEqual(150);
  expect(lines.filter(({ length }) => length > 60)).toEqual([]);
  const shown = lines.filter((line) => line.startsWith("error[")).length;
  expect(report).toContain(`And ${60 - shown} more findings`);
});

test("a node that several offers remove is counted once", () => {
  const constants = ["a", "b", "c", "d"].map((name) => `${name} = Constant <value = float {2}> ()`).join(" ");
  const model = parse(`g (float[2] x) => (float[2] y) { ${constants} y = Sum (x, a, b, c, d) }`);
  const saved = (findings: Finding[]) => findings.reduce((sum, { action }) => sum + (action?.gain?.nodes ?? 0), 0);
  const findings = inspectModel(model, defaultSettings);
  expect(saved(findings)).toBeGreaterThan(model.graph.nodeCount);
  expect(saved(withDisjointGains(findings))).toBe(4);
});

test.skipIf(process.platform === "win32")("the last line works in a shell, and does what the verdict says", () => {
  const name = "-my model's.onnxtxt";
  const text = "g (float[2] x) => (float[2] y) { a = Identity (x) b = Identity (a) c = Identity (b) y = Neg (c) }";
  const { at, graphwright } = folderWith(name, text);
  const lines = graphwright("check", "--keep", "b", "--", name).stdout.trimEnd().split("\n");
  const [, change] = /Optimizing takes it (from 4 nodes to \d)/.exec(lines[1])!;
  const script = `graphwright() { "${process.execPath}" "${resolve("dist/graphwright.js")}" "$@"; }\n${lines.at(-1)}`;
  expect(spawnSync("sh", ["-c", script], { cwd: at(), encoding: "utf8", timeout: 60_000 }).stdout).toContain(change);
  expect(existsSync(at("-my model's.opt.onnxtxt"))).toBe(true);
});

test("--all names every place, and shows the hints that leave nothing to do", () => {
  const copies = Array.from({ length: 6 }, (_, index) => `v${index + 1} = Identity (v${index})`).join(" ");
  const text = `g (float[2] v0) => (float[2] y) { ${copies} h = Cast <to = 10> (v6) y = Cast <to = 1> (h) }`;
  const { graphwright } = folderWith("m.onnxtxt", text);
  const [usual, all] = [graphwright("check", "m.onnxtxt").stdout, graphwright("check", "m.onnxtxt", "--all").stdout];
  expect([usual.includes("v3 and 3 more"), usual.includes("[lossy-cast]")]).toEqual([true, false]);
  expect([all.includes("v5 and v6"), all.includes("[lossy-cast]")]).toEqual([true, true]);
});

const SPLIT = "g (float[2] x) => (float[2] y) { a = Relu (x) [odd] b = Acosh (a) y = Relu (b) }";

test("--max-partitions fails past its limit, and --quiet prints only what fails", () => {
  const { graphwright } = folderWith("m.onnxtxt", SPLIT);
  const check = (...flags: string[]) => graphwright("check", "m.onnxtxt", "--quiet", "--max-partitions", ...flags);
  expect(check("2", "--target", "coreml")).toEqual({ status: 0, stdout: "", stderr: "" });
  const { status, stdout } = check("1", "--target", "coreml");
  expect([status, stdout.match(/^\w+\[.*/gm)]).toEqual([
    1,
    ["error[too-many-partitions]: Core ML runs the model in 2 partitions, and the limit is 1."],
  ]);
  expect(check("1")).toMatchObject({ status: 2, stderr: expect.stringContaining("needs a target") });
});

test("a share comes with what its verdicts rest on, and `targets` with the session that they assume", () => {
  const { graphwright } = folderWith("m.onnxtxt", SPLIT);
  const text = (command: string) => graphwright(command, "m.onnxtxt", "--target", "coreml").stdout.replace(/\s+/g, " ");
  const [check, targets] = [text("check"), text("targets")];
  for (const report of [check, targets]) expect(report).toMatch(/none was checked on the real back end.*=MLProgram/);
  expect(targets).toContain("Precisions: float32, float16");
  expect(targets).toContain('providers = [("CoreMLExecutionProvider", {"ModelFormat": "MLProgram"})');
});

test("--ignore takes a finding out of the status, and a misspelt code is bad usage", () => {
  const { graphwright } = folderWith("m.onnxtxt", SPLIT);
  const check = (entry: string) =>
    graphwright("check", "m.onnxtxt", "--target", "coreml", "--fail-on", "warning", "--ignore", entry);
  expect(check("odd")).toMatchObject({ status: 0, stdout: expect.stringMatching(/^passed: .*\(1 ignored\)/) });
  expect(check("other")).toMatchObject({ status: 1, stderr: expect.stringContaining("--ignore names `other`") });
  expect(check("target-refuse")).toEqual({
    status: 2,
    stdout: "",
    stderr: "error: There is no code `target-refuse`. Did you mean `target-refuses`?\n",
  });
});

test("a mistyped pass, rule or code gets a guess and no list", () => {
  expect(() => passNamed("simplfy")).toThrow(/^There is no pass `simplfy`\. Did you mean `simplify`\?$/);
  expect(() => settingsOf({ skip: ["layer-norm"] }, "m.onnx")).toThrow(/Did you mean `[a-z]+-layer-normalization`\?$/);
  expect(() => explanationOf("undefind-name")).toThrow(/Did you mean `undefined-name`\?$/);
  expect(() => explanationOf("zzz")).toThrow(/^There is no code `zzz`\. `graphwright explain` lists them\.$/);
});
