// `quantize` beside ONNX Runtime's quantizers and onnxsim, on the pretrained models and samples that no tool has seen.
// Usage: npm run bench:quantize -- [--keep FOLDER] [ROW...]   A row is named like `minilm-dynamic`.
// With --keep, the results stay in the folder, and those that are there already are only judged again.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { machine, temporaryFolder, timeCommand } from "./measure";
import { installNewestPeers } from "./peer-environment";
import { judge, peerResult, pretrained } from "./quantized-peers";

interface Row {
  model: string;
  scheme: keyof typeof PEERS;
  /** The budget, and whatever else the command gets. */
  flags: string;
}

const ROWS: Row[] = [
  { model: "minilm", scheme: "dynamic", flags: "--min-sqnr 30.5" },
  { model: "sst2", scheme: "dynamic", flags: "--min-sqnr 34" },
  { model: "smollm2", scheme: "dynamic", flags: "--min-sqnr 31 --min-top1 93" },
  { model: "resnet18", scheme: "static", flags: "--min-sqnr 32" },
  { model: "smollm2", scheme: "weights", flags: "--bits 4 --min-sqnr 19 --min-top1 82" },
];

/** Functions of quantize_peers.py. Times are ratios to the first, the runtime's best that is right without VNNI too. */
const PEERS = {
  dynamic: ["runtime_dynamic_per_channel", "runtime_dynamic_default", "onnxsim_dynamic"],
  static: ["runtime_static_per_channel", "runtime_static_default", "onnxsim_static"],
  weights: ["runtime_4_bits", "onnxsim_4_bits"],
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { keep: { type: "string" } } });
const folder = values.keep ?? temporaryFolder();
mkdirSync(folder, { recursive: true });
const nameOf = ({ model, scheme }: Row) => `${model}-${scheme}`;

/** Gives the result's path, and a line on the command's own figures. */
function ours(row: Row) {
  const [path, record] = [".onnx", ".txt"].map((ending) => join(folder, nameOf(row) + ending));
  if (!existsSync(record)) {
    const words = `--passes quantize --target cpu --runtime native --format json --scheme ${row.scheme} ${row.flags}`;
    const files = [pretrained(`${row.model}.onnx`), "-o", path, "--inputs", pretrained(`${row.model}.calibration`)];
    const { seconds, megabytes, stdout } = timeCommand("optimize", ...files, ...words.split(" "));
    const [{ sqnr }] = JSON.parse(stdout).accuracy.outputs;
    const cost = `${seconds.toFixed(0)} s and ${megabytes.toFixed(0)} MB`;
    writeFileSync(record, `${nameOf(row)}: \`${row.flags}\` reported ${sqnr.toFixed(1)} dB, and took ${cost}.`);
  }
  return { path, line: readFileSync(record, "utf8") };
}

console.log(`${installNewestPeers().join(", ")}; ${machine()}\n`);
console.log("| Model | Scheme | Tool | dB | Top-1 | Time | MB |\n|---|---|---|--:|--:|--:|--:|");
const lines = ROWS.filter((row) => positionals.length === 0 || positionals.includes(nameOf(row))).map((row) => {
  const { path, line } = ours(row);
  const tools = [
    ...PEERS[row.scheme].map((name) => [name, peerResult(folder, row.model, name)]),
    ["graphwright", path],
  ];
  const results = judge(
    row.model,
    tools.map(([, each]) => each),
  );
  results.forEach((result, index) => {
    const time = result && results[0] ? (result.seconds / results[0].seconds).toFixed(2) : "";
    const cells = result
      ? [result.sqnr.toFixed(1), `${result.top1.toFixed(1)}%`, time, result.megabytes.toFixed(1)]
      : ["failed", "", "", ""];
    console.log(`| ${[row.model, row.scheme, tools[index][0], ...cells].join(" | ")} |`);
  });
  return line;
});
console.log(`\n${lines.join("\n")}`);
