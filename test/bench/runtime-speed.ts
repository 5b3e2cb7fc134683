// What the default `optimize` does to each lab model: its nodes, and its speed in ONNX Runtime.
import { execFileSync } from "node:child_process";
import { basename, join } from "node:path";
import { loadModel } from "../../server/formats/load";
import { countNodes } from "../../server/ir/walk";
import { labModels, labPython } from "../support/lab";
import { machine, temporaryFolder, timeCommand } from "./measure";

const MAX_SLOWDOWN = 1.1;

const folder = temporaryFolder();
const pairs = labModels().map((before) => [before, join(folder, basename(before))]);
for (const [before, after] of pairs) timeCommand("optimize", before, "-o", after);
const files = pairs.flatMap((pair) => [...pair, pair[0].replace(/onnx$/, "inputs.npz")]);
const output = execFileSync(labPython, ["test/bench/runtime-speed.py", ...files], { encoding: "utf8" });
const medians: number[][] = JSON.parse(output);

console.log(`${machine()}; default optimizations, one thread, medians of 20 interleaved runs`);
pairs.forEach((pair, index) => {
  const [before, after] = medians[index];
  const nodes = pair.map((path) => countNodes(loadModel(path))).join(" -> ");
  const times = `${(before * 1000).toFixed(2)} -> ${(after * 1000).toFixed(2)} ms (${(after / before).toFixed(2)})`;
  console.log(`${basename(pair[0], ".onnx").padEnd(20)}${nodes.padEnd(14)}${times}`);
  if (after / before > MAX_SLOWDOWN) process.exitCode = 1;
});
