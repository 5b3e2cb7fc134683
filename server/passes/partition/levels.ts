// The level rule. Slots take turns: CPU, accelerator, CPU, accelerator; and where classes are kept apart, so do the
// accelerator's slots. Each step takes the first slot of its kind that is not before any producer's. So no edge leads
// back, which rules out cycles, and with one class no plan has fewer partitions.
import { flatMap } from "../../ir/flat-map";
import { groupBy } from "../../ir/group-by";
import { operatorName } from "../../ir/node";
import type { Grouping } from "../../targets/definition";
import type { NodeClass } from "../../targets/verdict";
import { type Cluster, clustersOf, type Declined } from "./runs";
import type { Step } from "./steps";

export type Device = "accelerator" | "cpu";

/** Why a partition of accepted nodes goes back to the CPU. */
export type DropReason = "too-small" | "lone-operator" | "trivial" | "all-constant" | "captured-values" | Declined;

export interface Stage {
  readonly device: Device;
  /** For a partition, where classes are kept apart. */
  readonly class: NodeClass | undefined;
  readonly steps: Step[];
}

export interface Levels {
  /** In an order in which they can run. No two CPU stretches are adjacent. */
  readonly stages: readonly Stage[];
  readonly dropped: ReadonlyMap<Step, DropReason>;
}

type Lane = "cpu" | "any" | NodeClass;
/** Gives the lane of a step, or `undefined` for a step that runs on neither device, because the runtime removes it. */
type LaneOf = (step: Step) => Lane | undefined;

/** `isAccepted` lets a caller ask what would happen if other steps were accepted. */
export function assignLevels(
  steps: readonly Step[],
  grouping: Grouping,
  isAccepted = (step: Step): boolean => step.isAccepted,
): Levels {
  const laneOf: LaneOf = (step) => {
    if (step.nodes.length === 0) return undefined;
    return isAccepted(step) ? (grouping.mixesClasses ? "any" : step.class) : "cpu";
  };
  if (grouping.mixesClasses) {
    if (grouping.cutsInOrder) return stagesOf(clustersOf(steps, isAccepted), grouping);
    const slots = earliestSlots(steps, ["cpu", "any"], laneOf);
    const levels = stagesOf(bySlot(steps, slots, laneOf), grouping);
    if (!grouping.miscountsCaptures || !isMisplaced(steps, slots, laneOf)) return levels;
    const dropped = new Map(steps.filter(isAccepted).map((step) => [step, "captured-values"] as const));
    return withoutPartitions({ stages: levels.stages, dropped }, () => true);
  }

  const turns: Lane[][] = [
    ["cpu", "float", "cpu", "int8"],
    ["cpu", "int8", "cpu", "float"],
  ];
  const early = turns.map((lanes) => earliestSlots(steps, lanes, laneOf));
  const candidates = [...early, ...early.map((slots) => latestSlots(steps, slots, laneOf))];
  // Partitions are counted before the small ones are dropped, because otherwise losing one would look like an
  // improvement.
  const count = (slots: readonly number[]): number =>
    new Set(steps.filter(isAccepted).map(({ index }) => slots[index])).size;
  const best = candidates.reduce((fewest, slots) => (count(slots) < count(fewest) ? slots : fewest));
  return stagesOf(bySlot(steps, best, laneOf), grouping);
}

/** Gives some partitions to the CPU. The others keep their members, whatever a new assignment would make of them. */
export function withoutPartitions({ stages, dropped }: Levels, isLeftOut: (stage: Stage) => boolean): Levels {
  const remaining: Stage[] = [];
  for (const stage of stages) {
    if (stage.device === "cpu" || isLeftOut(stage)) addToCpu(remaining, stage.steps);
    else remaining.push(stage);
  }
  return { stages: remaining, dropped };
}

function addToCpu(stages: Stage[], steps: readonly Step[]): void {
  const last = stages.at(-1);
  if (last?.device === "cpu") for (const step of steps) last.steps.push(step);
  else stages.push({ device: "cpu", class: undefined, steps: [...steps] });
}

const afterProducers = ({ producers }: Step, slots: readonly number[]): number =>
  producers.reduce((latest, { index }) => Math.max(latest, slots[index] ?? 0), 0);

/**
 * QNN's provider waits for as many producers as a control-flow node has computed inputs, but also counts the producers
 * of the values that its bodies capture. If that puts an accepted node too early, the runtime rejects every partition.
 */
