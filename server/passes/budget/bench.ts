// The runtime, the samples and the original's outputs, against which a pass measures its candidates.
import { required, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Value } from "../../ir/value";
import { ErrorSum } from "../../measure/error";
import { Padding } from "../../measure/padding";
import { Spool } from "../../measure/spool";
import { type JudgedValues, judgedValues, scoresAmong } from "../../measure/verify/judged-values";
import { pinRandomness } from "../../measure/verify/randomness";
import { describeRuntime, type RuntimeInfo } from "../../runtime/choice";
import { asType } from "../../runtime/data";
import { inputsOf } from "../../runtime/inputs";
import type { Values } from "../../runtime/messages";
import { attempt, RunFailure, type Runtime, withRuntime } from "../../runtime/runtime";
import type { Sample } from "../../runtime/samples/read";
import { Session, type SessionSetup } from "../../runtime/session";
import type { BudgetRequest } from "./options";
import { type Pinned, pinned } from "./pinning";
import type { Basis, MeasuredError } from "./plan";
import { type SplitSamples, splitSamples } from "./samples";
import { errorOver, errorsBehind, type SampleErrors } from "./spread";
import type { Loading } from "./units";

/** A user who waits for a search can cancel it, so only a run that hangs needs a limit. */
const LIMITS = { timeoutSeconds: 900, signal: undefined };
/** Threads that spin between runs would take the processor from the comparing that is done meanwhile. */
const NO_SPINNING = { "intra_op.allow_spinning": "0" };

type Progress = (message: string) => void;

/**
 * Gives `work` a bench for the model, and ends the runtime's process afterwards. A `RunFailure` that `work` lets through
 * becomes a `UserError`. Cancelling ends the thread or the process, and the runtime with it, so nothing has to poll.
 */
export function withBench<Result>(
  model: Model,
  request: BudgetRequest,
  progress: Progress,
  work: (bench: Bench) => Promise<Result>,
): Promise<Result> {
  const spool = new Spool();
  return withRuntime(request.runs?.runtime, async (runtime) => {
    const info = await runtime.identify();
    const orExplain = async <Done>(subject: string, running: Promise<Done>): Promise<Done> => {
      const result = await attempt(running);
      if (!(result instanceof RunFailure)) return result;
      throw new UserError(`${subject} does not run in ${describeRuntime(info)}: ${result.message}.`);
    };
    const bench = await orExplain("The model", Bench.open(model, request, progress, runtime, spool));
    return orExplain("A changed copy of the model", work(bench));
  }).finally(() => spool.close());
}

export class Bench {
  private readonly references = new Map<Sample, Values>();

  private constructor(
    readonly model: Model,
    /** The model that errors are measured against. It differs from `model` if an earlier pass has changed numbers. */
    private readonly reference: Model,
    readonly request: BudgetRequest,
    readonly progress: Progress,
    private readonly original: Session,
    private readonly info: RuntimeInfo,
    private readonly samples: SplitSamples,
    /** The values of `reference` whose error counts: mostly the outputs. A candidate must have values of these names. */
    readonly judged: readonly Value[],
    /** Sentences about what is judged, for every report. */
    readonly notes: readonly string[],
    private readonly spool: Spool,
    /** It is dropped if a candidate does not run with those values pinned. */
    private behind: JudgedValues["behind"],
  ) {}

  static async open(
    model: Model,
    request: BudgetRequest,
    progress: Progress,
    runtime: Runtime,
    spool: Spool,
  ): Promise<Bench> {
    const reference = request.runs?.earlier?.model ?? model;
    const { values, notes, behind } = judgedValues(reference);
    const { seeds, isRandom } = pinRandomness(reference, reference);
    const fetched = namesOf([...new Set([...values, ...(behind?.outputs ?? []), ...(behind?.decisions ?? [])])]);
    const original = new Session(runtime, LIMITS, { model: reference, fetched, seeds, reloads: isRandom });
    progress("Loading the original");
    const samples = await splitSamples(original, request.runs?.inputs ?? [], request.dims);
    // A sample that does not suit should show now, and not after minutes of work.
    for (const sample of samples.fitting) sample.read();
    const info = await runtime.identify();
    const bench = new Bench(model, reference, request, progress, original, info, samples, values, notes, spool, behind);
    await bench.runOriginal(samples.judging);
    return bench;
  }

  /** The only samples from which a pass may take ranges, statistics or estimates of harm. */
  get fitting(): readonly Sample[] {
    return this.samples.fitting;
  }

