import { basename } from "node:path";
import { checkStructure } from "../analysis/validity/structure";
import { describeProblems } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { Storage } from "../formats/view/storage";
import { saveView } from "../formats/view/view";
import { UserError } from "../ir/errors";
import type { Range } from "../messages";
import { extractModel } from "../rewrite/interface/extract";
import { modelPathOf } from "./document-uri";
import { selectedNodes } from "./interface-actions";
import { locateFinding } from "./locate";
import { type DocumentState, Snapshot } from "./snapshot";

/**
 * Saves a view as a binary model, and gives the notes for the user. Auto-save sends half-typed text, so a name that
 * leads nowhere holds the save back, as a syntax error does.
 */
export function saveDocument(text: string, path: string, storage: string): readonly string[] {
  return saveView(text, path, new Storage(storage), ({ model, sourceMap }) => {
    const errors = checkStructure(model)
      .filter(({ severity }) => severity === "error")
      .map((fault) => ({
        message: fault.message,
        start: locateFinding(sourceMap, fault).subjects[0]?.token.start ?? 0,
      }));
    return errors.length > 0 ? describeProblems(basename(path), text, errors) : undefined;
  });
}

/** Saves the nodes in `range` as a model of their own, and gives the notes for the user. */
export function extractSelection(state: DocumentState, range: Range, path: string): readonly string[] {
  const snapshot = new Snapshot(state).whole();
  if (path === modelPathOf(state.uri)) throw new UserError("The extracted model needs a name other than this model's.");
  return saveModel(extractModel(snapshot.model, selectedNodes(snapshot, snapshot.spanOf(range))), path).notes;
}
