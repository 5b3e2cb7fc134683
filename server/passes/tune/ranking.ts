// Which candidate to recommend, and which ones are not worth their search.
import { comparePartitions, harmOf } from "../partition/comparison";
import type { Preference } from "./options";
import type { Standing } from "./result";

/** Above 1 if `a` is notably better than `b`, and above 0 if it is better at all. */
type Criterion = (a: Standing, b: Standing) => number;

/** For an amount of which less is better, and which must differ by this ratio to be notable. */
const least =
  (amountOf: (standing: Standing) => number, notable: number): Criterion =>
  (a, b) =>
    Math.log(amountOf(b) / amountOf(a)) / Math.log(notable) || 0;

const outright =
  (compare: Criterion): Criterion =>
  (a, b) =>
    2 * Math.sign(compare(a, b));

/** A difference that the measurement cannot tell from noise is none. */
const timeOf = ({ time }: Standing): number => (time && time.verdict !== "same" ? 1 / time.speedup : 1);

const harm = outright((a, b) => harmOf(b.figures) - harmOf(a.figures));
const time = least(timeOf, 1.04);
const size = least(({ bytes }) => bytes, 1.05);
const partitions = outright((a, b) => comparePartitions(b.figures, a.figures));
const precision = outright((a, b) => b.bits - a.bits);
const nodes = least(({ figures }) => figures.total.nodes, 1.1);

export class Ranking {
  /** Where nothing is timed, these stand in for the time. */
  private readonly speed: readonly Criterion[];

  constructor(
    private readonly prefer: Preference,
    private readonly isTimed: boolean,
  ) {
    this.speed = isTimed ? [time] : [partitions, precision];
  }

  /** The original comes first, and wins unless another is notably better. */
  best<Each extends Standing>([original, ...others]: readonly [Each, ...Each[]]): Each {
    const { speed, prefer, isTimed } = this;
    const isWorseInBoth = (each: Each): boolean =>
      each.bytes > original.bytes && (each.time ? each.time.speedup < 1 : partitions(each, original) < 0);
    const criteria = [harm, ...(prefer === "speed" ? [...speed, size] : [size, ...speed]), ...(isTimed ? [] : [nodes])];
    const [best = original] = criteria.reduce<Each[]>(
      (left, compare) => left.filter((each) => left.every((other) => compare(other, each) <= 1)),
      [original, ...others.filter((each) => !isWorseInBoth(each))],
    );
    return best;
  }

  /** Of float models, the last one that is not clearly slower than another, since lower precision gains by their fusions. */
  base<Each extends Standing>(rows: readonly [Each, ...Each[]]): Each {
    const isClearlyFaster = (a: Each, b: Each): boolean =>
      this.isTimed ? (a.time?.low ?? 1) > 1.02 * (b.time?.high ?? 1) : partitions(a, b) > 0;
    const isBetter = (a: Each, b: Each): boolean => (harm(a, b) || Number(isClearlyFaster(a, b))) > 0;
    return rows.findLast((each) => !rows.some((other) => isBetter(other, each))) ?? rows[0];
  }

  /** In what `standing` is notably better than `leader`. What is preferred comes first. */
  gain(standing: Standing, leader: Standing): "preferred" | "other" | undefined {
    const isFaster = (this.speed.map((compare) => compare(standing, leader)).find((by) => by !== 0) ?? 0) > 1;
    const isSmaller = size(standing, leader) > 1;
    if (this.prefer === "speed" ? isFaster : isSmaller) return "preferred";
    return isFaster || isSmaller ? "other" : undefined;
  }
}
