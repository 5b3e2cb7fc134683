import { createHash } from "node:crypto";
import { SMALL_TENSOR_BYTES } from "../formats/binary/read-tensor";
import { sameBytes } from "../formats/files/file-content";
import { latin1Of } from "../ir/elements";
import { type Group, groupsOf } from "../ir/group-by";
import type { TensorContent } from "../ir/tensor";

const [MIDDLE_BYTES, SAMPLE_BYTES] = [8, 64];

/**
 * A key from a few bytes in the middle, which tells most weights apart. It is short because each element of a
 * transposed weight is a read of its own.
 */
function middleBytesOf(content: TensorContent): string {
  return latin1Of(content.read(MIDDLE_BYTES * Math.floor(content.byteLength / 2 / MIDDLE_BYTES), MIDDLE_BYTES));
}

function sampleOf(content: TensorContent): string {
  return [0, Math.floor(content.byteLength / 2)].map((start) => latin1Of(content.read(start, SAMPLE_BYTES))).join();
}

function hashOf(content: TensorContent): string {
  const hash = createHash("sha256");
  for (const chunk of content.chunks()) hash.update(chunk);
  return hash.digest("base64");
}

/**
 * Sorts items into groups whose contents are equal byte for byte. Cheap tests come first, so that a weight with a
 * size of its own is not read at all, and one with a start of its own is hardly read.
 */
export function groupByBytes<Item>(items: Iterable<Item>, contentOf: (item: Item) => TensorContent): Group<Item>[] {
  const refine = (groups: Group<Item>[], keyOf: (content: TensorContent) => unknown): Group<Item>[] =>
    groups.flatMap((group) => (group.length === 1 ? [group] : groupsOf(group, (item) => keyOf(contentOf(item)))));

  /** Most groups already hold equal contents. The others are split by a hash, which avoids comparing each pair. */
  const confirm = (group: Group<Item>): Group<Item>[] => {
    const [equal, ...different] = groupsOf(group, (item) => sameBytes(contentOf(group[0]), contentOf(item)));
    return [...(equal ? [equal] : []), ...refine(different, hashOf).flatMap(confirm)];
  };

  return groupsOf(items, (item) => contentOf(item).byteLength).flatMap((group) =>
    contentOf(group[0]).byteLength <= SMALL_TENSOR_BYTES
      ? refine([group], (content) => latin1Of(content.read(0, content.byteLength)))
      : refine(refine([group], middleBytesOf), sampleOf).flatMap(confirm),
  );
}
