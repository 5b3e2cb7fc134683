// The error over several samples, and how far it may be off on others.
import { type ErrorFigures, ErrorSum, MAX_DECIBELS } from "../../measure/error";
import type { MeasuredError, OutputError } from "./plan";

/** Margins, in standard errors. Answers are few and coarse, so more than one would cost far more than it protects. */
const [SQNR_ERRORS, TOP1_ERRORS] = [2, 1];
const MAX_SQNR_MARGIN = 3;
/** Among fewer samples, none can be told to be an outlier. */
const SAMPLES_FOR_OUTLIER = 6;
/** A sample that lowers the figure by more dB than this shows a fault of the candidate, such as an overflow. */
const LARGEST_SWING = 6;

/** The errors of one sample, by the name of the value. */
export interface SampleErrors {
  readonly label: string;
  readonly sums: ReadonlyMap<string, ErrorSum>;
}

const total = (sums: readonly ErrorSum[]): ErrorSum => sums.reduce((all, sum) => all.add(sum), new ErrorSum());

export function errorOver(names: readonly string[], samples: readonly SampleErrors[]): MeasuredError {
  const outputs = names.flatMap((name) => {
    const sums = samples.flatMap((sample) => sample.sums.get(name) ?? []);
    return sums.length > 0 ? outputError(name, sums) : [];
  });
  const hasFloats = outputs.some(({ equal }) => equal === undefined);
  let worst = { sample: samples[0]?.label ?? "", sqnr: MAX_DECIBELS };
  for (const { label, sums } of samples) {
    for (const { sqnr, isFloat } of sums.values()) {
      if (sqnr < worst.sqnr && (isFloat || !hasFloats)) worst = { sample: label, sqnr };
    }
  }
  return { outputs, worst };
}

/** Of outputs whose shape depends on data, in the samples in which it has stayed. An empty one says nothing. */
export function errorsBehind(names: readonly string[], samples: readonly SampleErrors[]): MeasuredError["behind"] {
  return names.flatMap((name) => {
    const sums = samples.flatMap((sample) => sample.sums.get(name) ?? []).filter(({ isMisfit }) => !isMisfit);
    const { sqnr } = total(sums);
    return sqnr < MAX_DECIBELS ? { name, sqnr } : [];
  });
}

/** The error as it would be without each output's worst sample, as far as that one can be put down to chance. */
export function withoutOutlier(error: MeasuredError): MeasuredError {
  const outputs = error.outputs.map((each) => ({ ...each, sqnr: each.sqnr + (each.swing ?? 0) }));
  return { ...error, outputs };
}

export function withoutTop1Margin(error: MeasuredError): MeasuredError {
  return { ...error, outputs: error.outputs.map((each) => ({ ...each, top1Margin: 0 })) };
}

function outputError(name: string, sums: readonly ErrorSum[]): OutputError {
  const [{ figures }, others] = [total(sums), withEachLeftOut(sums)];
  const top1Margin = TOP1_ERRORS * jackknife(others.map(({ top1, equal }) => top1 ?? equal ?? 100));
  const error = { name, ...figures, sqnrMargin: sqnrMarginOf(others), top1Margin };
  const best = Math.max(...others.map(({ sqnr }) => sqnr));
  const swing = best - figures.sqnr;
  if (sums.length < SAMPLES_FOR_OUTLIER || swing <= 0 || swing > LARGEST_SWING) return error;
  // The worst sample has lowered the figure already, and must not demand as much again as a margin.
  const worst = others.findIndex(({ sqnr }) => sqnr === best);
  const ofRest = sqnrMarginOf(withEachLeftOut(sums.toSpliced(worst, 1)));
  return { ...error, swing, sqnrMargin: Math.min(error.sqnrMargin, Math.max(ofRest, error.sqnrMargin - swing)) };
}

const withEachLeftOut = (sums: readonly ErrorSum[]): ErrorFigures[] =>
  sums.length > 1 ? sums.map((left) => total(sums.filter((sum) => sum !== left)).figures) : [];

const sqnrMarginOf = (others: readonly ErrorFigures[]): number =>
  Math.min(MAX_SQNR_MARGIN, SQNR_ERRORS * jackknife(others.map(({ sqnr }) => sqnr)));

/** The standard error of a figure, from its values with each sample left out in turn. */
function jackknife(figures: readonly number[]): number {
  const { length } = figures;
  if (length < 2) return 0;
  const mean = figures.reduce((sum, figure) => sum + figure, 0) / length;
  return Math.sqrt((figures.reduce((sum, figure) => sum + (figure - mean) ** 2, 0) * (length - 1)) / length);
}
