// Every change of an action, in places that are small enough to draw one at a time.
import { LocalFunction } from "../ir/model";
import { Node, operatorName } from "../ir/node";
import { Value } from "../ir/value";
import { grouped, listed, quoted } from "../ir/wording";
import type { Change, Changes } from "./changes";
import { splitIntoSites } from "./sample";
import type { Item, Side } from "./sides";
import type { Locate } from "./sketch";

const VERBS = { removed: "removes", added: "adds", changed: "changes" } as const;

/** Each change is in exactly one place. The places come in the order of the text. */
export function placesOf({ byItem }: Changes, locate: Locate): Change[][] {
  const lineOf = ({ item }: Change): number => {
    const range = item instanceof Node || item instanceof Value ? locate(item) : undefined;
    return range?.start.line ?? Number.MAX_SAFE_INTEGER;
  };
  return splitIntoSites([...byItem.values()])
    .sites.map((site) => ({ site, line: Math.min(...site.map(lineOf)) }))
    .sort((a, b) => a.line - b.line)
    .map(({ site }) => site);
}

/** Such as "`half`: removes Constant ×2; changes Mul". */
export function describePlace(place: readonly Change[], { before, after }: Changes): string {
  const sideOf = ({ mark }: Change): Side => (mark === "added" ? after : before);
  const clauses = Object.entries(VERBS).flatMap(([mark, verb]) => {
    const counts = new Map<string, number>();
    for (const change of place.filter((each) => each.mark === mark)) {
      const kind = kindOf(change.item, sideOf(change));
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
    }
    const kinds = [...counts].map(([kind, count]) => (count > 1 ? `${kind} ×${grouped(count)}` : kind));
    return kinds.length > 0 ? [`${verb} ${listed(kinds)}`] : [];
  });
  const [name = ""] = place.map((change) => nameOf(change.item, sideOf(change)));
  return `${quoted(name)}: ${clauses.join("; ")}`;
}

function kindOf(item: Item, side: Side): string {
  if (item instanceof Node) return operatorName(side.stateOf(item));
  if (item instanceof Value) return side.initializerOf(item) ? "initializer" : "input";
  return item instanceof LocalFunction ? "function" : item.role;
}

function nameOf(item: Item, side: Side): string {
  if (item instanceof LocalFunction) return operatorName(item);
  const [value] = [...side.valuesDefinedBy(item), ...side.valuesReadBy(item)];
  return value ? side.nameOf(value) : kindOf(item, side);
}
