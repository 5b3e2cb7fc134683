// Plans and summaries in words. All of it is plain text, with names between backticks as `quoted` puts them.
import { formatSizes } from "../../analysis/cost";
import { capitalized, counted, formatBytes, grouped, listed, percent, printable } from "../../ir/wording";
import { summarizeChecks } from "../../targets/profile";
import { isHarmful } from "../../targets/verdict";
import type { Blocker } from "./blockers";
import { formatTraffic } from "./comparison";
import type { DropReason } from "./levels";
import { gainBetween, nodesOnCpu, type Outcome, shareOf } from "./outcome";
import type { Part, PartitionPlan } from "./plan";
import type { PlanFigures } from "./figures";
import type { PartitionSummary } from "./summary";

/** "partition 2 (int8)" or "CPU stretch 1". */
export function describePart(part: Part): string {
  return `${part.device === "cpu" ? "CPU stretch" : "partition"} ${part.number}${part.class ? ` (${part.class})` : ""}`;
}

/** The reason why a partition was dropped, as a clause that follows "because". */
export function describeDrop(reason: DropReason, { target, grouping }: PartitionPlan): string {
  switch (reason) {
    case "too-small":
      return `a partition needs at least ${counted(grouping.minimumSize, "node")}`;
    case "lone-operator":
      return `${target.title} drops a partition that is only one such operator`;
    case "trivial":
      return `${target.title} drops a partition that does too little to be worth the transfer`;
    case "all-constant":
      return `${target.title} drops a partition that reads nothing but constants`;
    case "captured-values":
      return `${target.title} overlooks the values that a body of control flow captures, so the runtime rejects all its partitions`;
    case "conv-at-edge":
      return `${target.title} drops a partition from which the result of a \`Conv\` passes to another part`;
    case "needs-whole-model":
      return `${target.title} takes \`NonZero\` and \`TopK\` only in a model of which it takes every node`;
    case "tiny-model":
      return `${target.title} declines so small a model if it begins with that operator`;
  }
}

/** A sentence that names the sizes supposed for symbolic dimensions. A model without any gets none. */
export function describeSupposed({ supposed }: PlanFigures, option = "`--dim`"): string {
  const sizes = Object.entries(supposed);
  return sizes.length > 0 ? `Figures suppose ${formatSizes(sizes)} (${option} gives other sizes).` : "";
}

/** A caveat to print after a share of the multiply-adds, if the work of some nodes could not be counted. */
export function describeOmission({ total }: PlanFigures): string {
  return total.unknownNodes > 0 ? ` (without ${counted(total.unknownNodes, "node")} of unknown cost)` : "";
}

/** A sentence about the nodes that the target takes and then gets wrong; or nothing. */
export function describeHarm({ target, harmful: { fails, differs } }: PlanFigures): string {
  const harms = [
    ...(fails > 0 ? [`fails on ${counted(fails, "node")}`] : []),
    ...(differs > 0 ? [`gives wrong results for ${counted(differs, "node")}`] : []),
  ];
  return harms.length > 0 ? `As the model is, ${target.title} ${listed(harms)}, which the share leaves out.` : "";
}

/** A sentence for a share that is low because of open sizes, though the figures suppose some; or nothing. */
export function describeDynamic({ dynamicNodes }: PlanFigures): string {
  const remedy = "Supposing sizes does not cure that; writing them into the model (`--fix-dim`) does.";
  return dynamicNodes > 0 ? `It refuses ${counted(dynamicNodes, "node")} for dynamic shapes. ${remedy}` : "";
}

/** "int64 data (3 nodes)", with what the target does to them unless they just fall back. */
export function describeCause({ title, failingNodes, effect }: Blocker): string {
  const harm = { "falls-back": "", fails: ", on which the model fails", differs: ", computed wrongly" }[effect];
  return `${title} (${counted(failingNodes, "node")}${harm})`;
}

