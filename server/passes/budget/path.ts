// An order of upgrades, along which the search brackets the budget.
import { required } from "../../ir/errors";
import type { Choice, Choices, Upgrade } from "./choices";
import type { Unit } from "./units";

interface Estimate {
  readonly harm: number;
  readonly cost: number;
}

export class Path {
  /** After each number of upgrades. */
  private readonly estimates: readonly Estimate[];

  /** Each unit's own upgrades must be in their order. */
  constructor(
    private readonly choices: Choices<Unit>,
    readonly upgrades: readonly Upgrade[],
  ) {
    // Summed from the end, so that a huge harm at the start does not swallow the small ones.
    const last = choices.totalsOf(choices.after(upgrades));
    let { harm, cost } = last;
    const earlier = upgrades.toReversed().map((each) => ({ harm: (harm += each.gain), cost: (cost -= each.cost) }));
    this.estimates = [...earlier.reverse(), last];
  }

  get length(): number {
    return this.upgrades.length;
  }

  choiceAt(count: number): Choice {
    return this.choices.after(this.upgrades.slice(0, count));
  }

  costAt(count: number): number {
    return this.at(count).cost;
  }

  /** The estimated harm, in dB. */
  levelAt(count: number): number {
    return 10 * Math.log10(Math.max(this.at(count).harm, Number.MIN_VALUE));
  }

  /** The fewest upgrades that bring the estimated harm down to this level, or else all. */
  countFor(level: number): number {
    const count = this.estimates.findIndex((_, index) => this.levelAt(index) <= level);
    return count < 0 ? this.length : count;
  }

  /** The fewest upgrades that cost this much, or else all. */
  countAtCost(cost: number): number {
    const count = this.estimates.findIndex((each) => each.cost >= cost);
    return count < 0 ? this.length : count;
  }

  private at(count: number): Estimate {
    return required(this.estimates[count], "a place on the search's path");
  }
}
