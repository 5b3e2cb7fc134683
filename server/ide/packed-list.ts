import { constants, deflateRawSync, inflateRawSync } from "node:zlib";

const BLOCK_LENGTH = 512;

/**
 * A list of plain data that may have an item for each node, of which the user looks at a few. Their texts differ in
 * little but a name, so packed they take a small part of the memory, and of the copying between threads.
 */
export interface PackedList<Item> {
  /** Compressed JSON, each of `BLOCK_LENGTH` items. */
  readonly blocks: readonly Uint8Array[];
  /** The last items, which are too few to fill a block. */
  readonly rest: readonly Item[];
}

/** It holds one block's items at a time, so those of a generator are never all in memory. */
export function pack<Item>(items: Iterable<Item>): PackedList<Item> {
  const [blocks, rest]: [Uint8Array[], Item[]] = [[], []];
  for (const item of items) {
    if (rest.push(item) < BLOCK_LENGTH) continue;
    // The copy lets go of zlib's much larger buffer.
    blocks.push(new Uint8Array(deflateRawSync(JSON.stringify(rest.splice(0)), { level: constants.Z_BEST_SPEED })));
  }
  return { blocks, rest };
}

/** The block that was last unpacked. It is kept because diagnostics ask for hundreds of neighbouring items in a row. */
let latest: { block: Uint8Array; items: unknown } | undefined;

export function itemAt<Item>(list: PackedList<Item> | undefined, index: number): Item | undefined {
  const block = list?.blocks[Math.floor(index / BLOCK_LENGTH)];
  if (!block) return list?.rest[index - list.blocks.length * BLOCK_LENGTH];
  if (latest?.block !== block) latest = { block, items: JSON.parse(inflateRawSync(block).toString()) };
  return (latest.items as Item[])[index % BLOCK_LENGTH];
}
