// Finds the cheapest choice of levels that meets the budget, in few runs.
import { required, UserError } from "../../ir/errors";
import { keyOfNode } from "../../ir/finding";
import type { Budget } from "../../measure/verify/report";
import type { Bench } from "./bench";
import { Calibration, type Reading } from "./calibration";
import { type Choice, Choices, harmOf, type Upgrade } from "./choices";
import { Forcing } from "./forcing";
import { statedBudget } from "./options";
import { Path } from "./path";
import { type BudgetPlan, MAX_STEPS, type MeasuredError, type PlannedPoint } from "./plan";
import { lowestFigures, shortfallOf } from "./shortfall";
import { withoutOutlier, withoutTop1Margin } from "./spread";
import type { Level, Problem, Unit } from "./units";
import { sampleOfWeights } from "./weights-sample";

const DEFAULT_TOP1 = 90;
/** Once a candidate meets the budget, the search for a cheaper one ends after this many runs, or at this saving. */
const [MAX_RUNS, LEAST_SAVING] = [8, 0.004];
const REFINING_RUNS = 2;
/** An upgrade is large from this share of the cost of all care on. */
const LARGE_SHARE = 0.3;
/** Few answers make the top-1's margin wide. It is not kept where it would raise the cost by more than this factor. */
const DEAREST_MARGIN = 1.25;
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
  /**
   * The shortfall that the next guess goes by. It has the sign of the real one, but leaves out most of one outlying
   * sample: an input on which the model is unstable swings by chance with any rounding, and more care hardly helps it.
   */
  readonly distance: number;
}

/** A measured place on a path. */
interface Mark extends Candidate {
  readonly count: number;
}

/** `high` meets the budget. `low` misses it, unless it is `high`. */
interface Bracket {
  readonly low: Mark;
  readonly high: Mark;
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
    chosen: points.indexOf(chosen),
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
  private readonly measured = new Map<string, PlannedPoint>();
  private keepsTop1Margin = true;
  private readonly path: Path;
  /** The number of the first upgrades that save time or bytes, and so need no reason. */
  private readonly free: number;
  private readonly readings = new Map<number, Reading>();
  private readonly indices: ReadonlyMap<Unit, number>;

  constructor(
    private readonly bench: Bench,
    private readonly problem: Problem<Each>,
    private readonly choices: Choices<Each>,
    private readonly budget: Budget,
  ) {
    this.indices = new Map(problem.units.map((unit, index) => [unit, index]));
    this.path = new Path(choices, choices.upgrades);
    this.free = choices.upgrades.findLastIndex(({ cost, gain }) => cost < 0 && gain > 0) + 1;
  }

  get points(): PlannedPoint[] {
    return [...this.measured.values()];
  }

  get calibration(): Calibration {
    const { choices } = this;
    const last = choices.after(choices.upgrades);
    const harms = last.map((_, unit) => harmOf(choices.stepOf(last, unit)));
    return new Calibration(choices.upgrades, harms, [...this.readings.values()]);
  }

  async run(): Promise<PlannedPoint> {
    const safe = await this.search(MAX_RUNS);
    this.keepsTop1Margin = false;
    const close = this.cheapest;
    if (safe && close && safe.cost <= DEAREST_MARGIN * close.cost) return safe;
    const plain = ({ error }: PlannedPoint): number => shortfallOf(error, this.budget);
    const found = close && (await this.search(this.measured.size + MAX_RUNS / 2));
    return found ?? this.points.reduce((a, b) => (plain(b) < plain(a) ? b : a));
  }

  /** Measures further points for the chart. They come after the choice, so they cannot change it. */
  async fillCurve(): Promise<void> {
    const { path } = this;
    const [first, last] = [path.costAt(0), path.costAt(path.length)];
    for (const share of CURVE_SHARES) {
      const cost = first + share * (last - first);
      const isNear = this.points.some((point) => Math.abs(point.cost - cost) < 0.4 * share * (last - first));
      if (isNear) continue;
      await this.measureAt(path, path.countAtCost(cost), `Measuring point ${this.measured.size + 1} for the chart`);
    }
  }

  /** Of the candidates that have met the budget. */
  private get cheapest(): PlannedPoint | undefined {
    return this.points.sort((a, b) => a.cost - b.cost).find(({ error }) => this.missedBy(error) <= 0);
  }

  private async search(runs: number): Promise<PlannedPoint | undefined> {
    const found = await this.bracket();
    if (found) {
      const bracket = await this.narrow(this.path, found, runs);
      await this.tryLargestFirst(bracket);
      await this.refine(bracket.high);
    }
    return this.cheapest;
  }

