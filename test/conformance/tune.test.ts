// Tuning where this machine runs the target. The times decide nothing here, since the machine may be busy.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { loadModel } from "../../server/formats/load";
import { measureSpeedup } from "../../server/measure/profile/speedup";
import { graphwright, scratchFolder } from "../support/files";
import { lab, labPython } from "../support/lab";

const [MODEL, SAMPLES] = ["media/examples/shapes.onnx", "media/examples/shapes.samples"];
const JUDGE = `import sys, glob, numpy as np, onnxruntime as ort
feeds = [dict(np.load(path)) for path in glob.glob(sys.argv[3] + "/*.npz")]
before, after = (np.concatenate([s.run(None, feed)[0] for feed in feeds]) for s in map(ort.InferenceSession, sys.argv[1:3]))
print(10 * np.log10((before ** 2).sum() / ((after - before) ** 2).sum()))`;

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["cpu", "native"],
  ["wasm", "WebAssembly"],
])("for %s, every row is timed in its own runtime, and the result keeps the budget", (target, runtime) => {
  const output = scratchFolder()("small.onnx");
  const flags = ["--target", target, "--inputs", SAMPLES, "--min-sqnr", "35", "--prefer", "size", "--threads", "1"];
  const report = JSON.parse(graphwright("tune", MODEL, "-o", output, ...flags, "--format", "json").stdout);
  expect(report).toMatchObject({ timed: true, recommended: "static" });
  expect(report.method[1]).toContain(`(${runtime}), 1 thread`);
  for (const { milliseconds } of report.candidates) expect(milliseconds).toBeGreaterThan(0);
  expect(Number(execFileSync(labPython, ["-c", JUDGE, MODEL, output, SAMPLES]))).toBeGreaterThan(35);
});

test("WebGPU can be timed, but a driver that computes on the CPU is not taken for a GPU", async () => {
  vi.stubEnv("VK_DRIVER_FILES", join(lab, "lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json"));
  vi.stubEnv("LD_LIBRARY_PATH", join(lab, "lavapipe/lib"));
  const model = loadModel("media/examples/tiny_cnn.onnx");
  const { pairs } = await measureSpeedup(model, model, { runtime: "native", provider: "webgpu" });
  expect(pairs).toBeGreaterThan(0);
  const flags = ["-o", scratchFolder()("web.onnx"), "--target", "webgpu", "--inputs", SAMPLES, "--format", "json"];
  const report = JSON.parse(graphwright("tune", MODEL, ...flags).stdout);
  expect(report).toMatchObject({ timed: false, recommended: "float16" });
  expect(report.method[1]).toContain("no GPU");
});
