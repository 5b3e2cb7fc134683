import { Liveness } from "../../analysis/liveness";
import type { Slot } from "../../analysis/liveness/dataflow";
import { keepingAll, type Order, type Plan } from "./plan";
import type { Problem } from "./problem";

/** A stretch of the order over which memory climbs, such as a forward pass. Both ends are included. */
interface Climb {
  readonly foot: number;
  readonly top: number;
}

/** A buffer that is made during a climb, and may be made again after it. */
interface Member {
  readonly buffer: Slot;
  readonly made: number;
  /** Its last use during the climb. */
  lastEarly: number;
  /** Whether it is read after the climb, so that dropping it saves memory. The others are only means to that end. */
  isHeld: boolean;
}

/** A climb's members, by the position at which they are made and by that of their last early use. */
interface Slope extends Climb {
  readonly made: readonly Member[][];
  readonly ended: readonly Member[][];
  readonly heldBytes: number;
}

/**
 * Checkpointing in one order: each climb is cut into segments. What crosses a cut is kept, and what lies within a
 * segment is computed again after the top. Later segments are shorter, as the checkpoints before them take up room.
 */
export class Segmenter {
  /** The most that any climb holds in buffers that may be dropped. */
  readonly heldBytes: number;
  readonly memberCount: number;
  private readonly slopes: readonly Slope[];

  constructor(
    private readonly problem: Problem,
    readonly order: Order,
    buffers: readonly Slot[],
  ) {
    const eligible = new Set(buffers);
    const { bytes, peak, lifetimes } = new Liveness(order.steps);
    const lastUses = new Map(lifetimes.map(({ slot, last }) => [slot, last]));
    this.slopes = climbsOf(bytes, peak).map((climb) => slopeOf(order, climb, eligible, lastUses));
    this.heldBytes = this.slopes.reduce((most, { heldBytes }) => Math.max(most, heldBytes), 0);
    this.memberCount = buffers.length;
  }

  /** Checkpoints and one segment are to fit in `room` bytes. Dropping stops at `share` of `heldBytes`. */
  plan(room: number, share: number): Plan {
    const plan = keepingAll(this.problem, this.order);
    for (const slope of this.slopes) {
      let quota = slope.heldBytes - (1 - share) * this.heldBytes;
      let kept = 0;
      for (let start = slope.foot; start <= slope.top && quota > 0;) {
        const cut = bestCut(slope, start, Math.min(Math.max(room - kept, room / 8), quota), quota);
        for (let position = start; position <= cut.position; position++) {
          for (const { buffer, made } of slope.ended[position - slope.foot] ?? []) {
            if (made >= start) plan.splits[buffer.id] = slope.top + 1;
          }
        }
        kept += cut.kept;
        quota -= cut.dropped + cut.kept;
        start = cut.position + 1;
      }
    }
    return plan;
  }
}

interface Cut {
  readonly position: number;
  readonly dropped: number;
  readonly kept: number;
}

/**
 * The cut that drops the most for what it keeps, among those that drop at most `limit`, or else the first that drops
 * anything. It looks at the second half alone, so that no stretch is scanned again and again.
 */
function bestCut({ foot, top, made, ended }: Slope, start: number, limit: number, quota: number): Cut {
  let best: Cut = { position: top, dropped: 0, kept: 0 };
  let [dropped, kept] = [0, 0];
  for (let position = start; position <= top; position++) {
    for (const { buffer } of made[position - foot] ?? []) kept += buffer.bytes;
    for (const member of ended[position - foot] ?? []) {
      if (member.made < start) continue;
      kept -= member.buffer.bytes;
      if (member.isHeld) dropped += member.buffer.bytes;
    }
    if (dropped > limit && best.dropped > 0 && dropped > best.dropped) break;
    const isLast = limit === quota;
    const mustAdvance = best.dropped < (isLast ? limit : limit / 2) && dropped > best.dropped;
    if (mustAdvance || dropped * best.kept >= best.dropped * kept) best = { position, dropped, kept };
  }
  return best;
}

/** A dip or a rise of less than a third of the peak does not part two climbs. */
function climbsOf(bytes: Float64Array, peak: number): Climb[] {
  const climbs: Climb[] = [];
  const swing = peak / 3;
  let [foot, low, top, high] = [0, 0, 0, 0];
  let isRising = true;
  for (const [position, level] of bytes.entries()) {
    if (isRising ? level <= high - swing : level >= low + swing) {
      if (isRising) climbs.push({ foot, top });
      isRising = !isRising;
      if (isRising) high = 0;
      else low = Infinity;
    }
    if (isRising && level > high) [top, high] = [position, level];
    if (!isRising && level < low) [foot, low] = [position, level];
  }
  return isRising ? [...climbs, { foot, top }] : climbs;
}

function slopeOf(order: Order, climb: Climb, eligible: ReadonlySet<Slot>, lastUses: ReadonlyMap<Slot, number>): Slope {
  const steps = order.steps.slice(climb.foot, climb.top + 1);
  const members = new Map<Slot, Member>();
  const made = steps.map(({ reads, writes }, offset) => {
    const position = climb.foot + offset;
    for (const { buffer } of reads) {
      const member = members.get(buffer);
      if (member) member.lastEarly = position;
    }
    return writes
      .filter((buffer) => eligible.has(buffer))
      .map((buffer) => {
        const member = { buffer, made: position, lastEarly: position, isHeld: (lastUses.get(buffer) ?? 0) > climb.top };
        members.set(buffer, member);
        return member;
      });
  });
  const ended = steps.map((): Member[] => []);
  let heldBytes = 0;
  for (const member of members.values()) {
    ended[member.lastEarly - climb.foot]?.push(member);
    if (member.isHeld) heldBytes += member.buffer.bytes;
  }
  return { ...climb, made, ended, heldBytes };
}
