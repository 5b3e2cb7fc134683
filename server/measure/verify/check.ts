// The course of a verification: interface, the original's runs, the result's runs, and what explains a difference.
import { checkStructure } from "../../analysis/validity/structure";
import type { ModelFile } from "../../formats/load";
import { elementCountOf } from "../../ir/element-type";
import { required } from "../../ir/errors";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { listed, listLimit, quoted } from "../../ir/wording";
import { asType } from "../../runtime/data";
import { inputsOf } from "../../runtime/inputs";
import type { Values } from "../../runtime/messages";
import { sourceOf } from "../../runtime/model-files";
import { attempt, DEFAULT_TIMEOUT_SECONDS, RunFailure, type Runtime, withRuntime } from "../../runtime/runtime";
import { type SessionSetup, Session } from "../../runtime/session";
import { compareValues, type ValueComparison } from "../compare/compare-values";
import { roundingOf } from "../compare/precision";
import { formatDecibels } from "../error";
import { Padding } from "../padding";
import { Spool } from "../spool";
import { describeOnDevice, FLATTERS, judgeByBudget, termsOf } from "./budget";
import { isBlank } from "./compare";
import { namesAffectedBy, valuesByName } from "./dependence";
import { FreedSizes } from "./freed-sizes";
import { collectTrials } from "./inputs/trials";
import { interfaceChanges } from "./interface";
import { excuseRounding, judge, type Judgement, type Observation, observe } from "./judge";
import { blame, ONLY_OPTIMIZED, type OptimizedRun } from "./optimizer";
import type { VerifyOptions } from "./options";
import { pinRandomness, type Randomness } from "./randomness";
import type { Budget, Report } from "./report";
import { storageFaults } from "./storage";
import { lostMetadata, lostNodes, newNegativePads, trainingNotRun } from "./structure";
import { type Through, throughChanges } from "./through";
import { EXACT, type ToleranceOf, tolerancesFor } from "./tolerance";
import type { Trial } from "./trial";

const MAX_REASONS = 10;
const BUDGET_ADVICE = "To judge the result by its accuracy, give `verify` a budget, such as --min-sqnr 30.";
/** A loss under the runtime's optimizer is worth a warning from this size on, unless the figure is still fine. */
const [NOTABLE_DECIBELS, FINE_DECIBELS] = [3, 80];

/** A model, and its files if a runtime can read them. */
type Source = Pick<SessionSetup, "model" | "paths">;

export interface Checked {
  readonly report: Report;
  /** Present if the values were asked for, and the models ran. */
  readonly comparison?: ValueComparison | undefined;
}

export async function check(
  first: Model | ModelFile,
  second: Model | ModelFile,
  options: VerifyOptions,
): Promise<Checked> {
  options.signal?.throwIfAborted();
  const [source, after] = [sourceOf(first), sourceOf(second)];
  const through = throughChanges(source.model, after.model, options.rename);
  const before = through && through.model !== source.model ? { model: through.model } : source;
  const { values } = options;
  const allowed =
    options.allowInterfaceChange === true || (through?.hasFixedSizes ? "sizes" : options.allowInterfaceChange);
  const changesOf = (withFloatTypes: boolean): string[] =>
    allowed === true ? [] : interfaceChanges(before.model, after.model, allowed !== "sizes", withFloatTypes);
  const changes = changesOf(true);
  const noValues = values ? { values: [], firstDiverging: null, errorSources: [], valueRuns: [] } : {};
  if (changes.length > 0 && (!(hasBudget(options) || values) || changesOf(false).length > 0)) {
    const warnings = changesOf(false).length === 0 ? [`Only float types have changed. ${BUDGET_ADVICE}`] : [];
    return {
      report: { verdict: "different", reasons: few(changes), warnings, runs: [], outputs: [], ...noValues },
    };
  }

  const spool = new Spool();
  return withRuntime(options.runtime, async (runtime) => {
    const { name, version } = await runtime.identify(options.signal);
    const { report, comparison } = await new Verification(before, after, options, runtime, changes).run(spool, through);
    return {
      report: { ...report, runtime: name, runtimeVersion: version, ...(comparison?.report ?? noValues) },
      comparison,
    };
  }).finally(() => spool.close());
}

