// What profiling and measuring a speed-up share: their options, their inputs, and timed runs.
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import type { ModelFile } from "../../formats/load";
import { elementCountOf } from "../../ir/element-type";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { grouped, listed, printable } from "../../ir/wording";
import type { RuntimeChoice, RuntimeInfo } from "../../runtime/choice";
import type { RunRequest, Values } from "../../runtime/messages";
import { sourceOf } from "../../runtime/model-files";
import { DEFAULT_TIMEOUT_SECONDS, RunFailure, type Runtime } from "../../runtime/runtime";
import { Session, type SessionSetup } from "../../runtime/session";
import { type SampleOptions, type Samples, samplesFor } from "../samples";
import { sum } from "./statistics";

/** Of a larger set of samples, only so many are read to find one of a typical size. */
const MAX_SAMPLES_READ = 64;

export interface TimingOptions extends SampleOptions {
  readonly runtime?: RuntimeChoice | undefined;
  /** Without a number, WebAssembly takes one thread, and the native runtime one for each core. */
  readonly threads?: number | undefined;
  readonly provider?: SessionSetup["provider"];
  /** What an earlier measurement was fed, in place of the samples. */
  readonly feed?: Feed | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((message: string) => void) | undefined;
}

/** What a time was measured with, which every report states. */
export interface Conditions {
  readonly runtime: RuntimeInfo;
  readonly threads: number | undefined;
  readonly areGenerated: boolean;
  /** The sample, or the generated sizes. */
  readonly sample: string;
  /** Such as "ids [4,38] and mask [4,38]". */
  readonly shapes: string;
}

export interface Feed {
  readonly values: Values;
  readonly conditions: Conditions;
}

/** The model as its users run it: with the runtime's optimizer on. */
export function sessionFor(
  runtime: Runtime,
  source: Model | ModelFile,
  { signal, provider }: TimingOptions,
  setup: Partial<SessionSetup> = {},
): Session {
  const { model, paths } = sourceOf(source);
  // The runtime computes every output, whichever are asked for. Asking for a sequence would add nodes that unpack it.
  const tensors = model.graph.outputs.filter(({ type }) => type?.kind !== "seq");
  const fetched = (tensors.length > 0 ? tensors : model.graph.outputs).map(({ value }) => value.name);
  const limits = { timeoutSeconds: DEFAULT_TIMEOUT_SECONDS, signal };
  return new Session(runtime, limits, { model, paths, fetched, optimized: true, provider, ...setup });
}

/** Every timed run gets the same inputs, so that its times can be compared: the sample of the median size. */
export async function feedFor(session: Session, options: TimingOptions, other?: Model): Promise<Feed> {
  if (options.feed) return options.feed;
  const { samples, areGenerated } = await realisticSamples(session, options, other);
  const sizeOf = (feed: Values): number => sum([...feed.values()].map(({ dims }) => elementCountOf(dims)));
  const sized = samples.slice(0, MAX_SAMPLES_READ).map((sample) => ({ sample, size: sizeOf(sample.read()) }));
  const { label, read } = sized.sort((a, b) => a.size - b.size)[(sized.length - 1) >> 1]?.sample ?? samples[0];
  const feed = read();
  const conditions = {
    runtime: await session.runtime.identify(options.signal),
    threads: options.threads,
    areGenerated,
    sample: samples.length > 1 ? `${label}, the median of ${grouped(samples.length)} samples by size` : label,
    shapes: listed(Array.from(feed, ([name, { dims }]) => `${printable(name)} [${dims.join()}]`)),
  };
  return { values: feed, conditions };
}

/** Generated inputs are usually tiny, and the time of those would be mostly overhead. */
async function realisticSamples(session: Session, options: SampleOptions, other: Model | undefined): Promise<Samples> {
  const { inputs = [], dims = {} } = options;
  if (inputs.length > 0) return samplesFor(session, options, other);
  const { sizes } = shapesAtDefaultSizes(session.setup.model, dims);
  const likely = await samplesFor(session, { dims: { ...sizes, ...dims } }, other);
  return likely.areRefused ? samplesFor(session, options, other) : likely;
}

/** The milliseconds of as many runs as fit into `milliseconds`, and of one at least. */
export function timeRuns(session: Session, run: RunRequest, milliseconds: number, maxRuns = 10_000): Promise<number[]> {
  return session.call("time", { ...run, milliseconds, maxRuns });
}

/** Turns the runtime's failure into an error for the user. `subject` starts its message. */
export async function explainingFailure<Result>(
  subject: string,
  work: Promise<Result>,
  reword = (message: string): string => message,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof RunFailure ? new UserError(`${subject} does not run: ${reword(error.message)}.`) : error;
  }
}
