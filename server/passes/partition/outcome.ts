import { flatMap } from "../../ir/flat-map";
import type { CostModel, Traffic, Work } from "./cost-model";
import type { Levels } from "./levels";

/** A further partition is no loss if it brings this many nodes to the accelerator. */
const NODES_FOR_A_PARTITION = 8;

/** What a plan achieves. */
export interface Outcome {
  readonly partitions: number;
  readonly onAccelerator: Work;
  /** The work of the whole model, without the nodes that the runtime removes before it partitions. */
  readonly total: Work;
  readonly crossing: Traffic;
}

export function outcomeOf(costs: CostModel, levels: Levels): Outcome {
  const partitions = levels.stages.filter(({ device }) => device === "accelerator");
  return {
    partitions: partitions.length,
    onAccelerator: costs.work(flatMap(partitions, ({ steps }) => steps)),
    total: costs.total,
    crossing: costs.traffic(costs.crossings(levels)),
  };
}

/** The accelerator's share, from 0 to 1, or `null` if there is nothing to take a share of. */
export function shareOf({ onAccelerator, total }: Outcome, what: keyof Work): number | null {
  return total[what] > 0 ? onAccelerator[what] / total[what] : null;
}

/** The share of the multiply-adds, or of the nodes in a model that has none. */
export const workShareOf = (outcome: Outcome): number =>
  shareOf(outcome, "multiplyAdds") ?? shareOf(outcome, "nodes") ?? 1;

export const nodesOnCpu = ({ total, onAccelerator }: Outcome): number => total.nodes - onAccelerator.nodes;

/**
 * Scores a change of outcome, which is a loss if it is below 0. Moving all the work to the accelerator counts twice as
 * much as joining very many partitions into one. Nodes without multiply-adds are cheap anywhere, so they count little.
 */
export function gainBetween(before: Outcome, after: Outcome): number {
  const nodesOf = (outcome: Outcome): number => shareOf(outcome, "nodes") ?? 1;
  const moved = nodesOf(after) - nodesOf(before);
  const earned = (Math.max(moved, 0) * before.total.nodes) / NODES_FOR_A_PARTITION;
  const had = Math.max(before.partitions, 1);
  const has = after.partitions > had ? Math.max(had, after.partitions - earned) : Math.max(after.partitions, 1);
  const joined = (had - has) / Math.max(had, has);
  return 2 * (workShareOf(after) - workShareOf(before)) + joined + 0.05 * moved;
}
