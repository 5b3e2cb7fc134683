// Asks the real back ends, and lists where the targets' tables disagree with them.
// docs/contributing/benchmarks.md has the method.
// Usage: npm run bench:targets -- [TARGET...] [--seed N]... [--operators REGEXP] [--case LINE]... [--model PATH]...
//          [--only cases|patterns|models] [--every N] [--grid] [--all] [--no-cache]
import { parseArgs } from "node:util";
import { groupBy } from "../../server/ir/group-by";
import { backEnds } from "../probe/back-ends";
import { generateCases, gridCases } from "../probe/generate";
import { patterns } from "../probe/patterns";
import { type Comparison, Prober } from "../probe/probe";
import { labModels } from "../support/lab";

const many = { type: "string", multiple: true } as const;
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  allowNegative: true,
  options: {
    seed: { ...many, default: ["1"] },
    operators: { type: "string", default: ".*" },
    case: many,
    model: many,
    only: { type: "string" },
    every: { type: "string", default: "1" },
    grid: { type: "boolean" },
    all: { type: "boolean" },
    cache: { type: "boolean", default: true },
  },
});

function share(comparisons: Comparison[]) {
  if (comparisons.length === 0) return "0 of 0";
  const agreeing = comparisons.filter(({ agrees }) => agrees).length;
  return `${agreeing} of ${comparisons.length} (${(Math.floor((10_000 * agreeing) / comparisons.length) / 100).toFixed(2)}%)`;
}

function describe({ subject, real, predicted, detail, causes }: Comparison) {
  const why = (text: string) => (text ? ` (${text.replace(/\s+/g, " ").slice(-200)})` : "");
  return `  ${subject}\n    back end: ${real ?? "no verdict"}${why(detail)}; table: ${predicted}${why(causes.join(", "))}`;
}

async function probeCases(prober: Prober, title: string, lines: string[]) {
  const results: Comparison[] = [];
  for await (const result of prober.compareCases(lines)) {
    results.push(result);
    if (flags.all || flags.case || (result.real && !result.agrees)) console.log(describe(result));
  }
  const judged = results.filter(({ real }) => real);
  const outcomes = [...groupBy(judged, ({ real }) => real)].map(([real, { length }]) => `${length} ${real}`);
  console.log(`${prober.target}, ${title}: ${share(judged)} agree. The back end: ${outcomes.join(", ")}.`);
  const compared = judged.filter(({ areNumbersCompared }) => areNumbersCompared).length;
  console.log(
    `  Numbers were compared in ${compared}. Another ${results.length - judged.length} cases got no verdict.`,
  );
}

/** Prints a line for each operator, with the types and ranks at which the back end does not refuse it. */
async function probeGrid(prober: Prober, cases: ReturnType<typeof gridCases>) {
  const results = [];
  for await (const result of prober.compareCases(cases.map(({ line }) => line))) {
    results.push({ ...cases[results.length], ...result });
  }
  for (const [operator, all] of groupBy(results, (each) => each.operator)) {
    const groups = groupBy(
      all.filter(({ real }) => real !== "refused"),
      ({ rank, real }) => `${real ?? "no verdict"} at rank ${rank}`,
    );
    const parts = [...groups].map(([title, group]) => `${title}: ${group.map(({ form }) => form).join(" ")}`);
    console.log(`${operator}: ${parts.join("; ") || "refused"}`);
  }
  const judged = results.filter(({ real }) => real);
  for (const result of judged) if (!result.agrees) console.log(describe(result));
  console.log(`${prober.target}, the grid: ${share(judged)} agree.`);
}

async function probeModels(prober: Prober, title: string, comparisons: (() => ReturnType<Prober["compareModel"]>)[]) {
  const loaded = [];
  for (const compare of comparisons) {
    const result = await compare();
    const { name, nodes, error, partitions, realPartitions } = result;
    if (error) {
      console.log(
        `${name} does not load, which the table ${result.isFailureExpected ? "expects" : "misses"}: ${error}`,
      );
      continue;
    }
    loaded.push({ nodes, isEqual: partitions === realPartitions });
    const counts = realPartitions === undefined ? "" : `; ${partitions} partitions predicted, ${realPartitions} real`;
    console.log(`${name}: ${share(nodes)} nodes agree${counts}`);
    const wrong = groupBy(
      nodes.filter(({ agrees }) => !agrees),
      ({ subject, real, causes }) => `${subject.split(" ")[0]} ${real} ${causes}`,
    );
    for (const group of wrong.values())
      console.log(`${describe(group[0])}${group.length > 1 ? `; ${group.length} alike` : ""}`);
  }
  const equal = backEnds[prober.target].isOfKernels
    ? `${loaded.length} loaded`
    : `partition counts are equal on ${loaded.filter(({ isEqual }) => isEqual).length} of ${loaded.length}`;
  console.log(`${prober.target}, ${title}: ${share(loaded.flatMap(({ nodes }) => nodes))} nodes agree; ${equal}.`);
}

const only = flags.only ?? (flags.case || flags.grid ? "cases" : flags.model && "models");
const includes = (part: string) => !only || only === part;
const operators = new RegExp(`^(${flags.operators}) `);
for (const target of positionals.length > 0 ? positionals : Object.keys(backEnds)) {
  if (!Object.hasOwn(backEnds, target))
    throw new Error(`No back end is called ${target}. There are ${Object.keys(backEnds).join(", ")}.`);
  const prober = new Prober(target, flags.cache);
  try {
    if (flags.case) await probeCases(prober, "the given cases", flags.case);
    else if (flags.grid)
      await probeGrid(
        prober,
        gridCases().filter(({ line }) => operators.test(line)),
      );
    else if (includes("cases")) {
      for (const seed of flags.seed)
        await probeCases(
          prober,
          `seed ${seed}`,
          [...generateCases(Number(seed)), ...(backEnds[target].cases ?? [])].filter(
            (line, index) => index % Number(flags.every) === 0 && operators.test(line),
          ),
        );
    }
    const ofPatterns = Object.entries(patterns).map(
      ([name, text]) =>
        () =>
          prober.comparePattern(name, text),
    );
    if (includes("patterns")) await probeModels(prober, "patterns", ofPatterns);
    const ofModels = (flags.model ?? labModels()).map((path) => () => prober.compareModel(path));
    if (includes("models")) await probeModels(prober, "models", ofModels);
  } finally {
    prober.close();
  }
}
