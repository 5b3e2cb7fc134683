// Measures how the targets take a model before and after a run, so that no run makes one worse in silence.
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { capitalized, counted, listed, listLimit, quoted } from "../../ir/wording";
import { describeChecks } from "../../targets/profile";
import { type Blocker, rankBlockers } from "../partition/blockers";
import { compareFigures, describeChange } from "../partition/comparison";
import { CostModel } from "../partition/cost-model";
import { describeCause, describeDrop, describeOutcome, describeSupposed } from "../partition/describe";
import { objectionsOf } from "../partition/objections";
import { nodesOnCpu } from "../partition/outcome";
import { planPartitions } from "../partition/plan";
import { Remedies, type RemedySettings, type Trial } from "../partition/remedies";
import { measurePartitions, type PlanFigures } from "../partition/figures";

const MAX_CAUSES = 5;

/** What a run did for one target. The texts are sentences, with names between backticks. */
export interface TargetReport {
  readonly before: PlanFigures;
  readonly after: PlanFigures;
  /** The partitions and the bytes that cross, before and after. */
  readonly headline: string;
  /** The shares afterwards. */
  readonly outcome: string;
  /** What the verdicts and the figures rest on. */
  readonly basis: string;
  /** What the target still does not take, and why. */
  readonly left: readonly string[];
}

export class TargetWatch {
  private readonly before: PlanFigures;
  private readonly causesBefore: ReadonlySet<string>;
  private readonly revision: number;

  constructor(
    private readonly model: Model,
    private readonly settings: RemedySettings,
  ) {
    this.revision = model.revision;
    this.before = measurePartitions(model, settings);
    this.causesBefore = new Set(objectionsOf(planPartitions(model, settings)).failures.map(([{ cause }]) => cause));
  }

  /** A sentence or two, if the model now suits the target worse. */
  warning(): string | undefined {
    if (this.model.revision === this.revision) return undefined;
    const { before } = this;
    const after = measurePartitions(this.model, this.settings);
    if (compareFigures(before, after) >= 0) return undefined;
    const added = this.blockers().filter(({ cause }) => !this.causesBefore.has(cause));
    const causes = added.length > 0 ? ` Newly in the way: ${listed(added.map(describeCause))}.` : "";
    return `The result suits ${after.target.title} worse: ${describeChange(before, after)}.${causes}`;
  }

  report(): TargetReport {
    const { before } = this;
    const after = measurePartitions(this.model, this.settings);
    return {
      before,
      after,
      headline: `For ${after.target.title}: ${describeChange(before, after)}.`,
      outcome: describeOutcome(after),
      basis: `${describeChecks(after.target)} ${describeSupposed(after)}`.trimEnd(),
      left: this.left(after),
    };
  }

  /** The causes that fixed sizes would cure too are told as one. */
  private left(after: PlanFigures): string[] {
    const plan = planPartitions(this.model, this.settings);
    const all = this.blockers();
    const fixed = all.length > 0 ? this.withFixedSizes(after) : undefined;
    const lasting = all.filter(({ cause }) => !fixed || fixed.remaining.has(cause));
    const shown = lasting.slice(0, listLimit(MAX_CAUSES));
    const [doubt] = objectionsOf(plan).doubts;
    const undecided = counted(after.verdicts["cannot-tell"], "node");
    const dropped = [...groupBy(plan.levels.dropped, ([, reason]) => reason)];
    return [
      fixed &&
        `Dynamic shapes (${counted(nodesOnCpu(after) - nodesOnCpu(fixed.outcome), "node")}). Fit the model at fixed ` +
          `sizes, as with ${quoted(fixed.remedy.flags.slice(-2).join(" "))}.`,
      ...shown.map(
        (blocker) =>
          `${capitalized(describeCause(blocker))}, at ${listed(blocker.nodes.map(quoted), 1)}. ${blocker.advice}`,
      ),
      lasting.length > shown.length && `${counted(lasting.length - shown.length, "lesser cause")}.`,
      doubt && `${undecided} that could not be judged. ${doubt[0].reason}`,
      ...dropped.map(([reason, steps]) => {
        const count = counted(steps.flatMap(([{ nodes }]) => nodes).length, "accepted node");
        return `${count}, because ${describeDrop(reason, plan)}.`;
      }),
    ].filter((line) => typeof line === "string");
  }

  /** What fixing every size would give, if that is better. */
  private withFixedSizes(after: PlanFigures): Trial | undefined {
    const { model, settings } = this;
    const costs = new CostModel(planPartitions(model, settings), settings.dims);
    const trial = new Remedies(model, settings, costs).fixingSizes();
    return trial && nodesOnCpu(trial.outcome) < nodesOnCpu(after) ? trial : undefined;
  }

  private blockers(): Blocker[] {
    const plan = planPartitions(this.model, this.settings);
    return rankBlockers(plan, new CostModel(plan, this.settings.dims), objectionsOf(plan)).map(
      ({ blocker }) => blocker,
    );
  }
}
