import { currentShapes } from "../analysis/current-shapes";
import type { Shapes } from "../analysis/shapes";
import { WorkBudget } from "../analysis/work-budget";
import type { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";
import { graphsUnder } from "../ir/walk";
import { Examiner } from "./examiner";
import { Frame } from "./frame";
import type { Target } from "./target";
import { gravestOf, type Verdict } from "./verdict";

/** Once the budget and this reserve are spent on the bodies of calls, the answer is "cannot tell". */
const reserveOfBodyNodes = (nodeCount: number): number => Math.min(200_000, 200 * nodeCount);

/**
 * Says what a target does with each node of a model. Judging every node is linear in the graph.
 * One judge outlasts edits that keep the meaning of every value, provided that new nodes go through `assess`.
 */
export class Judge {
  private readonly main: Examiner;
  private readonly calls = new Map<LocalFunction, Examiner[]>();
  private readonly budget: WorkBudget;
  private hasFollowedAllCalls = false;
  private revision: number;

  /** `shapes` are the model's exact ones. Conditions go by those for typical inputs, which the judge adds itself. */
  constructor(
    private readonly model: Model,
    private readonly shapes: Shapes,
    readonly target: Target,
  ) {
    this.revision = model.revision;
    this.budget = new WorkBudget(model, reserveOfBodyNodes);
    const affords = (nodeCount: number): boolean => {
      this.budget.spend(nodeCount + 1);
      return !this.budget.isExhausted;
    };
    const onCall = (fn: LocalFunction, examiner: Examiner): void => {
      const examiners = this.calls.get(fn) ?? [];
      examiners.push(examiner);
      this.calls.set(fn, examiners);
    };
    const assess = (draft: Node): Verdict => this.assess(draft);
    const typical = currentShapes(model, {});
    shapes.alsoUpdate(typical);
    this.main = new Examiner({ target, affords, assess, onCall }, new Frame(model, typical, shapes));
  }

  /** For any node of the model. One in a function's body gets the gravest verdict that any call gives it. */
  verdictOf(node: Node): Verdict {
    this.catchUp();
    const fn = this.model.functionOf(node.graph);
    if (!fn) return this.main.verdictOf(node);
    this.followAllCalls();
    return gravestOf((this.calls.get(fn) ?? []).map((examiner) => examiner.verdictOf(node)));
  }

  /**
   * For a node that was just added or changed, or a draft. It infers the node's shapes, takes its outputs to be needed,
   * and costs as much as that one node. In a function's body it goes by what holds for all calls.
   */
  assess(node: Node): Verdict {
    this.catchUp();
    this.shapes.update(node);
    return this.main.assess(node);
  }

  /** The verdict that the node would get from a runtime that removes nothing first. It is never `free`. */
  examine(node: Node): Verdict {
    this.catchUp();
    return this.main.examine(node);
  }

  private catchUp(): void {
    if (this.revision === this.model.revision) return;
    this.revision = this.model.revision;
    this.main.forgetVerdicts();
    this.calls.clear();
    this.hasFollowedAllCalls = false;
    this.budget.refill();
  }

  private followAllCalls(): void {
    if (this.hasFollowedAllCalls) return;
    this.hasFollowedAllCalls = true;
    for (const graph of graphsUnder(this.model.graph)) for (const node of graph.nodes) this.main.verdictOf(node);
  }
}

const latestJudges = new WeakMap<Shapes, Judge>();

/** The judge of the model as it is now, or of the round that has these shapes. Passes share it, so each node is examined once. */
export function currentJudge(model: Model, target: Target, shapes = currentShapes(model)): Judge {
  const latest = latestJudges.get(shapes);
  const judge = latest?.target === target ? latest : new Judge(model, shapes, target);
  latestJudges.set(shapes, judge);
  return judge;
}
