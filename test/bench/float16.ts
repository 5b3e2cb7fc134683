// The pass `float16` beside ONNX Runtime's converter and onnxsim: size, soundness, and the error on the real WebGPU provider.
// Usage: npm run bench:float16 -- [--tools graphwright,onnxsim] [--samples N] [--runtime wasm] [NAME...]
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { lab, labModels, labPython } from "../support/lab";
import { machine, temporaryFolder, timeCommand } from "./measure";
import { installNewestPeers, peerPython } from "./peer-environment";

const [MAX_SHARE, MIN_SQNR, MIN_TOP1, MAX_FLATTERY] = [0.53, 30, 90, 3];
const MAX_MINILM_SECONDS: Record<string, number> = { native: 20, wasm: 90 };

const { values: flags, positionals } = parseArgs({
  options: {
    tools: { type: "string", default: "graphwright,onnxruntime,onnxsim" },
    samples: { type: "string", default: "8" },
    runtime: { type: "string", default: "native" },
  },
  allowPositionals: true,
});
const tools = flags.tools.split(",");

const pretrained = ["minilm", "sst2", "resnet18", "smollm2", "t5", "whisper"].map((name) => {
  const stem = join(lab, "pretrained", name);
  if (!existsSync(`${stem}.onnx`))
    throw new Error(`Run make_pretrained.py and make_overflowing.py of test/lab on ${join(lab, "pretrained")}`);
  const unseen = readdirSync(`${stem}.evaluation`)
    .sort()
    .map((file) => join(`${stem}.evaluation`, file));
  return {
    name,
    path: `${stem}.onnx`,
    inputs: `${stem}.calibration`,
    sample: unseen[0],
    unseen: unseen.slice(0, Number(flags.samples)),
  };
});
const random = labModels().map((path) => {
  const sample = path.replace(/onnx$/, "inputs.npz");
  return { name: `lab/${basename(path, ".onnx")}`, path, inputs: sample, sample, unseen: [] };
});

interface Figures {
  fault?: string;
  share?: number;
  sqnr?: number;
  top1?: number;
}

/** A peer's result may crash the runtime, which counts as a fault. */
function judge(python: string, ...parameters: string[]): Figures {
  const { status, stdout } = spawnSync(python, ["-B", "test/bench/float16_judge.py", ...parameters], {
    encoding: "utf8",
  });
  return status === 0 ? (JSON.parse(stdout.trim().split("\n").at(-1)!) ?? {}) : { fault: "crashes" };
}

function convertWithUs(path: string, inputs: string, output: string) {
  const options = ["--passes", "float16", "--inputs", inputs, "--runtime", flags.runtime, "--format", "json"];
  const { seconds, stdout } = timeCommand("optimize", path, "-o", output, ...options);
  return { seconds, reported: JSON.parse(stdout).accuracy.sqnr as number };
}

console.log(machine());
if (tools.some((tool) => tool !== "graphwright")) console.log(installNewestPeers().join(", "));
const folder = temporaryFolder();
for (const { name, path, inputs, sample, unseen } of [...pretrained, ...random]) {
  if (positionals.length > 0 && !positionals.some((wanted) => name.startsWith(wanted))) continue;
  for (const tool of tools) {
    const output = join(folder, `${tool}.onnx`);
    const ours = tool === "graphwright" ? convertWithUs(path, inputs, output) : undefined;
    if (!ours && judge(peerPython, tool, path, output).fault) {
      console.log(`${name.padEnd(24)}${tool.padEnd(13)}does not convert`);
      continue;
    }
    const [oldest, newest] = [labPython, peerPython].map((python) => judge(python, "cpu", path, sample, output));
    const real = unseen.length > 0 ? judge(peerPython, "webgpu", lab, path, output, ...unseen) : {};
    const { share = NaN } = { ...oldest, ...newest };
    const misses =
      ours &&
      [
        (oldest.fault ?? newest.fault ?? real.fault) && "soundness",
        share > MAX_SHARE && !name.includes("qdq") && "size",
        ((real.sqnr ?? Infinity) < MIN_SQNR || (real.top1 ?? 100) < MIN_TOP1) && "budget",
        ours.reported > (real.sqnr ?? Infinity) + MAX_FLATTERY && "honesty",
        name === "minilm" && ours.seconds > MAX_MINILM_SECONDS[flags.runtime] && "time",
      ].filter(Boolean);
    if (misses?.length) process.exitCode = 1;
    const cells = [
      `${share.toFixed(3)} of the bytes`,
      `CPU ${oldest.fault ?? "runs"} / ${newest.fault ?? "runs"}`,
      real.fault ? `WebGPU ${real.fault}` : real.sqnr !== undefined && `WebGPU ${real.sqnr.toFixed(1)} dB`,
      real.top1 !== undefined && `${real.top1.toFixed(1)}% top-1`,
      ours && `reported ${ours.reported.toFixed(1)} dB in ${ours.seconds.toFixed(1)} s`,
      misses?.length && `MISSES ${misses.join(", ")}`,
    ];
    console.log(`${name.padEnd(24)}${tool.padEnd(13)}${cells.filter(Boolean).join(", ")}`);
    for (const file of readdirSync(folder)) rmSync(join(folder, file));
  }
}