function isMisplaced(steps: readonly Step[], slots: readonly number[], laneOf: LaneOf): boolean {
  const isControlFlow = ({ nodes }: Step): boolean => nodes.some(({ subgraphs }) => subgraphs.length > 0);
  if (!steps.some(isControlFlow)) return false;
  const mistaken = earliestSlots(steps, ["cpu", "any"], laneOf, (step, found) => {
    if (!isControlFlow(step)) return afterProducers(step, found);
    const arrivals = step.producers.map(({ index }) => found[index] ?? 0).sort((a, b) => a - b);
    const running = new Set(step.producers.flatMap(({ nodes }) => nodes));
    const awaited = step.nodes[0]?.inputs.filter((input) => input?.producer && running.has(input.producer)) ?? [];
    return arrivals[Math.min(awaited.length, arrivals.length) - 1] ?? 0;
  });
  return steps.some((step) => laneOf(step) === "any" && mistaken[step.index] !== slots[step.index]);
}

function earliestSlots(
  steps: readonly Step[],
  turns: readonly Lane[],
  laneOf: LaneOf,
  readyAt = afterProducers,
): number[] {
  const slots: number[] = [];
  for (const step of steps) {
    let slot = readyAt(step, slots);
    const lane = laneOf(step);
    while (lane && turns[slot % turns.length] !== lane) slot++;
    slots.push(slot);
  }
  return slots;
}

/** Moves each step to the last slot in use that its readers allow. With two classes, that can empty an early one. */
function latestSlots(steps: readonly Step[], early: readonly number[], laneOf: LaneOf): number[] {
  const end = early.reduce((last, slot) => Math.max(last, slot), 0);
  const lanes = new Map<number, Lane>();
  for (const step of steps) {
    const lane = laneOf(step);
    if (lane) lanes.set(early[step.index] ?? 0, lane);
  }
  const lastInUse: Partial<Record<Lane, number>>[] = [];
  for (let slot = 0; slot <= end; slot++) {
    const lane = slot % 2 === 0 ? "cpu" : lanes.get(slot);
    lastInUse.push({ ...lastInUse.at(-1), ...(lane && { [lane]: slot }) });
  }

  const slots = steps.map(() => end);
  for (const step of steps.toReversed()) {
    const [lane, deadline = end] = [laneOf(step), slots[step.index]];
    const slot = (lane && lastInUse[deadline]?.[lane]) ?? deadline;
    slots[step.index] = slot;
    for (const { index } of step.producers) slots[index] = Math.min(slots[index] ?? end, slot);
  }
  return slots;
}

function bySlot(steps: readonly Step[], slots: readonly number[], laneOf: LaneOf): Cluster[] {
  const groups = [...groupBy(steps.filter(laneOf), ({ index }) => slots[index] ?? 0)].sort(([a], [b]) => a - b);
  return groups.map(([, members]) => {
    const lane = laneOf(members[0]);
    return { steps: members, isTaken: lane !== "cpu", class: lane === "cpu" || lane === "any" ? undefined : lane };
  });
}

function stagesOf(clusters: readonly Cluster[], grouping: Grouping): Levels {
  const stages: Stage[] = [];
  const dropped = new Map<Step, DropReason>();
  for (const { steps: members, isTaken, class: nodeClass, declined } of clusters) {
    const reason = isTaken ? reasonToDrop(members, grouping) : declined;
    if (reason) for (const step of members) dropped.set(step, reason);
    if (!isTaken || reason) addToCpu(stages, members);
    else stages.push({ device: "accelerator", class: nodeClass, steps: members });
  }
  return { stages, dropped };
}

function reasonToDrop(members: readonly Step[], grouping: Grouping): DropReason | undefined {
  const nodes = flatMap(members, (step) => step.nodes);
  const areAllAmong = (names: readonly string[]): boolean =>
    nodes.every((node) => names.includes(node.opType) || names.includes(operatorName(node)));
  if (nodes.length < grouping.minimumSize) return "too-small";
  if (nodes.length === 1 && areAllAmong(grouping.dropsLone)) return "lone-operator";
  if (areAllAmong(grouping.dropsTrivial)) return "trivial";
  return grouping.dropsConstantPartitions && readsOnlyConstants(members) ? "all-constant" : undefined;
}

function readsOnlyConstants(members: readonly Step[]): boolean {
  const reached = new Set(members);
  for (const { readsInput, producers } of reached) {
    if (readsInput) return false;
    for (const producer of producers) {
      if (producer.nodes.length > 0 && !reached.has(producer)) return false;
      reached.add(producer);
    }
  }
  return true;
}
