import { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { counted } from "../ir/wording";
import type { Arrow, Drawing, Excerpt } from "../messages";
import { captionOf, type Highlight } from "./captions";
import type { Changes } from "./changes";
import { layOut, type Size } from "./layout";
import type { Item, Side } from "./sides";
import { type Locate, type Role, type Sketch, sketchOf } from "./sketch";

export type Highlighter = (node: Node, side: "before" | "after") => Highlight | undefined;

/** Draws the items on each side that has them, marked as the changes say. */
export function drawExcerpt(
  items: ReadonlySet<Item>,
  changes: Changes,
  locate: Locate,
  highlighter?: Highlighter,
): Excerpt {
  const links = new Set([...items].flatMap((item) => changes.byItem.get(item)?.links ?? []));
  const sketch = (name: "before" | "after", opposite: Side): Sketch => {
    const side = changes[name];
    const roles = new Map<Item, Role>();
    [...items].forEach((item, index) => {
      if (!side.has(item)) return;
      const change = changes.byItem.get(item);
      const shared = item instanceof Node && opposite.has(item) ? opposite.stateOf(item).attributes : [];
      const highlight = item instanceof Node ? highlighter?.(item, name) : undefined;
      // An accent says what the node is for, which its attributes would only bury.
      const caption = captionOf(item, side, (attribute) => !highlight?.accent && !shared.includes(attribute));
      const valuesAtIssue = side.valuesDefinedBy(item).filter((value) => links.has(value));
      roles.set(item, {
        id: `box${index}`,
        mark: change?.mark ?? "unchanged",
        caption: {
          ...caption,
          asides: [...caption.asides, hiddenReadersOf(valuesAtIssue, side, items)],
          extras: [...caption.extras, change ? `(${change.verbs.join(", ")})` : ""],
          highlight,
        },
      });
    });
    return sketchOf(roles, side, locate);
  };
  return arrange(sketch("before", changes.after), sketch("after", changes.before));
}

/** Lays out both sides as one graph, so that whatever stays is in the same place on both. */
export function arrange(before: Sketch, after: Sketch, { marksArrows = true } = {}): Excerpt {
  const sizes = new Map<string, Size>();
  for (const { id, width, height } of [...before.boxes, ...after.boxes]) {
    const other = sizes.get(id) ?? { width, height };
    sizes.set(id, { width: Math.max(width, other.width), height: Math.max(height, other.height) });
  }
  const layout = layOut(sizes, [...before.arrows.values(), ...after.arrows.values()]);

  const place = ({ boxes, arrows }: Sketch, opposite: Sketch, mark: Arrow["mark"]): Drawing => ({
    boxes: boxes.map((box) => {
      const frame = layout.frameOf(box.id);
      const drop = (frame.height - box.height) / 2;
      return { ...box, ...frame, lines: box.lines.map((line) => ({ ...line, baseline: line.baseline + drop })) };
    }),
    arrows: [...arrows].map(([key, arrow]) => ({
      ...arrow,
      mark: marksArrows && !opposite.arrows.has(key) ? mark : "unchanged",
      path: layout.pathOf(arrow),
    })),
  });
  const { width, height } = layout;
  return { width, height, before: place(before, after, "removed"), after: place(after, before, "added") };
}

/** Only a source that is shown with some of its readers could be taken to have no others. */
function hiddenReadersOf(values: readonly Value[], side: Side, shown: ReadonlySet<Item>): string {
  const consumers = new Set(values.flatMap((value) => side.consumersOf(value)));
  const hidden = [...consumers].filter((consumer) => !shown.has(consumer)).length;
  return hidden === 0 || hidden === consumers.size ? "" : `and ${counted(hidden, "more reader")}`;
}
