import { basename } from "node:path";
import { UserError } from "../../ir/errors";
import { describeProblems, readModelFile, unreadable } from "../load";
import { notesOnComments } from "../save/model-body";
import { readIfModel } from "../save/neighbours";
import { saveModel } from "../save/save-model";
import { type Dialect, viewDialect } from "../text/dialect";
import { type ParsedText, parseModel } from "../text/parse-model";
import { recordMoves } from "./places";
import { printView } from "./print-view";
import type { Storage } from "./storage";
import { ViewIds } from "./view-ids";

export function openView(path: string, storage: Storage, trusted: boolean): string {
  const loaded = readModelFile(path, trusted);
  const { file, parsed } = loaded;
  if (parsed?.problems.some(({ code }) => code === "syntax-error")) throw unreadable(basename(path), file, parsed);
  return printView(loaded, storage);
}

/** `dialect` prints parts of this model with the ids that the text has for them. */
export function parseView(text: string, path: string | undefined, storage: Storage): ParsedText & { dialect: Dialect } {
  const ids = new ViewIds(storage, path);
  return { ...parseModel(text, { folder: undefined, ids }), dialect: viewDialect(ids) };
}

/**
 * Writes the binary model that a view's text stands for, and gives the notes for the user.
 * `objections` has the last word on a model that parsed, as lines of an error message.
 */
export function saveView(
  text: string,
  path: string,
  storage: Storage,
  objections: (parsed: ParsedText) => string | undefined = () => undefined,
): readonly string[] {
  const onDisk = readIfModel(path);
  if (onDisk && printView(onDisk) === text.replaceAll("\r\n", "\n")) return [];

  const parsed = parseView(text, path, storage);
  const errors =
    parsed.problems.length > 0 ? describeProblems(basename(path), text, parsed.problems) : objections(parsed);
  if (errors !== undefined) throw new UserError(`The model was not saved, because its text has errors.\n${errors}`);
  const { notes } = saveModel(parsed.model, path, {
    beforeReplacing: (replacement) => recordMoves(storage, replacement),
  });
  return [...notes, ...notesOnComments(onDisk)];
}
