// Every pass on 10,000 and on 100,000 nodes.
import { join } from "node:path";
import { DEFAULT_TARGET } from "../../../server/targets/load";
import { lab } from "../../support/lab";
import { startServer } from "../../support/server";
import { temporaryFolder, timeCommand } from "../measure";
import { wideGraphs, writeModelOfCalls, writeWideModel } from "./models";
import { type Measurement, memory, type Options, printHeading, printRow, summarize, time } from "./report";
import { type Action, FIRST_FINDINGS, measureOpening, measureSession } from "./session";

const MIN_SMALL_RUNS = 3;
const [SMALL, LARGE] = ["nodes_10k", "nodes_100k"].map((name) => join(lab, `stress/${name}.onnx`));
const COLUMNS = ["10,000 nodes", "100,000 nodes", "Ratio", "Peak at 10,000", "Peak at 100,000"];

/** The server judges for this target unless it is told otherwise. */
const target = ["--target", DEFAULT_TARGET];
const pass = (source: string, flags: string[] = [], key?: string) => ({
  name: source,
  flags: ["--passes", source, ...flags],
  action: { source, key },
});
const passes: { name: string; flags: string[]; action: Action }[] = [
  pass("specialize"),
  pass("simplify"),
  pass("fuse-constants"),
  pass("legalize", target),
  pass("opset", ["--opset", "21"], "move-to-opset 21"),
  pass("partition", target),
  pass("recompute"),
  pass("reorder"),
  pass("inline"),
  pass("merge-params"),
  { name: "default", flags: [], action: { source: "pipeline" } },
];

function printComparison(name: string, smallRuns: Measurement[], largeRuns: Measurement[]) {
  const [small, large] = [summarize(smallRuns), summarize(largeRuns)];
  printRow(name, time(small), time(large), (large.seconds / small.seconds).toFixed(1), memory(small), memory(large));
}

export function nodesOnCommandLine({ runs, isWanted }: Options) {
  const folder = temporaryFolder();
  const compare = (name: string, [small, large]: string[], commandFor: (model: string) => string[]) => {
    const repeat = (length: number, model: string) => Array.from({ length }, () => timeCommand(...commandFor(model)));
    printComparison(name, repeat(Math.max(runs, MIN_SMALL_RUNS), small), repeat(runs, large));
  };
  const optimize = (flags: string[]) => (model: string) => [
    "optimize",
    model,
    "-o",
    join(folder, "out.onnx"),
    ...flags,
  ];

  printHeading("Nodes, on the command line", "Command", ...COLUMNS);
  const wanted = passes.filter(({ name }) => isWanted(name));
  for (const { name, flags } of wanted) compare(name, [SMALL, LARGE], optimize(flags));
  if (isWanted("check")) {
    compare("check", [SMALL, LARGE], (model) => ["check", model]);
    compare(`check for ${DEFAULT_TARGET}`, [SMALL, LARGE], (model) => ["check", model, ...target]);
  }

  for (const [name, graphOf] of isWanted("wide") ? Object.entries(wideGraphs) : []) {
    const models = [10_000, 100_000].map((width) => writeWideModel(folder, graphOf, width));
    compare(`default, on ${name}`, models, optimize([]));
  }

  // The stress models have no functions, which leaves these passes nothing or less to do there.
  const onCalls = wanted.filter(({ name }) => ["specialize", "inline", "default"].includes(name));
  if (onCalls.length === 0) return;
  const models = [10_000, 100_000].map((nodes) => writeModelOfCalls(folder, nodes));
  for (const { name, flags } of onCalls) compare(`${name}, on a model of calls`, models, optimize(flags));
}

export async function nodesInServer({ runs, isWanted }: Options) {
  const actions = new Map(passes.filter(({ name }) => isWanted(name)).map(({ name, action }) => [name, action]));
  const output = join(temporaryFolder(), "out.onnx");
  const server = await startServer({ storage: temporaryFolder() });
  async function repeat(count: number, model: string) {
    const sessions = [];
    while (sessions.length < count) sessions.push(await measureSession(server, model, actions, output));
    return sessions;
  }

  const [warmUp] = await repeat(1, SMALL);
  const sizes = [await repeat(Math.max(runs, MIN_SMALL_RUNS), SMALL), await repeat(runs, LARGE)];
  const settings = { graphwright: { target: "none" } };
  await server.connection.sendNotification("workspace/didChangeConfiguration", { settings });
  const withoutTarget = [];
  for (const model of [SMALL, LARGE]) {
    const { document, steps } = await measureOpening(server, model);
    withoutTarget.push([steps.get(FIRST_FINDINGS)!]);
    await document.close();
  }
  await server.stop();
  printHeading("Nodes, in a warm language server", "Step", ...COLUMNS);
  for (const name of warmUp.keys()) {
    const [small, large] = sizes.map((sessions) => sessions.flatMap((steps) => steps.get(name) ?? []));
    printComparison(name, small, large);
  }
  printComparison(`${FIRST_FINDINGS}, without a target`, withoutTarget[0], withoutTarget[1]);
  // These have the same findings as the server without a target, and with its default one.
  for (const flags of [[], target]) {
    const [small, large] = [SMALL, LARGE].map((model) => [timeCommand("check", model, ...flags)]);
    printComparison(`The command \`${["check", ...flags].join(" ")}\``, small, large);
  }
}
