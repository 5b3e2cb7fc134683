// Whether a change of the model suits a target better or worse, and that in words.
import { counted, formatBytes, grouped, percent } from "../../ir/wording";
import type { Traffic } from "./cost-model";
import { gainBetween, nodesOnCpu, workShareOf } from "./outcome";
import type { PlanFigures } from "./figures";

/** A smaller change in the target's share of the work does not outweigh a partition. */
const NOTABLE_SHARE = 0.01;

export function formatTraffic({ bytes, unknownTensors, tensors }: Traffic): string {
  if (unknownTensors === 0) return formatBytes(bytes);
  const unknown = `${counted(unknownTensors, "tensor")} of unknown size`;
  return unknownTensors === tensors ? unknown : `${formatBytes(bytes)} plus ${unknown}`;
}

/** A share of the nodes would fall whenever accepted ones are simplified away, so it does not stand in for this. */
const workOf = (figures: PlanFigures): number => figures.share.multiplyAdds ?? Math.min(figures.partitions, 1);

export const harmOf = ({ harmful }: PlanFigures): number => harmful.fails + harmful.differs;

/**
 * Above 0 if `after` suits the target better, and below 0 if worse. Nodes that go wrong count first, then the share of
 * the work and the partitions, and last the nodes on the CPU.
 */
export function compareFigures(before: PlanFigures, after: PlanFigures): number {
  return comparePartitions(before, after, nodesOnCpu(before) - nodesOnCpu(after));
}

/** Like `compareFigures`, but it gives `tie` where only the nodes on the CPU could decide. */
export function comparePartitions(before: PlanFigures, after: PlanFigures, tie = 0): number {
  const harm = harmOf(before) - harmOf(after);
  if (harm !== 0 || before.partitions + after.partitions === 0 || after.total.nodes === 0) return harm;
  const share = workOf(after) - workOf(before);
  const work = Math.abs(share) < NOTABLE_SHARE ? 0 : share;
  const joined = Math.max(before.partitions, 1) - Math.max(after.partitions, 1);
  if (work * joined < 0) return gainBetween(before, after);
  return work || joined || tie;
}

/** "13 partitions become 1; 1.2 MB crossing becomes 0 bytes". A share that is not whole is always said. */
export function describeChange(before: PlanFigures, after: PlanFigures): string {
  const [had, has] = [formatTraffic(before.crossing), formatTraffic(after.crossing)];
  const [hadShare, hasShare] = [before, after].map((figures) => percent(workShareOf(figures)));
  const partitions = counted(before.partitions, "partition");
  const becomes = before.partitions === 1 ? "becomes" : "become";
  const changes = [
    before.partitions === after.partitions
      ? `still ${partitions}`
      : `${partitions} ${becomes} ${grouped(after.partitions)}`,
    had === has ? `still ${has} crossing` : `${had} crossing becomes ${has}`,
    hadShare === hasShare
      ? hasShare !== percent(1) && `still ${hasShare ?? ""} of the work`
      : `${hadShare ?? ""} of the work becomes ${hasShare ?? ""}`,
    harmOf(before) !== harmOf(after) &&
      `the nodes that go wrong go from ${grouped(harmOf(before))} to ${grouped(harmOf(after))}`,
  ].filter((change) => change !== false);
  return changes.join("; ");
}
