// Compares the values of a preview's or a comparison's two models, for its page, its graphs and the documents' hints.
import { axisUpTo } from "../draw/axis";
import { paintChart } from "../draw/paint-chart";
import { locate } from "../formats/text/locate";
import { UserError } from "../ir/errors";
import { atValue, keyOfValue } from "../ir/finding";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { counted, listed, quoted } from "../ir/wording";
import { describeFirstDiverging, errorSourcesOf } from "../measure/compare/describe";
import { describeError, formatDecibels, MAX_DECIBELS } from "../measure/error";
import { type Address, addEntry, storeMeasurement, type StoredMeasurements, type Table } from "../measure/measurements";
import { check } from "../measure/verify/check";
import { describeSetting } from "../measure/verify/describe";
import type { Report, ValueError } from "../measure/verify/report";
import type { Chart, ChartPoint, GraphSide, ValuePlace, ValuesReport } from "../protocol";
import { errorKind, type MeasuredErrors } from "./measured/error";
import type { Models } from "./model-pair";
import { type DocumentState, Snapshot } from "./snapshot";

const CHART_SIZE = { width: 520, height: 96 };
const MAX_POINTS = 500;
const MAX_SOURCES_SHOWN = 5;
/** float32's own rounding lies below this, so the chart ends here, and draws better values at its top. */
const HIGHEST_DECIBELS = 150;

export interface ComparedValues {
  readonly report: ValuesReport;
  readonly errors: Readonly<Record<GraphSide, MeasuredErrors>>;
  /** For each of the open documents, by its URI. */
  readonly measurements: readonly (readonly [string, StoredMeasurements])[];
}

export interface ValueSubjects {
  /** What each side's hints call the other model. */
  readonly titles: Readonly<Record<GraphSide, string>>;
  /** The open document that shows each model. */
  readonly documents: Readonly<Record<GraphSide, DocumentState | undefined>>;
}

export async function compareValuesOf(models: Models, { titles, documents }: ValueSubjects): Promise<ComparedValues> {
  const { before, after, settings, onProgress } = models;
  const options = { ...settings, ...models.comparison, values: true, skipOptimizedRun: true, onProgress };
  const { report, comparison } = await check(before, after, options);
  if (!comparison?.report.values.length) {
    throw new UserError(
      [...report.reasons, ...report.warnings][0] ?? "The models share no value that a node computes.",
    );
  }
  const { values, firstDiverging, valueRuns } = comparison.report;
  const basis = `${counted(valueRuns.length, "run")}${describeSetting(report)}`;

  const errorsOn = (side: GraphSide): MeasuredErrors => {
    const table: Table<ValueError> = new Map();
    values.forEach((value, index) => {
      for (const address of comparison.addresses[index]?.[side] ?? []) addEntry(table, address, value);
    });
    return { table, firstDiverging, against: titles[side === "before" ? "after" : "before"], basis };
  };
  const errors = { before: errorsOn("before"), after: errorsOn("after") };
  const snapshots = {
    before: documents.before && new Snapshot(documents.before),
    after: documents.after && new Snapshot(documents.after),
  };
  const measurements = (["before", "after"] as const).flatMap((side) => {
    const snapshot = snapshots[side];
    return snapshot
      ? [[snapshot.state.uri, storeMeasurement(errorKind, errors[side], snapshot.measurementKey)] as const]
      : [];
  });

  const rangeAt = rangesIn(snapshots.before);
  const indexes = new Map(values.map((value, index) => [value, index]));
  const placeOf = (value: ValueError): ValuePlace => {
    const addresses = comparison.addresses[indexes.get(value) ?? 0];
    const [first, second] = [addresses?.before[0], addresses?.after[0]];
    return { range: rangeAt(first), keys: { before: first?.key, after: second?.key } };
  };
  const first = values.find(({ name }) => name === firstDiverging);
  const page: ValuesReport = {
    diverges: first !== undefined,
    headline: describeFirstDiverging(comparison.report),
    place: first && placeOf(first),
    chart: values.some(({ sqnr }) => sqnr < MAX_DECIBELS) ? chartOf(values, firstDiverging, placeOf) : undefined,
    sources: errorSourcesOf(comparison.report)
      .slice(0, MAX_SOURCES_SHOWN)
      .map((value) => ({
        figure: formatDecibels(value.ownSqnr ?? value.sqnr),
        label: `${quoted(value.name)} (${value.operator})`,
        place: placeOf(value),
      })),
    notes: [...describeOutputs(report), `From ${basis}: ${listed([...valueRuns])}.`, ...report.warnings],
  };
  return { report: page, errors, measurements };
}

