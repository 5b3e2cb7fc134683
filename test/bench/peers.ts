// The default `optimize` beside the newest peers, each as a whole process.
// Usage: npm run bench -- [--runs N] [--tools graphwright,onnxslim] [MODEL...]
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { loadModel } from "../../server/formats/load";
import { countNodes } from "../../server/ir/walk";
import { labModels } from "../support/lab";
import { machine, median, temporaryFolder } from "./measure";
import { installNewestPeers, peerPrograms as programs, peerPython as python } from "./peer-environment";

const MAX_SECONDS = 120;

const scripted = (peer: string) => (from: string, to: string) => [
  python,
  "test/bench/peer_optimizers.py",
  peer,
  from,
  to,
];
const commands: Record<string, (from: string, to: string) => string[]> = {
  graphwright: (from, to) => [process.execPath, "dist/graphwright.js", "optimize", from, "-o", to],
  onnxsim: (from, to) => [join(programs, "onnxsim"), from, to],
  onnxslim: (from, to) => [join(programs, "onnxslim"), from, to],
  onnxscript: scripted("onnxscript"),
  onnxruntime: scripted("onnxruntime"),
};

interface Run {
  seconds: number;
  megabytes: number;
  status: number;
}

interface Result extends Omit<Run, "status"> {
  /** Absent unless the result is right. */
  nodes?: number;
  fault?: string;
}

function timed(command: string[]): Run {
  return JSON.parse(execFileSync(python, ["test/bench/timed.py", `${MAX_SECONDS}`, ...command], { encoding: "utf8" }));
}

function judge(model: string, output: string, { status, seconds }: Run): Pick<Result, "nodes" | "fault"> {
  if (status !== 0) return { fault: seconds >= MAX_SECONDS ? `not done in ${MAX_SECONDS} s` : "failed" };
  // ONNX Runtime's result still refers to the original's data file.
  const data = join(dirname(output), `${basename(model)}.data`);
  if (existsSync(`${model}.data`) && !existsSync(data)) copyFileSync(`${model}.data`, data);
  const verdict = spawnSync(python, ["-B", "test/lab/same_outputs.py", model, output], { encoding: "utf8" });
  if (verdict.status !== 0) return { fault: verdict.stdout.trim() || "the judge failed on the result" };
  return { nodes: countNodes(loadModel(output)) };
}

/** The tools take turns, so that a slow spell of the machine falls on all alike. */
function measure(model: string, tools: string[], rounds: number, folder: string): Result[] {
  const outputOf = (tool: string) => join(folder, tool, "result.onnx");
  const runs = tools.map((): Run[] => []);
  for (let round = 0; round < rounds; round++) {
    tools.forEach((tool, index) => {
      rmSync(join(folder, tool), { recursive: true, force: true });
      mkdirSync(join(folder, tool));
      // The peers do not flush what they write, and the next tool is not to pay for that.
      execFileSync("sync");
      runs[index].push(timed(commands[tool](model, outputOf(tool))));
    });
  }
  return tools.map((tool, index) => ({
    seconds: median(runs[index].map(({ seconds }) => seconds)),
    megabytes: median(runs[index].map(({ megabytes }) => megabytes)),
    ...judge(model, outputOf(tool), runs[index][rounds - 1]),
  }));
}

const printRow = (cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" }, tools: { type: "string", default: Object.keys(commands).join() } },
});
const models = positionals.length > 0 ? positionals.map((path) => resolve(path)) : labModels();
const tools = values.tools.split(",");
const folder = temporaryFolder();

console.log(`${installNewestPeers().join(", ")}; ${machine()}; medians of ${values.runs}`);
console.log("Each cell has seconds / peak MB / nodes left.\n");
printRow(["Model", "Nodes", ...tools]);
printRow(Array(tools.length + 2).fill("---"));
const results = models.map((model) => {
  const row = measure(model, tools, Number(values.runs), folder);
  const cells = row.map(
    (each) => `${each.seconds.toFixed(2)} / ${each.megabytes.toFixed(0)} / ${each.nodes ?? "wrong"}`,
  );
  printRow([basename(model, ".onnx"), `${countNodes(loadModel(model))}`, ...cells]);
  return row;
});

const columns = tools.map((_, index) => results.map((row) => row[index]));
const secondsOf = (column: Result[]) => sum(column.map(({ seconds }) => seconds));
const totals: Record<string, (column: Result[]) => string> = {
  "Seconds in all": (column) => secondsOf(column).toFixed(2),
  [`Times those of ${tools[0]}`]: (column) => (secondsOf(column) / secondsOf(columns[0])).toFixed(2),
  "Highest peak, MB": (column) => Math.max(...column.map(({ megabytes }) => megabytes)).toFixed(0),
  "Right results": (column) => `${column.filter(({ fault }) => !fault).length} of ${column.length}`,
};
for (const [title, total] of Object.entries(totals)) printRow([`**${title}**`, "", ...columns.map(total)]);

console.log();
columns.forEach((column, tool) => {
  column.forEach(({ fault }, model) => fault && console.log(`${tools[tool]}, ${basename(models[model])}: ${fault}`));
});
if (columns[tools.indexOf("graphwright")]?.some(({ fault }) => fault)) process.exitCode = 1;
