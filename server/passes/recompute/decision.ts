import { currentDataflow, type Dataflow } from "../../analysis/liveness/dataflow";
import { keyOfNode } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Settings } from "../../messages";
import type { PassSettings } from "../pass";
import { type Outcome, outcomeAsItIs, outcomeOf } from "./outcome";
import { NEVER } from "./plan";
import { cheapestOn, planOrder, planTradeoff, type Tradeoff } from "./planner";
import { Problem } from "./problem";

export const REORDER_KEY = "reorder";

/** What an action will do to a model. */
export interface Decision extends Tradeoff {
  readonly problem: Problem;
  readonly before: Outcome;
}

/** Names a point on the curve. */
export function keyOfPoint({ peak }: Outcome): string {
  return `peak ${peak}`;
}

/** A preview asks for the charts and then for the change, and one search serves both. */
const latest = new WeakMap<Dataflow, { inputs: string; decision: Decision }>();

/** Any key but `REORDER_KEY` and those of points leaves the choice to the settings. */
export function decide(model: Model, settings: PassSettings, key: string | undefined): Decision {
  const flow = currentDataflow(model, settings.dims);
  const isOrderOnly = key === REORDER_KEY;
  const inputs = JSON.stringify([isOrderOnly, settings.budget, settings.fences]);
  const known = latest.get(flow);
  const decision = known?.inputs === inputs ? known.decision : search(model, flow, settings, isOrderOnly);
  latest.set(flow, { inputs, decision });
  const [, peak] = /^peak (\S+)$/.exec(key ?? "") ?? [];
  const chosen = peak === undefined ? decision.chosen : cheapestOn(decision.curve, Number(peak));
  const { leftOut } = settings;
  return { ...decision, chosen: leftOut ? withoutCopies(model, decision.problem, chosen, leftOut) : chosen };
}

/** The same plan, but that the results of these nodes are held. A new search would change all that the user has seen. */
function withoutCopies(model: Model, problem: Problem, outcome: Outcome, keys: ReadonlySet<string>): Outcome {
  const { plan } = outcome;
  const held = problem.flow.steps.filter(({ node }) => keys.has(keyOfNode(model, node)));
  if (!plan || held.length === 0) return outcome;
  const splits = plan.splits.slice();
  for (const { buffer } of held.flatMap(({ writes }) => writes)) splits[buffer.id] = NEVER;
  return outcomeOf(problem, { ...plan, splits });
}

function search(model: Model, flow: Dataflow, settings: Settings, isOrderOnly: boolean): Decision {
  const problem = new Problem(model, flow, settings);
  const before = outcomeAsItIs(flow, settings);
  if (!isOrderOnly) return { problem, before, ...planTradeoff(problem, before, settings.budget) };
  const chosen = planOrder(problem, before);
  return { problem, before, curve: [chosen], chosen };
}
