// Finds the cheapest choice of levels that meets the budget, in few runs.
import { required, UserError } from "../../ir/errors";
import { keyOfNode } from "../../ir/finding";
import type { Budget } from "../../measure/verify/report";
import type { Bench } from "./bench";
import { Calibration, type Reading } from "./calibration";
import { type Choice, Choices, harmOf } from "./choices";
import { Forcing } from "./forcing";
import { statedBudget } from "./options";
import { type BudgetPlan, MAX_STEPS, type MeasuredError, type PlannedPoint } from "./plan";
import { lowestFigures, shortfallOf } from "./shortfall";
import type { Level, Problem, Unit } from "./units";
import { sampleOfWeights } from "./weights-sample";

const DEFAULT_TOP1 = 90;
/** Once a candidate meets the budget, the search for a cheaper one ends after this many runs, or at this saving. */
const [MAX_RUNS, LEAST_SAVING] = [8, 0.004];
const REFINING_RUNS = 2;
/** A guess aims this many dB beyond the budget, since one that just misses costs a whole run. */
const OVERSHOOT = 0.3;
/** A larger shortfall, in dB, says only that the candidate is broken. */
const LARGEST_SHORTFALL = 40;
/** The chart gets a point near each of these shares of the cost that care can add. */
const CURVE_SHARES = [0.05, 0.2, 0.5];

const bounded = (shortfall: number): number => Math.max(-LARGEST_SHORTFALL, Math.min(LARGEST_SHORTFALL, shortfall));

interface Candidate {
  readonly point: PlannedPoint;
  /** With the margin. */
  readonly shortfall: number;
}

/** The plan also comes back if no choice meets the budget. It then has the best one, and the runner refuses it. */
export async function searchBudget<Each extends Unit>(bench: Bench, problem: Problem<Each>): Promise<BudgetPlan> {
  const forcing = new Forcing(problem.model, bench.request);
  const choices = new Choices(problem, forcing);
  const budget = budgetFor(bench, problem);
  const search = new Search(bench, problem, choices, budget);
  const chosen = await search.run();
  if (bench.request.runs?.drawsCharts) await search.fillCurve();
  const points = search.points.sort((a, b) => a.cost - b.cost);
  const { shares } = search.calibration;
  return {
    version: 1,
    budget: { ...budget, scores: budget.scores?.slice() },
    scores: bench.scores,
    basis: bench.basis,
    weights: sampleOfWeights(bench.model),
    axis: problem.axis,
    notes: [...bench.notes, ...(problem.notes ?? [])],
    levels: levelsOf(problem.units),
    points,
    chosen: points.indexOf(chosen.point),
    units: choices.units.map(({ unit: { nodes, steps: all }, steps, cause, reason }, index) => ({
      keys: nodes.map((node) => keyOfNode(problem.model, node)),
      name: nodes[0].label,
      operator: nodes[0].opType,
      range: [all[0].level.id, (all.at(-1) ?? all[0]).level.id],
      levels: steps.map(({ level }) => level.id),
      harm: Number((shares[index] ?? 0).toPrecision(3)),
      cause,
      reason,
    })),
  };
}

/** An earlier pass of the run has spent its part of the budget, so a default must not ask for more than that one did. */
export function budgetFor({ request, scores }: Bench, { defaultSqnr }: Pick<Problem, "defaultSqnr">): Budget {
  const earlier = request.runs?.earlier?.budget.minSqnr ?? Infinity;
  return statedBudget(request, scores) ?? { minSqnr: Math.min(defaultSqnr, earlier), minTop1: DEFAULT_TOP1, scores };
}

/** By rising care: a level comes after all that any unit lists before it. */
function levelsOf(units: readonly Unit[]): Level[] {
  const ranks = new Map<string, { level: Level; rank: number }>();
  for (const { steps } of units) {
    for (const [index, { level }] of steps.entries()) {
      const rank = Math.max(
        level.isFull ? 2 * MAX_STEPS + index - steps.length : index,
        ranks.get(level.id)?.rank ?? 0,
      );
      ranks.set(level.id, { level: { id: level.id, label: level.label, isFull: level.isFull }, rank });
    }
  }
  return [...ranks.values()].sort((a, b) => a.rank - b.rank).map(({ level }) => level);
}

