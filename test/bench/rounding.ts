// The loops of `float16` and `quantize` over 1 GB of weights, beside ONNX Runtime's Python tools for the same scheme.
// Those tools measure nothing, so ours replays a recipe, which has no tuned codes and rounds every weight anew.
// Usage: npm run bench:rounding -- [--keep FOLDER] [--rounds N] [SCHEME...]   With --keep, the recipes stay in the folder.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { lab, labPython } from "../support/lab";
import { machine, median, temporaryFolder } from "./measure";

const [LEAST_SPEEDUP, MAX_MEGABYTES] = [2, 300];

/** By the functions of rounding_peers.py. */
const SCHEMES = {
  float16: "--passes float16",
  dynamic: "--passes quantize --scheme dynamic",
  weights: "--passes quantize --bits 4",
};
/** Any result meets this budget, so every layer gets the lowest precision. */
const SEARCH = "--min-sqnr 0 --runtime native --dim batch=1 --dim sequence=4";

const options = { keep: { type: "string" }, rounds: { type: "string", default: "3" } } as const;
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const [model, result] = [join(lab, "stress/weights_1gb.onnx"), join(temporaryFolder(), "result.onnx")];
const folder = values.keep ?? temporaryFolder();
mkdirSync(folder, { recursive: true });

function timed(...command: string[]): Record<"seconds" | "processor" | "megabytes" | "size", number> {
  const words = ["-B", "test/bench/timed.py", "3600", ...command];
  const { status, ...figures } = JSON.parse(execFileSync(labPython, words, { encoding: "utf8" }));
  if (status !== 0) throw new Error(`This failed: ${command.join(" ")}`);
  const size = statSync(result).size / 1e6;
  rmSync(result);
  return { ...figures, size };
}

const optimize = (...words: string[]) =>
  timed(process.execPath, "dist/graphwright.js", "optimize", model, "-o", result, ...words);

function print(scheme: string, tool: string, runs: ReturnType<typeof timed>[]) {
  const [seconds, processor] = [median(runs.map((run) => run.seconds)), median(runs.map((run) => run.processor))];
  const megabytes = Math.max(...runs.map((run) => run.megabytes));
  const cells = [seconds.toFixed(1), processor.toFixed(1), megabytes.toFixed(), runs[0].size.toFixed()];
  console.log(`| ${[scheme, tool, ...cells].join(" | ")} |`);
  return { seconds, processor, megabytes };
}

console.log(
  `${machine()}\n\n| Scheme | Tool | Wall s | Processor s | Peak MB | Result MB |\n|---|---|--:|--:|--:|--:|`,
);
const chosen = Object.entries(SCHEMES).filter(([scheme]) => positionals.length === 0 || positionals.includes(scheme));
const verdicts = chosen.map(([scheme, flags]) => {
  const recipe = join(folder, `${scheme}.json`);
  if (!existsSync(recipe)) optimize(...`${flags} ${SEARCH}`.split(" "), "--save-recipe", recipe);
  const rounds = Array.from({ length: Number(values.rounds) }, () => ({
    peer: timed(labPython, "-B", "test/bench/rounding_peers.py", scheme, model, result),
    ours: optimize("--recipe", recipe),
  }));
  const [peerRuns, ourRuns] = [rounds.map(({ peer }) => peer), rounds.map(({ ours }) => ours)];
  const [peer, ours] = [print(scheme, "ONNX Runtime", peerRuns), print(scheme, "Graphwright", ourRuns)];
  const [byWall, byProcessor] = [peer.seconds / ours.seconds, peer.processor / ours.processor];
  if (Math.min(byWall, byProcessor) < LEAST_SPEEDUP || ours.megabytes > MAX_MEGABYTES) process.exitCode = 1;
  return `${scheme}: ${byWall.toFixed(1)} times as fast, and ${byProcessor.toFixed(1)} times by processor time.`;
});
console.log(`\n${verdicts.join("\n")}`);
