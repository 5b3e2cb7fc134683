import { join } from "node:path";
import { expect, test } from "vitest";
import { fuse, runOnBundle } from "../probe/fusion";
import { scratchFolder } from "../support/files";
import { lab, labDecoders, labPython, publishedModel, runPython } from "../support/lab";
import { optimizeFile } from "../support/passes";

test("every attention layer of real transformers fuses, with the same outputs", async () => {
  const at = scratchFolder();
  const sources = [...["gpt2", "t5_encoder"].map((name) => join(lab, `models/${name}.onnx`)), ...labDecoders()];
  const pairs = sources.map((source, index) => [source, at(`${index}.onnx`), false] as const);
  for (const [source, fused] of pairs) expect(await fuse(source, fused, "cpu"), source).toBe(0);
  expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
});

test.each(["webgpu", "webgpu-native"])("a prompt with left padding gives the CPU's numbers on %s", async (bundle) => {
  const [source, fused] = [join(lab, "decoders/llama_cache.onnx"), scratchFolder()("fused.onnx")];
  expect(await fuse(source, fused, bundle)).toBe(0);
  const [{ sqnr }] = await runOnBundle(bundle, source, [fused], source.replace(/onnx$/, "inputs.npz"));
  expect(sqnr).toBeGreaterThan(70);
});

test("ONNX Runtime's own tools do as well after `optimize` as before", async () => {
  const at = scratchFolder();
  const originals = { bert: publishedModel, decoder: join(lab, "models/gpt2.onnx"), mlp: at("mlp.onnx") };
  const before = runPython(labPython, "runtime_tools.py", { ...originals, folder: at("before") });
  const optimized = Object.entries(originals).map(async ([name, path]) => [
    name,
    await optimizeFile(path, at(`${name}.opt.onnx`)),
  ]);
  const after = runPython(labPython, "runtime_tools.py", {
    ...Object.fromEntries(await Promise.all(optimized)),
    folder: at("after"),
  });
  expect(before).toEqual({ attention: 6, preprocessed: true, quantized: 2 });
  expect(after).toEqual(before);
});
