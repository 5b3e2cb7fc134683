// Every parameter goes the same way into a holder or out of it, so a few of them with their readers say it all.
import { drawComparison, headerNotes } from "../../draw/comparison";
import { drawExcerpt } from "../../draw/excerpt";
import type { Item } from "../../draw/sides";
import { Node } from "../../ir/node";
import { Value } from "../../ir/value";
import { counted } from "../../ir/wording";
import type { Illustrator } from "./illustrator";

const MOST_PARAMETERS = 3;

export const illustrateHolder: Illustrator = (_snapshot, _action, locate) => (changes) => {
  const parameters = [...changes.byItem.keys()].flatMap((item) => {
    if (item instanceof Value) return [item];
    return item instanceof Node && item.is("Constant") ? item.outputs.flatMap((output) => output ?? []) : [];
  });
  const distinct = [...new Set(parameters)];
  if (distinct.length <= MOST_PARAMETERS) return { comparison: drawComparison(changes, locate), charts: [] };

  const items = new Set<Item>();
  for (const side of changes.sides) {
    for (const value of distinct.slice(0, MOST_PARAMETERS)) {
      const source = side.sourceOf(value);
      const fn = source instanceof Node ? side.functionCalledBy(side.stateOf(source)) : undefined;
      for (const item of [fn, source, side.consumersOf(value)[0]]) if (item) items.add(item);
    }
  }
  const notes = [`Showing ${MOST_PARAMETERS} of ${counted(distinct.length, "parameter")}.`, ...headerNotes(changes)];
  return { comparison: { excerpts: [drawExcerpt(items, changes, locate)], notes }, charts: [] };
};
