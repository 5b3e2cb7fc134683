// Fits each of the lab's models to QNN at the sizes of its sample, and runs it on the real back end's emulator. With
// --predicted, it counts the partitions that other targets' tables give before and after the last step of Fit.
// Usage: npm run bench:fit -- [--predicted] [NAME or PATH...]
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { usualSizes } from "../../server/analysis/default-sizes";
import { loadModel } from "../../server/formats/load";
import { cloneModel } from "../../server/ir/clone";
import { defaultRecipe } from "../../server/passes/recipes/recipe";
import { fitToQnn, runAtSizes } from "../probe/fit";
import { labModels } from "../support/lab";

/** Their results have sizes that depend on the data, which QNN does not take. */
const DETECTORS = ["mask_rcnn", "ssdlite"];
const TARGETS = ["coreml", "webgpu", "openvino"];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { predicted: { type: "boolean" } },
});
const nameOf = (path: string) => basename(path, ".onnx");
const chosen = positionals.map((name) => labModels().find((path) => nameOf(path) === name) ?? name);
const paths = chosen.length > 0 ? chosen : labModels().filter((path) => !DETECTORS.includes(nameOf(path)));
const printRow = (...cells: unknown[]) => console.log(`| ${cells.map((cell) => cell ?? "-").join(" | ")} |`);

async function printPredicted(path: string) {
  const model = loadModel(path);
  await runAtSizes(model, path, usualSizes(model, {}), defaultRecipe);
  const cells = [];
  for (const target of TARGETS) {
    const { targetReports } = await runAtSizes(cloneModel(model).model, path, {}, [
      { pass: "fit", options: { target } },
    ]);
    const [{ before, after }] = targetReports;
    cells.push(`${before.partitions} → ${after.partitions}`);
  }
  printRow(nameOf(path), ...cells);
}

async function printReal(path: string) {
  const result = await fitToQnn(path, path.replace(/onnx$/, "inputs.npz"), !DETECTORS.includes(nameOf(path)));
  const { sizes, opset, predicted, partitions, refused, sqnr, error } = result;
  const size = Object.values(sizes).join(" × ");
  printRow(nameOf(path), size, opset, predicted, partitions, refused?.length, error ?? sqnr?.toFixed(1));
}

if (flags.predicted) printRow("Model", ...TARGETS);
else printRow("Model", "Sizes", "Opset", "Predicted", "Real partitions", "Nodes on the CPU", "dB");
for (const path of paths) await (flags.predicted ? printPredicted(path) : printReal(path));
