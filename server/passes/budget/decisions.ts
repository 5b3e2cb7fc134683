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
import type { BudgetRequest } from "./options";
import { type BudgetPlan, type PlannedPoint, stepAt } from "./plan";
import { shortfallOf } from "./shortfall";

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
    private readonly request: BudgetRequest,
    private readonly plan: BudgetPlan,
  ) {
    const { minSqnr, minTop1 } = request;
    this.budget = minSqnr === undefined && minTop1 === undefined ? plan.budget : { minSqnr, minTop1 };
    this.point = request.point ?? this.pointForBudget();
    const point = plan.points[this.point];
    if (!point) throw new UserError(`The plan has no point ${this.point}. Its last is ${plan.points.length - 1}.`);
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
    const { model, plan, budget, point, request } = this;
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
    const isMet = shortfallOf(required(plan.points[point], "the chosen point").error, budget) <= 0;
    const accuracy: Accuracy = {
      plan,
      point,
      budget,
      isMet,
      isPicked: request.point !== undefined,
      isOutdated: this.isAltered || unplanned.length > 0,
      units,
    };
    return { notes, accuracy };
  }

  /** A recipe may be replayed with another budget than its plan was made for. */
  private pointForBudget(): number {
    const { plan, budget } = this;
    if (budget.minSqnr === plan.budget.minSqnr && budget.minTop1 === plan.budget.minTop1) return plan.chosen;
    const cheapest = plan.points.findIndex(({ error }) => shortfallOf(error, budget, true) <= 0);
    const shortfalls = plan.points.map(({ error }) => shortfallOf(error, budget));
    return cheapest < 0 ? shortfalls.indexOf(Math.min(...shortfalls)) : cheapest;
  }

  private findUnits(point: PlannedPoint, forcing: Forcing): void {
    const { model, plan } = this;
    const byKey = new Map(allNodes(model).map((node) => [keyOfNode(model, node), node]));
    const full = new Set(plan.levels.filter(({ isFull }) => isFull).map(({ id }) => id));
    const [lost, overruled, refused]: [string[], string[], string[]] = [[], [], []];
    for (const [unit, { keys, name, operator, levels, cause }] of plan.units.entries()) {
      const nodes = keys.flatMap((key) => byKey.get(key) ?? []);
      if (nodes.length < keys.length || nodes[0]?.opType !== operator) {
        lost.push(quoted(name));
        continue;
      }
      const [planned, force] = [stepAt(point, unit), forcing.of(nodes)];
      const lowered = levels.findLastIndex((id) => !full.has(id));
      const step =
        force === "high" ? levels.length - 1 : force === "low" ? Math.min(planned, Math.max(0, lowered)) : planned;
      const level = levels[step] ?? "";
      if (step !== planned) overruled.push(quoted(name));
      const isDisobeyed = force === "high" ? cause === "forced-low" : force === "low" && full.has(level);
      if (isDisobeyed && cause !== "demanded") refused.push(quoted(name));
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
