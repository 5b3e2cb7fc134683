// Measures the model, and searches for the fewest nodes that must stay float32.
import { currentShapes } from "../../analysis/current-shapes";
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import { type Sizes, sizesOfInputs } from "../../analysis/unnamed-dims";
import { cloneModel, type ModelClone } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { required, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { allTensors } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import { inputsOf } from "../../runtime/inputs";
import type { Sample } from "../../runtime/samples/read";
import { type Bench, withBench } from "../budget/bench";
import { Forcing } from "../budget/forcing";
import { type BudgetPlan, type MeasuredError, stepAt } from "../budget/plan";
import { budgetFor, searchBudget } from "../budget/search";
import { shortfallOf } from "../budget/shortfall";
import type { Unit } from "../budget/units";
import { withMeasuredHarm } from "./blame";
import { demandOf } from "./demands";
import { imitateFloat16 } from "./imitation";
import { convertToLevels, levels, type Levels } from "./levels";
import { type Float16Plan, type Float16Request, portsNamed } from "./options";
import { findRescalings, masksStillHide, namesToKeep, prepare, rescale, type Rescaling, targetsOf } from "./prepare";
import { measureRanges, Ranges } from "./ranges";
import { Signatures } from "./signatures";
import { unitsOf } from "./units";

const DEFAULT_SQNR = 30;
const IMITATED = { optimized: false, skipsMemoryPlan: true };
/** The real device may be this many dB worse than its imitation. */
const IMITATION_MARGIN = 2;
/** The search for the sources of the error runs on this many samples. */
const BLAMING_SAMPLES = 2;
/** A large or slow model gets fewer of its runs. The work counts bytes to load and elements to compute, not seconds. */
const [FEWEST_BLAMING_RUNS, MOST_BLAMING_RUNS, BLAMING_WORK] = [8, 40, 8e9];
/** A sample whose error is this many dB worse than the first ones' has met something that those did not show. */
const SURPRISE = 15;

export function planFloat16(
  model: Model,
  request: Float16Request,
  progress: (message: string) => void,
): Promise<Float16Plan> {
  return withBench(model, request, progress, async (bench) => {
    const first = await Study.of(bench, request, bench.fitting);
    const { budget, isSurprised } = await first.search();
    if (!isSurprised || request.weightsOnly || !bench.basis.isHeldOut) return first.planWith(budget);
    // The search cannot tell where a sample overflows, so it would keep far too much, and for the wrong reason.
    const second = await Study.of(bench, request, [...bench.fitting, ...bench.judging]);
    const again = (await second.search()).budget;
    return second.planWith({ ...again, basis: { ...again.basis, isHeldOut: false } });
  });
}

/** A prepared copy of the model, what some samples have shown of it, and the candidates that are made of it. */
class Study {
  private readonly rescalings: Rescaling[];
  private readonly signatures: Signatures;
  private readonly sizes: Sizes;
  private readonly units: readonly Unit[];

  private constructor(
    private readonly bench: Bench,
    private readonly request: Float16Request,
    private readonly model: Model,
    private readonly ranges: Ranges,
    private readonly lowersMasks: boolean,
    private readonly keep: readonly string[],
  ) {
    const [unscaled, forcing] = [new Signatures(model, currentShapes(model), "float16"), new Forcing(model, request)];
    this.rescalings = findRescalings(
      model,
      ranges,
      (node) => !demandOf(unscaled, node) && forcing.of([node]) !== "high",
    );
    rescale(new Editor(model), this.rescalings, ranges);

    const signatures = (this.signatures = new Signatures(model, currentShapes(model), "float16"));
    const shapes = bench.fitting.map(
      (sample) => new Map(Array.from(sample.read(), ([name, { dims }]) => [name, { dims }])),
    );
    this.sizes = sizesOfInputs(inputsOf(model), ({ value }) => shapes.flatMap((each) => each.get(value.name) ?? []));
    const sized = shapesAtDefaultSizes(model, this.sizes).shapes;
    this.units = unitsOf({ signatures, sized, ranges, targets: targetsOf(request) }, request.weightsOnly);
    if (request.weightsOnly && this.units.length === 0)
      throw new UserError("The model has no float32 weights to store in float16.");
  }

  static async of(
    bench: Bench,
    request: Float16Request,
    samples: readonly Sample[],
    lowersMasks = true,
  ): Promise<Study> {
    const { model } = cloneModel(bench.model);
    const keep = namesToKeep(bench.model, request);
    if (request.weightsOnly) return new Study(bench, request, model, new Ranges(model), false, keep);
    const { masks } = prepare(new Editor(model), request, keep, lowersMasks);
    const ranges = await measureRanges(model, samples, bench.open, bench.progress);
    if (masks > 0 && !masksStillHide(model, ranges)) return Study.of(bench, request, samples, false);
    return new Study(bench, request, model, ranges, lowersMasks, keep);
  }

  async search(): Promise<{ budget: BudgetPlan; isSurprised: boolean }> {
    const { bench, model, request } = this;
    bench.progress("Trying float16");
    const trial = await this.probe(() => true);
    const wanted = budgetFor(bench, { defaultSqnr: DEFAULT_SQNR });
    const sqnrMargin = request.weightsOnly ? 0 : IMITATION_MARGIN;
    const units = shortfallOf(trial, wanted) > -sqnrMargin ? await this.blamed() : this.units;
    const budget = await searchBudget(bench, {
      model,
      units,
      defaultSqnr: DEFAULT_SQNR,
      axis: "kept",
      loading: IMITATED,
      sqnrMargin,
      notes: request.weightsOnly ? [] : this.notes(),
      build: (stepOf) => this.imitated(new Map(units.map((unit) => [unit.nodes[0], stepOf(unit).level.id]))),
    });
    const { error } = required(budget.points[0], "the cheapest point");
    return { budget, isSurprised: shortfallOf(error, wanted) > 0 && error.worst.sqnr < trial.worst.sqnr - SURPRISE };
  }

  /** The search has run only imitations, so the result itself runs once, as users will load it. */
  async planWith(budget: BudgetPlan): Promise<Float16Plan> {
    const { bench, lowersMasks, rescalings } = this;
    const point = required(budget.points[budget.chosen], "the chosen point");
    const chosen = new Map(
      this.units.map(({ nodes }, index) => [nodes[0], budget.units[index]?.levels[stepAt(point, index)]]),
    );
    bench.progress("Running the result");
    await bench.probe(this.converted(chosen).model, 1);
    return { lowersMasks, rescalings, budget };
  }

  private converted(chosen: Levels): ModelClone {
    const { model, request, keep, signatures } = this;
    const copy = cloneModel(model);
    convertToLevels(new Editor(copy.model), {
      levels: new Map(Array.from(chosen, ([node, level]) => [copy.nodeFor(node), level])),
      isOnlyWeights: request.weightsOnly,
      ports: new Set(Array.from(portsNamed(model, request.convertPorts, signatures.concerns), copy.valueFor)),
      keep,
    });
    return copy;
  }

  private imitated(chosen: Levels): Model {
    const { model, nodeFor } = this.converted(chosen);
    const coherences = new Map(this.units.map(({ nodes: [node] }) => [nodeFor(node), this.ranges.coherenceOf(node)]));
    return imitateFloat16(model, this.sizes, (node) => coherences.get(node) ?? 1);
  }

  /** The error when these units get the lowest level that nothing speaks against, and the others stay as they are. */
  private probe(isLowered: (unit: Unit) => boolean): Promise<MeasuredError> {
    const levelOf = (unit: Unit): string | undefined =>
      isLowered(unit) ? unit.steps.find(({ objection }) => objection === undefined)?.level.id : undefined;
    const chosen = new Map(this.units.map((unit) => [unit.nodes[0], levelOf(unit)]));
    return this.bench.probe(this.imitated(chosen), BLAMING_SAMPLES, IMITATED);
  }

  private blamed(): Promise<readonly Unit[]> {
    const bytes = allTensors(this.model).reduce((sum, { byteLength }) => sum + byteLength, 0);
    const time = this.units.reduce((sum, { steps }) => sum + (steps.at(-1)?.time ?? 0), 0);
    const runs = Math.max(FEWEST_BLAMING_RUNS, Math.min(MOST_BLAMING_RUNS, BLAMING_WORK / (2 * bytes + time)));
    let run = 0;
    return withMeasuredHarm(this.units, runs, async (lowered) => {
      this.bench.progress(`Looking for the sources of the error (run ${++run})`);
      const { outputs } = await this.probe((unit) => lowered.has(unit));
      const noises = outputs.map(({ sqnr, equal }) =>
        equal === undefined ? 10 ** (-sqnr / 10) : (1 - equal / 100) ** 2,
      );
      return noises.reduce((sum, noise) => sum + noise, 0);
    });
  }

  private notes(): string[] {
    const { concerns, canCast } = this.signatures;
    const isUnseen = ({ graph, outputs }: Node): boolean =>
      !!graph.owner && outputs.some((output) => concerns(output) && canCast(output) && !this.ranges.of(output));
    const unseen = this.units
      .filter(({ steps: [lowest] }) => lowest.level === levels.half && lowest.objection === undefined)
      .flatMap(({ nodes }) => nodes.filter(isUnseen));
    const holders = listed([...new Set(unseen.map(({ graph }) => quoted(graph.owner?.label ?? "")))]);
    const notes = ["The error is that of a device that computes in float16, sums included. A CPU errs less."];
    if (unseen.length > 0)
      notes.push(
        `No sample reached ${counted(unseen.length, "node")} inside ${holders}, so nothing shows that float16 suits them.`,
      );
    return notes;
  }
}
