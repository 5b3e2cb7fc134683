// The packed command and server, built by this Node, on the other Nodes that users have.
import { spawnSync } from "node:child_process";
import { copyFileSync, lstatSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import ts from "typescript";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { example } from "../../scripts/profile.mjs";
import { loadModel } from "../../server/formats/load";
import { scratchFolder } from "../support/files";
import { cachedModel, lab, labPython, runPython } from "../support/lab";
import { installTarball } from "../support/package";
import { floatValue, weightOf, weightsIn, writeModel, writeSumModel } from "../support/protobuf";
import { blocksOf } from "../support/scripts";

const TYPED_SCRIPT = `import { check, edit, load, type Model, optimize, save, UserError, verify } from "graphwright";
export async function release(): Promise<number> {
  const model: Model = edit(await load("m.onnx"), (editor) => {
    const [output] = editor.model.graph.outputs;
    const [scaled] = editor.addNode({ opType: "Mul", inputs: [output, { type: "float", shape: [], data: Float32Array.of(2) }] });
    editor.replace(output, scaled);
  });
  const { model: small, accuracy } = await optimize(model, { passes: ["quantize"], scheme: "weights", bits: 4 });
  // @ts-expect-error There is no such pass.
  await optimize(model, { passes: ["float17"] });
  // @ts-expect-error There is no such option.
  await check(model, { targets: "cpu" });
  if ((await verify(model, small, { minSqnr: accuracy?.sqnr })).verdict !== "same") throw new UserError("Different.");
  return (await save(small, "out.onnx")).bytes;
}`;

const home = realpathSync(mkdtempSync(join(tmpdir(), "graphwright-nodes-")));
const driver = join(home, "edit-through-server.mjs");
let installed: string;

beforeAll(() => {
  installed = join(installTarball(home), "node_modules/graphwright");
  buildSync({
    entryPoints: ["test/conformance/edit-through-server.ts"],
    outfile: driver,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
});
afterAll(() => rmSync(home, { recursive: true }));

test.each([
  ["user.mts", "nodenext"],
  ["user.cts", "node16"],
  ["user.ts", "preserve"],
])("the declarations type-check for %s with the module setting %s, and need no other types", (name, module) => {
  const path = join(installed, "../..", name);
  writeFileSync(path, TYPED_SCRIPT);
  const settings = {
    module,
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    target: "es2022",
    lib: ["es2022"],
    types: [],
  };
  const { options } = ts.convertCompilerOptionsFromJson(settings, home);
  const errors = ts.getPreEmitDiagnostics(ts.createProgram([path], options));
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});

const onLinux = (version: string) => ({
  name: `Node ${version}`,
  program: join(lab, "nodes", version, "bin/node"),
  identity: `linux v${version}.`,
  spell: (word: string) => word,
});
const onWindows = {
  name: "Node 20 for Windows",
  program: resolve("test/lab/windows-node"),
  identity: "win32 v20.",
  spell: (word: string) => (word.startsWith("/") ? `Z:${word.replaceAll("/", "\\")}` : word),
};

const loadFailures = (...paths: string[]) => runPython<string[]>(labPython, "load_from_path.py", paths);

describe.each([onWindows, ...["20.18", "22", "24"].map(onLinux)])("$name", ({ program, identity, spell }) => {
  function node(...words: string[]) {
    const options = { cwd: installed, encoding: "utf8", timeout: 500_000 } as const;
    const { status, stdout, stderr } = spawnSync(program, words.map(spell), options);
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }
  const graphwright = (...words: string[]) => node("dist/graphwright.js", ...words);

  test("is the Node that it is meant to be", () => {
    writeFileSync(join(home, "identity.js"), "console.log(process.platform, process.version)");
    expect(node(join(home, "identity.js"))).toContain(identity);
  });

  test("optimizes and verifies a model straight from the Hugging Face cache, and Python loads the result", () => {
    const [model, result] = [cachedModel(), scratchFolder()("smaller model é.onnx")];
    expect(lstatSync(model).isSymbolicLink()).toBe(true);
    expect(graphwright("optimize", model, "-o", result, "--verify")).toContain("Same: the models agree.");
    expect(loadModel(result).graph.nodes.length).toBeLessThan(loadModel(model).graph.nodes.length);
    expect(loadFailures(result)).toEqual([]);
  });

  test("folds a weight that is too large to keep in memory, in place", () => {
    const at = scratchFolder();
    const weight = weightOf(1, 9 << 20);
    const externalData = [{ key: "location", value: "m.onnx.data" }];
    const initializer = [
      { name: "w", dataType: 1, dims: [String(weight.length)], dataLocation: "EXTERNAL", externalData },
    ];
    const node = [
      { opType: "Neg", input: ["w"], output: ["negated"] },
      { opType: "Max", input: ["x", "negated"], output: ["y"] },
    ];
    const [input, output] = ["x", "y"].map((name) => [floatValue(name, weight.length)]);
    writeFileSync(at("m.onnx.data"), weight);
    const path = writeModel(at("m.onnx"), { graph: { name: "g", node, initializer, input, output } });
    graphwright("optimize", path, "-o", path);
    const [folded] = loadModel(path).graph.initializers;
    expect(Buffer.compare(folded.tensor!.bytes(), Buffer.from(weight.map((each) => -each).buffer))).toBe(0);
    expect(readdirSync(at()).sort()).toEqual(["m.onnx", "m.onnx.data"]);
  });

  test("runs the manual's script as an ES module, and loads the API from CommonJS", () => {
    const project = join(installed, "../..");
    copyFileSync(example, join(installed, "tiny_lm.onnx"));
    writeFileSync(join(project, "release.mjs"), blocksOf("guides/automate.md", "js")[0]);
    expect(node(join(project, "release.mjs"))).toMatch(/^Wrote release\.onnx, with \d+ bytes\.\s*$/);
    expect(loadFailures(join(installed, "release.onnx"))).toEqual([]);
    const script = 'require("graphwright").load("release.onnx").then(({ graph }) => console.log(graph.name));';
    writeFileSync(join(project, "name.cjs"), script);
    expect(node(join(project, "name.cjs")).trim()).toBe("tiny_lm");
  });

  test("opens, edits and saves a model through the server", () => {
    const [at, storage] = [scratchFolder(), scratchFolder()()];
    const [a, b] = [weightOf(1), weightOf(2)];
    const path = writeSumModel(at("m.onnx"), { a, twin: a, b }, [at("m.onnx.data"), "m.onnx.data"]);
    node(driver, path, storage);
    expect([weightsIn(path), loadModel(path).graph.first?.opType]).toEqual([{ a, b }, "Max"]);
    expect([readdirSync(at()).sort(), loadFailures(path)]).toEqual([["m.onnx", "m.onnx.data"], []]);
  });
});
