// Whether a measured error meets a budget, and by how much it misses.
import type { Budget } from "../../measure/verify/report";
import type { MeasuredError, OutputError } from "./plan";

/** Without it, a budget of 100% would be missed by an infinite ratio. */
const LEAST_FLIPS = 0.25;

/** The share of answers that change grows about as the noise's amplitude does, which lets it count in dB too. */
function answersShortfall(kept: number, wanted: number): number {
  return 20 * Math.log10((100 - kept + LEAST_FLIPS) / (100 - wanted + LEAST_FLIPS));
}

export function countsTop1({ name, top1 }: OutputError, { minTop1, scores }: Budget): boolean {
  return top1 !== undefined && minTop1 !== undefined && (scores?.includes(name) ?? true);
}

export function outputShortfall(output: OutputError, budget: Budget, withMargin = false): number {
  const { sqnr, top1, equal } = output;
  const { minSqnr, minTop1 } = budget;
  const [sqnrMargin, top1Margin] = withMargin ? [output.sqnrMargin, output.top1Margin] : [0, 0];
  if (equal !== undefined) return answersShortfall(equal - top1Margin, minTop1 ?? 100);
  // A NaN, an infinity or another shape fails any budget.
  const ofSqnr = (minSqnr ?? -100) - (sqnr - sqnrMargin);
  if (top1 === undefined || minTop1 === undefined || !countsTop1(output, budget)) return ofSqnr;
  return Math.max(ofSqnr, answersShortfall(top1 - top1Margin, minTop1));
}

/** About how many dB better the error has to get. At zero or below, it meets the budget. */
export function shortfallOf({ outputs }: MeasuredError, budget: Budget, withMargin = false): number {
  return outputs.reduce((most, output) => Math.max(most, outputShortfall(output, budget, withMargin)), -Infinity);
}
