import { basename } from "node:path";
import { addedErrors } from "../analysis/validity/added-errors";
import { isSameFile } from "../formats/files/source-file";
import { describeProblems, type ModelFile } from "../formats/load";
import { isReadable, readIfModel } from "../formats/save/neighbours";
import { saveModel } from "../formats/save/save-model";
import type { ParsedText } from "../formats/text/parse-model";
import { printedTextOf } from "../formats/view/base";
import { Storage } from "../formats/view/storage";
import { OutdatedView, parseView, saveView } from "../formats/view/view";
import { UserError } from "../ir/errors";
import { Graph } from "../ir/graph";
import { Model } from "../ir/model";
import { counted } from "../ir/wording";
import type { Range, SaveRefusal } from "../protocol";
import { refuseAddedErrors } from "../passes/result-check";
import { extractModel } from "../rewrite/interface/extract";
import { modelPathOf } from "./document-uri";
import { selectedNodes } from "./cursor-actions";
import { firstToken, locateFinding } from "./locate";
import { type DocumentState, type Environment, followsLinks, Snapshot } from "./snapshot";

export interface SaveRequest {
  readonly path: string;
  readonly text: string;
  /** Saves the text even if it adds errors. */
  readonly force: boolean;
  /** The models that the text may have come from, if it is saved under another name. The likeliest is first. */
  readonly sources: readonly string[];
}

/** A refusal that the user can overcome is no exception, because only an exception's message leaves a worker. */
export type SaveOutcome =
  | { readonly notes: readonly string[]; readonly needsDigests: boolean }
  | { readonly refusal: SaveRefusal; readonly message: string };

class AddsErrors extends UserError {}

/** Saves a view as a binary model. Auto-save sends half-typed text, so a save that would add an error is refused. */
export function saveDocument(request: SaveRequest, environment: Environment): SaveOutcome {
  const { path, text, force, sources } = request;
  let needsDigests = false;
  try {
    const notes = saveView(text, path, new Storage(environment.storage), {
      followsLinks: followsLinks(environment),
      sources,
      approve: force ? undefined : (parsed, onDisk) => approveSave(parsed, onDisk, request, environment),
      deferDigests: () => (needsDigests = true),
    });
    return { notes, needsDigests };
  } catch (error) {
    if (error instanceof AddsErrors) return { refusal: { reason: "adds-errors" }, message: error.message };
    if (error instanceof OutdatedView) return { refusal: { reason: "outdated" }, message: error.message };
    throw error;
  }
}

/** Whether nothing in the text would hold a save back. Nothing is written. */
export function isSavable(request: SaveRequest, environment: Environment): boolean {
  const { path, text } = request;
  const parsed = parseView(text, path, new Storage(environment.storage), { followsLinks: followsLinks(environment) });
  const original = (): Model => originalOf(readIfModel(path), request, environment);
  return parsed.problems.length === 0 && addedErrors(parsed.model, original).length === 0;
}

function approveSave(
  { model, sourceMap, text }: ParsedText,
  onDisk: ModelFile | undefined,
  request: SaveRequest,
  environment: Environment,
): void {
  const errors = addedErrors(model, () => originalOf(onDisk, request, environment)).map((fault) => ({
    message: fault.message,
    start: firstToken(locateFinding(sourceMap, fault)).start,
  }));
  if (errors.length === 0) return;
  const lines = describeProblems(basename(request.path), text, errors);
  throw new AddsErrors(
    `The model was not saved, because its text has ${counted(errors.length, "new error")}.\n${lines}`,
  );
}

/** The model that a save would replace. For a new file, it is the one that the text was made from. */
function originalOf(
  onDisk: ModelFile | undefined,
  { path, text, sources }: SaveRequest,
  environment: Environment,
): Model {
  if (onDisk && isReadable(onDisk)) return onDisk.model;
  const storage = new Storage(environment.storage);
  const printed = printedTextOf(text, storage);
  if (printed !== undefined)
    return parseView(printed, path, storage, { followsLinks: followsLinks(environment), sources }).model;
  const [source] = sources;
  return (source === undefined ? undefined : readIfModel(source)?.model) ?? new Model(new Graph());
}

/** Saves the nodes in `range` as a model of their own, and gives the notes for the user. */
export function extractSelection(state: DocumentState, range: Range, path: string): readonly string[] {
  const snapshot = new Snapshot(state).whole();
  const ownPath = modelPathOf(state.uri);
  if (ownPath !== undefined && isSameFile(path, ownPath)) {
    throw new UserError("The extracted model needs a name other than this model's.");
  }
  const extracted = extractModel(snapshot.model, selectedNodes(snapshot, snapshot.spanOf(range)));
  refuseAddedErrors(extracted, () => snapshot.model, `${basename(path)} was not written.`);
  return saveModel(extracted, path).notes;
}
