// What happens at one place of an action, and by which rule.
import { describeReplacement, type Operation, type Replacement, significanceOfPlace } from "../analysis/replacement";
import type { Cause } from "../ir/change-log";
import { groupsOf } from "../ir/group-by";
import { LocalFunction } from "../ir/model";
import { Node, operatorName } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";
import { capitalized, grouped, listed, quoted } from "../ir/wording";
import type { Change, Changes } from "./changes";
import type { RankedPlace } from "./grouping";
import { inTextOrder, placesOf } from "./places";
import { isOperator, type Item, type Side } from "./sides";
import type { Locate } from "./sketch";

const VERBS = ["removes", "adds", "changes", "moves"] as const;

export interface PlaceSummary extends RankedPlace {
  /** Such as "at `half`". It tells the place from its repeats. */
  readonly location: string;
}

/** Such as "fuse-gelu: Div, Erf, Add, Mul, Mul become Gelu at `gelu`". The name comes last, since it may be very long. */
export function titleOf({ rule, summary, location }: PlaceSummary): string {
  return `${rule ? `${rule.id}: ` : ""}${summary} ${location}`;
}

export interface SummarizedPlace extends PlaceSummary {
  readonly changes: readonly Change[];
}

/** The places of the chosen changes. With `locate`, they are in the order of the text. */
export function summarizedPlaces(
  changes: Changes,
  locate?: Locate,
  chosen = [...changes.byItem.values()],
): SummarizedPlace[] {
  const places = placesOf(chosen, changes);
  // A place stands where its operators do, and not with the weights at the top of the text.
  const itemsOf = (place: readonly Change[]): Item[] => {
    const items = place.map(({ item }) => item);
    const operators = items.filter((item) => isOperator(item) && !changes.after.has(item));
    return operators.length > 0 ? operators : items;
  };
  const sorted = locate ? inTextOrder(places, itemsOf, locate) : places;
  return sorted.map((place) => summarizePlace(place, changes));
}

function summarizePlace(place: readonly Change[], changes: Changes): SummarizedPlace {
  const { before, after } = changes;
  const removed = operatorsOn(before, place, changes);
  const added = operatorsOn(after, place, changes);
  const main =
    removed.findLast((node) => !before.helpers.has(node)) ?? removed.at(-1) ?? added.at(-1) ?? place[0]?.item;
  const side = main && before.has(main) ? before : after;
  const result = main && side.valuesDefinedBy(main)[0];
  const reader = result && side.readersOf(result)[0];
  const successor = result && after.sourceOf(changes.replacementOf(result) ?? result);
  const isReplaced = place.some(({ item, mark }) => mark !== "changed" && isOperator(item));
  const replacement: Replacement = {
    from: operationsOf(removed, before),
    to: operationsOf(added, after),
    isFolded: (!!successor && isConstant(successor, after)) || added.some((node) => readsNewConstant(node, changes)),
    reader: reader && operatorName(side.stateOf(reader)),
  };
  const bytes = place.reduce((sum, { item }) => sum + bytesOf(item, before) - bytesOf(item, after), 0);
  const isRenamed = removed.some((node) => operatorName(before.stateOf(node)) !== operatorName(node));
  const ofOperators = isReplaced || isRenamed ? describeReplacement(replacement) : undefined;
  const ofConstant = main && isConstant(main, before) && !after.has(main) && describeLoss(main, successor, replacement);
  return {
    summary: ofOperators ?? (ofConstant || describeItems(place, changes)),
    location: `at ${quoted(main ? nameOf(main, side) : "")}`,
    rule: ruleOf(place, changes),
    significance: significanceOfPlace(replacement, bytes),
    changes: place,
  };
}

/** The place's operators on one side, each after those that it reads. Those that are only rewired do not count. */
function operatorsOn(side: Side, place: readonly Change[], { before }: Changes): Node[] {
  const counts = ({ item, mark, verbs }: Change): boolean =>
    (mark === "changed" ? verbs.includes("changed") : (mark === "removed") === (side === before)) && isOperator(item);
  if (!place.some(counts)) return [];
  const own = new Set<Item>();
  place.forEach((change) => counts(change) && own.add(change.item));
  const order: Node[] = [];
  // A place is small, so the recursion is shallow.
  const visit = (item: Item | undefined): void => {
    if (!(item instanceof Node) || !own.delete(item)) return;
    if (own.size > 0) side.stateOf(item).inputs.forEach((input) => visit(input && side.sourceOf(input)));
    order.push(item);
  };
  own.forEach(visit);
  return order;
}