const hasBudget = ({ minSqnr, minTop1 }: Budget): boolean => (minSqnr ?? minTop1) !== undefined;

class Verification {
  private readonly before: Model;
  private readonly after: Model;
  private readonly differences: string[] = [];
  private readonly obstacles: string[] = [];
  private readonly warnings: string[] = [];
  /** The result's outputs that the original computes, as outputs or on the way. */
  private readonly outputs: readonly string[];
  /** Inputs of the result that the original computes, as when the result is a part cut out of it. */
  private readonly cuts: readonly string[];
  private readonly budget: Budget | undefined;
  private readonly randomness: Randomness;
  private readonly toleranceOf: ToleranceOf;
  private readonly original: Session;
  private readonly result: Session;

  constructor(
    original: Source,
    result: Source,
    private readonly options: VerifyOptions,
    runtime: Runtime,
    /** The inputs and outputs that have changed their float type, as sentences. */
    private readonly retypings: readonly string[],
  ) {
    const before = (this.before = original.model);
    const after = (this.after = result.model);
    const values = valuesByName(before.graph);
    const common = [...new Set(after.graph.outputs.map(({ value }) => value.name))].filter((name) => values.has(name));
    const terms = hasBudget(options) ? termsOf(before, after, common, options) : undefined;
    this.budget = terms?.budget;
    this.outputs = terms?.judged ?? common;
    this.warnings.push(...(terms?.notes ?? []));
    this.noteUnmatchedOutputs(new Set(common));
    this.cuts = inputsOf(after)
      .map(({ value }) => value.name)
      .filter((name) => values.get(name)?.isInput === false);
    this.randomness = pinRandomness(before, after);
    this.toleranceOf = options.exact ? () => EXACT : tolerancesFor(before);
    const { seeds } = this.randomness;
    const limits = { timeoutSeconds: options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, signal: options.signal };
    const fetched = [...this.outputs, ...this.cuts];
    this.original = new Session(runtime, limits, { ...original, fetched, seeds });
    this.result = this.original.with({ ...result, fetched: this.outputs });
  }

  async run(spool: Spool, through: Through | undefined): Promise<Checked> {
    const { before, after, options, budget } = this;
    (budget ? this.warnings : this.differences).push(...this.retypings);
    const found = await collectTrials(this.original, after, options, spool, through);
    this.obstacles.push(...found.obstacles);
    this.warnings.push(...found.warnings, ...lostMetadata(before, after), ...trainingNotRun(before));

    const values = valuesByName(before.graph);
    const trials = found.trials.map((trial): Trial => {
      const padding = new Padding(before, trial.feed);
      return { ...trial, padded: (name, dims) => padding.of(required(values.get(name), "an output"), dims) };
    });
    const { judgements, observations } = await this.compareOn(trials);
    const comparison = await this.compareValues(trials, judgements, observations);
    this.noteLowerPrecision(judgements);
    if (options.values) this.warnings.push(...(comparison?.warnings ?? []));
    // A model at another precision has other quantization nodes, and what counts then is its accuracy.
    (budget ? this.warnings : this.differences).push(...lostNodes(before, after, this.outputs, new Set(this.cuts)));
    this.differences.push(...newNegativePads(before, after));
    const storage = storageFaults(before, after);
    this.differences.push(...storage.differences);
    this.obstacles.push(...storage.obstacles);
    const freed = await this.runAtFreedSizes(trials);
    const report: Report = {
      verdict: this.differences.length > 0 ? "different" : this.obstacles.length > 0 ? "unchecked" : "same",
      reasons: few([...this.differences, ...this.obstacles]),
      warnings: few(this.warnings),
      runs: [...trials.map(({ label }) => label), ...freed],
      ...(through && { changes: through.changes }),
      inputs: [options.inputs ?? []].flat().length > 0 ? "samples" : "generated",
      ...(budget && { budget }),
      outputs: judgements.map(({ report: output }) => output),
      ...(comparison?.divergence && { divergence: comparison.divergence }),
    };
    return { report, comparison: options.values ? comparison : undefined };
  }

