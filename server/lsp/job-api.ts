import { getHeapStatistics } from "node:v8";
import { loadWithoutData, readModelFile } from "../formats/load";
import { tidyStorage } from "../formats/view/leases";
import { keepSpare } from "../formats/view/places";
import { printPlainView } from "../formats/view/print-plain";
import { Storage } from "../formats/view/storage";
import { digestModel, openView } from "../formats/view/view";
import { acceleratorReport, builtInTargets, exportDocumentParts } from "../ide/accelerator";
import { sizesForFit } from "../ide/fit-actions";
import { inspectDocument } from "../ide/inspection";
import { type PairSource, withModels } from "../ide/model-pair";
import type { ActionRequest } from "../ide/perform";
import { drawPlaces, editsFor, forgetRun, previewOf } from "../ide/preview";
import { profileDocument, saveTrace } from "../ide/profile";
import { ruleFromSelection } from "../ide/rule-from-selection";
import { runDocument } from "../ide/run";
import { extractSelection, isSavable, saveDocument } from "../ide/saving";
import { type DocumentState, type Environment, followsLinks, Snapshot } from "../ide/snapshot";
import { speedupReport } from "../ide/speedup";
import { tuneDocument } from "../ide/tuning";
import { compareValuesOf, type ValueSubjects } from "../ide/value-errors";
import { countSamples, verifyAction, verifyDocument, verifyModels } from "../ide/verification";
import { carryEditsOver, editsForViewFix } from "../ide/view-fixes";
import { writeRecipe } from "../passes/recipes/file";
import { PlanStore } from "../passes/recipes/plan-tensors";
import type { Recipe } from "../passes/recipes/recipe";
import type { TuneGoal } from "../protocol";
import { reportProgress } from "./threads";

/** Beside a large document, an idle worker's memory past this is worth more than the run that it keeps. */
const MAX_IDLE_HEAP_BYTES = 100e6;

/** A function cannot be sent to a worker, so the worker adds it to the request. */
function reporting<Rest extends unknown[], Result>(
  job: (request: ActionRequest, ...rest: Rest) => Result,
): (request: ActionRequest, ...rest: Rest) => Result {
  return (request, ...rest) => job({ ...request, onProgress: reportProgress }, ...rest);
}

/** Work that may take long. Each call has a worker to itself, and relies on nothing that an earlier one left there. */
export const jobApi = {
  openModel(path: string, environment: Environment) {
    let needsDigests = false;
    const deferDigests = (): void => void (needsDigests = true);
    const text = openView(path, new Storage(environment.storage), followsLinks(environment), { deferDigests });
    return { text, needsDigests };
  },
  printModel: (path: string) => printPlainView(loadWithoutData(path).model),
  digestModel: (path: string, environment: Environment) =>
    digestModel(readModelFile(path, followsLinks(environment)), new Storage(environment.storage)),
  saveModel: saveDocument,
  isSavable,
  carryEditsOver,
  keepSpare: (path: string, storage: string) => keepSpare(new Storage(storage), path),
  inspect: (state: DocumentState) => inspectDocument(new Snapshot(state)),
  editsFor: reporting(editsFor),
  editsForViewFix,
  previewOf: reporting(previewOf),
  drawPlaces: reporting(drawPlaces),
  verifyAction: reporting(verifyAction),
  verifyDocument: (state: DocumentState, inputs: string | undefined, budget: string | undefined) =>
    verifyDocument(state, inputs, budget, reportProgress),
  verifyPair: (source: PairSource, budget: string | undefined) =>
    withModels(source, reportProgress, (models) => verifyModels(models, budget)),
  profileDocument: (state: DocumentState) => profileDocument(state, reportProgress),
  saveTrace,
  tuneDocument: (state: DocumentState, goal: TuneGoal) => tuneDocument(state, goal, reportProgress),
  sizesForFit: (state: DocumentState, target: string) => sizesForFit(new Snapshot(state).whole(), target),
  measurePair: (source: PairSource) => withModels(source, reportProgress, speedupReport),
  compareValues: (source: PairSource, subjects: ValueSubjects) =>
    withModels(source, reportProgress, (models) => compareValuesOf(models, subjects)),
  countSamples,
  runDocument: (state: DocumentState, sample: number | undefined) => runDocument(state, sample, reportProgress),
  writeRecipe: (path: string, recipe: Recipe, storage: string) =>
    writeRecipe(path, new PlanStore(new Storage(storage)).load(recipe)),
  extractSelection,
  ruleFromSelection,
  builtInTargets,
  acceleratorReport,
  exportDocumentParts,
  tidyStorage: (storage: string) => tidyStorage(new Storage(storage)),
};

export function releaseMemory(): void {
  if (getHeapStatistics().used_heap_size > MAX_IDLE_HEAP_BYTES) forgetRun();
}
