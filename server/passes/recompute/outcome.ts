import { Liveness } from "../../analysis/liveness";
import type { Dataflow } from "../../analysis/liveness/dataflow";
import { runtimeOrder } from "../../analysis/liveness/demand-order";
import type { Settings } from "../../messages";
import { fencedOrder, type Gates, placeFences } from "./fences";
import type { Plan } from "./plan";
import type { Problem } from "./problem";
import { type Schedule, scheduleOf } from "./schedule";

/** A closing fence adds nodes, so it has to lower the estimate by this factor. */
const WORTH_CLOSING = 0.97;

/** A plan with its fences, and the memory that it is expected to take. */
export interface Outcome extends Schedule {
  /** Absent for the model as it stands. */
  readonly plan?: Plan;
  readonly gates: Gates;
  /** In the runtime that the plan is for. */
  readonly memory: Liveness;
  /** In a runtime that follows the file's order. */
  readonly filePeak: number;
  /** The cost of the copies, as a share of the model's. */
  readonly extra: number;
}

/** The model as it stands. */
export function outcomeAsItIs({ steps }: Dataflow, { fences }: Settings): Outcome {
  const inFile = new Liveness(steps);
  const memory = fences === false ? inFile : new Liveness(runtimeOrder(steps), { recycles: true });
  return { steps, copies: new Map(), gates: new Map(), memory, filePeak: inFile.peak, extra: 0 };
}

export function outcomeOf(problem: Problem, plan: Plan): Outcome {
  const schedule = scheduleOf(plan);
  const planned = new Liveness(schedule.steps);
  const copied = new Set([...schedule.copies.keys()].map(({ node }) => node));
  const cost = problem.flow.steps.reduce(
    (sum, { id, node }) => sum + (copied.has(node) ? (problem.costs[id] ?? 0) : 0),
    0,
  );
  const common = { ...schedule, plan, filePeak: planned.peak, extra: cost / Math.max(problem.totalCost, 1) };
  if (!problem.isForRuntime) return { ...common, gates: new Map(), memory: planned };

  const fenced = (closes: boolean): Outcome => {
    const gates = placeFences(problem, schedule, planned, closes);
    return { ...common, gates, memory: new Liveness(fencedOrder(schedule.steps, gates), { recycles: true }) };
  };
  const open = fenced(false);
  if (problem.lacksFences || open.memory.peak * WORTH_CLOSING <= planned.peak) return open;
  const closed = fenced(true);
  return closed.memory.peak < open.memory.peak * WORTH_CLOSING ? closed : open;
}