  /** Gives the labels of the runs. A batch need not round as its entries do alone, so no comparison here is exact. */
  private async runAtFreedSizes(trials: readonly Trial[]): Promise<string[]> {
    // In the smallest inputs, another size is the likeliest to equal the batch's and to hide a mix-up.
    const sizeOf = ({ feed }: Trial): number =>
      [...feed.values()].reduce((sum, { dims }) => sum + elementCountOf(dims), 0);
    const [trial] = trials.toSorted((a, b) => sizeOf(b) - sizeOf(a));
    if (!trial || this.differences.length > 0) return [];
    const toleranceOf = this.budget || this.randomness.isRandom ? undefined : tolerancesFor(this.before);
    const sizes = new FreedSizes(this.original, this.result, this.feedOf(trial), toleranceOf, this.options.onProgress);
    const { labels, differences, obstacles } = await sizes.check();
    this.differences.push(...differences);
    this.obstacles.push(...obstacles);
    return labels;
  }

  /** The tolerances are not meant for a model of another precision, and its user may not know of budgets. */
  private noteLowerPrecision(judgements: readonly Judgement[]): void {
    const differing = judgements.filter(({ report }) => report.mismatch?.kind === "elements");
    if (this.budget || differing.length === 0) return;
    const rounding = roundingOf(this.before, this.after, false);
    if (differing.some(({ report: { name } }) => rounding({ before: { name }, after: { name } }).isLossy)) {
      this.warnings.push(`The models compute at different precisions. ${BUDGET_ADVICE}`);
    }
  }

  private noteUnmatchedOutputs(compared: ReadonlySet<string>): void {
    const names = this.after.graph.outputs.map(({ value }) => value.name).filter((name) => !compared.has(name));
    if (compared.size === 0) this.obstacles.push("The models have no output in common.");
    else if (names.length > 0) this.obstacles.push(`The original has no counterpart of ${listed(names.map(quoted))}.`);
  }

  private async compareOn(trials: readonly Trial[]): Promise<{ judgements: Judgement[]; observations: Observation[] }> {
    const observations = trials.length > 0 ? await this.runResult(trials) : undefined;
    if (!observations) return { judgements: [], observations: [] };
    // No budget was given for a model of another precision, and rounding cannot change its verdict.
    if (!this.options.exact && !this.budget && this.retypings.length === 0) await this.excuseRounding(observations);

    const judgements = this.judge(observations);
    for (const { report, reason } of judgements) {
      if (reason) (report.verdict === "different" ? this.differences : this.obstacles).push(reason);
    }
    if (judgements.some(({ trial }) => trial)) return { judgements, observations };
    this.noteBlankOutputs(this.byOutput(observations));
    const wantsOptimizedRun = !this.options.skipOptimizedRun && judgements.every(({ reason }) => reason === undefined);
    if (wantsOptimizedRun) await this.compareOptimized(trials, judgements);
    if (wantsOptimizedRun && this.budget) await this.compareOnDevice(trials);
    return { judgements, observations };
  }

  private byOutput(observations: readonly Observation[]): Map<string, Observation[]> {
    const byOutput = new Map(this.outputs.map((name): [string, Observation[]] => [name, []]));
    for (const observation of observations) byOutput.get(observation.name)?.push(observation);
    return byOutput;
  }

  private judge(observations: readonly Observation[]): Judgement[] {
    const { budget, randomness } = this;
    return Array.from(this.byOutput(observations), ([name, own]) =>
      judge(name, own, randomness, budget && (() => judgeByBudget(name, own, budget))),
    );
  }

