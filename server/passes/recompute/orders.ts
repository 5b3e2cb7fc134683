import type { Slot, Step } from "../../analysis/liveness/dataflow";
import { demandOrder } from "../../analysis/liveness/demand-order";
import type { Problem } from "./problem";

/** A step whose outputs are this much smaller than an input is a summary of it, such as a sum or a shape. */
const SUMMARY_RATIO = 64;

/** Distinct orders that are worth trying. The first is the file's. */
export function candidateOrders(problem: Problem): (readonly Step[])[] {
  const { predecessors, flow } = problem;
  const successors = flow.steps.map((): Step[] => []);
  const depths = new Int32Array(flow.steps.length);
  const depthOf = ({ id }: Step): number => depths[id] ?? 0;
  for (const step of flow.steps) {
    for (const before of predecessors[step.id] ?? []) {
      successors[before.id]?.push(step);
      depths[step.id] = Math.max(depthOf(step), depthOf(before) + 1);
    }
  }

  // Leaves that are ready early, such as the last layer's gradients, go first, and nothing runs before it is needed.
  const leaves = flow.steps.filter(({ id }) => successors[id]?.length === 0).sort((a, b) => depthOf(a) - depthOf(b));
  const onDemand = (compare: (a: Step, b: Step) => number): Step[] =>
    demandOrder(flow.steps.length, leaves, ({ id }) => predecessors[id]?.toSorted(compare) ?? []);
  const deepestFirst = onDemand((a, b) => depthOf(b) - depthOf(a) || a.id - b.id);
  const latestFirst = onDemand((a, b) => b.id - a.id);
  const eager = [flow.steps, deepestFirst, latestFirst].map((order) => freeingEarly(problem, successors, order));
  const orders = [flow.steps, deepestFirst, ...eager];
  return orders.filter((order, index) => orders.findIndex((other) => isSameOrder(order, other)) === index);
}

function isSameOrder(a: readonly Step[], b: readonly Step[]): boolean {
  return a.every((step, position) => step === b[position]);
}

/** `order`, except that a step runs as soon as it can if it frees more than it takes, or if it is a summary. */
function freeingEarly(problem: Problem, successors: readonly Step[][], order: readonly Step[]): Step[] {
  const { flow, predecessors } = problem;
  const missing = predecessors.map(({ length }) => length);
  const growth = flow.steps.map(({ writes }) => writes.reduce((sum, { bytes }) => sum + bytes, 0));
  const isSummary = flow.steps.map(({ id, reads }) => {
    const written = growth[id] ?? 0;
    return written > 0 && reads.some(({ buffer }) => buffer.bytes >= SUMMARY_RATIO * written);
  });
  const readers = flow.slots.map(() => new Set<Step>());
  for (const step of flow.steps) for (const { buffer } of step.reads) readers[buffer.id]?.add(step);

  const result = new Set<Step>();
  const pending: Step[] = [];
  const consider = (step: Step): void => {
    if (missing[step.id] === 0 && (isSummary[step.id] || (growth[step.id] ?? 0) < 0)) pending.push(step);
  };
  const creditLastReader = (buffer: Slot): void => {
    const left = readers[buffer.id];
    if (left?.size !== 1 || buffer.isResult) return;
    for (const reader of left) {
      growth[reader.id] = (growth[reader.id] ?? 0) - buffer.bytes;
      consider(reader);
    }
  };

  flow.slots.forEach(creditLastReader);
  for (const next of order) {
    for (let step: Step | undefined = next; step; step = pending.pop()) {
      if (result.has(step)) continue;
      result.add(step);
      for (const { buffer } of step.reads) if (readers[buffer.id]?.delete(step)) creditLastReader(buffer);
      for (const after of successors[step.id] ?? []) {
        missing[after.id] = (missing[after.id] ?? 0) - 1;
        consider(after);
      }
    }
  }
  return [...result];
}
