// The steps that each unit may take, and the order in which care is best spent on them.
import { required } from "../../ir/errors";
import type { Forcing } from "./forcing";
import type { Cause } from "./plan";
import type { Problem, Step, Unit } from "./units";

/** Keeps the ratio of a step that costs nothing finite. */
const LEAST_COST = 1e-9;
/** A result keeps at least this share of what the cheapest choice saves. */
const LEAST_SAVING = 0.05;

export interface OpenUnit<Each extends Unit> {
  readonly unit: Each;
  /** Those of the unit's steps that the search may take. There is at least one. */
  readonly steps: readonly Step[];
  readonly cause?: Cause | undefined;
  readonly reason?: string | undefined;
}

/** For each unit, an index into its open steps. */
export type Choice = readonly number[];

export interface Upgrade {
  readonly unit: number;
  readonly from: number;
  readonly to: number;
  /** The harm that it removes, and the cost that it adds. */
  readonly gain: number;
  readonly cost: number;
}

function openUnit<Each extends Unit>(unit: Each, forcing: Forcing): OpenUnit<Each> {
  const { steps, demand, evidence } = unit;
  const force = steps.length > 1 ? forcing.of(unit.nodes) : undefined;
  if (force === "high") return { unit, steps: steps.slice(-1), cause: "forced-high" };
  if (force === "low" && demand === undefined)
    return { unit, steps: [steps[0]], cause: "forced-low", reason: steps[0].objection };
  const safe = steps.filter(({ objection }) => objection === undefined);
  const open = safe.length > 0 ? safe : steps.slice(-1);
  if (open[0] !== steps[0]) return { unit, steps: open, cause: "measured", reason: steps[0].objection };
  return {
    unit,
    steps: open,
    ...(demand === undefined ? { reason: evidence } : { cause: "demanded", reason: demand }),
  };
}

export class Choices<Each extends Unit> {
  readonly units: readonly OpenUnit<Each>[];
  /** From the cheapest choice to the most careful one, by falling gain for the cost. */
  readonly upgrades: readonly Upgrade[];
  private readonly whole: { readonly time: number; readonly bytes: number; readonly nodes: number };
  private readonly timeWeight: number;

  constructor({ units, timeWeight = 0.5 }: Problem<Each>, forcing: Forcing) {
    this.units = units.map((unit) => openUnit(unit, forcing));
    const sum = (of: (unit: Unit) => number | undefined): number =>
      units.reduce((all, unit) => all + (of(unit) ?? 0), 0);
    const [time, bytes] = [sum(({ steps }) => steps.at(-1)?.time), sum(({ steps }) => steps.at(-1)?.bytes)];
    this.whole = { time: time || 1, bytes: bytes || 1, nodes: sum(({ nodes }) => nodes.length) || 1 };
    this.timeWeight = bytes === 0 ? 1 : time === 0 ? 0 : timeWeight;
    const upgrades = this.units
      .flatMap(({ steps }, unit) => this.upgradesOf(steps, unit))
      .sort((a, b) => yieldOf(b) - yieldOf(a) || a.cost - b.cost);
    this.upgrades = upgrades.slice(0, this.countWorthwhile(upgrades));
  }

  after(upgrades: readonly Upgrade[]): Choice {
    const choice = this.units.map(() => 0);
    for (const { unit, to } of upgrades) choice[unit] = Math.max(choice[unit] ?? 0, to);
    return choice;
  }

  stepOf(choice: Choice, unit: number): Step {
    return required(this.units[unit]?.steps[choice[unit] ?? 0], "a unit's step");
  }

  /** All but the harm and the bytes are shares of the model at its full precision. */
  totalsOf(choice: Choice): { time: number; bytes: number; cost: number; kept: number; harm: number } {
    const sum = (of: (step: Step, unit: Unit) => number): number =>
      this.units.reduce((all, { unit }, index) => all + of(this.stepOf(choice, index), unit), 0);
    return {
      time: sum(({ time }) => time) / this.whole.time,
      bytes: sum(({ bytes }) => bytes),
      cost: sum((step) => this.costOf(step)),
      kept: sum(({ level }, { nodes }) => (level.isFull ? nodes.length : 0)) / this.whole.nodes,
      harm: sum(harmOf),
    };
  }

  /** A model in which next to nothing is lowered would meet any budget, and is no result. */
  private countWorthwhile(upgrades: readonly Upgrade[]): number {
    // A unit that does no harm, such as one that only moves numbers, saves nothing by itself.
    const savingAt = (unit: number, index: number): number => {
      const { steps = [], unit: whole } = this.units[unit] ?? {};
      const [step, highest] = [steps[index], whole?.steps.at(-1)];
      if (!step || !highest || harmOf(step) === 0 || step.isNearlyFull) return 0;
      return highest.level.isFull ? Math.max(LEAST_COST, this.costOf(highest) - this.costOf(step)) : Infinity;
    };
    let saving = this.units.reduce((sum, _, unit) => sum + savingAt(unit, 0), 0);
    if (saving === Infinity) return upgrades.length;
    const least = LEAST_SAVING * saving;
    const end = upgrades.findIndex(
      ({ unit, from, to }) => (saving += savingAt(unit, to) - savingAt(unit, from)) <= least,
    );
    return end < 0 ? upgrades.length : end;
  }

  private costOf({ time, bytes }: Step): number {
    return (this.timeWeight * time) / this.whole.time + ((1 - this.timeWeight) * bytes) / this.whole.bytes;
  }

  /** The lower convex hull of harm against cost, so that a unit's upgrades yield less and less, and stay in order. */
  private upgradesOf(steps: readonly Step[], unit: number): Upgrade[] {
    const upgrades: Upgrade[] = [];
    for (let from = 0, start = steps[0]; start && from < steps.length - 1; start = steps[from]) {
      const [harm, cost] = [harmOf(start), this.costOf(start)];
      const best = steps
        .map((step, to) => ({ unit, from, to, gain: harm - harmOf(step), cost: this.costOf(step) - cost }))
        .slice(from + 1)
        .reduce((a, b) => (yieldOf(b) >= yieldOf(a) ? b : a));
      upgrades.push(best);
      from = best.to;
    }
    return upgrades;
  }
}

/** An estimate may have overflowed, and sums and JSON both need a finite number. */
export const harmOf = ({ harm }: Step): number => (harm < 1e100 ? Math.max(0, harm) : 1e100);

export const yieldOf = ({ gain, cost }: Upgrade): number => Math.max(0, gain) / Math.max(LEAST_COST, cost);
