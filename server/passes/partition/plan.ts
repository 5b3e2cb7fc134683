import { currentRevision, type Revision } from "../../analysis/current-shapes";
import { DenseMap } from "../../ir/dense-map";
import { required } from "../../ir/errors";
import { keyOfNode, type Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Grouping } from "../../targets/definition";
import { currentJudge, type Judge } from "../../targets/judge";
import { DEFAULT_TARGET, loadTarget } from "../../targets/load";
import type { Target } from "../../targets/target";
import { gravestOf, type Verdict } from "../../targets/verdict";
import type { Settings } from "../options/shared";
import { Expansion } from "./expansion";
import { assignFreeNodes, type StageAssignment } from "./free-nodes";
import { assignLevels, type DropReason, type Levels, type Stage, withoutPartitions } from "./levels";
import { isFolded, type StepGraph, stepsOf } from "./steps";

export type PlanSettings = Pick<Settings, "target" | "minimumPartition" | "splitByClass" | "keep"> & {
  readonly selection?: Selection;
};

/** A partition, or a stretch of the CPU's work between partitions. */
export interface Part extends Stage {
  /** Its place among all parts, in the order in which they run. */
  readonly index: number;
  /** From 1, among the parts on its device. */
  readonly number: number;
  /** `partition_1` or `cpu_1`. */
  readonly name: string;
}

export interface Placement {
  /** The node's verdict. A call, or a node in a function, gets the worst verdict of any of its inlined copies. */
  readonly verdict: Verdict;
  /**
   * The parts in which the node runs. That is usually one, none for a node such as a constant, and maybe several for a
   * call or a node in a function. A node in a subgraph has the part of the node that holds it.
   */
  readonly parts: readonly Part[];
  /** Why the node is on the CPU though it is accepted, where its partition was dropped. */
  readonly dropped: DropReason | undefined;
}

/**
 * Says where each node runs. `placementOf` takes nodes of the user's model, and all other members refer to those of
 * `expansion.model`.
 */
export class PartitionPlan {
  readonly parts: readonly Part[];
  readonly graph: StepGraph;
  readonly levels: Levels;
  readonly assignment: StageAssignment;
  private readonly judge: Judge;

  constructor(
    readonly expansion: Expansion,
    readonly target: Target,
    readonly grouping: Grouping,
    /** The keys of the partitions that stay on the CPU. */
    except?: ReadonlySet<string>,
  ) {
    const { model } = expansion;
    this.judge = currentJudge(model, target);
    const sorted = dependencyOrder(model.graph).nodes;
    this.graph = stepsOf(model, sorted, (node) => this.verdictOf(node));
    const levels = assignLevels(this.graph.steps, grouping);
    this.levels = except?.size ? withoutPartitions(levels, (stage) => except.has(this.keyOfPart(stage))) : levels;

    const counts = { accelerator: 0, cpu: 0 };
    this.parts = this.levels.stages.map((stage, index) => {
      const number = ++counts[stage.device];
      return { ...stage, index, number, name: `${stage.device === "cpu" ? "cpu" : "partition"}_${number}` };
    });
    const placed = new DenseMap<Node, number>();
    for (const { steps, index } of this.parts)
      for (const { nodes } of steps) for (const node of nodes) placed.set(node, index);
    this.assignment = assignFreeNodes(sorted, placed, (node) => isFolded(this.verdictOf(node)));
  }

  get partitions(): Part[] {
    return this.parts.filter(({ device }) => device === "accelerator");
  }

  /** Identifies a partition by its first node, because its number changes when an earlier partition is left out. */
  keyOfPart({ steps }: Stage): string {
    return keyOfNode(this.expansion.model, required(steps[0]?.nodes[0], "a part's first node"));
  }

  /** For any node of the user's model. */
  placementOf(original: Node): Placement {
    const { expansion } = this;
    const leaves = expansion.leavesOf(expansion.copiesOf(original)).filter(({ removed }) => !removed);
    const verdicts = leaves.map((leaf) => this.verdictOf(leaf));
    // A function whose calls stayed whole is shared with the expanded model.
    if (leaves.length === 0 && expansion.model.functionOf(original.graph)) verdicts.push(this.verdictOf(original));
    const verdict = gravestOf(verdicts);
    const found = leaves.map((leaf) => this.partOf(leaf)).filter((part) => part !== undefined);
    const parts = found.length < 2 ? found : [...new Set(found)].sort((a, b) => a.index - b.index);
    return { verdict, parts, dropped: leaves.map((leaf) => this.dropReasonOf(leaf)).find(Boolean) };
  }

  verdictOf(node: Node): Verdict {
    return this.judge.verdictOf(node);
  }

  partOf(node: Node): Part | undefined {
    const holder = this.expansion.model.graph.holderOf(node);
    const index = holder && this.assignment.stageOf.get(holder);
    return index === undefined ? undefined : this.parts[index];
  }

  private dropReasonOf(node: Node): DropReason | undefined {
    const step = this.graph.stepOf.get(node);
    return step && this.levels.dropped.get(step);
  }
}

interface Remembered {
  readonly modelKey: string;
  readonly expansion: Expansion;
  readonly targetKey: string;
  readonly plan: PartitionPlan;
}

const lastPlans = new WeakMap<Revision, Remembered>();

/**
 * The plan for `settings.target`, or for the default target. The model must have a sound structure, and is not changed.
 * Findings, hovers and the preview all ask, so each model's last plan is kept.
 */
export function planPartitions(model: Model, settings: PlanSettings): PartitionPlan {
  const target = loadTarget(settings.target ?? DEFAULT_TARGET);
  const grouping: Grouping = {
    ...target.grouping,
    minimumSize: settings.minimumPartition ?? target.grouping.minimumSize,
    mixesClasses: target.grouping.mixesClasses && !settings.splitByClass,
  };
  const misread = model.functions.filter((fn) => target.misreads(fn));
  const modelKey = JSON.stringify([settings.keep, misread.map(operatorName)]);
  const targetKey = JSON.stringify([target.name, target.definition, grouping, [...(settings.selection?.except ?? [])]]);
  const revision = currentRevision(model);
  // An outdated plan goes first, since it may take as much memory as the model.
  if (lastPlans.get(revision)?.modelKey !== modelKey) lastPlans.delete(revision);
  const current = lastPlans.get(revision);
  if (current?.targetKey === targetKey) return current.plan;
  const expansion = current?.expansion ?? new Expansion(model, settings.keep, new Set(misread));
  const plan = new PartitionPlan(expansion, target, grouping, settings.selection?.except);
  lastPlans.set(revision, { modelKey, expansion, targetKey, plan });
  return plan;
}
