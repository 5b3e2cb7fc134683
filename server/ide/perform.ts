// Runs an action on a copy of a document's model. Previews, verifying and edits all start from that one run.
import { parse } from "valibot";
import { digestOfText } from "../formats/files/text-digest";
import { TensorsAsRead } from "../formats/tensors-as-read";
import { Storage } from "../formats/view/storage";
import type { ChangeLog } from "../ir/change-log";
import { UserError } from "../ir/errors";
import { type ActionRef, FIT_SOURCE, PIPELINE_SOURCE, STEPS_SOURCE } from "../protocol";
import { defaultSettings } from "../passes/options/shared";
import { readRecipe } from "../passes/recipes/file";
import { PlanStore } from "../passes/recipes/plan-tensors";
import { defaultRecipe, fitRecipe, mapSteps, type Recipe, stepsOf } from "../passes/recipes/recipe";
import { RECIPE_VERSION, recipeSchemas } from "../passes/recipes/schema";
import { passNamed } from "../passes/registry";
import {
  editorForPasses,
  requireSoundStructure,
  type Run,
  type RunOptions,
  runRecipe,
  type RunSettings,
} from "../passes/run";
import { runSettingsOf } from "./run-settings";
import { type DocumentState, Snapshot } from "./snapshot";

export interface ActionRequest extends Pick<RunOptions, "onProgress"> {
  readonly state: DocumentState;
  readonly action: ActionRef;
  /** Equal for the requests that may share one run. */
  readonly id?: string | undefined;
  /** What an earlier run of this action on this text did. It holds the plans, so none is made again. */
  readonly replay?: Recipe | undefined;
  /** For an action that redoes another: the document's present text. `state` has the text before that other action. */
  readonly replaces?: string | undefined;
}

/** An action that is about to run. */
export interface Prepared extends Pick<RunOptions, "onProgress" | "ownsPlans"> {
  readonly snapshot: Snapshot;
  readonly recipe: Recipe;
  readonly settings: RunSettings;
}

/** The snapshot's model is the result now, so the snapshot serves only for positions in the text. */
export interface Performed {
  readonly snapshot: Snapshot;
  readonly log: ChangeLog;
  readonly run: Run;
  /** The run's own, as plain data for the document's session. */
  readonly replay: Recipe;
  readonly tensorsAsRead: TensorsAsRead;
}

/** Recognizes a text. The length rules out nearly every other one at no cost. */
export interface Fingerprint {
  readonly length: number;
  readonly digest: string;
}

export function fingerprintOf(text: string): Fingerprint {
  return { length: text.length, digest: digestOfText(text) };
}

function recipeOf(action: ActionRef): Recipe {
  const { source, recipe: path, steps, options, key, changesInterface, fits, leftOut = [] } = action;
  const selection = key === undefined ? undefined : { findings: [key] };
  const step = { pass: source, options, selection, changesInterface };
  const named = source === PIPELINE_SOURCE ? defaultRecipe : [FIT_SOURCE, STEPS_SOURCE].includes(source) ? [] : [step];
  const first = steps
    ? [...parse(recipeSchemas().file, { version: RECIPE_VERSION, passes: steps }).passes, ...named]
    : named;
  const own = fits === undefined ? first : [...first, ...fitRecipe({ target: fits })];
  const recipe = path === undefined ? own : readRecipe(path);
  if (leftOut.length === 0) return recipe;
  // The passes themselves leave a place out. No edit is ever cut apart, so the result is as sound as any.
  return mapSteps(recipe, (step) => {
    const places = [step.selection?.except ?? { names: [], keys: [] }, ...leftOut];
    const except = { names: places.flatMap(({ names }) => names), keys: places.flatMap(({ keys = [] }) => keys) };
    return { ...step, selection: { ...step.selection, except } };
  });
}

function withPicks(recipe: Recipe, { source, picks }: ActionRef): Recipe {
  if (!picks) return recipe;
  return mapSteps(recipe, (step) =>
    step.pass === source ? { ...step, options: { ...step.options, ...picks } } : step,
  );
}

export const planStoreOf = ({ environment }: DocumentState): PlanStore =>
  new PlanStore(new Storage(environment.storage));

/** Refuses a model on which the action cannot be trusted. */
export function prepare({ state, action, replay, onProgress }: ActionRequest): Prepared {
  const recipe = withPicks(replay ? planStoreOf(state).load(replay) : recipeOf(action), action);
  const snapshot = new Snapshot(state);
  if (snapshot.hasSyntaxErrors) throw new UserError("The text has syntax errors. Fix those first.");
  const [first] = stepsOf(recipe);
  if (first && !passNamed(first.pass).mendsFaults) requireSoundStructure(snapshot.model, "This");
  // A recipe's file gives the same result for everyone, whatever their settings.
  const { keep, dataFile } = snapshot.settings;
  const settings = action.recipe === undefined ? snapshot.settings : { ...defaultSettings, keep, dataFile };
  const { runtime, inputs } = runSettingsOf(state);
  const runs = { runtime, inputs, drawsCharts: true };
  return { snapshot, recipe, settings: { ...settings, runs }, onProgress, ownsPlans: action.recipe === undefined };
}

export async function perform({ snapshot, recipe, ...options }: Prepared): Promise<Performed> {
  const editor = editorForPasses(snapshot.model);
  const tensorsAsRead = new TensorsAsRead(snapshot.model);
  const original = (): Snapshot["model"] => new Snapshot(snapshot.state).model;
  const run = await runRecipe(editor, recipe, {
    ...options,
    name: "This",
    original,
    allowsMiss: true,
    refusal: "The action was not applied.",
  });
  return { snapshot, log: editor.log, run, replay: planStoreOf(snapshot.state).store(run.replay), tensorsAsRead };
}
