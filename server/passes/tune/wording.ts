// The words for what tuning has found, which the terminal, the Markdown report and the editor share.
import { groupsOf } from "../../ir/group-by";
import { capitalized, counted, formatBytes, grouped, percent, uncapitalized } from "../../ir/wording";
import { formatDecibels, formatPercentage, MAX_DECIBELS } from "../../measure/error";
import { describeConditions, describeVerdict, formatTime } from "../../measure/profile/wording";
import type { Budget } from "../../measure/verify/report";
import { describeRuntime } from "../../runtime/choice";
import { describeChecks } from "../../targets/profile";
import type { MeasuredError } from "../budget/plan";
import { lowestFigures } from "../budget/shortfall";
import { describeFigures } from "../budget/wording";
import { describeChange, harmOf } from "../partition/comparison";
import { workShareOf } from "../partition/outcome";
import type { Row, Standing, Tuning } from "./result";

/** The milliseconds of a run, if it was timed. They follow from the ratio, so that a drift of the machine cancels out. */
export function millisecondsOf({ timing }: Tuning, { time }: Standing): number | undefined {
  return typeof timing === "string" ? undefined : timing.milliseconds / (time?.speedup ?? 1);
}

/** The figures of the worst outputs. The original has none. */
export const figuresOf = ({ budget }: Tuning, { error }: Row): ReturnType<typeof lowestFigures> =>
  error ? lowestFigures(error, budget) : {};

const roughShare = (part: number, whole: number): string => percent(Number((part / whole).toPrecision(2)));

function describeStanding({ time, bytes, figures }: Standing): string {
  const speed = time && (time.verdict === "same" ? "as fast as the original" : describeVerdict(time));
  const partitions = figures.target.lacksFallback ? undefined : `in ${counted(figures.partitions, "partition")}`;
  return [formatBytes(bytes), speed ?? partitions].filter(Boolean).join(", ");
}

export function describeHopeless(
  best: Standing,
  leader: Row,
  plain?: { error: MeasuredError; budget: Budget },
): string {
  const error =
    plain &&
    ` That case has only ${describeFigures(plain.error, plain.budget)}, and meeting the budget would cost much of its gain.`;
  return `Its best case (${describeStanding(best)}) adds ${plain ? "little" : "nothing"} to “${leader.title}” (${describeStanding(leader)}).${error ?? ""}`;
}

/** Whether the budget's top-1 bears on this model. */
export function hasTop1(tuning: Tuning): boolean {
  const { minTop1, scores } = tuning.budget;
  return (
    (minTop1 !== undefined && scores?.length !== 0) ||
    tuning.rows.some((row) => figuresOf(tuning, row).top1 !== undefined)
  );
}

/** The parts of the budget that bear on this model, such as "25 dB and 90% top-1". */
export function describeBudget(tuning: Tuning): string {
  const { minSqnr, minTop1 } = tuning.budget;
  return [minSqnr !== undefined && `${minSqnr} dB`, hasTop1(tuning) && `${minTop1 ?? 100}% top-1`]
    .filter(Boolean)
    .join(" and ");
}

export const helps = ({ rows: [original], recommended }: Tuning): boolean => recommended !== original;

export function headlineOf(tuning: Tuning): string {
  const { rows, recommended, target, budget } = tuning;
  const [original, { title, time, bytes, error, figures }] = [rows[0], recommended];
  if (!error) {
    return `Nothing helps on ${target.title}: no candidate within the budget of ${describeBudget(tuning)} is notably faster or smaller than the original.`;
  }
  const speed = time && (time.verdict === "same" ? "as fast as before" : describeVerdict(time));
  const size = `${formatBytes(bytes)} in place of ${formatBytes(original.bytes)}`;
  const fit = time || target.lacksFallback ? "" : ` ${capitalized(describeChange(original.figures, figures))}.`;
  return `For ${target.title}, choose “${title}”: ${[speed, size].filter(Boolean).join(", ")}, with ${describeFigures(error, budget)}.${fit}`;
}

