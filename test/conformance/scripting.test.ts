// The manual's scripts, commands and rules as they stand, and the API beside the command.
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { example } from "../../scripts/profile.mjs";
import { check, optimize, save, verify } from "../../server/api";
import { loadModel } from "../../server/formats/load";
import { operatorName } from "../../server/ir/node";
import { commandAt, graphwright, scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { blocksOf, linkPackage, runScript } from "../support/scripts";

const GUIDE = "guides/automate.md";

const operatorsIn = (path: string) => loadModel(path).graph.nodes.map(operatorName);

function project() {
  const at = scratchFolder();
  copyFileSync(example, at("tiny_lm.onnx"));
  linkPackage(at());
  return { at, run: commandAt({ cwd: at() }) };
}

test("the guide's rule is started, checked and applied, and its variants end as the guide says", () => {
  const { at, run } = project();
  const [rule] = blocksOf(GUIDE, "onnx");
  const [unchecked] = blocksOf(GUIDE, "text");
  const commands = Array.from(
    blocksOf(GUIDE, "sh")
      .join("")
      .matchAll(/^graphwright (.*)/gm),
    ([, line]) => line.split(" "),
  );
  writeFileSync(at("acme.onnxrules"), rule);
  const [started, checked, optimized] = commands.map((words) => run(...words));
  expect([started.status, checked.status, optimized.status]).toEqual([0, 0, 0]);
  expect(readFileSync(at("started.onnxrules"), "utf8")).toContain("Constant <value = float {1.4142135}> ()");
  expect(checked.stdout).toContain("The rule `gelu` applies (2 places).");
  expect(optimized.stderr).toBe(unchecked);
  expect(operatorsIn(at("acme.onnx")).filter((name) => /acme|Erf/.test(name))).toEqual(
    Array(2).fill("com.acme.Activation"),
  );

  const withOperator = (operator: string) => {
    writeFileSync(at("acme.onnxrules"), rule.replace(/com.acme.Activation <.*>/, operator));
    return run(...commands[2].with(3, `${operator}.onnx`));
  };
  expect(withOperator("Gelu")).toMatchObject({ status: 0, stderr: expect.stringContaining("both sides agree") });
  expect(withOperator("Relu")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("acme.onnxrules:16:1: The rule `gelu` is wrong at `/l0/gelu`"),
  });
  expect(existsSync(at("Relu.onnx"))).toBe(false);
});

test("the guide's script writes a smaller model that never picks a banned token", () => {
  const { at, run } = project();
  const { status, stdout, stderr } = runScript(at("release.mjs"), blocksOf(GUIDE, "js")[0]);
  const { size } = statSync(at("release.onnx"));
  expect({ status, stdout, stderr }).toEqual({
    status: 0,
    stdout: `Wrote release.onnx, with ${size} bytes.\n`,
    stderr: "",
  });
  expect(size).toBeLessThan(0.6 * statSync(example).size);
  expect(JSON.parse(run("run", "release.onnx", "--format", "json").stdout).values.probabilities).toMatchObject({
    min: 0,
    nans: 0,
  });
});

test("the API's example writes the bytes that the command does", () => {
  const { at, run } = project();
  expect(runScript(at("example.mjs"), blocksOf("reference/api.md", "js")[0]).stdout).toMatch(
    /^27 nodes became 1\d\.\n$/,
  );
  run("optimize", "tiny_lm.onnx", "-o", "command.onnx", "--fix-dim", "batch=1");
  expect(readFileSync(at("small.onnx")).equals(readFileSync(at("command.onnx")))).toBe(true);
});

test("the reference's rule is right", () => {
  const { at, run } = project();
  writeFileSync(at("skip.onnxrules"), blocksOf("reference/rule-files.md", "onnx")[0]);
  const text = `g (float[n,3,4] x, float[4] g, float[4] b) => (float[n,3,4] y) { r = Relu (x)  s = Add (r, x)  y = LayerNormalization <epsilon = 0.01> (s, g, b) }`;
  writeFileSync(at("in.onnxtxt"), withHeader(text));
  expect(run("optimize", "in.onnxtxt", "-o", "out.onnxtxt", "--rules", "skip.onnxrules").stderr).toContain(
    "both sides agree",
  );
  expect(readFileSync(at("out.onnxtxt"), "utf8")).toContain("SkipLayerNormalization <epsilon = 0.01> (r, x, g, b)");
});

test("check gives the command's findings", async () => {
  const { stdout } = graphwright(
    "check",
    example,
    "--target",
    "coreml",
    "--ignore",
    "duplicate-constant",
    "--format",
    "json",
  );
  const { findings, notes } = await check(example, { target: "coreml", ignore: ["duplicate-constant", "nobody"] });
  expect(findings).toEqual(JSON.parse(stdout).findings);
  expect(notes).toEqual([expect.stringContaining("`nobody`")]);
});

test("surgery and shards give the command's files, and verify sees through the change", async () => {
  const [ours, theirs] = [scratchFolder(), scratchFolder()];
  const options = { rename: { tokens: "ids" }, passes: ["merge-params"], shardSize: "20kB", outputName: "web.onnx" };
  await save((await optimize(example, options)).model, ours("web.onnx"));
  graphwright(
    "optimize",
    example,
    "-o",
    theirs("web.onnx"),
    ..."--rename tokens=ids --passes merge-params --shard-size 20kB".split(" "),
  );
  const filesIn = (at: typeof ours) => readdirSync(at()).map((name) => [name, readFileSync(at(name), "base64")]);
  expect(filesIn(ours)).toEqual(filesIn(theirs));
  expect(filesIn(ours).length).toBeGreaterThan(2);
  expect((await verify(example, ours("web.onnx"), { rename: options.rename })).verdict).toBe("same");
});

test("from CommonJS it prints nothing, leaves the process as it was, and lets it end", () => {
  const at = scratchFolder();
  linkPackage(at());
  const script = `
    const listeners = () => process.eventNames().map((name) => [String(name), process.listenerCount(name)]);
    const state = () => JSON.stringify([listeners(), Object.keys(globalThis), process.env, process.exitCode]);
    const before = state();
    const { optimize, UserError } = require("graphwright");
    process.once("beforeExit", () => console.log(state() === before));
    optimize(${JSON.stringify(example)}, { passes: ["float16"], minSqnr: 300, keep: ["nobody"], lowPrecision: ["MatMul"] })
      .catch((error) => console.log(error instanceof UserError));`;
  expect(runScript(at("script.cjs"), script)).toMatchObject({ status: 0, stdout: "true\ntrue\n", stderr: "" });
  expect(
    readFileSync("dist/api.js", "utf8").match(/function (listEverything|followEveryLink|onCleanUp)\(|process\.exit\(/g),
  ).toBeNull();
});
