// Fits a model to QNN, and asks the real back end how it takes the result and what it computes.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import type { Model } from "../../server/ir/model";
import { ErrorSum } from "../../server/measure/error";
import { defaultSettings } from "../../server/passes/options/shared";
import { fitRecipe, type Recipe } from "../../server/passes/recipes/recipe";
import { editorForPasses, runRecipe } from "../../server/passes/run";
import { readNpz } from "../../server/runtime/samples/arrays";
import type { Answer, BackEnd } from "./back-end";
import { backEnds, reference } from "./back-ends";

/** The size that each named dimension of the inputs has in a sample. */
function sizesIn(sample: string, model: Model) {
  const arrays = readNpz(sample);
  const entries = model.graph.inputs.flatMap(({ value, type }) =>
    (type.kind === "tensor" ? type.shape : []).flatMap((dim, axis) =>
      typeof dim === "string" ? [[dim, arrays.get(value.name).dims[axis]] as const] : [],
    ),
  );
  return Object.fromEntries(entries);
}

async function ask({ command: [program, ...parameters] }: BackEnd, files: string[]): Promise<Answer> {
  const running = promisify(execFile)(program, [...parameters, ...files], { timeout: 1_800_000, maxBuffer: 1 << 28 });
  const { stdout } = await running.catch((error) =>
    error.stdout ? error : { stdout: `{"error": "${error.signal}"}` },
  );
  return JSON.parse(stdout);
}

/** Fixes the sizes, if there are any, and runs the recipe. */
export function runAtSizes(model: Model, source: string, fixDim: Record<string, number>, recipe: Recipe) {
  const sizing = Object.keys(fixDim).length > 0 ? [{ pass: "fix-dim", options: { fixDim } }] : [];
  const options = {
    settings: defaultSettings,
    name: source,
    refusal: "It is not probed.",
    original: () => loadModel(source),
  };
  return runRecipe(editorForPasses(model), [...sizing, ...recipe], options);
}

/** The error is that of the worst output, against the original on the CPU. */
export async function fitToQnn(source: string, sample: string, isRun = true) {
  const folder = mkdtempSync(join(tmpdir(), "graphwright-fit-"));
  try {
    const [fitted, expected, actual] = ["fitted.onnx", "cpu.npz", "qnn.npz"].map((name) => join(folder, name));
    const model = loadModel(source);
    const fixDim = sizesIn(sample, model);
    const { targetReports } = await runAtSizes(model, source, fixDim, fitRecipe({ target: "qnn" }));
    saveModel(model, fitted);
    const answer = await ask(backEnds.qnn, isRun ? [fitted, sample, actual] : [fitted]);
    const result = { ...answer, sizes: fixDim, opset: model.opset(), predicted: targetReports[0].after.partitions };
    if (!isRun || answer.error) return { ...result, sqnr: undefined };
    await ask(reference, [source, sample, expected]);
    const outputs = readNpz(actual);
    const errors = [...readNpz(expected)].map(([name, data]) => ErrorSum.of(data, outputs.get(name)).sqnr);
    return { ...result, sqnr: Math.min(...errors) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
