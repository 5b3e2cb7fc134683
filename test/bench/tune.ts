// `tune` for `cpu` at the default budget, beside the fastest setting of ONNX Runtime's tools or onnxsim that meets it.
// Usage: npm run bench:tune -- [--keep FOLDER] [MODEL...]
// With --keep, the results stay in the folder, and those that are there already are only judged again.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { machine, temporaryFolder, timeCommand } from "./measure";
import { installNewestPeers } from "./peer-environment";
import { type Figures, judge, peerResult, pretrained } from "./quantized-peers";

const [MIN_SQNR, MIN_TOP1] = [25, 90];
const FLOAT = ["runtime_basic", "onnxsim_float"];
const TRANSFORMERS = [
  ...FLOAT,
  "runtime_transformer",
  "runtime_dynamic_default",
  "runtime_dynamic_per_channel",
  "runtime_8_bits",
  "onnxsim_dynamic",
];
/** Functions of quantize_peers.py. */
const PEERS: Record<string, string[]> = {
  minilm: TRANSFORMERS,
  sst2: TRANSFORMERS,
  resnet18: [...FLOAT, "runtime_static_default", "runtime_static_per_channel", "onnxsim_static"],
  smollm2: TRANSFORMERS,
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { keep: { type: "string" } } });
const folder = values.keep ?? temporaryFolder();
mkdirSync(folder, { recursive: true });

function ours(model: string) {
  const [path, record] = [".onnx", ".json"].map((ending) => join(folder, `${model}-tuned${ending}`));
  if (!existsSync(record)) {
    const files = [pretrained(`${model}.onnx`), "-o", path, "--inputs", pretrained(`${model}.calibration`)];
    const { seconds, stdout } = timeCommand("tune", ...files, ..."--target cpu --threads 1 --format json".split(" "));
    writeFileSync(record, JSON.stringify({ ...JSON.parse(stdout), seconds }));
  }
  const { recommended, seconds } = JSON.parse(readFileSync(record, "utf8"));
  return { path, title: `graphwright, ${recommended}, found in ${seconds.toFixed(0)} s` };
}

console.log(`${installNewestPeers().join(", ")}; ${machine()}\n`);
console.log("| Model | Tool | dB | Top-1 | In budget | Times as fast | Of the bytes |\n|---|---|--:|--:|---|--:|--:|");
const ratios = (positionals.length > 0 ? positionals : Object.keys(PEERS)).map((model) => {
  const tuned = ours(model);
  const titles = ["the original", ...PEERS[model], tuned.title];
  const peers = PEERS[model].map((name) => peerResult(folder, model, name));
  const results = judge(model, [pretrained(`${model}.onnx`), ...peers, tuned.path]);
  const [original, own] = [results[0]!, results.at(-1)!];
  // MiniLM gives no scores, so the default budget has no top-1 for it.
  const meets = ({ sqnr, top1 }: Figures) => sqnr >= MIN_SQNR && (top1 >= MIN_TOP1 || model === "minilm");
  results.forEach((each, index) => {
    const cells = each
      ? [
          each.sqnr.toFixed(1),
          `${each.top1.toFixed(1)}%`,
          meets(each) ? "yes" : "no",
          (original.seconds / each.seconds).toFixed(2),
          (each.megabytes / original.megabytes).toFixed(3),
        ]
      : ["failed", "", "", "", ""];
    console.log(`| ${[model, titles[index], ...cells].join(" | ")} |`);
  });
  const fastestPeer = Math.min(...results.slice(0, -1).flatMap((each) => (each && meets(each) ? each.seconds : [])));
  return [original.seconds / own.seconds, own.megabytes / original.megabytes, fastestPeer / own.seconds];
});
const [speed, size, lead] = [0, 1, 2].map((column) =>
  (ratios.reduce((product, row) => product * row[column], 1) ** (1 / ratios.length)).toFixed(3),
);
console.log(`\nGeometric means: ${speed} times as fast as the originals, in ${size} of the bytes.`);
console.log(`Beside the fastest peer in the budget: ${lead} (${ratios.map((row) => row[2].toFixed(2)).join(", ")}).`);