  /** Unless the values were asked for, this only looks for the first that diverges, in one run that has gone wrong. */
  private async compareValues(
    trials: readonly Trial[],
    judgements: readonly Judgement[],
    observations: readonly Observation[],
  ): Promise<ValueComparison | undefined> {
    const { before, after, options } = this;
    const faulty = judgements.filter(({ trial }) => trial);
    const fault = (faulty.find(({ report }) => report.verdict === "different") ?? faulty[0])?.trial;
    const worstFirst = observations.toSorted((a, b) => a.error.sqnr - b.error.sqnr).map(({ trial }) => trial);
    const candidates = [...(fault ? [fault] : []), ...(options.values ? [...worstFirst, ...trials] : [])];
    const chosen = Array.from(groupBy(candidates, ({ feed }) => feed).values(), ([trial]) => trial);
    if (chosen.length === 0 || checkStructure(after).length > 0) return undefined;
    const { runtime, limits } = this.original;
    return compareValues(before, after, {
      ...options,
      runs: chosen.map((trial) => ({ label: trial.label, feeds: { before: trial.feed, after: this.feedOf(trial) } })),
      open: (setup) => new Session(runtime, limits, setup),
      faultyOutputs: faulty.map(({ report }) => report.name),
      endsEarly: !options.values,
      hasBudget: this.budget !== undefined,
    });
  }

  /** Runs the result on each trial's inputs. It gives `undefined` if the result fails to load or run. */
  private async runResult(trials: readonly Trial[]): Promise<Observation[] | undefined> {
    const fail = (what: string, { cause, message }: RunFailure): void => {
      (cause === "refused" ? this.differences : this.obstacles).push(`The result ${what}: ${message}.`);
    };
    const runs: Observation[][] = [];
    for (const trial of trials) {
      this.options.onProgress?.(`Running the result (${trial.label})`);
      const loading = await attempt(this.result.load(this.feedOf(trial)));
      const actual = loading ?? (await attempt(this.result.run(this.feedOf(trial))));
      if (actual instanceof RunFailure) {
        fail(loading ? "does not load" : `does not run (${trial.label})`, actual);
        return undefined;
      }
      runs.push(this.observe(trial, actual, this.toleranceOf));
    }
    return this.redrawn(this.result, runs, this.toleranceOf);
  }

  /**
   * Two random models that make the same runs draw the same numbers, unless a run that only the original tried, or one
   * of another length, puts them out of step. Loading is slow, so only the runs that differ are made again from the start.
   */
  private async redrawn(session: Session, runs: Observation[][], toleranceOf: ToleranceOf): Promise<Observation[]> {
    if (!this.randomness.isRandom) return runs.flat();
    for (const [index, run] of runs.entries()) {
      const differing = run.find(({ comparison }) => comparison.mismatch)?.trial;
      if (!differing) continue;
      this.options.onProgress?.(`Running both from their first draw (${differing.label})`);
      const expected = await attempt(this.fresh(this.original).run(differing.feed));
      if (expected instanceof RunFailure) continue;
      const trial = { ...differing, expected };
      const actual = await attempt(this.fresh(session).run(this.feedOf(trial)));
      if (!(actual instanceof RunFailure)) runs[index] = this.observe(trial, actual, toleranceOf);
    }
    return runs.flat();
  }

  private observe(trial: Trial, actual: Values, toleranceOf: ToleranceOf): Observation[] {
    return observe(trial, actual, toleranceOf, this.budget !== undefined || this.retypings.length > 0);
  }

  private fresh(session: Session): Session {
    return session.with({ paths: undefined, reloads: this.randomness.isRandom });
  }

  private async compareOptimized(trials: readonly Trial[], plain: readonly Judgement[]): Promise<void> {
    const optimized = this.result.with({ optimized: true });
    // The optimizer reorders arithmetic freely, so only a gross difference counts.
    const usual = tolerancesFor(this.before);
    const lenient: ToleranceOf = (name, type) => ({ ...usual(name, type), usual: usual(name, type).widest });
    const runs: Observation[][] = [];
    const faulty: OptimizedRun[] = [];
    for (const trial of trials) {
      this.options.onProgress?.(`Running the result with the runtime's optimizations (${trial.label})`);
      const actual = await attempt(optimized.run(this.feedOf(trial)));
      if (actual instanceof RunFailure) faulty.push({ trial, faults: actual });
      else runs.push(this.observe(trial, actual, lenient));
      if (actual instanceof RunFailure && actual.cause !== "refused") break;
    }
    const observations = await this.redrawn(optimized, runs, lenient);
    if (this.budget && faulty.length === 0) this.judgeOptimized(observations, plain);
    const measured = this.budget ? [] : observations;
    await this.excuseRounding(measured);
    const differing = measured.filter(({ comparison, isRounding }) => comparison.mismatch && !isRounding);
    for (const [trial, faults] of groupBy(differing, (each) => each.trial)) faulty.push({ trial, faults });
    const fault = await blame(this.fresh(this.original).with({ optimized: true }), faulty);
    const lists = { difference: this.differences, obstacle: this.obstacles, warning: this.warnings };
    if (fault) lists[fault.kind].push(fault.sentence);
  }