  /** For a pass that has seen these break its result. Its plan must then say that they were not held out. */
  get judging(): readonly Sample[] {
    return this.samples.judging;
  }

  /** The names of the judged values whose largest entry is an answer. */
  get scores(): string[] {
    return scoresAmong(this.reference, this.judged);
  }

  get basis(): Basis {
    const { fitting, judging, areGenerated, isHeldOut } = this.samples;
    const isGenerated = areGenerated && this.model.graph.inputs.some(({ value }) => !value.initializer);
    return { runtime: this.info, isGenerated, fitted: fitting.length, judged: judging.length, isHeldOut };
  }

  /** A session in the bench's runtime, as `PartRunner` takes it. The runtime holds one model at a time. */
  readonly open = (setup: SessionSetup): Session =>
    new Session(this.original.runtime, LIMITS, { ...setup, config: { ...NO_SPINNING, ...setup.config } });

  /** The error on the first `count` of the fitting samples, for a pass's own estimates. Rejects with a `RunFailure`. */
  async probe(candidate: Model, count: number, loading?: Loading): Promise<MeasuredError> {
    const errors = await this.errorsOn(this.fitting.slice(0, count), { model: candidate }, this.judged, loading);
    return errorOver(namesOf(this.judged), errors);
  }

  /** The error on the judging samples. Only the search calls this, so that nothing is fitted on them. */
  async judge(candidate: Model, loading: Loading | undefined, title: string): Promise<MeasuredError> {
    const { behind, judged, samples } = this;
    const example = samples.judging[0] && this.references.get(samples.judging[0]);
    if (behind && behind.outputs.length > 0 && example) {
      const copy = pinned(candidate, namesOf(behind.decisions), example);
      const errors = await attempt(
        this.errorsOn(samples.judging, copy, [...judged, ...behind.outputs], loading, title),
      );
      if (!(errors instanceof RunFailure)) {
        return { ...errorOver(namesOf(judged), errors), behind: errorsBehind(namesOf(behind.outputs), errors) };
      }
      this.behind = undefined;
    }
    return errorOver(
      namesOf(judged),
      await this.errorsOn(samples.judging, { model: candidate }, judged, loading, title),
    );
  }

  private async runOriginal(samples: readonly Sample[]): Promise<void> {
    for (const [index, sample] of samples.entries()) {
      if (this.references.has(sample)) continue;
      this.progress(`Running the original (sample ${index + 1} of ${samples.length})`);
      this.references.set(sample, this.spool.keepAll(await this.original.run(sample.read())));
    }
  }

  private async errorsOn(
    samples: readonly Sample[],
    { model, feedOf }: Pick<Pinned, "model"> & Partial<Pinned>,
    values: readonly Value[],
    loading: Loading | undefined,
    title?: string,
  ): Promise<SampleErrors[]> {
    await this.runOriginal(samples);
    const { setup } = this.original;
    const seeds = setup.reloads ? pinRandomness(this.reference, model).seeds : undefined;
    const session = this.open({
      ...setup,
      model,
      fetched: namesOf(values),
      optimized: true,
      ...loading,
      ...(seeds && { seeds }),
    });
    const errors: SampleErrors[] = [];
    for (const [index, sample] of samples.entries()) {
      if (title !== undefined) this.progress(`${title} (sample ${index + 1} of ${samples.length})`);
      const feed = sample.read();
      const expected = required(this.references.get(sample), "the original's outputs");
      const actual = await session.run(new Map([...retyped(feed, model), ...(feedOf?.(expected) ?? [])]));
      errors.push({ label: sample.label, sums: this.compare(values, feed, expected, actual) });
    }
    return errors;
  }

  private compare(values: readonly Value[], feed: Values, expected: Values, actual: Values): Map<string, ErrorSum> {
    const padding = new Padding(this.reference, feed);
    const sums = new Map<string, ErrorSum>();
    for (const value of values) {
      const [before, after] = [expected.get(value.name), actual.get(value.name)];
      if (before && after) sums.set(value.name, ErrorSum.of(before, after, padding.of(value, before.dims)));
    }
    if (sums.size === 0)
      throw new UserError("No output of the model can be read back, so its error cannot be measured.");
    return sums;
  }
}

const namesOf = (values: readonly Value[]): string[] => values.map(({ name }) => name);

/** A candidate may take some inputs in another float type. */
function retyped(feed: Values, candidate: Model): Values {
  const fed = new Map(feed);
  for (const { value, type } of inputsOf(candidate)) {
    const data = feed.get(value.name);
    if (data && type?.kind === "tensor") fed.set(value.name, asType(data, type.elementType));
  }
  return fed;
}