class Search<Each extends Unit> {
  private readonly candidates = new Map<string, Candidate>();
  /** The estimated harm and the cost after each number of upgrades. */
  private readonly path: { readonly harm: number; readonly cost: number }[];
  private readonly readings = new Map<number, Reading>();
  private readonly indices: ReadonlyMap<Unit, number>;

  constructor(
    private readonly bench: Bench,
    private readonly problem: Problem<Each>,
    private readonly choices: Choices<Each>,
    private readonly budget: Budget,
  ) {
    this.indices = new Map(problem.units.map((unit, index) => [unit, index]));
    const { upgrades } = choices;
    // Summed from the end, so that a huge harm at the start does not swallow the small ones.
    let { harm, cost } = choices.totalsOf(choices.after(upgrades));
    const earlier = upgrades.toReversed().map((each) => ({ harm: (harm += each.gain), cost: (cost -= each.cost) }));
    this.path = [...earlier.reverse(), choices.totalsOf(choices.after(upgrades))];
  }

  get points(): PlannedPoint[] {
    return Array.from(this.candidates.values(), ({ point }) => point);
  }

  get calibration(): Calibration {
    const { choices } = this;
    const last = choices.after(choices.upgrades);
    const harms = last.map((_, unit) => harmOf(choices.stepOf(last, unit)));
    return new Calibration(choices.upgrades, harms, [...this.readings.values()]);
  }

  async run(): Promise<Candidate> {
    const count = await this.bracket();
    if (count !== undefined) await this.refine(count);
    if (count !== undefined) await this.tryLastAlone(count);
    const all = [...this.candidates.values()];
    const cheapest = all.filter(({ shortfall }) => shortfall <= 0).sort((a, b) => a.point.cost - b.point.cost);
    const plain = ({ point }: Candidate): number => shortfallOf(point.error, this.budget);
    return cheapest[0] ?? all.reduce((a, b) => (plain(b) < plain(a) ? b : a));
  }

  /** Measures further points for the chart. They come after the choice, so they cannot change it. */
  async fillCurve(): Promise<void> {
    const [first, last] = [this.at(0).cost, this.at(this.path.length - 1).cost];
    for (const share of CURVE_SHARES) {
      const cost = first + share * (last - first);
      const isNear = this.points.some((point) => Math.abs(point.cost - cost) < 0.4 * share * (last - first));
      if (isNear) continue;
      const count = this.path.findIndex((each) => each.cost >= cost);
      if (count >= 0) await this.measureAfter(count, `Measuring point ${this.candidates.size + 1} for the chart`);
    }
  }

  /** The fewest upgrades that were found to meet the budget. */
  private async bracket(): Promise<number | undefined> {
    const { upgrades } = this.choices;
    const measureAt = async (count: number): Promise<{ count: number; shortfall: number }> => {
      const { shortfall } = await this.measureAfter(count);
      return { count, shortfall: bounded(shortfall) };
    };
    // Care that saves time or bytes needs no reason.
    let low = await measureAt(upgrades.findLastIndex(({ cost, gain }) => cost < 0 && gain > 0) + 1);
    let high = low;
    // While the estimates promise too much, each guess aims further than the last.
    for (let misses = 0; high.shortfall > 0; misses++) {
      if (high.count === upgrades.length) return undefined;
      low = high;
      const guess = this.countFor(this.levelAt(low.count) - (low.shortfall + OVERSHOOT) * 1.5 ** misses);
      const least = low.count + Math.max(1, Math.floor((upgrades.length - low.count) * ((4 ** misses - 1) / 255)));
      high = await measureAt(Math.min(upgrades.length, Math.max(guess, least)));
    }
    while (high.count - low.count > 1 && this.candidates.size < MAX_RUNS) {
      if (this.at(high.count).cost - this.at(low.count + 1).cost < LEAST_SAVING) break;
      const [from, to] = [this.levelAt(low.count), this.levelAt(high.count)];
      const guess = this.countFor(from + ((to - from) * low.shortfall) / (low.shortfall - high.shortfall));
      // Bad estimates could make the guesses creep, so each one cuts off a quarter of the range at least.
      const quarter = Math.max(1, (high.count - low.count) >> 2);
      const next = await measureAt(Math.max(low.count + quarter, Math.min(high.count - quarter, guess)));
      if (next.shortfall > 0) low = next;
      else high = next;
    }
    return high.count;
  }

