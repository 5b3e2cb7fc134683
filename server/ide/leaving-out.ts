// A place is left out of an action by keeping its names. No edit is ever cut apart, so the result is as sound as any.
import type { Change, Changes } from "../draw/changes";
import { Node } from "../ir/node";
import { Value } from "../ir/value";
import { listed, quoted } from "../ir/wording";
import type { ActionRef, LeftOutState } from "../messages";
import { PIPELINE_SOURCE } from "./pipeline";

/** The others carry out one plan for the whole model, or do not heed the names to keep. */
const SEPARABLE_SOURCES = new Set([PIPELINE_SOURCE, "simplify", "fuse-constants", "legalize", "inline"]);

export function namesLeftOut({ leftOut = [] }: ActionRef): string[] {
  return leftOut.flatMap(({ names }) => names);
}

/** The names that leave `place` out of the action, or none if keeping cannot do that. */
export function namesToKeep(place: readonly Change[], changes: Changes, { source }: ActionRef): string[] {
  const altered = place.filter((change) => isAltered(change, changes));
  if (!SEPARABLE_SOURCES.has(source) || !altered.some((change) => canBeKept(change, changes))) return [];
  if (altered.some((change) => isUnstoppableCall(change, changes, source))) return [];
  // Of two equal things either can go, so the one that stayed must be kept as well.
  const survivors = place
    .filter(({ verbs }) => verbs.includes("rewired"))
    .flatMap(({ links }) => links.filter((link) => link instanceof Value))
    .filter((value) => isIntact(value, changes));
  const names = altered.flatMap((change) => namesOf(change, changes));
  return [...new Set([...names, ...survivors.map(({ name }) => name)])];
}

/** For each place that the action leaves out, what of it has changed all the same. */
export function leftOutStates({ leftOut = [] }: ActionRef, changes: Changes): LeftOutState[] {
  if (leftOut.length === 0) return [];
  const altered = [...changes.byItem.values()].filter((change) => isAltered(change, changes));
  const alteredNames = new Set(altered.flatMap((change) => namesOf(change, changes)));
  return leftOut.map(({ title, names }) => {
    const lost = names.filter((name) => alteredNames.has(name)).map(quoted);
    return lost.length === 0
      ? { isHeld: true, message: `Left out ${title}` }
      : { isHeld: false, message: `Could not leave out ${title}. Apply still changes ${listed(lost)}.` };
  });
}

/** Whether something of the original model changes in itself, and not merely in what it reads or where it stands. */
function isAltered({ item, mark, verbs }: Change, { before }: Changes): boolean {
  if (mark === "added") return false;
  if (verbs.some((verb) => verb !== "rewired" && verb !== "moved")) return true;
  return item instanceof Node && before.stateOf(item).outputs.some((output, index) => output !== item.outputs[index]);
}

function isIntact(value: Value, changes: Changes): boolean {
  const source = changes.before.sourceOf(value);
  const change = source && changes.byItem.get(source);
  return source !== undefined && !(change && isAltered(change, changes));
}

/** Keeping stops the inlining of a call that has a name, and never its specialization. */
function isUnstoppableCall({ item }: Change, { before }: Changes, source: string): boolean {
  if (!(item instanceof Node)) return false;
  const state = before.stateOf(item);
  return before.functionCalledBy(state) !== undefined && (source !== "inline" || state.name === "");
}

/** Keeping a graph's output does not hold the node behind it. */
function canBeKept({ item }: Change, { before }: Changes): boolean {
  if (!(item instanceof Node)) return item instanceof Value;
  if (before.stateOf(item).name !== "") return true;
  const isOutput = (value: Value): boolean => before.declarationsOf(value).some(({ role }) => role === "output");
  return !before.valuesDefinedBy(item).every(isOutput);
}

function namesOf({ item }: Change, { before }: Changes): string[] {
  const own = item instanceof Node ? before.stateOf(item).name : "";
  return [own, ...before.valuesDefinedBy(item).map((value) => before.nameOf(value))].filter((name) => name !== "");
}
