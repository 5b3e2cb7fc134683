import { formatSizes } from "../../analysis/cost";
import type { Dataflow } from "../../analysis/liveness/dataflow";
import { counted, formatBytes, listed, quoted } from "../../ir/wording";
import type { Outcome } from "./outcome";
import { FENCE_OPSET, type Problem } from "./problem";

export const OLD_OPSET = `The fences that keep ONNX Runtime from merging duplicates need opset ${FENCE_OPSET}.`;
export const OLD_OPSET_ADVICE =
  "Raise the opset, or do without fences (`--no-fences`) for a runtime that follows the file's order.";

export function percent(share: number): string {
  return share > 0 && share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`;
}

/** The sizes that were made up, as a sentence; or nothing. */
export function suppositionOf({ supposed }: Dataflow): string[] {
  return supposed.size === 0 ? [] : [`This supposes ${formatSizes([...supposed])}.`];
}

/** What every estimate for this model leaves open. */
export function caveatsOf(flow: Dataflow): string[] {
  const unknown = flow.slots.filter(({ layout }) => layout === undefined).length;
  const omission = unknown === 0 ? [] : [`It leaves out ${counted(unknown, "value")} of unknown size.`];
  return [...suppositionOf(flow), ...omission];
}

/** The largest values at the peak, with their sizes. */
export function valuesAtPeak({ memory }: Outcome): string {
  const alive = memory.aliveAt(memory.peakAt).filter(({ slot }) => slot.bytes > 0);
  return listed(alive.map(({ slot }) => `${quoted(slot.value.name)} (${formatBytes(slot.bytes)})`));
}

const peakOf = ({ peak }: Outcome): string => formatBytes(peak);

function heading({ isForRuntime }: Problem): string {
  return `Estimated peak memory ${isForRuntime ? "in ONNX Runtime" : "in the file's order"}`;
}

export function describeOrdering(problem: Problem, before: Outcome, after: Outcome): string {
  const inFile = `In the file's order: ${formatBytes(before.filePeak)} before, ${formatBytes(after.filePeak)} after.`;
  const sentences =
    after === before
      ? [`${heading(problem)}: ${peakOf(before)}. No better order was found.`]
      : [`${heading(problem)}: ${peakOf(before)} before, ${peakOf(after)} after ordering.`];
  if (after !== before && problem.isForRuntime) sentences.push(inFile);
  return [...sentences, ...caveatsOf(problem.flow)].join(" ");
}

export function describePlan(problem: Problem, before: Outcome, ordered: Outcome, chosen: Outcome): string {
  if (chosen.copies.size === 0) {
    const reason = problem.lacksFences ? ` ${OLD_OPSET} ${OLD_OPSET_ADVICE}` : "";
    return `${describeOrdering(problem, before, chosen)} Nothing is recomputed.${reason}`;
  }
  const fences = new Set(chosen.gates.values()).size;
  return [
    `${heading(problem)}: ${peakOf(before)} before, ${peakOf(ordered)} after ordering alone,`,
    `${peakOf(chosen)} after recomputation, for ${percent(chosen.extra)} more compute`,
    `(${counted(chosen.copies.size, "duplicate")}, ${counted(fences, "fence")}).`,
    ...caveatsOf(problem.flow),
  ].join(" ");
}

export function describeMissedBudget(budget: number, lowest: Outcome): string {
  const { steps, peakAt } = lowest.memory;
  return (
    `The budget of ${formatBytes(budget)} cannot be met: the lowest estimated peak is ${peakOf(lowest)}, ` +
    `at ${quoted(steps[peakAt]?.node.label ?? "")}. In the way: ${valuesAtPeak(lowest)}.`
  );
}
