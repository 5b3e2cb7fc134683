// What a preview shows. A pass whose work is not plain from its changes alone has an illustrator of its own.
import { drawBodies } from "../../draw/bodies";
import { drawComparison } from "../../draw/comparison";
import { illustrateHolder } from "./holders";
import type { Illustrator } from "./illustrator";
import { illustrateMemory } from "./memory";
import { illustratePartitions } from "./partitions";

const illustrateChanges: Illustrator = (_snapshot, _action, locate) => (changes) => ({
  comparison: drawComparison(changes, locate),
  charts: [],
});

/** One call comes first, so that the bodies are not pushed out of sight by more of the same. */
const illustrateCalls: Illustrator = (_snapshot, _action, locate) => (changes) => {
  const [calls, bodies] = [drawComparison(changes, locate), drawBodies(changes, locate)];
  const others = calls.excerpts.slice(1).map((each, index) => (index === 0 ? { ...each, title: "Elsewhere" } : each));
  const excerpts = [...calls.excerpts.slice(0, 1), ...bodies.excerpts, ...others];
  return { comparison: { excerpts, notes: [...calls.notes, ...bodies.notes] }, charts: [] };
};

const illustrators = new Map([
  ["specialize", illustrateCalls],
  ["inline", illustrateCalls],
  ["merge-params", illustrateHolder],
  ["embed-params", illustrateHolder],
  ["split-params", illustrateHolder],
  ["partition", illustratePartitions],
  ["recompute", illustrateMemory],
  ["reorder", illustrateMemory],
]);

export function illustratorFor(source: string): Illustrator {
  return illustrators.get(source) ?? illustrateChanges;
}
