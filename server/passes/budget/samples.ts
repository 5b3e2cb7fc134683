// Divides the samples into those that a pass may fit on, and those that judge its result.
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { portsOf } from "../../measure/verify/inputs/ports";
import { Search } from "../../measure/verify/inputs/search";
import { inputsOf } from "../../runtime/inputs";
import { labelOfRows, rowsOf } from "../../runtime/samples/batches";
import { readSamples, type Sample } from "../../runtime/samples/read";
import type { Session } from "../../runtime/session";

const GENERATED = 8;
/** A third of the samples judge. Each candidate runs on all of those, so there is a limit. */
const [JUDGING_SHARE, MIN_JUDGING, MAX_JUDGING] = [1 / 3, 4, 32];
/** Fewer samples than this are cut along their batch, into about `PARTS` in all. */
const [FEW_SAMPLES, PARTS] = [4, 12];

export interface SplitSamples {
  readonly fitting: readonly Sample[];
  readonly judging: readonly Sample[];
  readonly areGenerated: boolean;
  /** False if there is only one sample, which then is in both lists. */
  readonly isHeldOut: boolean;
}

export async function splitSamples(
  original: Session,
  paths: readonly string[],
  dims: Readonly<Record<string, number>>,
): Promise<SplitSamples> {
  const { model } = original.setup;
  const ports = portsOf(model, model);
  if (typeof ports === "string") throw new UserError(ports);
  const given = readSamples(paths, model, ports);
  if (given.length > 0) {
    const parts = Math.ceil(PARTS / given.length);
    const samples = given.length < FEW_SAMPLES ? given.flatMap((sample) => cutBatch(model, sample, parts)) : given;
    return { ...split(samples), areGenerated: false };
  }
  await original.load();
  const found = await new Search(original, ports, { dims }).several(GENERATED);
  if (typeof found === "string") throw new UserError(found);
  const samples = found.map((feed, index) => ({ label: `generated input ${index + 1}`, read: () => feed }));
  return { ...split(samples), areGenerated: true };
}

/** The judging samples are spread evenly, since a folder may be sorted by kind. */
function split(samples: readonly Sample[]): Omit<SplitSamples, "areGenerated"> {
  const { length } = samples;
  if (length < 2) return { fitting: samples, judging: samples, isHeldOut: false };
  const count = Math.min(length >> 1, MAX_JUDGING, Math.max(MIN_JUDGING, Math.round(length * JUDGING_SHARE)));
  const judges = (index: number): boolean => ((index + 1) * count) % length < count;
  return {
    fitting: samples.filter((_, index) => !judges(index)),
    judging: samples.filter((_, index) => judges(index)),
    isHeldOut: true,
  };
}

/** The rows of a batch are samples of their own if every input and output starts with one symbol. */
function cutBatch(model: Model, sample: Sample, most: number): Sample[] {
  const ports = [...inputsOf(model).filter(({ value }) => !value.initializer), ...model.graph.outputs];
  const [symbol, ...others] = ports.map(({ type }) => (type?.kind === "tensor" ? type.shape?.[0] : undefined));
  if (typeof symbol !== "string" || /seq|time|len|node|token/i.test(symbol)) return [sample];
  const feed = sample.read();
  const [rows = 0, ...sizes] = Array.from(feed.values(), ({ dims }) => dims[0] ?? 0);
  if (rows < 2 || others.some((each) => each !== symbol) || sizes.some((size) => size !== rows)) return [sample];
  const count = Math.min(rows, most);
  return Array.from({ length: count }, (_, part) => {
    const [start, end] = [Math.floor((part * rows) / count), Math.floor(((part + 1) * rows) / count)];
    return { label: labelOfRows(sample.label, start, end), read: () => rowsOf(feed, start, end, rows) };
  });
}
