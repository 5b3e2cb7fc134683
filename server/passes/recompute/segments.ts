import { Liveness } from "../../analysis/liveness";
import type { Slot } from "../../analysis/liveness/dataflow";
import { keepingAll, type Order, type Plan } from "./plan";
import type { Problem } from "./problem";
import { runningTotals } from "./wiring";

/** A stretch of the order over which memory climbs, such as a forward pass. Both ends are included. */
interface Climb {
  readonly foot: number;
  readonly top: number;
}

/** A buffer that is made during a climb, and may be made again after it. */
interface Member {
  readonly buffer: number;
  readonly bytes: number;
  readonly made: number;
  /** Its last use during the climb. */
  lastEarly: number;
  /** Whether it is read after the climb, so that dropping it saves memory. The others are only means to that end. */
  isHeld: boolean;
}

/** A climb's members, in the order in which they are made and in that of their last early use. */
interface Slope extends Climb {
  readonly made: readonly Member[];
  readonly ended: readonly Member[];
  /** By position from the foot, and one more: how many members are made, or have ended, before it. */
  readonly madeBefore: Int32Array;
  readonly endedBefore: Int32Array;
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
    const lastUses = new Int32Array(problem.flow.slots.length);
    for (const { slot, last } of lifetimes) lastUses[slot.id] = last;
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
        const { ended, endedBefore, foot, top } = slope;
        for (const { buffer, made } of ended.slice(endedBefore[start - foot], endedBefore[cut.position + 1 - foot])) {
          if (made >= start) plan.splits[buffer] = top + 1;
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
function bestCut(slope: Slope, start: number, limit: number, quota: number): Cut {
  const { foot, top, made, ended, madeBefore, endedBefore } = slope;
  let best: Cut = { position: top, dropped: 0, kept: 0 };
  let [dropped, kept] = [0, 0];
  let [nextMade, nextEnded] = [madeBefore[start - foot] ?? 0, endedBefore[start - foot] ?? 0];
  for (let position = start; position <= top; position++) {
    for (; nextMade < (madeBefore[position + 1 - foot] ?? 0); nextMade++) kept += made[nextMade]?.bytes ?? 0;
    for (; nextEnded < (endedBefore[position + 1 - foot] ?? 0); nextEnded++) {
      const member = ended[nextEnded];
      if (!member || member.made < start) continue;
      kept -= member.bytes;
      if (member.isHeld) dropped += member.bytes;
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

function slopeOf(order: Order, climb: Climb, eligible: ReadonlySet<Slot>, lastUses: Int32Array): Slope {
  const { foot, top } = climb;
  const members = new Map<Slot, Member>();
  order.steps.slice(foot, top + 1).forEach(({ reads, writes }, offset) => {
    const position = foot + offset;
    for (const { buffer } of reads) {
      const member = members.get(buffer);
      if (member) member.lastEarly = position;
    }
    for (const slot of writes) {
      if (!eligible.has(slot)) continue;
      const isHeld = (lastUses[slot.id] ?? 0) > top;
      members.set(slot, { buffer: slot.id, bytes: slot.bytes, made: position, lastEarly: position, isHeld });
    }
  });
  const made = [...members.values()];
  return {
    foot,
    top,
    made,
    ended: made.toSorted((a, b) => a.lastEarly - b.lastEarly),
    madeBefore: offsetsOf(top + 1 - foot, made, (member) => member.made - foot),
    endedBefore: offsetsOf(top + 1 - foot, made, (member) => member.lastEarly - foot),
    heldBytes: made.reduce((sum, { isHeld, bytes }) => sum + (isHeld ? bytes : 0), 0),
  };
}

/** For each of `length` positions, and one more, how many members lie before it. */
function offsetsOf(length: number, members: readonly Member[], positionOf: (member: Member) => number): Int32Array {
  const counts = new Int32Array(length);
  for (const member of members) counts[positionOf(member)] = (counts[positionOf(member)] ?? 0) + 1;
  return runningTotals(counts);
}
