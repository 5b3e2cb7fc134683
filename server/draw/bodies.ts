// A function's body beside that of its clone. The two share no node, so their items are matched by name.
import type { Attribute } from "../ir/attribute";
import type { LocalFunction } from "../ir/model";
import { Node, operatorName } from "../ir/node";
import { graphsUnder } from "../ir/walk";
import { counted, grouped, quoted } from "../ir/wording";
import type { Excerpt, Mark } from "../messages";
import { captionOf } from "./captions";
import type { Changes } from "./changes";
import { arrange } from "./excerpt";
import { type Item, type Side } from "./sides";
import { type Locate, type Role, type Sketch, sketchOf } from "./sketch";
import { summarizeAttribute } from "./summaries";

const MOST_BODIES = 3;
const MOST_BOXES = 16;

/** What a call ran before, and what it runs now. After inlining that is nothing. */
type Succession = readonly [old: LocalFunction, now: LocalFunction | undefined];

interface Body {
  readonly side: Side;
  readonly items: ReadonlyMap<string, Item>;
  readonly ids: ReadonlyMap<Item, string>;
}

/** The bodies of the functions whose calls were redirected or inlined, and a note if some are left out. */
export function drawBodies(changes: Changes, locate: Locate): { excerpts: Excerpt[]; notes: string[] } {
  const all = successionsIn(changes);
  const notes =
    all.length > MOST_BODIES ? [`The bodies of ${MOST_BODIES} of ${counted(all.length, "function")} are drawn.`] : [];
  return { excerpts: all.slice(0, MOST_BODIES).map((succession) => drawBody(succession, changes, locate)), notes };
}

function successionsIn({ byItem, before, after }: Changes): Succession[] {
  const found = new Map<LocalFunction, Succession>();
  for (const item of byItem.keys()) {
    if (!(item instanceof Node) || !before.has(item)) continue;
    const old = before.functionCalledBy(before.stateOf(item));
    const now = after.has(item) ? after.functionCalledBy(item) : undefined;
    if (old && old !== now) found.set(now ?? old, [old, now]);
  }
  return [...found.values()];
}

function drawBody([old, now]: Succession, { before, after }: Changes, locate: Locate): Excerpt {
  const [first, second] = [bodyOf(old, before), bodyOf(now ?? (after.has(old) ? old : undefined), after)];
  const all = [...new Set([...first.items.keys(), ...second.items.keys()])];
  const differing = new Set(all.filter((id) => signatureOf(id, first) !== signatureOf(id, second)));
  const shown =
    all.length <= MOST_BOXES ? all : aroundFirst(differing.size > 0 ? [...differing] : all, [first, second]);

  const sketch = ({ side, items }: Body, opposite: Body, ifAlone: Mark): Sketch => {
    const roles = new Map<Item, Role>();
    for (const id of shown) {
      const [item, twin] = [items.get(id), opposite.items.get(id)];
      if (!item) continue;
      const shared = twin instanceof Node ? opposite.side.stateOf(twin).attributes.map(spell) : [];
      const mark = differing.has(id) ? (twin ? "changed" : ifAlone) : "unchanged";
      const caption = captionOf(item, side, (attribute) => !shared.includes(spell(attribute)));
      // The title names the function, so no box has to.
      const asides = item instanceof Node && item.graph.owner ? caption.asides : [];
      roles.set(item, { id: `box${all.indexOf(id)}`, mark, caption: { ...caption, asides } });
    }
    return sketchOf(roles, side, locate);
  };
  const clone = now ? `, and of its clone ${quoted(operatorName(now))}` : "";
  const part = shown.length < all.length ? ` (${shown.length} of ${grouped(all.length)} items)` : "";
  return {
    title: `The body of ${quoted(operatorName(old))}${clone}${part}`,
    ...arrange(sketch(first, second, "removed"), sketch(second, first, "added")),
  };
}

function bodyOf(fn: LocalFunction | undefined, side: Side): Body {
  const items = new Map<string, Item>();
  const add = (name: string, item: Item): void =>
    void items.set(items.has(name) ? `${name} ${items.size}` : name, item);
  for (const { value } of fn?.body.inputs ?? []) add(`input ${side.nameOf(value)}`, value);
  for (const node of fn ? graphsUnder(fn.body).flatMap(({ nodes }) => nodes) : []) {
    const names = side.valuesDefinedBy(node).map((output) => side.nameOf(output));
    if (side.has(node)) add(`node ${names.join()}`, node);
  }
  fn?.body.outputs.forEach((output, index) => add(`output ${index}`, output));
  return { side, items, ids: new Map([...items].map(([id, item]) => [item, id])) };
}

function spell(attribute: Attribute): string {
  return `${attribute.name} = ${summarizeAttribute(attribute)}`;
}

function signatureOf(id: string, { side, items }: Body): string | undefined {
  const item = items.get(id);
  if (!item) return undefined;
  const inputs = side.valuesReadBy(item).map((input) => side.nameOf(input));
  if (!(item instanceof Node)) return JSON.stringify(inputs);
  const state = side.stateOf(item);
  return JSON.stringify([operatorName(state), inputs, state.attributes.map(spell)]);
}

/** As many of `ids` as fit, each with what it reads and its first reader. */
function aroundFirst(ids: readonly string[], bodies: readonly Body[]): string[] {
  const shown = new Set<string>();
  for (const id of ids) {
    if (shown.size >= MOST_BOXES) break;
    shown.add(id);
    for (const neighbour of bodies.flatMap((body) => neighboursOf(id, body))) shown.add(neighbour);
  }
  return [...shown].slice(0, MOST_BOXES);
}

function neighboursOf(id: string, { side, items, ids }: Body): string[] {
  const item = items.get(id);
  if (!item) return [];
  const sources = side.valuesReadBy(item).map((value) => side.sourceOf(value));
  const readers = side.valuesDefinedBy(item).map((value) => side.consumersOf(value)[0]);
  return [...sources, ...readers].flatMap((neighbour) => (neighbour && ids.get(neighbour)) ?? []);
}
