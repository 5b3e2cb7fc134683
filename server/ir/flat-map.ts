/** As the method of arrays, for the paths that every node takes: V8's own is several times as slow. */
export function flatMap<Item, Part>(items: Iterable<Item>, partsOf: (item: Item) => readonly Part[]): Part[] {
  const all: Part[] = [];
  for (const item of items) for (const part of partsOf(item)) all.push(part);
  return all;
}
