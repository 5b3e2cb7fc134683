import type { TensorSummary } from "../analysis/tensor-summary";
import type { ReportedFinding } from "../api/findings";
import { grouped, printable } from "../ir/wording";
import { describeBasis } from "../measure/values/basis";
import type { Diagnosis } from "../measure/values/findings";
import type { ModelRun } from "../measure/values/run";
import { figure, firstElementsText, histogramText, rangeText, typeText } from "../measure/values/wording";
import { asJson } from "./check-report";
import { findingText } from "./finding-text";
import type { Terminal } from "./terminal";

/** Up to this many values get a paragraph each. More get a line each. */
const MAX_DETAILED = 12;

export interface RunReport {
  /** Absent if only weights were asked for. */
  readonly run: ModelRun | undefined;
  readonly summaries: ReadonlyMap<string, TensorSummary>;
  readonly findings: readonly ReportedFinding[];
  readonly diagnosis: Diagnosis | undefined;
}

export function runJson({ run, summaries, findings, diagnosis }: RunReport): object {
  const values = Array.from(summaries, ([name, { type, dims, stats }]) => {
    const { min = null, max = null, mean = null } = stats?.finite ?? {};
    const { nans = 0, infinities = 0, zeros = 0 } = stats ?? {};
    return [name, { type, shape: dims, min, max, mean, nans, infinities, zeros }] as const;
  });
  const { runtime, isGenerated, label } = run?.basis ?? {};
  return {
    values: Object.fromEntries(values),
    firstNonFinite: diagnosis?.firstNonFinite ?? null,
    findings: asJson(findings, []).findings,
    ...(runtime && {
      runtime: runtime.name,
      runtimeVersion: runtime.version,
      inputs: isGenerated ? "generated" : "samples",
      sample: label,
    }),
  };
}

export function runText(screen: Terminal, { run, summaries, findings, diagnosis }: RunReport): string {
  const basis = run && `It ran ${describeBasis(run.basis)}.`;
  const head = basis && diagnosis ? [screen.wrap(screen.colors.bold(diagnosis.verdict)), screen.wrap(basis)] : [];
  // The second line has said what the run rests on, so the findings do not repeat it.
  const faults = findings.map((finding) =>
    findingText(screen, { ...finding, details: finding.details.filter(([, text]) => text !== basis) }),
  );
  const values =
    summaries.size > MAX_DETAILED ? [lines(summaries)] : Array.from(summaries, (entry) => paragraph(screen, ...entry));
  return [head.join("\n"), ...faults, ...values].filter(Boolean).join("\n\n");
}

function paragraph(screen: Terminal, name: string, summary: TensorSummary): string {
  const { stats, histogram, type } = summary;
  const hasSpread = histogram.length > 0 && type !== "bool";
  const figures = [
    rangeText([summary]),
    hasSpread && stats?.finite && `mean ${figure(stats.finite.mean)}`,
    hasSpread && stats && stats.zeros > 0 && `${grouped(stats.zeros)} of ${grouped(stats.count)} zero`,
  ];
  const range = figures.filter(Boolean).join(", ");
  return [
    `${screen.colors.bold(printable(name))}: ${typeText(summary)}`,
    ...(range && (stats?.count ?? 0) > 1
      ? [screen.wrap(hasSpread ? `${range}  ${histogramText(histogram)}` : range, "  ")]
      : []),
    screen.wrap(firstElementsText(summary), "  "),
  ].join("\n");
}

/** The names come last, since they differ most in length. */
function lines(summaries: RunReport["summaries"]): string {
  const rows = [
    ["type", "range", "mean", "value"],
    ...Array.from(summaries, ([name, summary]) => {
      const mean = summary.stats?.finite?.mean;
      return [typeText(summary), rangeText([summary]), mean === undefined ? "" : figure(mean), printable(name)];
    }),
  ];
  const widths = [0, 1, 2].map((column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")).join("\n");
}
