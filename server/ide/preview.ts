// An action's preview, and the drawings of its places.
import { gainBetween, sizeOf } from "../analysis/size";
import { Changes } from "../draw/changes";
import type { Locate } from "../draw/sketch";
import { Node } from "../ir/node";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { describeGain } from "../ir/wording";
import { type ActionRef, type DrawnPlace, MOST_CONTEXT, type PlacesWanted, type Preview } from "../messages";
import { illustratorFor } from "./illustrations";
import type { Place } from "./illustrations/illustrator";
import { leftOutStates } from "./leaving-out";
import { locateDefinition } from "./locate";
import { carryOut, editorFor, editsOf, settingsFor } from "./perform";
import { type DocumentState, Snapshot } from "./snapshot";

/** Places hold on to a whole edited model, so they are let go once the user has stopped stepping. */
const PLACES_KEPT_MS = 120_000;

let latest: { text: string; occasion: string; places: readonly Place[]; expiry: NodeJS.Timeout } | undefined;

export function previewOf(state: DocumentState, action: ActionRef): Preview {
  return rehearse(state, action).preview;
}

/** A thread that no longer has the places carries out the action again, which does the same every time. */
export function drawPlaces(state: DocumentState, { action, start, count, context }: PlacesWanted): DrawnPlace[] {
  const known = latest?.text === state.text && latest.occasion === occasionOf(state, action) ? latest : undefined;
  known?.expiry.refresh();
  return (known ?? rehearse(state, action)).places.slice(start, start + count).map(({ draw, ...place }) => {
    const { excerpt, details } = draw(Math.min(context, MOST_CONTEXT));
    return { ...place, excerpt: { title: place.title, ...excerpt }, details };
  });
}

function occasionOf({ environment }: DocumentState, action: ActionRef): string {
  return JSON.stringify([environment, action]);
}

function forget(): void {
  clearTimeout(latest?.expiry);
  latest = undefined;
}

function rehearse(state: DocumentState, action: ActionRef): { preview: Preview; places: readonly Place[] } {
  forget();
  const snapshot = new Snapshot(state);
  const { model } = snapshot;
  const editor = editorFor(snapshot, action);
  const settings = settingsFor(snapshot, action);
  const illustrate = illustratorFor(action.source)({ model, action, settings, locate: locator(snapshot) });
  const before = sizeOf(model);
  const { log, notes } = carryOut(snapshot, action, editor);
  const changes = new Changes(model, log);
  const { comparison, charts, gain, places } = illustrate(changes);
  const edits = editsOf(snapshot, log);
  if (edits.length === 0 && notes.length === 0) notes.push("This leaves the model as it is.");
  const preview = {
    title: action.title,
    gain: describeGain({ ...gainBetween(before, sizeOf(model)), ...gain }),
    comparison: { ...comparison, notes: [...notes, ...comparison.notes] },
    charts,
    edits,
    places: places.map(({ title }) => title),
    leftOut: leftOutStates(action, changes, places),
  };
  const expiry = setTimeout(forget, PLACES_KEPT_MS).unref();
  latest = { text: state.text, occasion: occasionOf(state, action), places, expiry };
  return { preview, places };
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
