// Runs a result at the sizes that only it takes. A batch must give what the original gives for each entry alone. Nothing
// says what another length or height should give, so there the result only has to run.
import { isUnnamed, placeOf } from "../../analysis/unnamed-dims";
import { elementCountOf } from "../../ir/element-type";
import { required } from "../../ir/errors";
import { groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { printable, quoted } from "../../ir/wording";
import { type FreedAxis, isBatchAxis } from "../../rewrite/interface/free/axes";
import { makeData, readerOf } from "../../runtime/data";
import { inputsOf, isFixed } from "../../runtime/inputs";
import type { Data, Values } from "../../runtime/messages";
import { attempt, RunFailure } from "../../runtime/runtime";
import type { Session } from "../../runtime/session";
import { describeMismatch } from "./describe";
import { excuseRounding, observe } from "./judge";
import type { ToleranceOf } from "./tolerance";
import type { Trial } from "./trial";

const RUNS_IN_BATCH = 3;

export interface FreedRuns {
  readonly labels: string[];
  readonly differences: string[];
  readonly obstacles: string[];
}

/** The axes of the inputs that are fixed in `before` and open in `after`. */
export function freedAxes(before: Model, after: Model): FreedAxis[] {
  const shapes = new Map(
    inputsOf(before).map(({ value, type }) => [value.name, type?.kind === "tensor" ? type.shape : undefined]),
  );
  return inputsOf(after).flatMap((input) => {
    const [was, is] = [shapes.get(input.value.name), input.type?.kind === "tensor" ? input.type.shape : undefined];
    return (is?.length === was?.length ? (is ?? []) : []).flatMap((dim, axis) => {
      const size = was?.[axis];
      const unnamed = axis === 0 ? "batch" : placeOf(input, axis);
      const symbol = isUnnamed(dim) ? unnamed : String(dim);
      return isFixed(size) && size > 0 && !isFixed(dim) ? { value: input.value, axis, size, symbol } : [];
    });
  });
}

/** `feed` is one that both take. Without `toleranceOf`, as for models that draw random numbers, no numbers are compared. */
export class FreedSizes {
  private readonly runs: FreedRuns = { labels: [], differences: [], obstacles: [] };

  constructor(
    private readonly original: Session,
    private readonly result: Session,
    private readonly feed: Values,
    private readonly toleranceOf: ToleranceOf | undefined,
    private readonly onProgress: ((message: string) => void) | undefined,
  ) {}

  async check(): Promise<FreedRuns> {
    const freed = freedAxes(this.original.setup.model, this.result.setup.model);
    for (const axes of groupsOf(freed.filter(isBatchAxis), ({ symbol }) => symbol)) await this.checkBatch(axes);
    const others = freed.filter((axis) => !isBatchAxis(axis));
    if (others.length > 0) {
      const label = [...new Set(others.map(({ symbol, size }) => `${printable(symbol)}=${2 * size}`))].join(", ");
      await this.run(
        label,
        others.reduce((feed, axis) => changed(feed, [axis], (data) => joined([data, data], axis.axis)), this.feed),
      );
    }
    return this.runs;
  }

  private async checkBatch(axes: readonly [FreedAxis, ...FreedAxis[]]): Promise<void> {
    const [{ symbol, size }] = axes;
    const label = `${printable(symbol)}=${RUNS_IN_BATCH * size}, against ${RUNS_IN_BATCH} runs of the original`;
    const trials: Trial[] = [];
    for (let run = 0; run < RUNS_IN_BATCH; run++) {
      this.onProgress?.(`Running the original (${label})`);
      const feed = changed(this.feed, axes, (data, { value }) => varied(data, value.name, run));
      const expected = await attempt(this.original.run(feed));
      if (expected instanceof RunFailure) {
        this.runs.obstacles.push(`The original does not run (${label}): ${expected.message}.`);
        return;
      }
      trials.push({ label, feed, expected });
    }
    const batch = changed(this.feed, axes, (_, { value, axis }) =>
      joined(
        trials.flatMap(({ feed }) => feed.get(value.name) ?? []),
        axis,
      ),
    );
    const actual = await this.run(label, batch);
    if (!actual || !this.toleranceOf) return;
    const { toleranceOf } = this;
    const observations = trials.flatMap((trial, run) => {
      const own = Array.from(actual, ([name, data]) => [name, shareOf(data, trial.expected.get(name), run)] as const);
      return observe(trial, new Map(own), toleranceOf, true);
    });
    await excuseRounding(this.original.with({ paths: undefined }), observations);
    const fault = observations.find(({ comparison, isRounding }) => comparison.mismatch && !isRounding);
    if (!fault?.comparison.mismatch) return;
    const run = `run ${trials.indexOf(fault.trial) + 1} of ${label}`;
    this.runs.differences.push(
      `The output ${quoted(fault.name)} ${describeMismatch(fault.comparison.mismatch)} (${run}).`,
    );
  }

  /** Users run it with the runtime's optimizer on, which trusts declared sizes, so it must get through that as well. */
  private async run(label: string, feed: Values): Promise<Values | undefined> {
    this.onProgress?.(`Running the result (${label})`);
    this.runs.labels.push(label);
    const actual = await attempt(this.result.run(feed));
    const outcome =
      actual instanceof RunFailure ? actual : await attempt(this.result.with({ optimized: true }).run(feed));
    if (!(outcome instanceof RunFailure)) return actual instanceof RunFailure ? undefined : actual;
    const sentences = outcome.cause === "refused" ? this.runs.differences : this.runs.obstacles;
    sentences.push(`The result does not run (${label}): ${outcome.message}.`);
    return undefined;
  }
}

function changed(feed: Values, axes: readonly FreedAxis[], change: (data: Data, axis: FreedAxis) => Data): Values {
  const result = new Map(feed);
  for (const axis of axes) {
    const data = feed.get(axis.value.name);
    if (data) result.set(axis.value.name, change(data, axis));
  }
  return result;
}

/** Other data of the same kind: the same elements in rotation, or a mask with more padding. */
function varied(data: Data, name: string, run: number): Data {
  if (run === 0 || data.type === "string") return data;
  const [at, count, width = 1] = [readerOf(data), elementCountOf(data.dims), data.dims.at(-1)];
  const isMask = /mask(?!ed)/i.test(name) && data.dims.length === 2 && at(0) === 1;
  const shift = run * (Math.floor(count / RUNS_IN_BATCH) | 1);
  const padded = (index: number): number => (index % width < Math.max(1, width - run) ? at(index) : 0);
  return makeData(data.type, data.dims, isMask ? padded : (index) => at((index + shift) % count));
}

/** For each position on the axes before `axis`, its range among the bytes or the strings. */
function blocksOf(data: Data, axis: number): [number, number][] {
  const [{ length }, rows] = [
    data.type === "string" ? data.strings : data.bytes,
    elementCountOf(data.dims.slice(0, axis)),
  ];
  return Array.from({ length: rows }, (_, row) => [(row * length) / rows, ((row + 1) * length) / rows]);
}

/** The parts have one type and one shape. */
function joined(parts: readonly Data[], axis: number): Data {
  const first = required(parts[0], "A part to join");
  const dims = first.dims.with(axis, parts.length * (first.dims[axis] ?? 0));
  const blocks = blocksOf(first, axis);
  if (first.type === "string") {
    const strings = blocks.flatMap((block) =>
      parts.flatMap((part) => ("strings" in part ? part.strings.slice(...block) : [])),
    );
    return { ...first, dims, strings };
  }
  const pieces = blocks.flatMap((block) =>
    parts.flatMap((part) => ("bytes" in part ? [part.bytes.subarray(...block)] : [])),
  );
  return { ...first, dims, bytes: new Uint8Array(Buffer.concat(pieces)) };
}

/** One run's share of a batch's output. An output in which no axis has grown accordingly is given whole. */
function shareOf(data: Data, single: Data | undefined, run: number): Data {
  const axis = data.dims.findIndex((size, index) => size !== single?.dims[index]);
  const size = single?.dims[axis] ?? NaN;
  if (data.dims[axis] !== RUNS_IN_BATCH * size) return data;
  const dims = data.dims.with(axis, size);
  const ranges = blocksOf(data, axis).map(([start, end]) => {
    const length = (end - start) / RUNS_IN_BATCH;
    return [start + run * length, start + (run + 1) * length] as const;
  });
  if (data.type === "string")
    return { ...data, dims, strings: ranges.flatMap((range) => data.strings.slice(...range)) };
  return { ...data, dims, bytes: new Uint8Array(Buffer.concat(ranges.map((range) => data.bytes.subarray(...range)))) };
}