  /** The optimizer turns Q/DQ pairs into integer kernels, which round differently and may saturate. */
  private judgeOptimized(observations: readonly Observation[], plain: readonly Judgement[]): void {
    for (const [index, { report, reason }] of this.judge(observations).entries()) {
      const [sqnr = 0, was = 0] = [report.sqnr, plain[index]?.report.sqnr];
      if (reason) this.differences.push(`${ONLY_OPTIMIZED} ${reason.replace(/^The/, "the")}`);
      else if (sqnr < Math.min(was - NOTABLE_DECIBELS, FINE_DECIBELS)) {
        this.warnings.push(`${ONLY_OPTIMIZED} the output ${quoted(report.name)} has ${formatDecibels(sqnr)}.`);
      }
    }
  }

  /** The verdict is about the runtime that ran, so what a device would compute is only a warning. */
  private async compareOnDevice(trials: readonly Trial[]): Promise<void> {
    const { onDevice, onProgress } = this.options;
    const model = await onDevice?.(
      this.after,
      trials.map((trial) => this.feedOf(trial)),
    );
    if (!model || this.randomness.isRandom) return;
    const session = this.result.with({ model, paths: undefined, skipsMemoryPlan: true });
    const observations: Observation[] = [];
    for (const trial of trials) {
      onProgress?.(`Running the result as a device would (${trial.label})`);
      const actual = await attempt(session.run(this.feedOf(trial)));
      if (actual instanceof RunFailure) return void this.warnings.push(`${FLATTERS} A device may do worse.`);
      observations.push(...this.observe(trial, actual, this.toleranceOf));
    }
    this.warnings.push(describeOnDevice(this.judge(observations)));
  }

  private async excuseRounding(observations: readonly Observation[]): Promise<void> {
    if (!observations.some(({ comparison }) => comparison.mismatch)) return;
    this.options.onProgress?.("Measuring how far rounding moves the original");
    await excuseRounding(this.fresh(this.original), observations);
  }

  /** A detector finds nothing in noise, and inputs out of range give NaN. Agreeing on that proves little. */
  private noteBlankOutputs(byOutput: ReadonlyMap<string, readonly Observation[]>): void {
    const blank = [...byOutput].filter(([, own]) => own.length > 0 && own.every(({ expected }) => isBlank(expected)));
    const takesNothing = inputsOf(this.before).some(({ type }) => type?.kind === "tensor" && type.shape?.includes(0));
    if (blank.length === 0 || takesNothing) return;
    const fromInputs = namesAffectedBy(this.before, (node) => node.inputs.some((input) => input?.isInput));
    const names = blank.map(([name]) => name).filter((name) => fromInputs.has(name));
    if (names.length === 0) return;
    const sentence = `The original gave only NaN or nothing for ${listed(names.map(quoted))}. Try more realistic inputs.`;
    (names.length === byOutput.size ? this.obstacles : this.warnings).push(sentence);
  }

  private feedOf({ feed, expected }: Trial): Values {
    const cuts = new Set(this.cuts);
    const whole = new Map([...feed, ...[...expected].filter(([name]) => cuts.has(name))]);
    for (const { value, type } of this.retypings.length > 0 ? inputsOf(this.after) : []) {
      const data = whole.get(value.name);
      if (data && type?.kind === "tensor") whole.set(value.name, asType(data, type.elementType));
    }
    return whole;
  }
}

function few(sentences: readonly string[]): readonly string[] {
  const more = sentences.length - listLimit(MAX_REASONS);
  return more > 1 ? [...sentences.slice(0, MAX_REASONS), `And ${more} more.`] : sentences;
}
