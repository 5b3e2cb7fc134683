// Finds out which nodes the error comes from, by running the model with only some of them in float16.
import type { Unit } from "../budget/units";

/** The units are first cut into this many runs of neighbours. Then the run with the most error is halved, again and again. */
const FIRST_GROUPS = 4;

/** Once no group has more than this share of the error, the guesses within the groups are good enough. */
const LEAST_SHARE = 0.15;

interface Group {
  readonly units: readonly Unit[];
  readonly noise: number;
}

const guessOf = ({ steps }: Unit): number => steps[0].harm;
const totalOf = (units: readonly Unit[]): number => units.reduce((sum, unit) => sum + guessOf(unit), 0);

function cut(units: readonly Unit[], count: number): (readonly Unit[])[] {
  const endOf = (part: number): number => Math.ceil((part * units.length) / count);
  return Array.from({ length: count }, (_, part) => units.slice(endOf(part), endOf(part + 1))).filter(
    ({ length }) => length > 0,
  );
}

/**
 * The units, with harms that add up to what was measured for each group. `noiseOf` gives the noise power at the outputs
 * when only these units are lowered, and is called about `runs` times.
 */
export async function withMeasuredHarm(
  units: readonly Unit[],
  runs: number,
  noiseOf: (lowered: ReadonlySet<Unit>) => Promise<number>,
): Promise<Unit[]> {
  const open = units.filter(
    (unit) => unit.steps.length > 1 && guessOf(unit) > 0 && !unit.steps[0].objection && !unit.demand,
  );
  const groups = new Set<Group>();
  let parts = cut(open, FIRST_GROUPS);
  for (let left = runs - parts.length; ; left -= parts.length) {
    for (const part of parts) groups.add({ units: part, noise: await noiseOf(new Set(part)) });
    const divisible = [...groups].filter((group) => group.units.length > 1);
    const worst = divisible.reduce<Group | undefined>((a, b) => (a && a.noise >= b.noise ? a : b), undefined);
    const total = [...groups].reduce((sum, { noise }) => sum + noise, 0);
    if (!worst || left < 2 || worst.noise <= LEAST_SHARE * total) break;
    groups.delete(worst);
    parts = cut(worst.units, 2);
  }
  const factors = new Map(
    [...groups].flatMap(({ units: members, noise }) => {
      const factor = noise / totalOf(members);
      return members.map((unit) => [unit, factor] as const);
    }),
  );
  return units.map((unit) => {
    const factor = factors.get(unit);
    if (factor === undefined) return unit;
    const [lowest, ...others] = unit.steps;
    const scaled = others.map((step) => ({ ...step, harm: step.harm * factor }));
    return { ...unit, steps: [{ ...lowest, harm: lowest.harm * factor }, ...scaled] };
  });
}
