import { gainBetween, sizeOf } from "../analysis/size";
import { drawComparison } from "../draw/comparison";
import { textChanges } from "../formats/text/text-changes";
import type { ChangeLog } from "../ir/change-log";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { describeGain } from "../ir/wording";
import type { ActionRef, Preview, Range, TextEdit } from "../messages";
import { passNamed } from "../passes/registry";
import { editorForPasses } from "../passes/run";
import { validity } from "../passes/validity";
import { applyInterfaceAction, INTERFACE_SOURCE } from "./interface-actions";
import { locateDefinition } from "./locate";
import { type DocumentState, Snapshot } from "./snapshot";

/** Carries out an action on the snapshot's own model, which spends the snapshot. */
export function carryOut(snapshot: Snapshot, action: ActionRef): { log: ChangeLog; notes: string[] } {
  const { source, key } = action;
  if (snapshot.hasSyntaxErrors) throw new UserError("The text has syntax errors. Fix those first.");
  const notes: string[] = [];
  const settings = { ...snapshot.settings, note: (note: string) => void notes.push(note) };
  const isFix = source === validity.codes.source;
  const editor = isFix ? new Editor(snapshot.model) : editorForPasses(snapshot.model, "This");
  if (source === INTERFACE_SOURCE) applyInterfaceAction(editor, action);
  else (isFix ? validity : passNamed(source)).apply(editor, key === undefined ? "all" : new Set([key]), settings);
  return { log: editor.log, notes };
}

function editsOf(snapshot: Snapshot, log: ChangeLog): TextEdit[] {
  const changes = textChanges(snapshot.parsed, log, snapshot.dialect);
  return changes.map((change) => ({ range: snapshot.rangeOf(change), newText: change.text }));
}

export function editsFor(state: DocumentState, action: ActionRef): TextEdit[] {
  const snapshot = new Snapshot(state);
  return editsOf(snapshot, carryOut(snapshot, action).log);
}

export function previewOf(state: DocumentState, action: ActionRef): Preview {
  const snapshot = new Snapshot(state);
  const locate = locator(snapshot);
  const before = sizeOf(snapshot.model);
  const { log, notes } = carryOut(snapshot, action);
  const comparison = drawComparison(snapshot.model, log, locate);
  return {
    title: action.title,
    gain: describeGain(gainBetween(before, sizeOf(snapshot.model))),
    comparison: { ...comparison, notes: [...notes, ...comparison.notes] },
    charts: [],
    edits: editsOf(snapshot, log),
  };
}

/** Must be made before the edit, which cuts values loose from their definitions. */
function locator(snapshot: Snapshot): (item: Node | Value) => Range | undefined {
  const { model, sourceMap } = snapshot;
  const values = allGraphs(model).flatMap(valuesDefinedIn);
  const definitions = new Map(values.map((value) => [value, locateDefinition(sourceMap, value)?.token]));
  return (item) => {
    const span = item instanceof Node ? sourceMap.nodes.get(item) : definitions.get(item);
    return span && snapshot.rangeOf(span);
  };
}
