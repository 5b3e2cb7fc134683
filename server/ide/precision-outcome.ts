// What a document's session keeps of a run with a budget, so that its reasons show before and after Apply.
import { type StoredMeasurements, storeMeasurement } from "../measure/measurements";
import type { ActionRef } from "../protocol";
import type { Run } from "../passes/run";
import { precisionKind } from "./measured/precision";
import type { Snapshot } from "./snapshot";

/** The action that plans the same again, unless a recipe's file has chosen the passes. */
export function replannable(action: ActionRef): ActionRef | undefined {
  return action.recipe === undefined ? { ...action, picks: undefined } : undefined;
}

/** The measurement for `document`, which is the model before the run or, if `isApplied`, its result. */
export function precisionOf(run: Run, action: ActionRef, document: Snapshot, isApplied: boolean): StoredMeasurements {
  if (!run.measured) return {};
  const { pass, accuracy } = run.measured;
  const again = replannable({ ...action, redoes: undefined });
  return storeMeasurement(precisionKind, { pass, accuracy, action: again, isApplied }, document.measurementKey);
}
