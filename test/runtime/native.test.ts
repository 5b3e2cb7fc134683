import { cpSync, existsSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { loadModelFile } from "../../server/formats/load";
import { runSettingsOf } from "../../server/ide/run-settings";
import { settingsFrom } from "../../server/lsp/settings";
import { verify } from "../../server/measure/verify/verify";
import { Runtime } from "../../server/runtime/runtime";
import { commandAt, scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { base64, floatValue, weightOf, writeModel } from "../support/protobuf";

const hasBuild = existsSync(`node_modules/onnxruntime-node/bin/napi-v6/${process.platform}/${process.arch}`);

describe.runIf(hasBuild)("the native runtime", () => {
  const runtime = new Runtime("auto");
  afterAll(() => runtime.stop());

  test("runs a model by its path, and a staged one on the weights where they lie", async () => {
    const at = scratchFolder();
    const [first, second] = [1, 2].map((seed) => {
      const initializer = [{ name: "w", dataType: 1, dims: ["20000"], rawData: base64(weightOf(seed, 20_000)) }];
      const node = [{ opType: "Add", input: ["x", "w"], output: ["y"] }];
      const graph = { name: "g", node, initializer, input: [floatValue("x", 1)], output: [floatValue("y", 20_000)] };
      return loadModelFile(writeModel(at(`${seed}.onnx`), { graph }));
    });
    linkSync(at("1.onnx"), at("link.onnx"));
    expect(await verify(first, first.model, { runtime })).toMatchObject({ verdict: "same", runtime: "native" });
    expect((await verify(first.model, second, { runtime })).verdict).toBe("different");
  });

  test("leaves no temporary folder behind", async () => {
    const folder = runtime.files.temporary(".");
    expect(existsSync(folder)).toBe(true);
    runtime.stop();
    await expect.poll(() => existsSync(folder)).toBe(false);
  });
});

describe("a command whose own folder has no working native runtime", () => {
  function install(native?: string) {
    const at = scratchFolder();
    mkdirSync(at("dist"));
    for (const name of readdirSync("dist").filter((each) => /^(graphwright|command|runner)\b/.test(each)))
      cpSync(`dist/${name}`, at(`dist/${name}`));
    writeFileSync(at("m.onnxtxt"), withHeader("g (float x) => (float y) { y = Relu (x) }"));
    // The working folder has a package of that name, which must never be loaded.
    for (const [folder, source] of Object.entries({ work: "process.exit(9)", ...(native && { dist: native }) })) {
      mkdirSync(at(`${folder}/node_modules`), { recursive: true });
      writeFileSync(at(`${folder}/node_modules/onnxruntime-node.js`), source);
    }
    const run = commandAt({ executable: at("dist/graphwright.js"), cwd: at("work") });
    return { at, verify: (...flags: string[]) => run("verify", at("m.onnxtxt"), at("m.onnxtxt"), ...flags) };
  }

  test("says how to install it", () => {
    const { status, stderr } = install().verify("--runtime", "native");
    expect([status, stderr.replace(/\s+/g, " ")]).toEqual([
      2,
      expect.stringMatching(/not installed.*npm install.*onnxruntime-node@/),
    ]);
  });

  test("names a crash, and by default goes on in WebAssembly", () => {
    const { at, verify } = install("process.kill(process.pid, 'SIGKILL')");
    expect(verify("--runtime", "native").stderr.replace(/\s+/g, " ")).toMatch(/does not load.*native runtime crashed/);
    for (const ending of ["mjs", "wasm"])
      cpSync(`dist/ort-wasm-simd-threaded.${ending}`, at(`dist/ort-wasm-simd-threaded.${ending}`));
    expect(JSON.parse(verify("--format", "json").stdout)).toMatchObject({ verdict: "same", runtime: "wasm" });
  });
});

test("no setting gives an untrusted workspace the native runtime", () => {
  const choiceOf = (trusted: boolean, runtime: unknown) => {
    const environment = { storage: scratchFolder()(), trusted, settings: settingsFrom({ runtime }, "") };
    return runSettingsOf({ uri: "untitled:1", environment }).runtime;
  };
  expect([choiceOf(false, "native"), choiceOf(false, "auto"), choiceOf(true, "native"), choiceOf(true, 1)]).toEqual([
    "wasm",
    "wasm",
    "native",
    "auto",
  ]);
});

test("npm does not run the native package's install script, which would download from outside the registry", () => {
  const entry = JSON.parse(readFileSync("package-lock.json", "utf8")).packages["node_modules/onnxruntime-node"];
  expect(entry.hasInstallScript, "Delete this field from package-lock.json again").toBeUndefined();
});