  /**
   * The runs may have shown that some upgrades gain less than was estimated, and the last may gain far more than was
   * lacking. Either way there is a cheaper choice off the path.
   */
  private async refine(count: number): Promise<void> {
    const { choices, calibration } = this;
    const { point, shortfall } = await this.measureAfter(count);
    let limit = calibration.noiseOf(choices.after(choices.upgrades.slice(0, count)));
    for (let [attempt, missed] = [0, shortfall]; attempt < REFINING_RUNS; attempt++) {
      limit *= 10 ** (-(bounded(missed) + OVERSHOOT) / 10);
      const choice = choices.after(calibration.upgradesWithin(limit));
      if (point.cost - choices.totalsOf(choice).cost < LEAST_SAVING) return;
      missed = (await this.measure(choice)).shortfall;
      if (missed <= 0) return;
    }
  }

  /**
   * An upgrade that costs more than all before it, such as a language model's head, may meet the budget by itself. The
   * estimates cannot tell where the top-1 decides, since they are of noise.
   */
  private async tryLastAlone(count: number): Promise<void> {
    const { choices } = this;
    const taken = choices.upgrades.slice(0, count);
    const alone = choices.after(taken.filter(({ cost }, index) => cost <= 0 || index === count - 1));
    const met = [...this.candidates.values()].filter(({ shortfall }) => shortfall <= 0);
    const saving = Math.min(...met.map(({ point }) => point.cost)) - choices.totalsOf(alone).cost;
    if (saving >= LEAST_SAVING && saving < (taken.at(-1)?.cost ?? 0)) await this.measure(alone);
  }

  private at(count: number): { readonly harm: number; readonly cost: number } {
    return required(this.path[count], "a place on the search's path");
  }

  /** The estimated harm, in dB. */
  private levelAt(count: number): number {
    return 10 * Math.log10(Math.max(this.at(count).harm, Number.MIN_VALUE));
  }

  private countFor(level: number): number {
    const count = this.path.findIndex((_, index) => this.levelAt(index) <= level);
    return count < 0 ? this.path.length - 1 : count;
  }

  /** Measures a place on the path. */
  private async measureAfter(count: number, title?: string): Promise<Candidate> {
    const candidate = await this.measure(this.choices.after(this.choices.upgrades.slice(0, count)), title);
    const { outputs } = candidate.point.error;
    const sqnr = lowestFigures(candidate.point.error, this.budget).sqnr ?? outputs[0]?.sqnr ?? 0;
    this.readings.set(count, { count, noise: 10 ** (-Math.max(0, sqnr) / 10) });
    return candidate;
  }

  private async measure(choice: Choice, title?: string): Promise<Candidate> {
    const steps = choice.map((step) => step.toString(MAX_STEPS)).join("");
    const known = this.candidates.get(steps);
    if (known) return known;
    const error = await this.errorOf(choice, title ?? `Measuring candidate ${this.candidates.size + 1}`);
    const { time, bytes, cost, kept } = this.choices.totalsOf(choice);
    const candidate = {
      point: { steps, bytes, time, cost, kept, error },
      shortfall: shortfallOf(error, this.budget, true) + (this.problem.reserve ?? 0),
    };
    this.candidates.set(steps, candidate);
    return candidate;
  }

  private async errorOf(choice: Choice, title: string): Promise<MeasuredError> {
    const { bench, problem, budget } = this;
    bench.progress(title);
    const model = await problem.build((unit) =>
      this.choices.stepOf(choice, required(this.indices.get(unit), "a unit")),
    );
    const error = await bench.judge(model, problem.loading, title);
    if (budget.minSqnr === undefined && error.outputs.every(({ top1, equal }) => (top1 ?? equal) === undefined)) {
      throw new UserError("No output has a top-1, because each last axis has one entry or none. Give a budget in dB.");
    }
    const { sqnrMargin: least = 0 } = problem;
    return {
      ...error,
      outputs: error.outputs.map((each) => ({ ...each, sqnrMargin: Math.max(least, each.sqnrMargin) })),
    };
  }
}