function readsNewConstant(node: Node, { before, after }: Changes): boolean {
  return after.valuesReadBy(node).some((value) => {
    const source = !before.sourceOf(value) && after.sourceOf(value);
    return source && isConstant(source, after);
  });
}

function operationsOf(nodes: readonly Node[], side: Side): Operation[] {
  return nodes.map((node) => ({ operator: operatorName(side.stateOf(node)), isHelper: side.helpers.has(node) }));
}

/** The rule that has replaced the most operators, helpers aside. Without any, it is the last one that had a part. */
function ruleOf(place: readonly Change[], { log, before, after }: Changes): Cause["rule"] | undefined {
  const replaced = place.filter(({ item, mark }) => mark !== "changed" && isOperator(item));
  const main = replaced.filter(
    ({ item, mark }) => item instanceof Node && !(mark === "added" ? after : before).helpers.has(item),
  );
  const rules = (main.length > 0 ? main : replaced)
    .map(({ item }) => log.causeOf(item)?.rule)
    .filter((rule) => rule !== undefined);
  const commonest = rules.length > 1 ? groupsOf(rules, ({ id }) => id).sort((a, b) => b.length - a.length)[0] : rules;
  return commonest?.[0] ?? (place[0] && log.finalCauseOf(place[0].item)?.rule);
}

function isConstant(item: Item, side: Side): boolean {
  return item instanceof Value ? !!side.initializerOf(item) : item instanceof Node && !isOperator(item);
}

function bytesOf(item: Item, side: Side): number {
  const stored = item instanceof Value ? side.initializerOf(item) : item instanceof Node && item.tensor("value");
  return stored instanceof Tensor && side.has(item) ? stored.byteLength : 0;
}

/** For a place where a constant goes and no operator does. */
function describeLoss(constant: Item, successor: Item | undefined, { reader }: Replacement): string {
  const kind = constant instanceof Node ? "Constant" : "initializer";
  if (reader === undefined) return `An unused ${kind} is removed`;
  const subject = `${constant instanceof Node ? "A" : "An"} ${kind} of ${reader}`;
  if (!successor) return `${subject} is removed`;
  const isLifted = constant instanceof Node && constant.outputs[0] === successor;
  return `${subject} ${isLifted ? "becomes an initializer" : "gives way to a shared one"}`;
}

/** Such as "Changes Resize ×2; adds initializer". */
function describeItems(place: readonly Change[], { before, after }: Changes): string {
  const clauses = VERBS.flatMap((verb) => {
    const all = place
      .filter((each) => verbOf(each) === verb)
      .map(({ item, mark }) => kindOf(item, mark === "added" ? after : before));
    // Constants are mentioned only if nothing else changes, since they come and go with their operators.
    const telling = all.filter((kind) => kind !== "initializer" && kind !== "Constant");
    const groups = groupsOf(telling.length > 0 ? telling : all, (kind) => kind);
    const kinds = groups.map(({ 0: kind, length }) => (length > 1 ? `${kind} ×${grouped(length)}` : kind));
    return kinds.length > 0 ? [`${verb} ${listed(kinds)}`] : [];
  });
  return capitalized(clauses.join("; "));
}

function verbOf({ mark, verbs }: Change): (typeof VERBS)[number] {
  if (mark !== "changed") return mark === "added" ? "adds" : "removes";
  return verbs.every((verb) => verb === "moved") ? "moves" : "changes";
}

function kindOf(item: Item, side: Side): string {
  if (item instanceof Node) return operatorName(side.stateOf(item));
  if (item instanceof Value) return side.initializerOf(item) ? "initializer" : "input";
  return item instanceof LocalFunction ? "function" : item.role;
}

function nameOf(item: Item, side: Side): string {
  if (item instanceof LocalFunction) return operatorName(item);
  const value = side.valuesDefinedBy(item)[0] ?? side.valuesReadBy(item)[0];
  return value ? side.nameOf(value) : kindOf(item, side);
}
