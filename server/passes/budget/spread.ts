// The error over several samples, and how far it may be off on others.
import { ErrorSum, MAX_DECIBELS } from "../../measure/error";
import type { MeasuredError, OutputError } from "./plan";

/** Margins, in standard errors. Answers are few and coarse, so more than one would cost far more than it protects. */
const [SQNR_ERRORS, TOP1_ERRORS] = [2, 1];
/** One outlying sample already weighs on the figure itself, and must not demand an endless margin as well. */
const MAX_SQNR_MARGIN = 3;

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

function outputError(name: string, sums: readonly ErrorSum[]): OutputError {
  const others = sums.length > 1 ? sums.map((left) => total(sums.filter((sum) => sum !== left)).figures) : [];
  return {
    name,
    ...total(sums).figures,
    sqnrMargin: Math.min(MAX_SQNR_MARGIN, SQNR_ERRORS * jackknife(others.map(({ sqnr }) => sqnr))),
    top1Margin: TOP1_ERRORS * jackknife(others.map(({ top1, equal }) => top1 ?? equal ?? 100)),
  };
}

/** The standard error of a figure, from its values with each sample left out in turn. */
function jackknife(figures: readonly number[]): number {
  const { length } = figures;
  if (length < 2) return 0;
  const mean = figures.reduce((sum, figure) => sum + figure, 0) / length;
  return Math.sqrt((figures.reduce((sum, figure) => sum + (figure - mean) ** 2, 0) * (length - 1)) / length);
}
