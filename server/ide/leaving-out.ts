// Which names hold a place as it is, and whether they did.
import type { Change, Changes } from "../draw/changes";
import { Node } from "../ir/node";
import { Value } from "../ir/value";
import { listed, quoted } from "../ir/wording";
import type { ActionRef, LeftOut, LeftOutState } from "../messages";

/** The names that leave `place` out of a pass that heeds them, or none if keeping cannot do that. */
export function namesToKeep(place: readonly Change[], changes: Changes): string[] {
  const altered = place.filter((change) => isAltered(change, changes));
  if (!altered.some((change) => canBeKept(change, changes))) return [];
  // Of two equal things either can go, so the one that stayed must be kept as well.
  const survivors = place
    .filter(({ verbs }) => verbs.includes("rewired"))
    .flatMap(({ links }) => links.filter((link) => link instanceof Value))
    .filter((value) => isIntact(value, changes));
  const names = altered.flatMap((change) => namesOf(change, changes));
  return [...new Set([...names, ...survivors.map(({ name }) => name)])];
}

/** For each place that the action leaves out, what of it has changed all the same. */
export function leftOutStates(
  { leftOut = [] }: ActionRef,
  changes: Changes,
  places: readonly LeftOut[],
): LeftOutState[] {
  if (leftOut.length === 0) return [];
  const altered = [...changes.byItem.values()].filter((change) => isAltered(change, changes));
  const alteredNames = new Set(altered.flatMap((change) => namesOf(change, changes)));
  const alteredKeys = new Set(places.flatMap(({ keys = [] }) => keys));
  return leftOut.map(({ title, names, keys = [] }) => {
    const lost = listed(names.filter((name) => alteredNames.has(name)).map(quoted));
    return lost === "" && !keys.some((key) => alteredKeys.has(key))
      ? { isHeld: true, message: `Left out: ${title}` }
      : { isHeld: false, message: `Not left out, since Apply still changes ${lost || "it"}: ${title}` };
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
