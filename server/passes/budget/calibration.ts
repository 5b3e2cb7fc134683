// Corrects a pass's estimates of harm by what the search's runs have measured.
import { type Upgrade, yieldOf } from "./choices";

/** Two runs differ by about this share of their noise by chance, so no stretch of upgrades is taken to gain less. */
const LEAST_GAIN = 0.005;

/** The noise power that was measured after the first `count` upgrades. */
export interface Reading {
  readonly count: number;
  readonly noise: number;
}

/** Divides `total` in the ratio of the weights, or evenly if they are all zero. */
function divide(total: number, weights: readonly number[]): number[] {
  const sum = weights.reduce((all, weight) => all + Math.max(0, weight), 0);
  return weights.map((weight) => total * (sum > 0 ? Math.max(0, weight) / sum : 1 / weights.length));
}

/** What the noise fell by between two readings is the gain of the upgrades between them, in the ratio of their estimates. */
export class Calibration {
  private readonly upgrades: readonly Upgrade[];
  /** The noise of each unit after all its upgrades. */
  private readonly residues: readonly number[];

  /** `lastHarms` are the units' estimates after all upgrades. There is at least one reading. */
  constructor(estimated: readonly Upgrade[], lastHarms: readonly number[], readings: readonly Reading[]) {
    const sorted = readings.toSorted((a, b) => a.count - b.count);
    const estimates = [...estimated.map(({ gain }) => gain), ...lastHarms];
    // Upgrades before the first reading were never left out, so nothing is known of their gain.
    const gains = sorted.reduce(
      (all, { count, noise }, index) => {
        const next = sorted[index + 1];
        const fall = next ? Math.max(noise - next.noise, LEAST_GAIN * noise) : noise;
        return all.concat(divide(fall, estimates.slice(count, next?.count)));
      },
      Array<number>(sorted[0]?.count ?? 0).fill(0),
    );
    this.upgrades = estimated.map((upgrade, index) => ({ ...upgrade, gain: gains[index] ?? 0 }));
    this.residues = gains.slice(estimated.length);
  }

  /** Each unit's share of the noise before any upgrade. */
  get shares(): number[] {
    const harms = [...this.residues];
    for (const { unit, gain } of this.upgrades) harms[unit] = (harms[unit] ?? 0) + gain;
    return divide(1, harms);
  }

  /** The noise that these estimates give for a choice of steps. */
  noiseOf(choice: readonly number[]): number {
    const undone = this.upgrades.filter(({ unit, to }) => (choice[unit] ?? 0) < to);
    return [...this.residues, ...undone.map(({ gain }) => gain)].reduce((sum, noise) => sum + noise, 0);
  }

  /** Leaves out the upgrades that yield least, for as long as the noise stays under `limit`. */
  upgradesWithin(limit: number): Upgrade[] {
    // A unit's later upgrade needs its earlier ones, so it cannot rank above them.
    const ceilings = new Map<number, number>();
    const ranked = this.upgrades.map((upgrade) => {
      const rank = Math.min(yieldOf(upgrade), ceilings.get(upgrade.unit) ?? Infinity);
      ceilings.set(upgrade.unit, rank);
      return { upgrade, rank };
    });
    const worstFirst = ranked.sort((a, b) => b.rank - a.rank).reverse();
    let room = this.residues.reduce((left, noise) => left - noise, limit);
    const needed = new Map<number, Upgrade>();
    for (const { upgrade } of worstFirst) {
      if (needed.has(upgrade.unit)) continue;
      if (upgrade.gain > room || upgrade.cost < 0) needed.set(upgrade.unit, upgrade);
      else room -= upgrade.gain;
    }
    return [...needed.values()];
  }
}
