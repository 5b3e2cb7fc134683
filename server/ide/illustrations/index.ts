// What a preview shows. A pass whose work is not plain from its changes alone has an illustrator of its own.
import { PIPELINE_SOURCE } from "../pipeline";
import { illustrateCalls } from "./calls";
import { illustrateParameters } from "./holders";
import type { Illustrator } from "./illustrator";
import { illustrateMemory } from "./memory";
import { illustratePartitions } from "./partitions";
import { illustrateRewrites, illustrateWhole } from "./sites";

const illustrators = new Map([
  [PIPELINE_SOURCE, illustrateRewrites],
  ["simplify", illustrateRewrites],
  ["fuse-constants", illustrateRewrites],
  ["legalize", illustrateRewrites],
  ["remove-recompute", illustrateRewrites],
  ["specialize", illustrateCalls],
  ["inline", illustrateCalls],
  ["merge-params", illustrateParameters],
  ["embed-params", illustrateParameters],
  ["split-params", illustrateParameters],
  ["partition", illustratePartitions],
  ["recompute", illustrateMemory],
  ["reorder", illustrateMemory],
  ["opset", illustrateWhole("A graph has one opset for all its nodes, so none can stay behind.")],
]);

export function illustratorFor(source: string): Illustrator {
  return (
    illustrators.get(source) ?? illustrateWhole("This action is one change, so it is applied whole or not at all.")
  );
}
