// Tuning tries the ways to make a model faster and smaller on a target, measures them, and recommends one.
import { required, UserError } from "../../ir/errors";
import { Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { uncapitalized } from "../../ir/wording";
import { judgedValues } from "../../measure/verify/judged-values";
import type { RuntimeChoice } from "../../runtime/choice";
import { loadTarget } from "../../targets/load";
import type { Target } from "../../targets/target";
import { withBench } from "../budget/bench";
import type { BudgetRequest } from "../budget/options";
import { pointOf } from "../budget/plan";
import { budgetFor } from "../budget/search";
import { shortfallOf } from "../budget/shortfall";
import { roundedToNearest } from "../quantize/products/trial";
import { DEFAULT_SQNR } from "../quantize/scheme";
import { defaultRecipe } from "../recipes/recipe";
import { requireSoundStructure } from "../run";
import { type Candidate, derive, Measurer, type Workshop } from "./candidates";
import { type Lowering, loweringsFor } from "./lowerings";
import { choicesIn, type TuneChoices } from "./options";
import { Ranking } from "./ranking";
import type { Dropped, Row, Tuning } from "./result";
import { Stopwatch } from "./stopwatch";
import { describeHopeless } from "./wording";

/** Care wins back about this many dB before it costs much of what the lower precision has gained. */
const CHEAP_CARE = 6;
const FULL_BITS = 32;
const NO_LAYERS = "The model has no float matrix or table that is large enough to gain by it.";

/** The settings hold the values of `tuneOptions`, and must name a target. */
export interface TuneRequest extends Workshop {
  readonly runtime: RuntimeChoice;
  readonly inputs: readonly string[];
}

/** It leaves the model as it is. Each row has the recipe that makes it. */
export async function tune(model: Model, request: TuneRequest): Promise<Tuning> {
  const { runtime, inputs, name, onProgress = () => undefined } = request;
  const settings = { ...request.settings, ...choicesIn(request.settings) };
  if (settings.target === undefined) throw new UserError("Tuning needs a target, such as `cpu`, `webgpu` or `qnn`.");
  const target = loadTarget(settings.target);
  const given = { model: requireSoundStructure(model, name), recipe: [], notes: [] };
  const original =
    Object.keys(settings.fixDim).length > 0 ? await derive(given, [{ pass: "fix-dim" }], request) : given;

  // Every candidate is judged by the original's values, and some of those may be inner ones.
  const { values, behind } = judgedValues(original.model);
  const outputs = new Set(original.model.graph.outputs.map(({ value }) => value));
  const inner = [...values, ...(behind?.decisions ?? [])].filter((value) => !outputs.has(value));
  const keep = [...settings.keep, ...inner.map((value) => value.name)];
  const benchRequest = {
    ...settings,
    keep,
    dataFile: settings.dataFile,
    point: undefined,
    selection: new Selection(),
    runs: { runtime, inputs },
  };
  return withBench(original.model, benchRequest, onProgress, async (bench) => {
    const { basis } = bench;
    const budget = budgetFor(bench, { defaultSqnr: DEFAULT_SQNR });
    onProgress("Timing the original");
    const { dims, threads } = settings;
    const opened = await Stopwatch.open(original.model, target, basis.runtime.name, { inputs, dims, threads });
    const stopwatch = opened instanceof Stopwatch ? opened : undefined;
    const runs = { runtime, inputs, earlier: { model: original.model, budget } };
    const search = new Search(
      { ...request, settings: { ...benchRequest, runs } },
      target,
      new Measurer(bench, budget, stopwatch, settings),
      stopwatch !== undefined,
    );
    const found = await search.run(original);
    const timing = opened instanceof Stopwatch ? opened.timing : opened;
    return { target: target.profile, prefer: settings.prefer, budget, basis, timing, ...found };
  });
}

type Kind = Pick<Row, "id" | "title" | "bits">;

class Search {
  private readonly ranking: Ranking;
  private readonly candidates = new Map<Row, Candidate>();
  private readonly dropped: Dropped[] = [];

  constructor(
    private readonly request: TuneRequest & { readonly settings: BudgetRequest & TuneChoices },
    private readonly target: Target,
    private readonly measurer: Measurer,
    private readonly isTimed: boolean,
  ) {
    this.ranking = new Ranking(request.settings.prefer, isTimed);
  }

  private get rows(): [Row, ...Row[]] {
    const [original, ...others] = this.candidates.keys();
    return [required(original, "the original's row"), ...others];
  }

  async run(original: Candidate): Promise<Pick<Tuning, "rows" | "recommended" | "dropped">> {
    const { measurer, ranking, target, isTimed } = this;
    const { recipe, notes, model } = original;
    const title = recipe.length > 0 ? "Original, at fixed sizes" : "Original";
    const row = { id: "original", title, recipe, notes, error: undefined, ...measurer.standing(model, FULL_BITS) };
    this.candidates.set(row, original);
    await this.addFloatForms(original);

    const base = ranking.base(this.rows);
    const from = required(this.candidates.get(base), "the base's model");
    const situation = { ...this.request.settings, model: from.model, target, budget: measurer.budget, isTimed };
    for (const lowering of loweringsFor(situation)) {
      const title = base.id === "fused" ? `Fused, ${uncapitalized(lowering.title)}` : lowering.title;
      await this.add({ ...lowering, title }, async (workshop) => {
        const objection = lowering.objection ?? (await this.hopelessness({ ...lowering, title }, base, from));
        if (objection !== undefined) throw new UserError(objection);
        let candidate = from;
        // Each pass is a run of its own, so that it is measured against the original and not against its input.
        for (const step of lowering.steps) candidate = await derive(candidate, [step], workshop);
        return candidate;
      });
    }
    return { rows: this.rows, recommended: ranking.best(this.rows), dropped: this.dropped };
  }

  private async addFloatForms(original: Candidate): Promise<void> {
    // The runtime's own kernels take any opset, so there a move would only shut out older runtimes.
    const ownOpset = this.target.definition.lacksFallback ?? false;
    const fit = { pass: "fit", options: { ownOpset } };
    const fuse = { pass: "fuse-transformer" };
    let simplified = original;
    const title = ownOpset ? "Simplified" : "Fitted";
    await this.add({ id: "fitted", title, bits: FULL_BITS }, async (workshop) => {
      simplified = await derive(original, defaultRecipe, workshop);
      return derive(simplified, [fit], workshop);
    });
    await this.add({ id: "fused", title: "Fused", bits: FULL_BITS }, async (workshop) => {
      // Fitting would put nodes between attention's products, but its move to another opset may allow further fusions.
      const fused = await derive(simplified, [fuse], workshop);
      const fitted = await derive(fused, [fit], workshop);
      const again = fitted.model.opset() === fused.model.opset() ? fitted : await derive(fitted, [fuse], workshop);
      return fused === simplified && again === fitted ? original : again;
    });
  }

  /** A candidate that `make` refuses is dropped with that reason. One that has a row already is passed over. */
  private async add({ id, title, bits }: Kind, make: (workshop: Workshop) => Promise<Candidate>): Promise<void> {
    const { measurer } = this;
    const onProgress = this.progressOf(title);
    try {
      const candidate = await make({ ...this.request, onProgress });
      if ([...this.candidates.values()].includes(candidate)) return;
      const { model, recipe, notes, accuracy } = candidate;
      const error = await measurer.errorWithinBudget(candidate, title);
      const isMostlyFull = accuracy !== undefined && pointOf(accuracy).kept > 0.5;
      const standing = await measurer.timed(model, isMostlyFull ? FULL_BITS : bits, onProgress);
      this.candidates.set({ id, title, recipe, notes, error, ...standing }, candidate);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.dropped.push({ id, title, reason: error.message });
    }
  }

  /** Says why the search is not worth its time, if even its best case would add nothing to the best row so far. */
  private async hopelessness(lowering: Lowering, base: Row, from: Candidate): Promise<string | undefined> {
    const { trial, title, bits } = lowering;
    const { measurer, ranking } = this;
    if (!trial) return undefined;
    const leader = ranking.best(this.rows);
    if (trial === "halved") {
      const halved = { ...base, bytes: base.bytes / 2 };
      return ranking.gain(halved, leader) ? undefined : describeHopeless(halved, leader);
    }
    const onProgress = this.progressOf(title);
    onProgress("Trying the best case");
    const request = { ...this.request.settings, ...trial };
    const model = roundedToNearest(from.model, trial.scheme, this.target, request);
    if (!model) return NO_LAYERS;
    const best = await measurer.timed(model, bits, onProgress);
    const gain = ranking.gain(best, leader);
    if (gain !== "other") return gain ? undefined : describeHopeless(best, leader);
    const error = await measurer.errorOf(model, title);
    const isNear = shortfallOf(error, measurer.budget) <= CHEAP_CARE;
    return isNear ? undefined : describeHopeless(best, leader, { error, budget: measurer.budget });
  }

  private progressOf(title: string): (message: string) => void {
    return (message) => this.request.onProgress?.(`${title}: ${uncapitalized(message)}`);
  }
}
