import { gainBetween, sizeOf } from "../analysis/size";
import type { Locate } from "../draw/sketch";
import { textChanges } from "../formats/text/text-changes";
import type { ChangeLog } from "../ir/change-log";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import { Node } from "../ir/node";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { describeGain } from "../ir/wording";
import type { ActionRef, Preview, TextEdit } from "../messages";
import { passNamed } from "../passes/registry";
import { editorForPasses, runDefaultPipeline } from "../passes/run";
import { validity } from "../passes/validity";
import { illustratorFor } from "./illustrations";
import { applyInterfaceAction, INTERFACE_SOURCE } from "./interface-actions";
import { locateDefinition } from "./locate";
import { PIPELINE_SOURCE } from "./pipeline";
import { type DocumentState, Snapshot } from "./snapshot";

/** Carries out an action on the snapshot's own model, which spends the snapshot. */
export function carryOut(
  snapshot: Snapshot,
  action: ActionRef,
  editor = editorFor(snapshot, action),
): { log: ChangeLog; notes: string[] } {
  const { source, key } = action;
  const notes: string[] = [];
  const settings = { ...snapshot.settings, note: (note: string) => void notes.push(note) };
  const isFix = source === validity.codes.source;
  if (source === INTERFACE_SOURCE) applyInterfaceAction(editor, action);
  else if (source === PIPELINE_SOURCE) runDefaultPipeline(editor, settings);
  else (isFix ? validity : passNamed(source)).apply(editor, key === undefined ? "all" : new Set([key]), settings);
  return { log: editor.log, notes };
}

/** Refuses a model on which the action cannot be trusted. */
function editorFor({ model, hasSyntaxErrors }: Snapshot, { source }: ActionRef): Editor {
  if (hasSyntaxErrors) throw new UserError("The text has syntax errors. Fix those first.");
  return source === validity.codes.source ? new Editor(model) : editorForPasses(model, "This");
}

function editsOf(snapshot: Snapshot, log: ChangeLog): TextEdit[] {
  const changes = textChanges(snapshot.parsed, log, snapshot.dialect);
  return changes.map((change) => ({ range: snapshot.rangeOf(change), newText: change.text }));
}

export function editsFor(state: DocumentState, action: ActionRef): { edits: TextEdit[]; notes: string[] } {
  const snapshot = new Snapshot(state);
  const { log, notes } = carryOut(snapshot, action);
  return { edits: editsOf(snapshot, log), notes };
}

export function previewOf(state: DocumentState, action: ActionRef): Preview {
  const snapshot = new Snapshot(state);
  const editor = editorFor(snapshot, action);
  const illustrate = illustratorFor(action.source)(snapshot, action, locator(snapshot));
  const before = sizeOf(snapshot.model);
  const { log, notes } = carryOut(snapshot, action, editor);
  const { comparison, charts, gain } = illustrate(log);
  const edits = editsOf(snapshot, log);
  if (edits.length === 0 && notes.length === 0) notes.push("This leaves the model as it is.");
  return {
    title: action.title,
    gain: describeGain({ ...gainBetween(before, sizeOf(snapshot.model)), ...gain }),
    comparison: { ...comparison, notes: [...notes, ...comparison.notes] },
    charts,
    edits,
  };
}

/** Must be made before the edit, which cuts values loose from their definitions. */
function locator(snapshot: Snapshot): Locate {
  const { model, sourceMap } = snapshot;
  const values = allGraphs(model).flatMap(valuesDefinedIn);
  const definitions = new Map(values.map((value) => [value, locateDefinition(sourceMap, value)?.token]));
  return (item) => {
    const span = item instanceof Node ? sourceMap.nodes.get(item) : definitions.get(item);
    return span && snapshot.rangeOf(span);
  };
}
