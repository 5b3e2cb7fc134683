import type { Dataflow } from "../../analysis/liveness/dataflow";

const known = new WeakMap<Dataflow, Wiring>();

/** A dataflow as flat arrays of ids. A search replays it hundreds of times, and its objects would not fit the cache. */
export class Wiring {
  /** By step, and one more: where its entries in `reads` begin. */
  readonly firstReads: Int32Array;
  /** Slots. */
  readonly reads: Int32Array;
  /** By step, and one more: the first slot that it writes. */
  readonly firstWrites: Int32Array;
  /** By slot. */
  readonly producers: Int32Array;
  readonly buffers: Int32Array;
  readonly bytes: Float64Array;

  private constructor({ steps, slots }: Dataflow) {
    this.firstReads = runningTotals(steps.map(({ reads }) => reads.length));
    this.firstWrites = runningTotals(steps.map(({ writes }) => writes.length));
    this.reads = new Int32Array(this.firstReads.at(-1) ?? 0);
    let filled = 0;
    for (const { reads } of steps) for (const { id } of reads) this.reads[filled++] = id;
    this.producers = new Int32Array(slots.map(({ producer }) => producer.id));
    this.buffers = new Int32Array(slots.map(({ buffer }) => buffer.id));
    this.bytes = new Float64Array(slots.map(({ bytes }) => bytes));
  }

  static of(flow: Dataflow): Wiring {
    const wiring = known.get(flow) ?? new Wiring(flow);
    known.set(flow, wiring);
    return wiring;
  }
}

/** The sum of the counts before each index, and then that of all. */
export function runningTotals(counts: Int32Array | readonly number[]): Int32Array {
  const offsets = new Int32Array(counts.length + 1);
  counts.forEach((count, index) => (offsets[index + 1] = (offsets[index] ?? 0) + count));
  return offsets;
}
