// Reads a plan for a pass's `apply`: the level of each node, and what no longer applies.
import { required, UserError } from "../../ir/errors";
import { keyOfNode } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import type { Budget } from "../../measure/verify/report";
import type { Accuracy, PassResult, UnitDecision } from "../result";
import { Forcing } from "./forcing";
import { type BudgetRequest, statedBudget } from "./options";
import { type BudgetPlan, type PlannedPoint, pointOf, stepAt } from "./plan";
import { loweredFor, shortfallOf } from "./shortfall";

export class Decisions {
  private readonly levels = new Map<Node, string>();
  private readonly units: { readonly unit: number; readonly nodes: readonly Node[]; readonly step: number }[] = [];
  private readonly unplanned = new Set<Node>();
  private readonly notes: string[];
  private readonly budget: Budget;
  private readonly point: number;
  private isAltered = false;

  /** `model` is in the state in which the units were listed, and must not have lost any of their nodes yet. */
  constructor(
    private readonly model: Model,
    request: BudgetRequest,
    private readonly plan: BudgetPlan,
  ) {
    const budget = statedBudget(request, plan.scores) ?? plan.budget;
    this.point = request.point ?? pointFor(plan, budget);
    const point = plan.points[this.point];
    if (!point) throw new UserError(`The plan has no point ${this.point}. Its last is ${plan.points.length - 1}.`);
    // To pick a point is to accept its error.
    this.budget = request.point === undefined ? budget : loweredFor(point.error, budget);
    const forcing = new Forcing(model, request);
    this.notes = [...forcing.notes];
    this.findUnits(point, forcing);
  }

  /** The id of the node's level. A node that the plan does not know has none, and must be left as it is. */
  levelOf(node: Node): string | undefined {
    const level = this.levels.get(node);
    if (level === undefined) this.unplanned.add(node);
    return level;
  }

  /** What `apply` returns, once it has made its edits. */
  result(): Required<Pick<PassResult, "notes" | "accuracy">> {
    const { model, plan, budget, point } = this;
    const unplanned = Array.from(this.unplanned, ({ label }) => quoted(label));
    const notes = [...this.notes];
    if (unplanned.length > 0) {
      notes.push(
        `The plan knows nothing of ${listed(unplanned)}, so ${counted(unplanned.length, "node")} stayed as before.`,
      );
    }
    const units = this.units.map(({ unit, nodes, step }): UnitDecision => {
      const keys = required(plan.units[unit], "a planned unit").keys;
      // A node that was replaced has left its result's name to another, and the key finds that one.
      const keysAfter = nodes.map((node, index) => (node.removed ? (keys[index] ?? "") : keyOfNode(model, node)));
      return { unit, step, keysAfter };
    });
    const isMet = shortfallOf(pointOf({ plan, point }).error, budget) <= 0;
    const accuracy: Accuracy = {
      plan,
      point,
      budget,
      isMet,
      isOutdated: this.isAltered || unplanned.length > 0,
      units,
    };
    return { notes, accuracy };
  }

  private findUnits(point: PlannedPoint, forcing: Forcing): void {
    const { model, plan } = this;
    const byKey = new Map(allNodes(model).map((node) => [keyOfNode(model, node), node]));
    const [lost, overruled, refused]: [string[], string[], string[]] = [[], [], []];
    for (const [unit, { keys, name, operator, levels, range, cause }] of plan.units.entries()) {
      const nodes = keys.flatMap((key) => byKey.get(key) ?? []);
      if (nodes.length < keys.length || nodes[0]?.opType !== operator) {
        lost.push(quoted(name));
        continue;
      }
      const [planned, wanted] = [stepAt(point, unit), forcing.of(nodes)];
      const force = wanted === "low" && cause === "demanded" ? undefined : wanted;
      const step = force === "high" ? levels.length - 1 : force === "low" ? 0 : planned;
      const level = levels[step] ?? "";
      if (step !== planned) overruled.push(quoted(name));
      if (force && level !== range[force === "high" ? 1 : 0]) refused.push(quoted(name));
      for (const node of nodes) this.levels.set(node, level);
      this.units.push({ unit, nodes, step });
    }
    this.isAltered = lost.length + overruled.length > 0;
    if (lost.length > 0) this.notes.push(`The plan names ${listed(lost)}, which this model does not have.`);
    if (overruled.length > 0) this.notes.push(`Forcing overrules the plan for ${listed(overruled)}.`);
    if (refused.length > 0)
      this.notes.push(`The plan has no such level for ${listed(refused)}. Forcing it takes a new plan.`);
  }
}

/** A recipe may be replayed with another budget than its plan was made for. */
function pointFor(plan: BudgetPlan, budget: Budget): number {
  if (budget.minSqnr === plan.budget.minSqnr && budget.minTop1 === plan.budget.minTop1) return plan.chosen;
  const cheapest = plan.points.findIndex(({ error }) => shortfallOf(error, budget, true) <= 0);
  const shortfalls = plan.points.map(({ error }) => shortfallOf(error, budget));
  return cheapest < 0 ? shortfalls.indexOf(Math.min(...shortfalls)) : cheapest;
}
