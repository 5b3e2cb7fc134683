/** Nodes have serial numbers in the order in which they are made, and so have values. One table takes one kind. */
interface Numbered {
  readonly serial: number;
}

const PAGE_LENGTH = 32;

/** `null` stands for an item that is `undefined`. */
type Page<Item> = (Item | null | undefined)[];

/**
 * A table with an entry for most nodes of a graph, or for most of its values. A `Map` would scatter those over its
 * memory, so that each look into a large one misses the processor's cache. Here neighbours share a page, at a quarter of
 * the size. It does not keep its keys alive, so it cannot list them.
 */
export class DenseMap<Key extends Numbered, Item> {
  /** By the first serial number that each has room for. */
  private readonly pages = new Map<number, Page<Item>>();
  private lastStart = -1;
  private lastPage: Page<Item> | undefined = undefined;

  get(key: Key): Item | undefined {
    return this.entryOf(key) ?? undefined;
  }

  has(key: Key): boolean {
    return this.entryOf(key) !== undefined;
  }

  set(key: Key, item: Item): void {
    this.put(key, item ?? null);
  }

  delete(key: Key): void {
    if (this.has(key)) this.put(key, undefined);
  }

  clear(): void {
    this.pages.clear();
    this.lastPage = undefined;
  }

  private entryOf({ serial }: Key): Item | null | undefined {
    const slot = serial % PAGE_LENGTH;
    if (serial - slot !== this.lastStart) this.lastPage = this.pages.get((this.lastStart = serial - slot));
    return this.lastPage?.[slot];
  }

  private put(key: Key, entry: Item | null | undefined): void {
    this.entryOf(key);
    if (!this.lastPage) this.pages.set(this.lastStart, (this.lastPage = EMPTY_PAGE.slice()));
    this.lastPage[key.serial - this.lastStart] = entry;
  }
}

const EMPTY_PAGE: Page<never> = Array.from({ length: PAGE_LENGTH }, () => undefined);

export class DenseSet<Key extends Numbered> extends DenseMap<Key, true> {
  add(key: Key): void {
    this.set(key, true);
  }
}