function describeOutputs({ outputs }: Report): string[] {
  const lowest = outputs.toSorted((a, b) => (a.sqnr ?? 0) - (b.sqnr ?? 0));
  const figures = lowest.flatMap(({ name, sqnr, ...rest }) =>
    sqnr === undefined ? [] : `${quoted(name)} (${describeError({ ...rest, sqnr })})`,
  );
  return figures.length > 0 ? [`Outputs: ${listed(figures)}.`] : [];
}

function rangesIn(snapshot: Snapshot | undefined): (address: Address | undefined) => ValuePlace["range"] {
  if (!snapshot) return () => undefined;
  const { model, sourceMap } = snapshot;
  const values = new Map(
    allGraphs(model)
      .flatMap(valuesDefinedIn)
      .map((value) => [keyOfValue(model, value), value]),
  );
  return (address) => {
    const value = address && values.get(address.key);
    const location = value && locate(sourceMap, atValue(value));
    return location && snapshot.rangeOf(location.token);
  };
}

function chartOf(
  all: readonly ValueError[],
  firstDiverging: string | null,
  placeOf: (value: ValueError) => ValuePlace,
): Chart {
  // Sizes and masks that agree would draw a spike between every two values that matter.
  const start = all.findIndex(({ sqnr }) => sqnr < MAX_DECIBELS);
  const values = all.filter(({ sqnr, equal }, index) => sqnr < MAX_DECIBELS || (index < start && equal === undefined));
  const finite = values.map(({ sqnr, limit }) => (sqnr < MAX_DECIBELS ? Math.max(sqnr, limit) : limit + 20));
  const y = axisUpTo(
    "dB",
    Math.min(
      HIGHEST_DECIBELS,
      finite.reduce((a, b) => Math.max(a, b)),
    ),
    25,
    (tick) => `${tick} dB`,
  );
  const ticks = y.ticks.filter(
    (_, index) => index === y.ticks.length - 1 || (index % 2 === 0 && index < y.ticks.length - 2) || y.ticks.length < 4,
  );
  const heightOf = (decibels: number): number => Math.max(0, Math.min(ticks.at(-1)?.value ?? 0, decibels));

  // Each stretch of a long model is drawn by its worst value.
  const step = Math.ceil(values.length / MAX_POINTS);
  const shown = Array.from({ length: Math.ceil(values.length / step) }, (_, stretch) => {
    const members = values.slice(stretch * step, (stretch + 1) * step);
    const worst = members.reduce((a, b) => (b.sqnr < a.sqnr ? b : a));
    return { x: stretch * step, value: members.find(({ name }) => name === firstDiverging) ?? worst };
  });
  const pointOf = ({ x, value }: (typeof shown)[number], decibels: number): ChartPoint => ({
    x,
    y: heightOf(decibels),
    label: `${describeError(value)}: ${quoted(value.name)} (${value.operator})`,
    ...placeOf(value),
  });
  const points = shown.map((each) => ({
    ...pointOf(each, each.value.sqnr),
    isMarked: each.value.name === firstDiverging,
  }));
  const turns = shown.filter(
    ({ value: { limit } }, at) => limit !== shown[at - 1]?.value.limit || limit !== shown[at + 1]?.value.limit,
  );
  const last = Math.max(1, values.length - 1);
  return paintChart(
    {
      title: "Error along the model",
      hint: "Higher is better. Below the dashed line, an error is more than rounding. Click a value to go to it.",
      style: "line",
      x: {
        title: "",
        ticks: [
          { value: 0, label: "first" },
          { value: last, label: "last" },
        ],
      },
      y: { ...y, ticks },
      series: [
        { label: "Error", side: "after", points },
        { label: "Limit", side: "before", points: turns.map((each) => pointOf(each, each.value.limit)) },
      ],
    },
    CHART_SIZE,
  );
}
