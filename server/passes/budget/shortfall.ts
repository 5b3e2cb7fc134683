// Whether a measured error meets a budget, and by how much it misses.
import { type ErrorFigures, MAX_DECIBELS } from "../../measure/error";
import type { Budget } from "../../measure/verify/report";
import type { MeasuredError, OutputError } from "./plan";

/** Without it, a budget of 100% would be missed by an infinite ratio. */
const LEAST_FLIPS = 0.25;

/** The share of answers that change grows about as the noise's amplitude does, which lets it count in dB too. */
function answersShortfall(kept: number, wanted: number): number {
  return 20 * Math.log10((100 - kept + LEAST_FLIPS) / (100 - wanted + LEAST_FLIPS));
}

/** The percentage of the output's answers that stay, if it has any. The rows of a hidden state are no answers. */
function answersOf({ name, top1, equal }: OutputError, { scores }: Budget): number | undefined {
  return equal ?? ((scores?.includes(name) ?? true) ? top1 : undefined);
}

/** The model's figures, which are those of its worst outputs. `top1` is absent unless the budget bears on it. */
export function lowestFigures({ outputs }: MeasuredError, budget: Budget): Partial<ErrorFigures> {
  const least = (figureOf: (output: OutputError) => number | undefined): number | undefined => {
    const figures = outputs.flatMap((output) => figureOf(output) ?? []);
    return figures.length > 0 ? figures.reduce((a, b) => Math.min(a, b)) : undefined;
  };
  const sqnr = least(({ sqnr, equal }) => (equal === undefined ? sqnr : undefined));
  const cosine = least(({ cosine }) => cosine);
  const top1 = least((output) => (budget.minTop1 === undefined ? output.equal : answersOf(output, budget)));
  return {
    ...(sqnr !== undefined && { sqnr }),
    ...(cosine !== undefined && { cosine }),
    ...(top1 !== undefined && { top1 }),
  };
}

function outputShortfall(output: OutputError, budget: Budget, withMargin: boolean): number {
  const { minSqnr, minTop1 } = budget;
  const [sqnrMargin, top1Margin] = withMargin ? [output.sqnrMargin, output.top1Margin] : [0, 0];
  if (output.equal !== undefined) return answersShortfall(output.equal - top1Margin, minTop1 ?? 100);
  // A NaN, an infinity or another shape fails any budget.
  const ofSqnr = (minSqnr ?? -100) - (output.sqnr - sqnrMargin);
  const answers = answersOf(output, budget);
  if (answers === undefined || minTop1 === undefined) return ofSqnr;
  return Math.max(ofSqnr, answersShortfall(answers - top1Margin, minTop1));
}

/** About how many dB better the error has to get. At zero or below, it meets the budget. */
export function shortfallOf({ outputs, behind = [] }: MeasuredError, budget: Budget, withMargin = false): number {
  if (behind.some(({ sqnr }) => sqnr <= -MAX_DECIBELS)) return MAX_DECIBELS;
  return outputs.reduce((most, output) => Math.max(most, outputShortfall(output, budget, withMargin)), -Infinity);
}

/** The budget, lowered to whole numbers that the error meets with its margin. */
export function loweredFor(error: MeasuredError, budget: Budget): Budget {
  const outputs = error.outputs.map((output) => ({
    ...output,
    sqnr: output.sqnr - output.sqnrMargin,
    top1: output.top1 && output.top1 - output.top1Margin,
    equal: output.equal && output.equal - output.top1Margin,
  }));
  const { sqnr, top1 } = lowestFigures({ ...error, outputs }, budget);
  return {
    ...budget,
    minSqnr:
      sqnr === undefined || budget.minSqnr === undefined
        ? budget.minSqnr
        : Math.min(budget.minSqnr, Math.max(-100, Math.floor(sqnr))),
    minTop1: top1 === undefined ? budget.minTop1 : Math.min(budget.minTop1 ?? 100, Math.max(0, Math.floor(top1))),
  };
}
