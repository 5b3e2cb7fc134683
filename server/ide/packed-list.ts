/**
 * Plain data as one string of JSON. There can be an item for each node, of which the user looks at a few. Packed, they
 * take a third of the memory, and cross between threads as one copy.
 */
export interface PackedList<Item> {
  readonly json: string;
  /** Where each item ends. */
  readonly ends: Uint32Array;
  /** Never present. It only carries the type. */
  readonly item?: Item;
}

export function pack<Item>(items: readonly Item[]): PackedList<Item> {
  const pieces = items.map((item) => JSON.stringify(item));
  let end = 0;
  return { json: pieces.join(""), ends: new Uint32Array(pieces.map(({ length }) => (end += length))) };
}

export function itemAt<Item>(list: PackedList<Item> | undefined, index: number): Item | undefined {
  const end = list?.ends[index];
  if (!list || end === undefined) return undefined;
  return JSON.parse(list.json.slice(list.ends[index - 1] ?? 0, end)) as Item;
}
