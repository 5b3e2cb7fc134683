import type { Slot, Step } from "../../analysis/liveness/dataflow";
import type { Problem } from "./problem";

export const NEVER = 0x7fffffff;

/** An order, with each step's position in it. */
export class Order {
  private readonly positions: Int32Array;

  constructor(readonly steps: readonly Step[]) {
    this.positions = new Int32Array(steps.length);
    steps.forEach(({ id }, position) => (this.positions[id] = position));
  }

  positionOf({ id }: Step): number {
    return this.positions[id] ?? 0;
  }
}

/** Any splits of droppable buffers make a valid plan, so a search can change them freely. */
export interface Plan {
  readonly order: Order;
  /** By buffer: the position from which its readers take a second copy, or `NEVER`. */
  readonly splits: Int32Array;
}

export function keepingAll({ flow }: Problem, order: Order): Plan {
  return { order, splits: new Int32Array(flow.slots.length).fill(NEVER) };
}

/** Whether a step at `time` reads `slot` from a copy of its producer. A view made after the split needs none. */
export function readsCopy({ order, splits }: Plan, slot: Slot, time: number): boolean {
  const split = splits[slot.buffer.id] ?? NEVER;
  return split <= time && order.positionOf(slot.producer) < split;
}

const [ENTERED, COPIED] = [1, 2];

/** Visits the steps in order, each after the copies that it is the first to need. `time` is the position in the order. */
export function runPlan(plan: Plan, visit: (step: Step, isCopy: boolean, time: number) => void): void {
  const states = new Uint8Array(plan.order.steps.length);
  const stack: Step[] = [];
  const pushNeeds = ({ reads }: Step, time: number): void => {
    for (const slot of reads) if (readsCopy(plan, slot, time) && !states[slot.producer.id]) stack.push(slot.producer);
  };
  plan.order.steps.forEach((step, time) => {
    pushNeeds(step, time);
    for (let copy = stack.pop(); copy; copy = stack.pop()) {
      if (states[copy.id] === COPIED) continue;
      if (states[copy.id] === ENTERED) {
        states[copy.id] = COPIED;
        visit(copy, true, time);
      } else {
        states[copy.id] = ENTERED;
        stack.push(copy);
        pushNeeds(copy, time);
      }
    }
    visit(step, false, time);
  });
}

export interface Score {
  readonly plan: Plan;
  /** In the plan's own order, with every buffer freed after its last reader. */
  readonly peak: number;
  /** The position in the order at which the peak is reached. */
  readonly peakTime: number;
  /** The cost of the copies, as a share of the model's. */
  readonly extra: number;
  /** A mean of the memory in use that the highest steps dominate. It falls when one of several equal peaks does. */
  readonly pressure: number;
}

/** Replays a plan's allocations. A search spends its time here, so this reuses its arrays and builds no steps. */
export class Scorer {
  /** By instance of a buffer: twice its id, plus one for the copy. */
  private readonly lastUses: Int32Array;
  private readonly sizes: Float64Array;
  /** By position among the steps and their copies. */
  private readonly changes: Float64Array;
  private readonly times: Int32Array;

  constructor(private readonly problem: Problem) {
    const { slots, steps } = problem.flow;
    this.lastUses = new Int32Array(2 * slots.length);
    this.sizes = Float64Array.from(this.lastUses, (_, instance) => {
      const slot = slots[instance >> 1];
      return !slot || (slot.isResult && instance % 2 === 0) ? 0 : slot.bytes;
    });
    this.changes = new Float64Array(2 * steps.length + 1);
    this.times = new Int32Array(2 * steps.length);
  }

  score(plan: Plan): Score {
    const { lastUses, sizes, changes, times, problem } = this;
    lastUses.fill(-1);
    changes.fill(0);
    let [length, cost] = [0, 0];
    runPlan(plan, ({ id, reads, writes }, isCopy, time) => {
      for (const { buffer } of reads) lastUses[2 * buffer.id + Number(readsCopy(plan, buffer, time))] = length;
      for (const slot of writes) {
        lastUses[2 * slot.id + Number(isCopy)] = length;
        changes[length] = (changes[length] ?? 0) + slot.bytes;
      }
      if (isCopy) cost += problem.costs[id] ?? 0;
      times[length++] = time;
    });
    for (let instance = 0; instance < lastUses.length; instance++) {
      const freedAt = (lastUses[instance] ?? -1) + 1;
      if (freedAt > 0) changes[freedAt] = (changes[freedAt] ?? 0) - (sizes[instance] ?? 0);
    }

    let [bytes, peak, peakTime, powers] = [0, 0, 0, 0];
    for (let position = 0; position < length; position++) {
      bytes += changes[position] ?? 0;
      powers += bytes * bytes * bytes * bytes;
      if (bytes <= peak) continue;
      peak = bytes;
      peakTime = times[position] ?? 0;
    }
    const pressure = (powers / Math.max(plan.order.steps.length, 1)) ** (1 / 4);
    return { plan, peak, peakTime, pressure, extra: cost / Math.max(problem.totalCost, 1) };
  }
}
