// How reports, diagnostics and previews speak of a measured accuracy.
import { required } from "../../ir/errors";
import { formatDecibels, formatPercentage } from "../../measure/error";
import type { Accuracy } from "../result";
import type { MeasuredError } from "./plan";
import { countsTop1 } from "./shortfall";

export const errorOf = ({ plan, point }: Accuracy): MeasuredError => required(plan.points[point], "a point").error;

export function describeBudget(accuracy: Accuracy): string {
  const { budget } = accuracy;
  const hasAnswers = errorOf(accuracy).outputs.some((each) => each.equal !== undefined || countsTop1(each, budget));
  return [
    ...(budget.minSqnr === undefined ? [] : [`${budget.minSqnr} dB`]),
    ...(hasAnswers ? [`${budget.minTop1 ?? 100}% top-1`] : []),
  ].join(" and ");
}

export function describeOutputs(accuracy: Accuracy): string {
  const { outputs } = errorOf(accuracy);
  const floats = outputs.filter(({ equal }) => equal === undefined).map(({ sqnr }) => sqnr);
  const answers = outputs.flatMap((each) => each.equal ?? (countsTop1(each, accuracy.budget) ? (each.top1 ?? []) : []));
  return [
    ...(floats.length > 0 ? [formatDecibels(Math.min(...floats))] : []),
    ...(answers.length > 0 ? [`${formatPercentage(Math.min(...answers))} top-1`] : []),
  ].join(" and ");
}
