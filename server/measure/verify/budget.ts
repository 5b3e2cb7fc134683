// Judges a pair of models that are not meant to agree closely, by the accuracy that the user states.
import type { Model } from "../../ir/model";
import { quoted, uncapitalized } from "../../ir/wording";
import { type ErrorFigures, formatDecibels, formatPercentage, MAX_DECIBELS } from "../error";
import { valuesByName } from "./dependence";
import { describeMismatch, lowestSqnr } from "./describe";
import { type Judgement, type Observation, summary } from "./judge";
import { judgedValues, scoresAmong } from "./judged-values";
import type { Budget } from "./report";

/** What a budget holds for. `judged` are the `outputs`, or stand-ins for those whose shape depends on data. */
export function termsOf(
  before: Model,
  after: Model,
  outputs: readonly string[],
  { minSqnr, minTop1, scores: given }: Budget,
): { budget: Budget; judged: readonly string[]; notes: readonly string[] } {
  const { values, notes } = judgedValues(before);
  const kept = valuesByName(after.graph);
  const hasStandIns = notes.length > 0 && values.every(({ name }) => kept.has(name));
  const found = scoresAmong(before, values);
  const scores = minTop1 === undefined ? undefined : (given ?? (found.length > 0 ? found : undefined));
  const budget = { minSqnr, minTop1, ...(scores && { scores }) };
  return hasStandIns
    ? { budget, judged: values.map(({ name }) => name), notes }
    : { budget, judged: outputs, notes: [] };
}

/** `observations` are those of the output `name`, and there is at least one. */
export function judgeByBudget(name: string, observations: readonly Observation[], stated: Budget): Judgement {
  const isInteger = observations.some(({ error }) => !error.isFloat);
  const budget =
    isInteger || (stated.scores?.includes(name) ?? true) ? stated : { minSqnr: stated.minSqnr ?? -MAX_DECIBELS };
  const report = { ...summary(name, "same", observations), tolerance: 0 };
  const worst = observations.reduce((a, b) => (b.error.sqnr < a.error.sqnr ? b : a));
  const fault = observations.find(({ comparison: { mismatch } }) => mismatch && mismatch.kind !== "elements") ?? worst;
  const { mismatch } = fault.comparison;
  const isBroken = mismatch && (mismatch.kind !== "elements" || report.sqnr === -MAX_DECIBELS);
  const hasNoFigure = budget.minSqnr === undefined && report.top1 === undefined && report.equal === undefined;
  if (!isBroken && hasNoFigure && observations.some(({ comparison }) => comparison.mismatch)) {
    const why = "differs, and has no top-1 because its last axis has one entry or none. Add --min-sqnr to judge it";
    return { report: { ...report, verdict: "unchecked" }, reason: `The output ${quoted(name)} ${why}.` };
  }
  const shortfall = isBroken ? brokenBy(fault) : shortfallOf({ sqnr: MAX_DECIBELS, ...report }, budget);
  if (shortfall === undefined) return { report };
  const run = observations.length > 1 && !isBroken ? `worst in ${fault.trial.label}` : fault.trial.label;
  return {
    report: { ...report, verdict: "different", ...(mismatch && { mismatch }) },
    reason: `The output ${quoted(name)} ${shortfall} (${run}).`,
    trial: fault.trial,
  };
}

function brokenBy({ comparison: { mismatch, isCategorical } }: Observation): string | undefined {
  if (mismatch?.kind === "elements" && isCategorical) return "has NaN or infinity in other places than the original's";
  return mismatch && describeMismatch(mismatch);
}

function shortfallOf({ sqnr, top1, equal }: ErrorFigures, { minSqnr, minTop1 }: Budget): string | undefined {
  if (equal !== undefined) {
    if (equal >= (minTop1 ?? 100)) return undefined;
    const wanted = minTop1 === undefined ? "without a budget for top-1 it must keep all" : `the budget is ${minTop1}%`;
    return `keeps ${formatPercentage(equal)} of its elements, and ${wanted}`;
  }
  if (minSqnr !== undefined && sqnr < minSqnr) return `has ${formatDecibels(sqnr)}, and the budget is ${minSqnr} dB`;
  if (minTop1 === undefined || top1 === undefined || top1 >= minTop1) return undefined;
  return `keeps ${formatPercentage(top1)} of its top-1 answers, and the budget is ${minTop1}%`;
}

export const FLATTERS = "The CPU computes float16 in float32.";

/** `judgements` are those of a run that imitates a device. */
export function describeOnDevice(judgements: readonly Judgement[]): string {
  const miss = judgements.find(({ report }) => report.verdict === "different")?.reason;
  const lowest = lowestSqnr(judgements.map(({ report }) => report));
  const figure = lowest < MAX_DECIBELS ? `, with about ${formatDecibels(lowest)}` : "";
  const outcome = miss === undefined ? `the result meets the budget too${figure}.` : uncapitalized(miss);
  return `${FLATTERS} On a device that computes in float16, ${outcome}`;
}
