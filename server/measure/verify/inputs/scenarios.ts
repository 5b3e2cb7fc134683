// The sets of inputs that we would like to run, and how to give way when the original refuses one.

export interface Scenario {
  /** The sizes that batch-like and other dimensions start from. Different symbols count up from there, unless it is 1. */
  readonly leading: number;
  readonly inner: number;
  /** Whether the last symbol gets the smallest size. */
  readonly isReversed?: boolean;
  /** Whether a decoder's cache starts empty. */
  readonly past?: "empty" | "filled";
  /** How numbers with no known role are spread. `wide` reaches the flat ends of activations. */
  readonly spread: "low" | "normal" | "positive" | "wide";
  /** Tells the numbers of two scenarios of one spread apart. */
  readonly seed?: number;
  /** Whether inputs that have a default are fed as well, in a run of their own. */
  readonly overrides?: boolean;
}

/** Size 1 broadcasts, equal sizes hide a mix-up of two symbols, and only odd ones tell floor from ceiling. */
export const scenarios: readonly Scenario[] = [
  { leading: 2, inner: 3, spread: "normal", overrides: true },
  { leading: 1, inner: 1, spread: "low" },
  { leading: 1, inner: 32, spread: "positive", past: "empty" },
  { leading: 3, inner: 13, spread: "wide", isReversed: true, overrides: true },
];

/** Long enough for sums and attention to round as they do in use. */
export const typicalScenario: Scenario = { leading: 2, inner: 32, spread: "normal" };

export interface Relaxation {
  /** Inner sizes are rounded up to a multiple of this. */
  readonly multiple?: number;
  /** Which dimensions get one size: those in the same place, or all leading ones and all inner ones. */
  readonly tied?: "place" | "kind";
  readonly leading?: "one" | "like-inner";
  readonly past?: "empty" | "filled";
  /** Numbers that nearly any use accepts: `small` ones lie between 0 and 1. */
  readonly numbers?: "small" | "ones" | "zeros";
  /** The rank of inputs that declare none. */
  readonly rank?: number;
  /** Whether symbols keep the sizes that the user gave them. */
  readonly keepsGiven?: boolean;
}

const MAX_HINTS = 8;
const commonMultiples = [2, 4, 8, 16, 32, 64, 3, 5, 7, 12, 128, 224, 256, 384, 512, 1024, 16000];

/**
 * The ways to relax a scenario that the original refuses, from the mildest to the strongest. Many give the same inputs,
 * and the search skips those.
 */
export function relaxations(hints: readonly number[]): Relaxation[] {
  const hinted = [...new Set(hints)].slice(0, MAX_HINTS);
  const multiples = [...new Set([...hinted, ...hinted.slice(0, 1).map((hint) => 2 * hint), ...commonMultiples])];
  const modest: Relaxation = { tied: "kind", leading: "one", numbers: "small" };
  return [
    {},
    { keepsGiven: true },
    { past: "filled" },
    { tied: "place" },
    { past: "empty" },
    { numbers: "small" },
    { tied: "kind" },
    { tied: "kind", leading: "like-inner" },
    { leading: "one" },
    ...[4, 3, 1, 0].map((rank) => ({ rank })),
    ...multiples.flatMap((multiple): Relaxation[] => [{ multiple }, { multiple, tied: "kind" }]),
    modest,
    { ...modest, numbers: "ones" },
    { ...modest, numbers: "zeros" },
    ...multiples.map((multiple) => ({ ...modest, multiple })),
    ...multiples.map((multiple): Relaxation => ({ multiple, tied: "kind", leading: "like-inner" })),
  ];
}
