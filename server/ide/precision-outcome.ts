// What a document's session keeps of a run with a budget, so that its reasons show before and after Apply.
import { sizeOf } from "../analysis/size";
import { type StoredMeasurements, storeMeasurement } from "../measure/measurements";
import type { ActionRef } from "../protocol";
import type { Run } from "../passes/run";
import { type BudgetIllustration, illustrateBudget } from "./illustrations/budget";
import { precisionKind } from "./measured/precision";
import { runsKey } from "./measurement-key";
import type { ActionRequest, Performed } from "./perform";
import { runSettingsOf } from "./run-settings";
import { Snapshot } from "./snapshot";

/** The action that plans the same again, unless a recipe's file has chosen the passes. */
function replannable(action: ActionRef): ActionRef | undefined {
  return action.recipe === undefined ? { ...action, picks: undefined } : undefined;
}

/** The measurement for `document`, which is the model before the run or, if `isApplied`, its result. */
export function precisionOf(run: Run, action: ActionRef, document: Snapshot, isApplied: boolean): StoredMeasurements {
  if (!run.measured) return {};
  const { pass, accuracy } = run.measured;
  const again = replannable({ ...action, redoes: undefined });
  return storeMeasurement(precisionKind, { pass, accuracy, action: again, isApplied }, document.measurementKey);
}

export interface Trade extends BudgetIllustration {
  /** For the session: what the present text is to show, and the key of the samples that the plan rests on. */
  readonly kept: { readonly measurements: StoredMeasurements | undefined; readonly runs: string };
}

/** For the preview of a run, if it has spent a budget. */
export function tradeOf({ state, action, replaces }: ActionRequest, { run, snapshot }: Performed): Trade | undefined {
  if (!run.measured) return undefined;
  const original = new Snapshot(state);
  const document = replaces === undefined ? original : new Snapshot({ ...state, text: replaces });
  const { bytes } = sizeOf(snapshot.model);
  const measurements = document === original ? precisionOf(run, action, original, false) : undefined;
  return {
    ...illustrateBudget({ accuracy: run.measured.accuracy, original, document, bytes, action: replannable(action) }),
    kept: { measurements, runs: runsKey(runSettingsOf(state)) },
  };
}
