// What a plan achieves, without the blockers, whose fixes take trials.
import { withNestedNodes } from "../../analysis/calls";
import { nodeOf } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { TargetProfile } from "../../targets/profile";
import { DYNAMIC_SHAPES, type NodeClass, type Verdict } from "../../targets/verdict";
import type { Settings } from "../options/shared";
import { CostModel, type Work } from "./cost-model";
import type { Device } from "./levels";
import { type Outcome, outcomeOf, shareOf } from "./outcome";
import { type PartitionPlan, planPartitions, type PlanSettings } from "./plan";

export interface PartSummary extends Work {
  readonly name: string;
  readonly device: Device;
  readonly class: NodeClass | undefined;
}

/** Plain data. It counts the main graph's nodes once calls are expanded, and an `If` or a `Loop` as one. */
export interface PlanFigures extends Outcome {
  readonly target: TargetProfile;
  /** From 0 to 1. A share is `null` when there is nothing to take a share of. */
  readonly share: { readonly nodes: number | null; readonly multiplyAdds: number | null };
  readonly verdicts: Readonly<Record<Verdict["kind"], number>>;
  /** The user's nodes, in bodies too, that the target takes and then fails on or computes wrongly. They count as refused. */
  readonly harmful: { readonly fails: number; readonly differs: number };
  /** How many nodes are refused because the inputs have open sizes. Supposing sizes for the figures changes nothing of that. */
  readonly dynamicNodes: number;
  /** In the order in which they run. */
  readonly parts: readonly PartSummary[];
  /** The sizes of symbolic dimensions at which bytes and multiply-adds are counted. */
  readonly supposed: Readonly<Record<string, number>>;
}

function countHarmful(plan: PartitionPlan): PlanFigures["harmful"] {
  const culprits = { fails: new Set<Node>(), differs: new Set<Node>() };
  for (const node of withNestedNodes(plan.expansion.model.graph.nodes)) {
    const verdict = plan.verdictOf(node);
    for (const { effect, subject } of verdict.kind === "refused" ? verdict.failures : []) {
      if (effect !== "falls-back") culprits[effect].add(plan.expansion.originOf(nodeOf(subject) ?? node));
    }
  }
  return { fails: culprits.fails.size, differs: culprits.differs.size };
}

export function figuresOfPlan(plan: PartitionPlan, costs: CostModel): PlanFigures {
  const outcome = outcomeOf(costs, plan.levels);
  const verdicts = { accepted: 0, refused: 0, "cannot-tell": 0, free: 0 };
  let dynamicNodes = 0;
  for (const node of plan.expansion.model.graph.nodes) {
    const verdict = plan.verdictOf(node);
    verdicts[verdict.kind]++;
    if (verdict.kind === "refused" && verdict.failures.some(({ cause }) => cause === DYNAMIC_SHAPES)) dynamicNodes++;
  }
  return {
    target: plan.target.profile,
    ...outcome,
    share: { nodes: shareOf(outcome, "nodes"), multiplyAdds: shareOf(outcome, "multiplyAdds") },
    verdicts,
    harmful: countHarmful(plan),
    dynamicNodes,
    parts: plan.parts.map((part) => ({
      name: part.name,
      device: part.device,
      class: part.class,
      ...costs.work(part.steps),
    })),
    supposed: costs.supposed,
  };
}

export function measurePartitions(model: Model, settings: PlanSettings & Pick<Settings, "dims">): PlanFigures {
  const plan = planPartitions(model, settings);
  return figuresOfPlan(plan, new CostModel(plan, settings.dims));
}
