// The level that each unit has got, and why.
import { required } from "../../ir/errors";
import { groupBy } from "../../ir/group-by";
import { capitalized, percent, quoted } from "../../ir/wording";
import type { Accuracy } from "../result";
import type { BudgetCode } from "./codes";
import { type Cause, type PlannedUnit, pointOf, stepAt } from "./plan";
import type { Level } from "./units";

export interface Reason {
  readonly code: BudgetCode;
  /** Such as "it reaches 1.2e6 on 003.npz, and float16 ends at 65,504". */
  readonly clause: string;
  /** A sentence that explains the harm. */
  readonly evidence?: string | undefined;
}

export interface Outcome {
  readonly unit: PlannedUnit;
  readonly keysAfter: readonly string[];
  readonly level: Level;
  /** Its estimated share of the error if no unit had got any care for the budget. */
  readonly harm: number;
  /** Whether its values rule its lowest level out. */
  readonly isBarred: boolean;
  /** Absent if it simply has its lowest level. */
  readonly reason?: Reason | undefined;
}

const CODES: Record<Cause, BudgetCode> = {
  demanded: "precision-required",
  measured: "precision-for-range",
  "forced-high": "precision-forced",
  "forced-low": "precision-forced",
};

/** In the order of the plan's units. */
export function outcomesOf(accuracy: Accuracy): Outcome[] {
  const { plan } = accuracy;
  const levels = new Map(plan.levels.map((level) => [level.id, level]));
  return accuracy.units.map(({ unit: index, step, keysAfter }) => {
    const unit = required(plan.units[index], "a planned unit");
    const levelAt = (at: number): Level => required(levels.get(unit.levels[at] ?? ""), "a unit's level");
    const planned = stepAt(pointOf(accuracy), index);
    const cause = step === planned ? unit.cause : step > planned ? "forced-high" : "forced-low";
    const reason = step > 0 && step === planned ? forBudget(unit, levelAt(0)) : cause && forCause(unit, cause);
    return { unit, keysAfter, level: levelAt(step), harm: unit.harm, isBarred: unit.cause === "measured", reason };
  });
}

function forBudget({ reason, harm }: PlannedUnit, lowest: Level): Reason {
  const share =
    harm < 0.001 ? "under 0.1%" : harm > 0.95 ? "nearly all" : `about ${percent(Number(harm.toPrecision(2)))}`;
  const clause = `as ${lowest.label} it would cause ${share} of the error`;
  return { code: "precision-for-budget", clause, evidence: reason && `${capitalized(reason)}.` };
}

function forCause({ reason }: PlannedUnit, cause: Cause): Reason {
  const forced = `it is forced to${reason === undefined ? "" : `, though ${reason}`}`;
  return { code: CODES[cause], clause: cause.startsWith("forced") ? forced : (reason ?? "") };
}

/** The headline of a unit's diagnostic. */
export function describeReason({ unit, level, reason }: Explained): string {
  return `${quoted(unit.operator)} ${level.isFull ? "stays" : "gets"} ${level.label}: ${reason.clause}.`;
}

export const withEvidence = (sentence: string, { evidence }: Reason): string =>
  evidence === undefined ? sentence : `${sentence} ${evidence}`;

export type Explained = Outcome & { readonly reason: Reason };

/** The units that have a reason, with like ones together, and the most harmful first. */
export function explainedGroups(outcomes: readonly Outcome[]): [Explained, ...Explained[]][] {
  const explained = outcomes.filter((each): each is Explained => each.reason !== undefined);
  const byHarm = explained.sort((a, b) => Number(b.isBarred) - Number(a.isBarred) || b.harm - a.harm);
  return [...groupBy(byHarm, ({ unit, level, reason }) => `${reason.code} ${level.id} ${unit.operator}`).values()];
}

/** How many nodes have each level that any has, by rising care. */
export function levelCounts({ plan }: Accuracy, outcomes: readonly Outcome[]): { level: Level; nodes: number }[] {
  const byLevel = groupBy(outcomes, ({ level }) => level.id);
  return plan.levels.flatMap((level) => {
    const nodes = byLevel.get(level.id)?.reduce((sum, { unit }) => sum + unit.keys.length, 0);
    return nodes === undefined ? [] : { level, nodes };
  });
}
