// What `fuse-transformer` does to each transformer: its time on the CPU, and its dispatches on both WebGPU bundles.
// Usage: npm run bench:fusion -- [cpu|webgpu|webgpu-native]... [NAME]...
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { fuse, runOnBundle } from "../probe/fusion";
import { filesUnder, lab, labDecoders, labModels, labPython, newestOnnxPython } from "../support/lab";
import { machine, temporaryFolder } from "./measure";

const TARGETS = ["cpu", "webgpu", "webgpu-native"];
const TRANSFORMERS = /bert|gpt2|llama|t5_encoder|swin|vit|minilm|sst2|smollm2/;

const chosen = (all: string[]) => {
  const named = all.filter((each) => process.argv.includes(basename(each, ".onnx")));
  return named.length > 0 ? named : all;
};
const pretrained = existsSync(join(lab, "pretrained")) ? filesUnder(join(lab, "pretrained"), ".onnx") : [];
const models = [...labModels(), ...labDecoders(), ...pretrained].filter((path) => TRANSFORMERS.test(basename(path)));

/** The decoders' second sample is a step after a filled cache. */
function sampleOf(path: string) {
  const stem = path.slice(0, -".onnx".length);
  if (pretrained.includes(path)) return filesUnder(`${stem}.evaluation`, ".npz")[0];
  return `${stem}.inputs2.npz`;
}

function timeRatios(source: string, fused: string) {
  return [labPython, newestOnnxPython].map((python) => {
    const parameters = ["test/bench/runtime-speed.py", source, fused, sampleOf(source)];
    const [[before, after]] = JSON.parse(execFileSync(python, parameters, { encoding: "utf8" }));
    return (after / before).toFixed(2);
  });
}

console.log(machine());
const folder = temporaryFolder();
for (const source of chosen(models)) {
  for (const target of chosen(TARGETS)) {
    const fused = join(folder, basename(source));
    const left = await fuse(source, fused, target);
    const head = `${basename(source, ".onnx").padEnd(20)}${target.padEnd(15)}${left} Softmax left; `;
    if (target === "cpu") {
      console.log(`${head}time in the oldest and the newest runtime: ${timeRatios(source, fused).join(", ")}`);
      continue;
    }
    const [before, after] = await runOnBundle(target, source, [source, fused], sampleOf(source));
    console.log(
      `${head}${before.dispatches} -> ${after.dispatches} dispatches; ${before.sqnr.toFixed(0)} -> ${after.sqnr.toFixed(0)} dB`,
    );
  }
}
