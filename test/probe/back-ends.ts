import { join, resolve } from "node:path";
import { devDependencies } from "../../package.json";
import { lab, newestOnnxPython } from "../support/lab";
import type { BackEnd } from "./back-end";
import { kernelCases } from "./kernel-cases";

const inPython = (python: string, name: string) => [python, "-B", resolve("test/lab/real_placement.py"), name];

export const onWeb = (name: string, optimization = "basic"): BackEnd => ({
  command: [process.execPath, resolve("test/lab/web_placement.mjs"), name, lab, optimization],
  env: { LD_LIBRARY_PATH: join(lab, "lavapipe/lib") },
  release: `${name}-${devDependencies["onnxruntime-web"]}-${optimization}`,
  isOfKernels: true,
  cases: kernelCases,
});

/** The real back ends, by the names of their targets. test/lab/setup installs these releases. */
export const backEnds: Record<string, BackEnd> = {
  qnn: { command: inPython(join(lab, "qnn/bin/python"), "qnn"), release: "qnn-2.7.0-soc-69" },
  openvino: {
    command: inPython(join(lab, "openvino/bin/python"), "openvino"),
    release: "openvino-1.24.1-cpu",
    filler: 4,
  },
  cpu: { command: inPython(newestOnnxPython, "cpu"), release: "cpu-1.32.0", isOfKernels: true, cases: kernelCases },
  wasm: onWeb("wasm", "all"),
  webgpu: onWeb("webgpu"),
  "webgpu-native": onWeb("webgpu-native"),
};

/** Gives the right numbers: ONNX Runtime's CPU provider with its optimizer off. */
export const reference: BackEnd = { command: inPython(newestOnnxPython, "reference"), release: "reference-1.32.0" };
