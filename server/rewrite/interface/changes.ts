import type { Editor } from "../../ir/editor";
import { permutePort, renamePorts, retypePort } from "./convert-ports";
import { addHead } from "./heads";
import { normalizeInput } from "./normalize";
import { type InterfaceChange, recordChange } from "./record";

/** Without `folds`, it only puts nodes around the model, which is how `verify` makes a source take a result's inputs. */
export function carryOut(editor: Editor, change: InterfaceChange, folds: boolean): string[] {
  switch (change.kind) {
    case "rename":
      return renamePorts(editor, change);
    case "retype":
      return retypePort(editor, change);
    case "layout":
      return permutePort(editor, change);
    case "normalize":
      return normalizeInput(editor, change, folds);
    case "head":
      return [addHead(editor, change).note];
    case "fix":
      return [];
  }
}

/** Carries the change out and records it in the model. It gives notes for the user. */
export function changeInterface(editor: Editor, change: InterfaceChange): string[] {
  const notes = carryOut(editor, change, true);
  recordChange(editor, change);
  return notes;
}
