import { counted, grouped, listLimit, quoted } from "../../ir/wording";
import { describeRuntime } from "../../runtime/choice";
import { describeValues } from "../compare/describe";
import { describeError, formatDecibels, MAX_DECIBELS } from "../error";
import type { Budget, Divergence, Mismatch, OutputReport, Report, Verdict } from "./report";

const MAX_OUTPUTS_SHOWN = 20;
const MAX_RUNS_SHOWN = 16;

const headlines: Record<Verdict, string> = {
  same: "Same: the models agree.",
  different: "Different: the result does not stand in for the original.",
  unchecked: "Could not check.",
};

const urgency: Record<Verdict, number> = { different: 0, unchecked: 1, same: 2 };

/** Plain text for a terminal or a panel, with no final line break. */
export function describeReport(report: Report): string {
  const { verdict, reasons, warnings, runs, outputs, divergence, budget } = report;
  const { values, firstDiverging = null, errorSources = [], valueRuns = [] } = report;
  const shown = outputs
    .toSorted((a, b) => urgency[a.verdict] - urgency[b.verdict])
    .slice(0, listLimit(MAX_OUTPUTS_SHOWN));
  const hidden = outputs.length - shown.length;
  return [
    (budget && budgetHeadline(report, budget)) ?? headlines[verdict],
    ...indented([...reasons, ...(divergence && !values ? [describeDivergence(divergence)] : [])]),
    ...section("Compared through these changes:", report.changes ?? []),
    ...section("Outputs:", [
      ...shown.map((output) => describeOutput(output, budget)),
      ...(hidden > 0 ? [`and ${grouped(hidden)} more`] : []),
    ]),
    ...(values && runs.length > 0 ? describeValues({ values, firstDiverging, errorSources, valueRuns }) : []),
    ...section(`${counted(runs.length, "run")}${describeSetting(report)}:`, shortened(runs)),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join("\n");
}

function budgetHeadline({ verdict, outputs }: Report, { minSqnr, minTop1, scores }: Budget): string | undefined {
  if (verdict !== "same") return undefined;
  const hasAnswers = scores?.length !== 0 || outputs.some(({ equal }) => equal !== undefined);
  const stated = [
    minSqnr !== undefined && `${minSqnr} dB`,
    minTop1 !== undefined && hasAnswers && `${minTop1}% top-1`,
  ].filter(Boolean);
  const lowest = lowestSqnr(outputs);
  return `Same within the budget of ${stated.join(" and ")}${lowest < MAX_DECIBELS ? `: the result has ${formatDecibels(lowest)}` : ""}.`;
}

/** Of the float outputs. */
export function lowestSqnr(outputs: readonly OutputReport[]): number {
  return outputs.reduce(
    (least, { sqnr = least, equal }) => (equal === undefined ? Math.min(least, sqnr) : least),
    MAX_DECIBELS,
  );
}

function shortened(runs: readonly string[]): readonly string[] {
  if (runs.length <= listLimit(MAX_RUNS_SHOWN)) return runs;
  return [`${runs.slice(0, 3).join(", ")} and ${grouped(runs.length - 3)} more`];
}

/** Such as " on generated inputs in ONNX Runtime 1.31.1 (native)". */
export function describeSetting({ inputs, runtime, runtimeVersion = "" }: Report): string {
  const where = runtime ? ` in ${describeRuntime({ name: runtime, version: runtimeVersion })}` : "";
  return `${inputs === "generated" ? " on generated inputs" : ""}${where}`;
}

/** Describes a mismatch as the rest of a sentence that starts with the value's name. */
export function describeMismatch(mismatch: Mismatch): string {
  const { before, after } = mismatch;
  if (mismatch.kind !== "elements") return `has the ${mismatch.kind} ${after} instead of ${before}`;
  const { count, total, index } = mismatch;
  if (total === 1) return `is ${after} instead of ${before}`;
  return `differs in ${grouped(count)} of ${grouped(total)} elements: [${index.join(",")}] is ${after} instead of ${before}`;
}

function describeDivergence({ value, operators: [before, after], mismatch }: Divergence): string {
  const source = before === after ? quoted(before) : `${quoted(before)}, now ${quoted(after)}`;
  return `The first value to diverge is ${quoted(value)} (from ${source}). It ${describeMismatch(mismatch)}.`;
}

function describeOutput(output: OutputReport, budget: Budget | undefined): string {
  const { name, verdict, absoluteError, error, tolerance, mismatch, sqnr = MAX_DECIBELS } = output;
  const figures = describeError({ ...output, sqnr });
  if (verdict === "unchecked") return `${quoted(name)}: not checked`;
  if (mismatch && mismatch.kind !== "elements") return `${quoted(name)}: different ${mismatch.kind}`;
  if (budget) return `${quoted(name)}: ${figures}`;
  if (absoluteError === 0) return `${quoted(name)}: ${verdict === "same" ? "identical" : verdict}`;
  const limit = tolerance === 0 ? "must be equal" : `relative ${brief(error)}, tolerance ${brief(tolerance)}`;
  return `${quoted(name)}: ${verdict}, off by up to ${brief(absoluteError)} (${limit})${verdict === "same" || sqnr >= MAX_DECIBELS ? "" : `; ${figures}`}`;
}

function brief(amount: number): string {
  return amount >= 0.01 && amount < 1e4 ? String(Number(amount.toPrecision(2))) : amount.toExponential(1);
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [title, ...indented(lines)] : [];
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
