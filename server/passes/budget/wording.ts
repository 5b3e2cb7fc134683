// How reports, diagnostics and previews speak of a measured accuracy.
import { counted, grouped, listed, quoted } from "../../ir/wording";
import { formatDecibels, formatPercentage, MAX_DECIBELS } from "../../measure/error";
import type { Budget } from "../../measure/verify/report";
import { describeRuntime } from "../../runtime/choice";
import type { Accuracy } from "../result";
import { type BudgetPlan, type MeasuredError, pointOf } from "./plan";
import { lowestFigures, shortfallOf } from "./shortfall";

/** The errors of fewer samples say little about their spread. */
const FEW_JUDGED = 3;

/** What the model's own precision is called. */
export function fullLabel({ levels }: BudgetPlan): string {
  return levels.findLast(({ isFull }) => isFull)?.label ?? "full precision";
}

/** Such as "41.3 dB and 97% top-1". */
export function describeFigures(error: MeasuredError, budget: Budget): string {
  const { sqnr, top1 } = lowestFigures(error, budget);
  if (error.behind?.some((output) => output.sqnr <= -MAX_DECIBELS)) return describeDecibels(-MAX_DECIBELS);
  return [
    ...(sqnr === undefined ? [] : [describeDecibels(sqnr)]),
    ...(top1 === undefined ? [] : [`${formatPercentage(top1)} top-1`]),
  ].join(" and ");
}

function describeDecibels(sqnr: number): string {
  if (Math.abs(sqnr) < MAX_DECIBELS) return formatDecibels(sqnr);
  return sqnr > 0 ? "no error" : "a NaN, an infinity or another shape";
}

export const describeResult = (accuracy: Accuracy): string => describeFigures(pointOf(accuracy).error, accuracy.budget);

/** The parts of the budget that bear on this model, such as "25 dB and 90% top-1". */
export function describeBudget(accuracy: Accuracy): string {
  const { budget } = accuracy;
  const { sqnr, top1 } = lowestFigures(pointOf(accuracy).error, budget);
  return [
    ...(budget.minSqnr === undefined || sqnr === undefined ? [] : [`${budget.minSqnr} dB`]),
    ...(top1 === undefined ? [] : [`${budget.minTop1 ?? 100}% top-1`]),
  ].join(" and ");
}

export function describeMiss(accuracy: Accuracy): string {
  const { error } = pointOf(accuracy);
  const isForced = accuracy.plan.units.some(({ cause }) => cause === "forced-low");
  const hasIntegers = accuracy.budget.minTop1 === undefined && error.outputs.some(({ equal = 100 }) => equal < 100);
  return [
    `The budget of ${describeBudget(accuracy)} cannot be met${isForced ? " with the nodes that are forced low" : ""}.`,
    `The best result that saves anything has ${describeResult(accuracy)}, worst on ${error.worst.sample}.`,
    ...(hasIntegers ? ["Without a budget for top-1, integer outputs must stay as they are."] : []),
    ...(accuracy.isReplayed ? ["Only the recipe's plan was consulted, and a new plan may do better."] : []),
  ].join(" ");
}

/** What the care for the budget has gained. */
export function describeNeed(accuracy: Accuracy): string | undefined {
  const plain = accuracy.plan.points.find(({ steps }) => /^0*$/.test(steps));
  if (!plain || plain === pointOf(accuracy)) return undefined;
  const figures = describeFigures(plain.error, accuracy.budget);
  return `With every node as low as it may go, the model has ${figures}.`;
}

/** Where the figures come from. */
export function describeBasis(accuracy: Accuracy): string {
  const { runtime, isGenerated, fitted, judged, isHeldOut } = accuracy.plan.basis;
  const { sample, sqnr } = pointOf(accuracy).error.worst;
  const kind = isGenerated ? "generated input" : "sample";
  const samples = isHeldOut
    ? `${grouped(judged)} of ${counted(fitted + judged, kind)}, which nothing was fitted on`
    : judged > 1 || fitted > 1
      ? `${grouped(judged)} of ${counted(fitted + judged, kind)}`
      : `one ${kind}`;
  const worst = judged > 1 && sqnr < MAX_DECIBELS ? ` The worst is ${sample}, with ${describeDecibels(sqnr)}.` : "";
  const when = accuracy.isReplayed ? " when the recipe was saved," : "";
  return `Measured${when} in ${describeRuntime(runtime)} on ${samples}.${worst}`;
}

/** What makes the figures prove less. */
export function caveatsOf(accuracy: Accuracy): string[] {
  const { plan, budget, isMet, isOutdated } = accuracy;
  const { isGenerated, isHeldOut, judged } = plan.basis;
  const caveats: [boolean, string][] = [
    [isOutdated, "This result is not the one that was measured, so its error is unknown. Verify it, or plan again."],
    [
      isGenerated,
      "Generated inputs prove less than samples do: real data has other ranges, and may give a larger error.",
    ],
    [
      !isHeldOut && !isGenerated,
      "The same data served both to fit and to judge, so the error on others may be larger.",
    ],
    [
      isHeldOut && !isGenerated && judged < FEW_JUDGED,
      "So few samples say little about others. Eight or more give a figure to rely on.",
    ],
    [
      isMet && shortfallOf(pointOf(accuracy).error, budget, true) > 0,
      "The result is closer to the budget than the samples are to each other, so others may miss it.",
    ],
  ];
  const behind = pointOf(accuracy).error.behind?.toSorted((a, b) => a.sqnr - b.sqnr) ?? [];
  const figures = listed(behind.map(({ name, sqnr }) => `${quoted(name)} has ${describeDecibels(sqnr)}`));
  caveats.push([
    behind.length > 0,
    `The budget does not cover an output whose shape depends on the data. Given the original's indices and counts, ${figures}.`,
  ]);
  return caveats.flatMap(([applies, sentence]) => (applies ? sentence : []));
}
