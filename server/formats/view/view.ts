import { basename } from "node:path";
import { unlessUserError, UserError } from "../../ir/errors";
import { describeProblems, type ModelFile, readModelFile, unreadable } from "../load";
import { notesOnComments } from "../save/model-body";
import { readIfModel } from "../save/neighbours";
import { saveModel } from "../save/save-model";
import { byIds, type Dialect, viewDialect } from "../text/dialect";
import type { ParseCache } from "../text/parse-cache";
import { type ParsedText, parseModel } from "../text/parse-model";
import { digestRanges, tensorRangesOf, undigestedBytes } from "./digests";
import { recordMoves } from "./places";
import { printView, versionOf } from "./print-view";
import type { Storage } from "./storage";
import { hasComments } from "./tokens";
import { ViewIds } from "./view-ids";

/** Up to this many bytes of tensors are digested before an open or a save returns, which takes about 0.1 s. */
const PROMPT_DIGEST_BYTES = 128 << 20;

const COMMENTS_NOTE =
  "The saved model does not have your `#` comments, so they last only until this tab is closed or reloaded. " +
  "To keep a remark, write it in the model's `doc_string`.";

export interface ParsedView extends ParsedText {
  /** Prints parts of this model with the ids that the text has for them. */
  readonly dialect: Dialect;
  readonly ids: ViewIds;
}

export interface ViewOptions {
  readonly followsLinks?: boolean;
  /** The models that the text may have come from, when it is saved under another name. */
  readonly sources?: readonly string[];
}

export interface SaveViewOptions extends ViewOptions {
  /** Has the last word on a model that parsed, by throwing. `onDisk` is the model that is at the path now. */
  readonly approve?: ((parsed: ParsedText, onDisk: ModelFile | undefined) => void) | undefined;
  readonly deferDigests?: () => void;
}

/** The text cannot be saved until its edits are carried over to the model that is on disk now. */
export class OutdatedView extends UserError {}

export interface OpenViewOptions {
  /** If given, a large model's tensors are not read, and the caller is told to run `digestModel` later. */
  readonly deferDigests?: () => void;
  /** A view with which the new one is to be merged, and whose version it therefore gets. */
  readonly like?: string;
}

export function openView(
  path: string,
  storage: Storage,
  followsLinks: boolean,
  { deferDigests, like }: OpenViewOptions = {},
): string {
  const loaded = readModelFile(path, followsLinks);
  const { file, parsed } = loaded;
  if (parsed?.problems.some(({ code }) => code === "syntax-error")) throw unreadable(basename(path), file, parsed);
  const text = printView(loaded, storage, like === undefined ? {} : { version: versionOf(like) });
  digestModel(loaded, storage, deferDigests);
  return text;
}

/** Records what the model's tensors hold, so that its view finds them again after another program rewrites its files. */
export function digestModel(loaded: ModelFile, storage: Storage, defer?: () => void): void {
  const ranges = tensorRangesOf(loaded);
  if (defer && undigestedBytes(storage, ranges) > PROMPT_DIGEST_BYTES) return defer();
  // The view works without digests. A file that cannot be read is reported by whatever needs its bytes.
  unlessUserError(() => digestRanges(storage, ranges));
}

export function parseView(
  text: string,
  path: string | undefined,
  storage: Storage,
  { followsLinks = false, sources = [] }: ViewOptions = {},
  cache?: ParseCache,
): ParsedView {
  const ids = new ViewIds(storage, path === undefined ? sources : [path, ...sources], followsLinks);
  return { ...parseModel(text, { folder: undefined, ids }, cache), dialect: viewDialect(byIds(ids)), ids };
}

/** Writes the binary model that a view's text stands for, and gives the notes for the user. */
export function saveView(
  text: string,
  path: string,
  storage: Storage,
  options: SaveViewOptions = {},
): readonly string[] {
  // A save reads four models. Each step is a function of its own, so that only two are in memory at a time.
  const notes = writeView(text, path, storage, options);
  if (!notes) return [];
  const saved = readIfModel(path);
  if (saved) digestModel(saved, storage, options.deferDigests);
  return [...notes, ...(hasComments(text) ? [COMMENTS_NOTE] : [])];
}

/** Gives the notes, or nothing if the file says what the text does already. */
function writeView(text: string, path: string, storage: Storage, options: SaveViewOptions): string[] | undefined {
  const approved = approvedView(text, path, storage, options);
  if (!approved) return undefined;
  const { model, ids } = approved;
  const { notes } = saveModel(model, path, { beforeReplacing: (replacement) => recordMoves(storage, replacement) });
  ids.pinMendedData();
  return [...notes, ...approved.notes];
}

function approvedView(
  text: string,
  path: string,
  storage: Storage,
  options: SaveViewOptions,
): (Pick<ParsedView, "model" | "ids"> & { notes: string[] }) | undefined {
  const onDisk = readIfModel(path);
  if (onDisk && printView(onDisk, undefined, { version: versionOf(text) }) === text.replaceAll("\r\n", "\n"))
    return undefined;

  const parsed = parseView(text, path, storage, options);
  if (parsed.problems.length > 0) {
    const errors = describeProblems(basename(path), text, parsed.problems);
    if (parsed.ids.isOutdated)
      throw new OutdatedView(`The model was not saved, because its files have changed.\n${errors}`);
    throw new UserError(`The model was not saved, because its text has errors.\n${errors}`);
  }
  options.approve?.(parsed, onDisk);
  return { model: parsed.model, ids: parsed.ids, notes: notesOnComments(onDisk) };
}