/** The shares, the partitions and the bytes that cross, in two or three sentences. */
export function describeOutcome(summary: PlanFigures): string {
  const { target, share, total, onAccelerator, partitions, crossing, verdicts } = summary;
  if (share.nodes === null) return `No node is left for ${target.title} once constants are folded.`;
  if (target.lacksFallback) return describeLoading(summary);
  const nodes = `${grouped(onAccelerator.nodes)} of ${counted(total.nodes, "node")} (${percent(share.nodes)})`;
  const known = total.unknownNodes > 0 ? "known " : "";
  const work = share.multiplyAdds === null ? "" : ` and ${percent(share.multiplyAdds)} of the ${known}multiply-adds`;
  const omission = share.multiplyAdds === null ? "" : describeOmission(summary);
  const undecided = verdicts["cannot-tell"];
  return [
    `${target.title} gets ${nodes}${work}${omission}, in ${counted(partitions, "partition")}.`,
    describeHarm(summary),
    describeDynamic(summary),
    partitions === 0 &&
      verdicts.accepted > 0 &&
      `It accepts ${counted(verdicts.accepted, "node")}, but no partition is kept; a finding says why.`,
    crossing.tensors > 0 && `Between parts, ${formatTraffic(crossing)} must cross.`,
    undecided > 0 && `The CPU's share includes ${counted(undecided, "node")} that could not be judged.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** For a target that must take every node, so that shares and partitions say nothing. */
function describeLoading({ target: { title }, total, verdicts }: PlanFigures): string {
  const [all, undecided] = [counted(total.nodes, "node"), verdicts["cannot-tell"]];
  if (verdicts.refused > 0)
    return `The model does not run on ${title}, which fails on ${grouped(verdicts.refused)} of ${all}.`;
  if (undecided > 0)
    return `Whether the model runs on ${title} is open: ${grouped(undecided)} of ${all} could not be judged.`;
  return `The model loads on ${title}, which has a kernel for each node.`;
}

/** What a cause costs now, as a sentence; or nothing. */
export function describeCrossing(blocker: Blocker): string {
  const { crossing } = blocker;
  return crossing.tensors > 0 && !isHarmful(blocker)
    ? `To and from the CPU, ${formatTraffic(crossing)} must cross here.`
    : "";
}

export function isWorthFixing(blocker: Blocker, now: Outcome): boolean {
  const { ifFixed, fixedWith } = blocker;
  return ifFixed !== undefined && fixedWith === undefined && (isHarmful(blocker) || gainBetween(now, ifFixed) > 0);
}

/** What the blocker's fix changes, as a sentence or two; or nothing, if that was not worked out. */
export function describeFixGain(blocker: Blocker, now: PartitionSummary): string {
  const { ifFixed, fix, fixedWith, failingNodes, overlaps } = blocker;
  const cured = fix && fix.curedNodes < failingNodes ? `${grouped(fix.curedNodes)} of these nodes` : undefined;
  const leader = now.blockers.find(({ cause }) => cause === fixedWith);
  if (leader) return `The fix for ${leader.title} cures ${cured ?? "this"} too.`;
  if (!ifFixed) return "";
  // The partitions that such nodes seem to split are not real, since the runtime does not leave them to the CPU.
  if (isHarmful(blocker)) {
    if (cured) return `The fix cures ${cured}.`;
    return fix
      ? `With the fix, ${blocker.effect === "fails" ? "the model no longer fails here" : "the results are right"}.`
      : "";
  }
  const changes = changesBetween(now, ifFixed);
  if (changes.length === 0) {
    const others = overlaps.length > 0 ? ` Also in the way: ${listed(overlaps, 2)}.` : "";
    return `Fixing this alone changes nothing.${others}`;
  }
  const lead =
    gainBetween(now, ifFixed) <= 0
      ? "Not worth fixing alone: "
      : fix
        ? ""
        : `If ${now.target.title} took ${failingNodes === 1 ? "it" : "them"}, `;
  return capitalized(`${lead}${changes.join("; ")}.${cured ? ` The fix cures ${cured}.` : ""}`);
}

function changesBetween(before: Outcome, after: Outcome): string[] {
  const [had, has] = [before, after].map((outcome) => percent(shareOf(outcome, "multiplyAdds") ?? 0));
  const moved = nodesOnCpu(before) - nodesOnCpu(after);
  const [leave, join] = Math.abs(moved) === 1 ? ["leaves", "joins"] : ["leave", "join"];
  const becomes = before.partitions === 1 ? "becomes" : "become";
  return [
    before.partitions !== after.partitions &&
      `${counted(before.partitions, "partition")} ${becomes} ${grouped(after.partitions)}`,
    had !== has && `the target's share of multiply-adds goes from ${had ?? ""} to ${has ?? ""}`,
    moved !== 0 && `${counted(Math.abs(moved), "node")} ${moved > 0 ? leave : join} the CPU`,
  ].filter((change) => change !== false);
}

export const CHECKED_COLUMN =
  "The column Checked says how often a target's verdicts agreed with its real back end, if that was asked.";

/** The cells of a table: a row of headings, then a row for each target. */
export function figureRows(targets: readonly PlanFigures[]): string[][] {
  const rows = targets.map(({ target, share, partitions, crossing }) => [
    printable(target.name),
    ...[share.nodes, share.multiplyAdds].map((part) => (part === null ? "-" : percent(part))),
    grouped(partitions),
    `${crossing.unknownTensors > 0 ? "at least " : ""}${formatBytes(crossing.bytes)}`,
    summarizeChecks(target),
  ]);
  const work = targets.some(({ total }) => total.unknownNodes > 0) ? "Known multiply-adds" : "Multiply-adds";
  return [["Target", "Nodes", work, "Partitions", "Crossing", "Checked"], ...rows];
}

/** `figureRows`, with what stands in each target's way. */
export function comparisonRows(summaries: readonly PartitionSummary[]): string[][] {
  const more = [
    ["Refused", "Cannot tell", "Main blocker"],
    ...summaries.map(({ verdicts, blockers }) => [
      grouped(verdicts.refused),
      grouped(verdicts["cannot-tell"]),
      blockers[0]?.title ?? "-",
    ]),
  ];
  return figureRows(summaries).map((row, index) => [...row, ...(more[index] ?? [])]);
}
