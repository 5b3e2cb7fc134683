// What a run of passes has done, as `optimize --format json` and scripts get it.
import { type ModelSize, sizeOf } from "../analysis/size";
import { groupBy } from "../ir/group-by";
import type { Model } from "../ir/model";
import { operatorName } from "../ir/node";
import { allNodes } from "../ir/walk";
import { eitherOf, quoted } from "../ir/wording";
import type { Budget } from "../measure/verify/report";
import { pointOf } from "../passes/budget/plan";
import { describeReason, explainedGroups, levelCounts, outcomesOf, withEvidence } from "../passes/budget/reasons";
import { lowestFigures } from "../passes/budget/shortfall";
import { caveatsOf } from "../passes/budget/wording";
import { hasBudget } from "../passes/pass";
import { passes } from "../passes/registry";
import type { Accuracy } from "../passes/result";
import type { Run } from "../passes/run";
import type * as Api from "./graphwright";

export interface Tally extends ModelSize {
  readonly operators: ReadonlyMap<string, number>;
}

export function tallyOf(model: Model): Tally {
  const operators = [...groupBy(allNodes(model), operatorName)].map(([name, nodes]) => [name, nodes.length] as const);
  return { ...sizeOf(model), operators: new Map(operators) };
}

export function sizeReport({ nodes, initializers, bytes, operators }: Tally): Api.Size {
  return { nodes, initializers, tensorBytes: bytes, operators: Object.fromEntries(operators) };
}

/** The command's JSON has further fields, which the API's types do not promise. */
type Extended<Promised> = Promised & Readonly<Record<string, unknown>>;

export function reportOf({
  results,
  measured,
  targetReports,
}: Run): Extended<Pick<Api.OptimizeResult, "accuracy" | "passes">> {
  const targets = targetReports.map(({ before, after, left }) => ({ before, after, left }));
  return {
    accuracy: measured && accuracyJson(measured.pass, measured.accuracy),
    passes: results.map(({ pass, changes, result: { notes = [], figures = {} } }) => ({
      pass: pass.id,
      changes,
      notes,
      figures,
    })),
    ...(targets.length > 0 && { targets }),
  };
}

export interface VerifyChoice extends Budget {
  readonly verify?: boolean | undefined;
  readonly inputs?: readonly string[] | undefined;
}

/** Samples are there to be run. A pass that has just measured on them has done that. */
export function wantsVerification({ measured }: Run, { verify, inputs = [] }: VerifyChoice): boolean {
  return verify ?? (inputs.length > 0 && (!measured || measured.accuracy.isReplayed === true));
}

export function notesOnBudget(run: Run, choice: VerifyChoice): string[] {
  if (run.measured || wantsVerification(run, choice) || (choice.minSqnr ?? choice.minTop1) === undefined) return [];
  const names = eitherOf(passes.filter(hasBudget).map(({ id }) => quoted(id)));
  return [`No pass of this run has spent the budget. To spend it, name ${names} in --passes.`];
}

function accuracyJson(pass: string, accuracy: Accuracy): Extended<Api.Accuracy> {
  const { plan, budget, isMet, isOutdated, isReplayed = false } = accuracy;
  const { error } = pointOf(accuracy);
  const { runtime, isGenerated, fitted, judged, isHeldOut } = plan.basis;
  const outcomes = outcomesOf(accuracy);
  return {
    pass,
    ...lowestFigures(error, budget),
    budget,
    met: isMet,
    measured: isOutdated ? "another model" : isReplayed ? "by the recipe" : "now",
    worstSample: { name: error.worst.sample, sqnr: error.worst.sqnr },
    outputs: error.outputs,
    inputs: isGenerated ? "generated" : "samples",
    samples: { fitted, judged, heldOut: isHeldOut },
    runtime: runtime.name,
    runtimeVersion: runtime.version,
    notes: [...plan.notes, ...caveatsOf(accuracy)],
    levels: Object.fromEntries(levelCounts(accuracy, outcomes).map(({ level, nodes }) => [level.label, nodes])),
    reasons: explainedGroups(outcomes)
      .flat()
      .map((outcome) => {
        const { unit, level, harm, reason } = outcome;
        const message = withEvidence(describeReason(outcome), reason);
        return { node: unit.name, operator: unit.operator, level: level.label, harm, code: reason.code, message };
      }),
    candidates: plan.points.map((point, index) => {
      const { kept, bytes, time } = point;
      return { ...lowestFigures(point.error, budget), kept, bytes, time, chosen: index === accuracy.point };
    }),
  };
}