/** What the figures rest on. */
export function describeMethod(tuning: Tuning): string[] {
  const { basis, timing, target, prefer } = tuning;
  const { runtime, isGenerated, fitted, judged, isHeldOut } = basis;
  const total = counted(isHeldOut || judged > 1 ? fitted + judged : 1, isGenerated ? "generated input" : "sample");
  const errors =
    `The budget is ${describeBudget(tuning)}. Errors are against the original, in ${describeRuntime(runtime)}, ` +
    `on ${grouped(judged)} of ${total}.`;
  if (typeof timing !== "string") {
    const where = timing.isOnGpu ? "on this machine's GPU, through the WebGPU provider of" : "on this machine, in";
    return [errors, `Times are of one run ${where} ${describeConditions(timing.conditions)}`];
  }
  const order = prefer === "speed" ? "partitions, precision and bytes" : "bytes, partitions and precision";
  const verdicts = target.lacksFallback ? [] : [describeChecks(target)];
  return [errors, [`${timing} So nothing was timed, and the rows are ranked by ${order}.`, ...verdicts].join(" ")];
}

/** Candidates that were dropped for one reason stand together. */
export function droppedOf({ dropped }: Tuning): { title: string; reason: string }[] {
  return groupsOf(dropped, ({ reason }) => reason).map(([{ title, reason }, ...others]) => ({
    title: [title, ...others.map((other) => uncapitalized(other.title))].join("; "),
    reason,
  }));
}

export interface Column {
  readonly title: string;
  readonly textOf: (row: Row) => string;
  /** From 0 to 1, for a bar. */
  readonly shareOf?: (row: Row) => number;
}

/** The columns that follow the rows' titles. */
export function columnsOf(tuning: Tuning): Column[] {
  const { rows, target } = tuning;
  const [original] = rows;
  const ofLargest = (amountOf: (row: Row) => number): ((row: Row) => number) => {
    const most = Math.max(...rows.map(amountOf));
    return (row) => amountOf(row) / most;
  };
  const timeOf = (row: Row): number => millisecondsOf(tuning, row) ?? 0;
  const isTimed = typeof tuning.timing !== "string";
  const columns: (Column | false)[] = [
    {
      title: "Size",
      textOf: (row) => formatBytes(row.bytes) + (row === original ? "" : ` (${roughShare(row.bytes, original.bytes)})`),
      shareOf: ofLargest(({ bytes }) => bytes),
    },
    isTimed && { title: "Time", textOf: (row) => formatTime(timeOf(row)), shareOf: ofLargest(timeOf) },
    isTimed && {
      title: "Speed",
      textOf: ({ time }) => (!time ? "" : time.verdict === "same" ? "same" : `${time.speedup.toFixed(2)}×`),
    },
    !target.lacksFallback && { title: "Partitions", textOf: ({ figures }) => grouped(figures.partitions) },
    !target.lacksFallback && { title: "Work on it", textOf: ({ figures }) => percent(workShareOf(figures)) },
    rows.some(({ figures }) => harmOf(figures) > 0) && {
      title: "Wrong nodes",
      textOf: ({ figures }) => grouped(harmOf(figures)),
    },
    {
      title: "Accuracy",
      textOf: (row) => {
        const { sqnr = MAX_DECIBELS } = figuresOf(tuning, row);
        return row === original ? "" : formatDecibels(sqnr);
      },
    },
    hasTop1(tuning) && {
      title: "Top-1",
      textOf: (row) => {
        const { top1 } = figuresOf(tuning, row);
        return top1 === undefined ? "" : formatPercentage(top1);
      },
    },
  ];
  return columns.filter((column) => column !== false);
}

const BAR_CELLS = 8;
const EIGHTHS = " ▏▎▍▌▋▊▉█";

/** A bar in characters, always of the same width. */
export function barOf(share: number): string {
  const eighths = Math.max(1, Math.round(8 * BAR_CELLS * share));
  return Array.from({ length: BAR_CELLS }, (_, cell) =>
    EIGHTHS.charAt(Math.max(0, Math.min(8, eighths - 8 * cell))),
  ).join("");
}
