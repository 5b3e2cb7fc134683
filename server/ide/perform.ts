import { gainBetween, sizeOf } from "../analysis/size";
import { Changes } from "../draw/changes";
import { withContextLevel } from "../draw/context";
import { drawExcerpt } from "../draw/excerpt";
import { describePlace, placesOf } from "../draw/places";
import type { Locate } from "../draw/sketch";
import { textChanges } from "../formats/text/text-changes";
import type { ChangeLog } from "../ir/change-log";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import { Node } from "../ir/node";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { describeGain } from "../ir/wording";
import {
  type ActionRef,
  type DrawnPlace,
  MOST_CONTEXT,
  type PlacesWanted,
  type Preview,
  type TextEdit,
} from "../messages";
import { passNamed } from "../passes/registry";
import { editorForPasses, runDefaultPipeline } from "../passes/run";
import { validity } from "../passes/validity";
import { illustratorFor } from "./illustrations";
import { applyInterfaceAction, INTERFACE_SOURCE } from "./interface-actions";
import { leftOutStates, namesLeftOut, namesToKeep } from "./leaving-out";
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
  const keep = [...snapshot.settings.keep, ...namesLeftOut(action)];
  const settings = { ...snapshot.settings, keep, note: (note: string) => void notes.push(note) };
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
  const locate = locator(snapshot);
  const illustrate = illustratorFor(action.source)(snapshot, action, locate);
  const before = sizeOf(snapshot.model);
  const { log, notes } = carryOut(snapshot, action, editor);
  const changes = new Changes(snapshot.model, log);
  const { comparison, charts, gain } = illustrate(changes);
  const edits = editsOf(snapshot, log);
  if (edits.length === 0 && notes.length === 0) notes.push("This leaves the model as it is.");
  return {
    title: action.title,
    gain: describeGain({ ...gainBetween(before, sizeOf(snapshot.model)), ...gain }),
    comparison: { ...comparison, notes: [...notes, ...comparison.notes] },
    charts,
    edits,
    places: placesOf(changes, locate).map((place) => describePlace(place, changes)),
    leftOut: leftOutStates(action, changes),
  };
}

/** Carries out the action again. It does the same every time, so the places are those that its preview lists. */
export function drawPlaces(state: DocumentState, { action, start, count, context }: PlacesWanted): DrawnPlace[] {
  const snapshot = new Snapshot(state);
  const editor = editorFor(snapshot, action);
  const locate = locator(snapshot);
  const changes = new Changes(snapshot.model, carryOut(snapshot, action, editor).log);
  return placesOf(changes, locate)
    .slice(start, start + count)
    .map((place) => {
      const title = describePlace(place, changes);
      const items = withContextLevel(place, changes, Math.min(context, MOST_CONTEXT));
      const excerpt = { title, ...drawExcerpt(items, changes, locate) };
      return { title, names: namesToKeep(place, changes, action), excerpt };
    });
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
