// A memory plan: its charts, and a few of its duplicates beside their originals.
import { drawComparison } from "../../draw/comparison";
import { drawExcerpt, type Highlighter } from "../../draw/excerpt";
import type { Item } from "../../draw/sides";
import type { Node } from "../../ir/node";
import { counted, grouped, listed, quoted } from "../../ir/wording";
import { memoryCharts, type MemoryStep, REORDER_KEY } from "../../passes/recompute";
import { FENCE_PREFIX, isOfPlan } from "../../passes/recompute/names";
import type { Illustrator } from "./illustrator";
import { chartsOf, savingOf } from "./memory-charts";

const MOST_PLACES = 4;
const MOST_DUPLICATES_IN_A_PLACE = 3;

const isFence = ({ outputs }: Node): boolean => outputs.some((output) => output?.name.startsWith(FENCE_PREFIX));

export const illustrateMemory: Illustrator = ({ model, settings }, action, locate) => {
  const memory = memoryCharts(model, settings, action.source === "reorder" ? REORDER_KEY : action.key);
  return (changes) => {
    if (!memory) return { comparison: drawComparison(changes, locate), charts: [] };
    const figures = { charts: chartsOf(memory, action, locate), gain: { memory: savingOf(memory) } };
    // The graph is in the plan's order now, so its duplicates come as the steps list them.
    const repeated = memory.after.filter(({ isDuplicate }) => isDuplicate);
    const duplicates = model.graph.nodes.filter((node) => isOfPlan(node) && !isFence(node));
    const originalOf = new Map(duplicates.map((node, index) => [node, repeated[index]?.node ?? node]));
    const highlighter = highlighterFor(memory.before, model.graph.nodes, originalOf);
    if (duplicates.length === 0) return { comparison: drawComparison(changes, locate, highlighter), ...figures };

    const runs = sampleRuns(duplicates);
    const excerpts = runs.map((run) => ({
      title: `Computed again: ${listed(run.map((node) => quoted((originalOf.get(node) ?? node).label)))}`,
      ...drawExcerpt(surroundingsOf(run, originalOf), changes, locate, highlighter),
    }));
    const fences = model.graph.nodes.some(isFence) ? " Of each fence's few nodes, only the last is drawn." : "";
    const notes = [`Showing ${grouped(runs.flat().length)} of ${counted(duplicates.length, "duplicate")}.${fences}`];
    return { comparison: { excerpts, notes }, ...figures };
  };
};

function highlighterFor(
  before: readonly MemoryStep[],
  after: readonly Node[],
  originalOf: Map<Node, Node>,
): Highlighter {
  const numbered = (nodes: readonly Node[]): Map<Node, number> =>
    new Map(nodes.map((node, index) => [node, index + 1]));
  const steps = {
    before: numbered(before.map(({ node }) => node)),
    after: numbered(after.filter((node) => !isFence(node))),
  };
  return (node, side) => {
    if (isFence(node)) {
      const reasons = ["It passes its input on unchanged, but only once the earlier steps are done."];
      return { accent: { colour: 2, meaning: "Fence" }, tag: "fence", reasons };
    }
    const step = steps[side].get(node);
    if (step === undefined) return undefined;
    if (!originalOf.has(node)) return { tag: `step ${grouped(step)}` };
    return { accent: { colour: 1, meaning: "Duplicate" }, tag: `duplicate, step ${grouped(step)}` };
  };
}

/** Chains of duplicates that end at an original reader, with unlike operators first. */
function sampleRuns(duplicates: readonly Node[]): Node[][] {
  const all = new Set(duplicates);
  const runs = new Map<string, Node[]>();
  for (const last of duplicates) {
    if (runs.size === MOST_PLACES) break;
    if (!all.has(last) || !readerOf(last, (reader) => !isOfPlan(reader))) continue;
    const run: Node[] = [];
    let node: Node | undefined = last;
    while (node && run.length < MOST_DUPLICATES_IN_A_PLACE) {
      run.unshift(node);
      node = producersOf(node).find((producer) => all.has(producer));
    }
    const kind = run.map(({ opType }) => opType).join();
    if (runs.has(kind)) continue;
    runs.set(kind, run);
    for (const taken of run) all.delete(taken);
  }
  return runs.size > 0 ? [...runs.values()] : [duplicates.slice(0, 1)];
}

/** The originals, what both start from, the fences in between, and the late reader that now reads the duplicate. */
function surroundingsOf(run: readonly Node[], originalOf: ReadonlyMap<Node, Node>): Set<Item> {
  const items = new Set<Item>(run.flatMap((node) => [originalOf.get(node) ?? node, node]));
  for (const gate of run.flatMap(producersOf).filter(isFence)) {
    const [held] = gate.inputs;
    items.add(gate);
    if (held) items.add(held.producer ?? held);
  }
  const last = run.at(-1);
  const reader = last && readerOf(last, (candidate) => !isOfPlan(candidate));
  return reader ? items.add(reader) : items;
}

function producersOf({ inputs }: Node): Node[] {
  return inputs.flatMap((input) => input?.producer ?? []);
}

function readerOf({ outputs }: Node, isWanted: (reader: Node) => boolean): Node | undefined {
  return outputs.flatMap((output) => output?.readers ?? []).find(isWanted);
}
