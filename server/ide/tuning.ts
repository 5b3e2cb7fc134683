// Tunes a document, and lays the result out as a table and charts whose entries lead to previews.
import { basename } from "node:path";
import { axisBetween, axisUpTo } from "../draw/axis";
import { paintChart } from "../draw/paint-chart";
import { formatBytes, printable, uncapitalized } from "../ir/wording";
import { formatDecibels, MAX_DECIBELS } from "../measure/error";
import { formatTime } from "../measure/profile/wording";
import { readText } from "../passes/options/option";
import { hasBudget, titleWithChanges } from "../passes/pass";
import { mapSteps } from "../passes/recipes/recipe";
import { passNamed } from "../passes/registry";
import { tune } from "../passes/tune";
import { tuneOptions } from "../passes/tune/options";
import type { Row, Tuning } from "../passes/tune/result";
import {
  columnsOf,
  describeMethod,
  droppedOf,
  figuresOf,
  hasTop1,
  headlineOf,
  millisecondsOf,
} from "../passes/tune/wording";
import {
  type ActionRef,
  type Chart,
  type ChartData,
  STEPS_SOURCE,
  type TuneGoal,
  type TuningReport,
} from "../protocol";
import { loadTarget } from "../targets/load";
import { modelPathOf } from "./document-uri";
import { runsKey } from "./measurement-key";
import { planStoreOf } from "./perform";
import type { Outcome } from "./preview";
import { runSettingsOf } from "./run-settings";
import { type DocumentState, Snapshot } from "./snapshot";
import { tuningMarkdown } from "./tuning-markdown";

/** A row that only rounds is so far above the others that the chart of errors would show nothing else. */
const MOST_CHARTED_SQNR = 60;

export interface Tuned {
  readonly report: TuningReport;
  /** For the document's session, so that no row is planned again. */
  readonly outcomes: readonly (readonly [ActionRef, Outcome])[];
}

export async function tuneDocument(
  state: DocumentState,
  goal: TuneGoal,
  onProgress?: (message: string) => void,
): Promise<Tuned> {
  const snapshot = new Snapshot(state).whole();
  const runs = runSettingsOf(state);
  const fixDim = goal.fixDim?.trim() ? readText(tuneOptions.fixDim, goal.fixDim) : undefined;
  const settings = { ...snapshot.settings, ...goal, fixDim, target: loadTarget(goal.target).name };
  const tuning = await tune(snapshot.model, { ...runs, settings, name: "This", onProgress });
  const { rows, recommended } = tuning;
  const [plans, key] = [planStoreOf(state), runsKey(runs)];
  const candidates = rows.map((row) => ({ row, action: actionFor(tuning, row, state) }));
  const report: TuningReport = {
    goal,
    limits: [
      { option: "minSqnr", unit: "dB", value: tuning.budget.minSqnr },
      { option: "minTop1", unit: "% top-1", value: hasTop1(tuning) ? tuning.budget.minTop1 : undefined },
    ],
    headline: headlineOf(tuning),
    table: tableOf(tuning),
    charts: chartsOf(tuning),
    candidates: candidates.map(({ row: { id, title, notes }, action }) => ({ id, title, notes, action })),
    recommended: recommended.id,
    dropped: droppedOf(tuning),
    method: describeMethod(tuning),
    markdown: tuningMarkdown(tuning, basename(modelPathOf(state.uri) ?? state.uri)),
  };
  const outcomes = candidates.flatMap(({ row, action }) =>
    action ? [[action, { replay: plans.store(row.recipe), runs: key }] as const] : [],
  );
  return { report, outcomes };
}

/** A last pass with a budget is the action's source, so that its preview and its quick fixes can plan it again. */
function actionFor({ target }: Tuning, row: Row, { uri, version }: DocumentState): ActionRef | undefined {
  const steps = mapSteps(row.recipe, ({ pass, options }) => ({ pass, options }));
  const last = steps.at(-1);
  if (!last) return undefined;
  const title = `Tune for ${printable(target.title)}: ${uncapitalized(row.title)}`;
  if (!("pass" in last) || !hasBudget(passNamed(last.pass)))
    return { uri, version, title, source: STEPS_SOURCE, steps };
  return {
    uri,
    version,
    title: titleWithChanges(passNamed(last.pass), title),
    source: last.pass,
    options: last.options,
    steps: steps.slice(0, -1),
  };
}

const tagOf = ({ rows }: Tuning, row: Row): string => String(rows.indexOf(row) + 1);

function tableOf(tuning: Tuning): TuningReport["table"] {
  const columns = columnsOf(tuning);
  return {
    title: "Candidates",
    columns: ["Candidate", ...columns.map(({ title }) => title)],
    rows: tuning.rows.map((row) => ({
      id: row.id,
      heading: `${tagOf(tuning, row)}. ${row.title}${row === tuning.recommended ? " (recommended)" : ""}`,
      cells: columns.map(({ textOf, shareOf }) => ({ value: textOf(row), share: shareOf?.(row) })),
    })),
  };
}

function chartsOf(tuning: Tuning): Chart[] {
  const { rows, recommended, timing, budget } = tuning;
  const columns = columnsOf(tuning);
  const chart = (title: string, yOf: (row: Row) => number, rest: Pick<ChartData, "y" | "limit">): Chart => {
    const points = rows.map((row) => ({
      x: row.bytes,
      y: yOf(row),
      id: row.id,
      tag: tagOf(tuning, row),
      label: `${row.title}: ${columns.flatMap(({ title, textOf }) => (textOf(row) ? `${uncapitalized(title)} ${textOf(row)}` : [])).join(", ")}`,
      isMarked: row === recommended,
    }));
    return paintChart({
      title,
      hint: "Click a point to select its row.",
      style: "scatter",
      x: axisUpTo("Size", Math.max(...rows.map(({ bytes }) => bytes)), 1, formatBytes),
      series: [{ label: title, side: "after", points: points.sort((a, b) => a.x - b.x) }],
      ...rest,
    });
  };
  const timeOf = (row: Row): number => millisecondsOf(tuning, row) ?? 0;
  const top = Math.max(MOST_CHARTED_SQNR, 10 * Math.ceil((budget.minSqnr ?? 0) / 10 + 1));
  const sqnrOf = (row: Row): number => Math.min(top, figuresOf(tuning, row).sqnr ?? MAX_DECIBELS);
  const lowest = Math.min(top - 10, budget.minSqnr ?? top, ...rows.map(sqnrOf));
  const errors = chart("Accuracy", sqnrOf, {
    y: axisBetween("", lowest - 1, top, 1, (value) => (value >= top ? `≥ ${value} dB` : `${value} dB`)),
    limit:
      budget.minSqnr === undefined
        ? undefined
        : { y: budget.minSqnr, label: `Budget, ${formatDecibels(budget.minSqnr)}` },
  });
  if (typeof timing === "string") return [errors];
  return [chart("Time", timeOf, { y: axisUpTo("", Math.max(...rows.map(timeOf)), 0.001, formatTime) }), errors];
}
