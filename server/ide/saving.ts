import { basename } from "node:path";
import { checkStructure } from "../analysis/validity/structure";
import { describeProblems } from "../formats/load";
import { Storage } from "../formats/view/storage";
import { saveView } from "../formats/view/view";
import { locateFinding } from "./locate";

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
