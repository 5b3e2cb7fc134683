interface Entry<Item> {
  readonly key: readonly number[];
  readonly item: Item;
  readonly next: Entry<Item> | undefined;
}

/** A table whose keys are lists of integers. Joining those into a string would cost more than all the rest of a look. */
export class ListMap<Item> {
  size = 0;
  private readonly byHash = new Map<number, Entry<Item>>();

  get(key: readonly number[]): Item | undefined {
    for (let entry = this.byHash.get(hashOf(key)); entry; entry = entry.next) {
      if (areEqual(entry.key, key)) return entry.item;
    }
    return undefined;
  }

  /** For a key that is not in the table. */
  add(key: readonly number[], item: Item): void {
    const hash = hashOf(key);
    this.byHash.set(hash, { key, item, next: this.byHash.get(hash) });
    this.size++;
  }

  clear(): void {
    this.byHash.clear();
    this.size = 0;
  }
}

const [FNV_OFFSET, FNV_PRIME] = [0x811c9dc5, 0x01000193];

/** FNV-1a, in as few bits as V8 keeps in a small integer. */
function hashOf(key: readonly number[]): number {
  let hash = FNV_OFFSET | 0;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ (key[index] ?? 0), FNV_PRIME);
  return hash & 0x3fffffff;
}

function areEqual(first: readonly number[], second: readonly number[]): boolean {
  let index = first.length;
  if (index !== second.length) return false;
  while (index > 0 && first[index - 1] === second[index - 1]) index--;
  return index === 0;
}
