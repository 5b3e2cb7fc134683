import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { example } from "../../scripts/profile.mjs";
import * as api from "../../server/api";
import { check, load, optimize, save, UserError, verify } from "../../server/api";
import { makesLinks, scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { weightOf, weightsIn, writeSumModel } from "../support/protobuf";

test("the package exports what its declarations promise, and no more", () => {
  const declared = readFileSync("server/api/graphwright.d.ts", "utf8").matchAll(/^export (?:function|class) (\w+)/gm);
  expect(Object.keys(api).sort()).toEqual(Array.from(declared, ([, name]) => name).sort());
});

test("optimize leaves its model as it was, even when it fails, and verify takes models and paths", async () => {
  const model = await load(pathToFileURL(example));
  await expect(optimize(model, { freeze: ["temperature"], expose: ["missing"] })).rejects.toThrow("no value `missing`");
  const [all, one] = await Promise.all([optimize(model), optimize(model, { passes: ["fuse-constants"] })]);
  expect([model, one.model, all.model].map(({ graph }) => graph.nodes.length)).toEqual([
    all.before.nodes,
    one.after.nodes,
    all.after.nodes,
  ]);
  expect(all.after.nodes).toBeLessThan(one.after.nodes);
  expect(one.passes.map(({ pass }) => pass)).toEqual(["fuse-constants"]);
  expect(model.graph.inputs.map(({ name }) => name)).toEqual(["tokens", "temperature"]);
  expect(await verify(example, one.model, { exact: true })).toMatchObject({
    verdict: "same",
    text: expect.stringMatching(/^Same/),
  });
});

test("tune gives the recommended model with every row, and leaves the original as it was", async () => {
  const model = await load("media/examples/shapes.onnx");
  const tuned = await api.tune(model, { target: "coreml", inputs: "media/examples/shapes.samples", minSqnr: 40 });
  expect(tuned).toMatchObject({ recommended: "float16", timed: false, budget: { minSqnr: 40 } });
  expect(tuned.markdown).toContain("## `shapes.onnx`, tuned for Core ML");
  const typesIn = ({ graph }: typeof model) => new Set(graph.initializers.map(({ type }) => type));
  expect([typesIn(model).has("float16"), typesIn(tuned.model).has("float16")]).toEqual([false, true]);
});

test.each<[string, () => Promise<unknown>, string]>([
  ["a missing file", () => load("nowhere.onnx"), "Cannot read nowhere.onnx"],
  ["a rules file for a model", () => load("house.onnxrules"), "is a rules file"],
  ["no path", () => load(undefined), "Give a path"],
  ["a promise for a model", () => check(load(example)), "Give a model"],
  ["a misspelt option", () => optimize(example, { fixDims: {} }), "Did you mean `fixDim`?"],
  ["another function's option", () => check(example, { opset: 17 }), "no option `opset`"],
  [
    "a wrong value",
    () => optimize(example, { keep: "a" }),
    "The option `keep` has a wrong value. Give a list of names.",
  ],
  ["a wrong runtime", () => verify(example, example, { runtime: "gpu" }), "The option `runtime` has a wrong value."],
  ["a misspelt pass", () => optimize(example, { passes: ["simplfy"] }), "Did you mean `simplify`?"],
  ["passes with a recipe", () => optimize(example, { passes: [], recipe: "r.json" }), "either `passes` or `recipe`"],
  ["a budget with exact", () => verify(example, example, { exact: true, minSqnr: 3 }), "either `exact` or a budget"],
  ["a limit without a target", () => check(example, { maxPartitions: 1 }), "needs a target"],
])("%s is the user's error", async (_, call, says) => {
  const error = await call().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(says);
});

test("external weights stay external, and a model whose files were replaced says so", async () => {
  const at = scratchFolder();
  const [a, b] = [weightOf(1), weightOf(2)];
  const path = writeSumModel(at("m.onnx"), { a, twin: a, b }, [at("m.onnx.data"), "m.onnx.data"]);
  const model = await load(path);
  const { model: merged } = await optimize(model, { passes: ["fuse-constants"] });
  await save(merged, at("other.onnx"));
  await save(merged, path);
  expect([weightsIn(path), weightsIn(at("other.onnx"))]).toEqual([
    { a, b },
    { a, b },
  ]);
  expect(readdirSync(at()).sort()).toEqual(["m.onnx", "m.onnx.data", "other.onnx", "other.onnx.data"]);
  await expect(save(model, at("old.onnx"))).rejects.toThrow("has changed on disk");
});

test.runIf(makesLinks)("leave to follow links holds for one load alone", async () => {
  const [at, elsewhere] = [scratchFolder(), scratchFolder()];
  const path = writeSumModel(at("m.onnx"), { a: weightOf(1) }, [elsewhere("data"), "m.data"]);
  symlinkSync(elsewhere("data"), at("m.data"));
  expect((await load(path, { followLinks: true })).graph.initializers[0].read().data).toEqual(weightOf(1));
  await expect(load(path)).rejects.toThrow("is a link to a file outside");
});

test("a text keeps its comments through one step, and after two a note tells of their loss", async () => {
  const at = scratchFolder();
  writeFileSync(
    at("m.onnxtxt"),
    withHeader("g (float[n] x) => (float[n] y) {\n  t = Identity (x)\n  # Why.\n  y = Neg (t)\n}"),
  );
  const { model } = await optimize(at("m.onnxtxt"));
  expect((await save(model, at("once.onnxtxt"))).notes).toEqual([]);
  expect(readFileSync(at("once.onnxtxt"), "utf8")).toContain("# Why.\n  y = Neg (x)");
  const twice = await save((await optimize(model, { fixDim: { n: 2 } })).model, at("twice.onnxtxt"));
  expect(twice.notes.join()).toContain("any comments");
});
