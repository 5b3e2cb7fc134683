import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The folder that `test/lab/setup` fills with Python, real models and ONNX's backend tests. */
export const lab =
  process.env.GRAPHWRIGHT_LAB ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "graphwright-lab");

/** Has ONNX Runtime, and the `onnx` package that suits it. */
export const labPython = join(lab, "python/bin/python");

/** Has the newest `onnx` package, and the newest ONNX Runtime that our tables describe. */
export const newestOnnxPython = join(lab, "newest-onnx/bin/python");

export function filesUnder(folder: string, ending: string) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => join(folder, name));
}

export const labModels = () => filesUnder(join(lab, "models"), ".onnx");
export const labDecoders = () => filesUnder(join(lab, "decoders"), ".onnx");
export const backendModels = () => filesUnder(join(lab, "onnx-tests"), ".onnx");
export const publishedModel = join(lab, "published/all-MiniLM-L6-v2/onnx/model.onnx");

/** The same model as Hugging Face's cache keeps it: a link from a snapshot to a blob. */
export const cachedModel = () => filesUnder(join(lab, "hub"), ".onnx")[0];

/** Runs a script of the conformance suite, which reads JSON on its standard input and prints JSON. */
export function runPython<Result>(python: string, script: string, input: unknown) {
  const output = execFileSync(python, ["-B", join("test/conformance", script)], {
    input: JSON.stringify(input),
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  return JSON.parse(output) as Result;
}
