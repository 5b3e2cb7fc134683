// Fits each of the lab's models to QNN at the sizes of its sample, and runs it on the real back end's emulator.
// Usage: npm run bench:fit -- [NAME...]
import { basename } from "node:path";
import { fitToQnn } from "../probe/fit";
import { labModels } from "../support/lab";

/** Their results have sizes that depend on the data, which QNN does not take. */
const DETECTORS = ["mask_rcnn", "ssdlite"];
const names = process.argv.slice(2);

console.log(
  "| Model | Sizes | Opset | Predicted | Real partitions | Nodes on the CPU | dB |\n|---|---|--:|--:|--:|--:|--:|",
);
for (const path of labModels()) {
  const name = basename(path, ".onnx");
  if (names.length > 0 ? !names.includes(name) : DETECTORS.includes(name)) continue;
  const result = await fitToQnn(path, path.replace(/onnx$/, "inputs.npz"), !DETECTORS.includes(name));
  const { sizes, opset, predicted, partitions, refused, sqnr, error } = result;
  const cells = [
    name,
    Object.values(sizes).join(" × "),
    opset,
    predicted,
    partitions,
    refused?.length,
    sqnr?.toFixed(1),
  ];
  console.log(`| ${cells.map((cell) => cell ?? "-").join(" | ")} | ${error ?? ""}`.trimEnd());
}
