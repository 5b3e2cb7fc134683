import { required } from "../ir/errors";
import { LocalFunction } from "../ir/model";
import { Node, operatorName } from "../ir/node";
import { Value } from "../ir/value";
import { counted, printable } from "../ir/wording";
import type { Arrow, Box, Drawing, Excerpt, Range } from "../messages";
import { type BoxText, typeset } from "./box-text";
import { captionOf } from "./captions";
import type { Changes } from "./changes";
import { layOut, type Size } from "./layout";
import type { Item, Side } from "./sides";

/** One side of an excerpt, before anything has a place. */
interface Sketch {
  readonly boxes: readonly (BoxText & Pick<Box, "id" | "shape" | "mark" | "range">)[];
  /** By their ends and by what they carry, so that an arrow with the same key on both sides is unchanged. */
  readonly arrows: ReadonlyMap<string, Omit<Arrow, "path" | "mark">>;
}

/** Lays out both sides as one graph, so that whatever stays is in the same place on both. */
export function drawExcerpt(
  items: ReadonlySet<Item>,
  changes: Changes,
  locate: (item: Node | Value) => Range | undefined,
): Excerpt {
  const ids = new Map([...items].map((item, index) => [item, `box${index}`]));
  const links = new Set([...items].flatMap((item) => changes.byItem.get(item)?.links ?? []));
  const sketch = (side: Side, opposite: Side): Sketch => ({
    boxes: [...ids]
      .filter(([item]) => side.has(item))
      .map(([item, id]) => {
        const change = changes.byItem.get(item);
        const caption = captionOf(item, side, opposite);
        const valuesAtIssue = side.valuesDefinedBy(item).filter((value) => links.has(value));
        const asides = [...caption.asides, hiddenReadersOf(valuesAtIssue, side, items)];
        const extras = [...caption.extras, change ? `(${change.verbs.join(", ")})` : ""];
        const anchor = anchorOf(item);
        const text = typeset({ ...caption, asides, extras });
        return {
          ...text,
          id,
          shape: caption.shape,
          mark: change?.mark ?? "unchanged",
          range: anchor && locate(anchor),
        };
      }),
    arrows: arrowsOn(side, ids, changes),
  });
  const before = sketch(changes.before, changes.after);
  const after = sketch(changes.after, changes.before);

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
      mark: opposite.arrows.has(key) ? "unchanged" : mark,
      path: layout.pathOf(arrow),
    })),
  });
  const { width, height } = layout;
  return { width, height, before: place(before, after, "removed"), after: place(after, before, "added") };
}

function arrowsOn(side: Side, ids: ReadonlyMap<Item, string>, changes: Changes): Sketch["arrows"] {
  const arrows = new Map<string, Omit<Arrow, "path" | "mark">>();
  const connect = (source: Item | undefined, target: Item, slot: number, name: string, indirect: boolean): void => {
    const from = source && source !== target && side.has(source) ? ids.get(source) : undefined;
    if (from === undefined) return;
    const to = required(ids.get(target), "a box's id");
    arrows.set(`${from} ${slot} ${to}`, { from, to, indirect, tooltip: printable(name) });
  };

  for (const item of ids.keys()) {
    if (!side.has(item) || item instanceof Value || item instanceof LocalFunction) continue;
    const graph = item instanceof Node ? side.graphOf(item) : item.graph;
    const direct = new Set(item instanceof Node ? side.stateOf(item).inputs : side.valuesReadBy(item));
    for (const value of side.valuesReadBy(item)) {
      const source = side.sourceOf(value);
      if (!source || !ids.has(source)) continue;
      const isCapture = !direct.has(value) || side.graphOf(source) !== graph;
      connect(source, item, side.valuesDefinedBy(source).indexOf(value), side.nameOf(value), isCapture);
    }
    const fn = changes.functionCalledBy(item, side);
    if (fn) connect(fn, item, 0, operatorName(fn), true);
  }
  return arrows;
}

/** Only a source that is shown with some of its readers could be taken to have no others. */
function hiddenReadersOf(values: readonly Value[], side: Side, shown: ReadonlySet<Item>): string {
  const consumers = new Set(values.flatMap((value) => side.consumersOf(value)));
  const hidden = [...consumers].filter((consumer) => !shown.has(consumer)).length;
  return hidden === 0 || hidden === consumers.size ? "" : `and ${counted(hidden, "more reader")}`;
}

function anchorOf(item: Item): Node | Value | undefined {
  if (item instanceof Node || item instanceof Value) return item;
  return item instanceof LocalFunction ? item.body.first : item.value;
}
