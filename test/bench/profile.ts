// `graphwright profile` beside Python's ONNX Runtime: whether it maps kernels rightly, and finds the same speed-up.
// Usage: npm run bench:profile [-- mapping|speed [MODEL...]]
import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { lab, labModels, labPython, newestOnnxPython } from "../support/lab";
import { machine, temporaryFolder } from "./measure";

const [MIN_MAPPED, MAX_DEVIATION] = [0.95, 0.1];

interface Case {
  name: string;
  path: string;
  sample: string;
}

const [part, ...only] = process.argv.slice(2);
const wanted = ({ name }: Case) => only.length === 0 || only.includes(name);
const pretrained = ["minilm", "sst2", "resnet18", "smollm2"].map((name) => {
  const stem = join(lab, "pretrained", name);
  return { name, path: `${stem}.onnx`, sample: join(`${stem}.evaluation`, "000.npz") };
});
const untrained = labModels().map((path) => {
  return { name: `lab/${basename(path, ".onnx")}`, path, sample: path.replace(/onnx$/, "inputs.npz") };
});
if (!existsSync(pretrained[0].path)) throw new Error(`Run test/lab/make_pretrained.py ${join(lab, "pretrained")}`);

const folder = temporaryFolder();
const output = (program: string, ...parameters: string[]) =>
  execFileSync(program, parameters, { encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "pipe"] });
const profile = (sample: string, runtime: string, ...paths: string[]) => {
  const flags = ["--inputs", sample, "--runtime", runtime, "--threads", "1", "--format", "json"];
  return JSON.parse(output(process.execPath, "dist/graphwright.js", "profile", ...paths, ...flags));
};
const report = (isMet: boolean, ...cells: string[]) => {
  console.log(cells.map((cell, index) => (index ? cell.padStart(14) : cell.padEnd(32))).join(""), isMet ? "" : " MISS");
  if (!isMet) process.exitCode = 1;
};

function checkMapping({ name, path, sample }: Case, runtime: string) {
  const result = profile(sample, runtime, path);
  const mapped = result.nodes.reduce((sum, { names, milliseconds }) => sum + (names.length ? milliseconds : 0), 0);
  const share = mapped / result.kernelMilliseconds;
  writeFileSync(join(folder, "profile.json"), JSON.stringify(result));
  const judged = output(newestOnnxPython, "test/bench/judge_mapping.py", path, sample, join(folder, "profile.json"));
  const { fused, wrong, missing } = JSON.parse(judged);
  const counts = [result.nodes.length, fused, wrong.length, missing.length].map(String);
  const isRight = wrong.length + missing.length === 0;
  report(share >= MIN_MAPPED && isRight, `${name}, ${runtime}`, `${(100 * share).toFixed(1)}%`, ...counts);
  for (const fault of [...wrong, ...missing].slice(0, 5)) console.log(`  ${fault}`);
}

const QUANTIZE = `import sys
from onnxruntime.quantization import QuantType, quantize_dynamic
quantize_dynamic(sys.argv[1], sys.argv[2], weight_type=QuantType.QUInt8)`;

function checkSpeedup({ name, path, sample }: Case) {
  const [before, after] = [join(folder, `${name}.onnx`), join(folder, `${name}.int8.onnx`)];
  symlinkSync(path, before);
  output(labPython, "-c", QUANTIZE, before, after);
  const { speedup, speedupRange } = profile(sample, "native", before, after);
  const [[slow, fast]] = JSON.parse(output(newestOnnxPython, "test/bench/runtime-speed.py", before, after, sample));
  const deviation = speedup / (slow / fast) - 1;
  const itself = profile(sample, "native", before, before);
  report(
    Math.abs(deviation) <= MAX_DEVIATION && itself.verdict === "same",
    name,
    speedup.toFixed(2),
    speedupRange.map((ratio: number) => ratio.toFixed(2)).join("-"),
    (slow / fast).toFixed(2),
    `${(100 * deviation).toFixed(1)}%`,
    `${itself.speedup.toFixed(2)} ${itself.verdict}`,
  );
}

console.log(`${machine()}; one thread`);
if (part !== "speed") {
  report(true, "Mapping", "Mapped time", "Kernels", "Fused", "Wrong", "Missing nodes");
  for (const each of [...pretrained, ...untrained].filter(wanted)) {
    for (const runtime of ["native", "wasm"]) checkMapping(each, runtime);
  }
}
if (part !== "mapping") {
  report(true, "Speed-up of dynamic int8", "profile", "Its range", "Python", "Deviation", "With itself");
  pretrained.filter(wanted).forEach(checkSpeedup);
}
