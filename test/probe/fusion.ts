// Fuses a transformer for a WebGPU bundle, and runs it there beside the original.
import { readFileSync } from "node:fs";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { allNodes } from "../../server/ir/walk";
import { defaultSettings } from "../../server/passes/options/shared";
import { editorForPasses, runRecipe } from "../../server/passes/run";
import { numbersOf } from "../../server/runtime/data";
import { readNpz } from "../../server/runtime/samples/arrays";
import { type Data, Oracle } from "./back-end";
import { onWeb, reference } from "./back-ends";

/** Writes the fused model, and gives how many Softmax nodes are left in it. */
export async function fuse(source: string, output: string, target: string) {
  const model = loadModel(source);
  await runRecipe(editorForPasses(model), [{ pass: "fuse-transformer" }], {
    settings: { ...defaultSettings, target },
    name: source,
    refusal: "It is not fused.",
    original: () => loadModel(source),
  });
  saveModel(model, output);
  return allNodes(model).filter((node) => node.is("Softmax")).length;
}

/** Of the worst output, padded positions included. */
function sqnrOf(expected: readonly Data[], actual: readonly Data[]) {
  const energy = (values: readonly number[]) => values.reduce((sum, each) => sum + each * each, 0);
  const ratios = expected.map(
    ({ values }, index) => energy(values) / energy(values.map((each, at) => each - (actual[index].values[at] ?? NaN))),
  );
  return 10 * Math.log10(Math.min(...ratios));
}

/** Gives each model's dispatches on the bundle, at the runtime's default optimizations, and its error against the CPU. */
export async function runOnBundle(bundle: string, source: string, models: readonly string[], sample: string) {
  const arrays = [...readNpz(sample)];
  const feeds = Object.fromEntries(
    arrays.map(([name, data]) => [name, { type: data.type, dims: data.dims, values: [...numbersOf(data)] }]),
  );
  const [cpu, gpu] = [new Oracle(reference, false), new Oracle(onWeb(bundle, "all"), false)];
  const ask = async (oracle: Oracle, path: string) => {
    const answer = await oracle.ask(readFileSync(path), () => path, feeds, 1200);
    if (answer.error) throw new Error(`${path}: ${answer.error}`);
    return answer;
  };
  try {
    const [expected, ...answers] = await Promise.all([ask(cpu, source), ...models.map((path) => ask(gpu, path))]);
    return answers.map(({ dispatches, outputs }) => ({ dispatches, sqnr: sqnrOf(expected.outputs, outputs) }));
  } finally {
    cpu.close();
    gpu.close();
  }
}