  /** Goes along the path until a candidate meets the budget. */
  private async bracket(): Promise<Bracket | undefined> {
    const { path } = this;
    let low = await this.measureAt(path, this.free);
    let high = low;
    // While the estimates promise too much, each guess aims further than the last.
    for (let misses = 0; high.shortfall > 0; misses++) {
      if (high.count === path.length) return undefined;
      low = high;
      const guess = path.countFor(path.levelAt(low.count) - (low.distance + OVERSHOOT) * 1.5 ** misses);
      const least = low.count + Math.max(1, Math.floor((path.length - low.count) * ((4 ** misses - 1) / 255)));
      high = await this.measureAt(path, Math.min(path.length, Math.max(guess, least)));
    }
    return { low, high };
  }

  /** Brings the ends together, until the search as a whole has measured `runs` candidates. */
  private async narrow(path: Path, { low, high }: Bracket, runs: number): Promise<Bracket> {
    while (high.count - low.count > 1 && this.measured.size < runs) {
      if (path.costAt(high.count) - path.costAt(low.count + 1) < LEAST_SAVING) break;
      const [from, to] = [path.levelAt(low.count), path.levelAt(high.count)];
      const guess = path.countFor(from + ((to - from) * low.distance) / (low.distance - high.distance));
      // Bad estimates could make the guesses creep, so each one cuts off a quarter of the range at least.
      const quarter = Math.max(1, (high.count - low.count) >> 2);
      const next = await this.measureAt(path, Math.max(low.count + quarter, Math.min(high.count - quarter, guess)));
      if (next.shortfall > 0) low = next;
      else high = next;
    }
    return { low, high };
  }

  /**
   * If it took a large upgrade to meet the budget, such as that of a language model's head, then many small ones before
   * it may be needless. The estimates cannot tell where the top-1 decides, since they are of noise.
   */
  private async tryLargestFirst({ low, high }: Bracket): Promise<void> {
    const { free, path: usual } = this;
    const [largest] = usual.upgrades.slice(low.count, high.count).sort((a, b) => b.cost - a.cost);
    if (!largest || largest.cost < LARGE_SHARE * (usual.costAt(high.count) - usual.costAt(free))) return;
    const taken = usual.upgrades.slice(0, high.count);
    const isFirst = ({ unit }: Upgrade, index: number): boolean => index < free || unit === largest.unit;
    const first = taken.filter(isFirst);
    const path = new Path(this.choices, [...first, ...taken.filter((each, index) => !isFirst(each, index))]);
    if (path.costAt(path.length) - path.costAt(first.length) < LEAST_SAVING) return;
    const alone = await this.measureAt(path, first.length);
    if (alone.shortfall > 0) await this.narrow(path, { low: alone, high }, this.measured.size + REFINING_RUNS);
  }

  /**
   * The runs may have shown that some upgrades gain less than was estimated, and the last may gain far more than was
   * lacking. Either way there is a cheaper choice off the path.
   */
  private async refine({ count, distance }: Mark): Promise<void> {
    const { choices, calibration } = this;
    const { cost = Infinity } = this.cheapest ?? {};
    let limit = calibration.noiseOf(this.path.choiceAt(count));
    for (let [attempt, missed] = [0, distance]; attempt < REFINING_RUNS; attempt++) {
      limit *= 10 ** (-(missed + OVERSHOOT) / 10);
      const choice = choices.after(calibration.upgradesWithin(limit));
      if (cost - choices.totalsOf(choice).cost < LEAST_SAVING) return;
      missed = (await this.measure(choice)).distance;
      if (missed <= 0) return;
    }
  }

  private async measureAt(path: Path, count: number, title?: string): Promise<Mark> {
    const candidate = await this.measure(path.choiceAt(count), title);
    const error = withoutOutlier(candidate.point.error);
    const sqnr = lowestFigures(error, this.budget).sqnr ?? error.outputs[0]?.sqnr ?? 0;
    if (path === this.path) this.readings.set(count, { count, noise: 10 ** (-Math.max(0, sqnr) / 10) });
    return { ...candidate, count };
  }

  private async measure(choice: Choice, title?: string): Promise<Candidate> {
    const point = await this.pointAt(choice, title);
    const { error } = point;
    const [shortfall, usual] = [this.missedBy(error), this.missedBy(withoutOutlier(error))];
    const distance = bounded(shortfall > 0 ? Math.max(usual, Math.min(shortfall, OVERSHOOT)) : shortfall);
    return { point, shortfall, distance };
  }

  /** Each choice is run once. */
  private async pointAt(choice: Choice, title?: string): Promise<PlannedPoint> {
    const steps = choice.map((step) => step.toString(MAX_STEPS)).join("");
    const known = this.measured.get(steps);
    if (known) return known;
    const error = await this.errorOf(choice, title ?? `Measuring candidate ${this.measured.size + 1}`);
    const { time, bytes, cost, kept } = this.choices.totalsOf(choice);
    const point = { steps, bytes, time, cost, kept, error };
    this.measured.set(steps, point);
    return point;
  }

  private missedBy(error: MeasuredError): number {
    const judged = this.keepsTop1Margin ? error : withoutTop1Margin(error);
    return shortfallOf(judged, this.budget, true) + (this.problem.reserve ?? 0);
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
