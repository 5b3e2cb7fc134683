import { deserialize, serialize } from "node:v8";
import { expect, test } from "vitest";
import { itemAt, pack } from "../../server/ide/packed-list";

test.each([0, 3, 1024, 1300])("a packed list of %i items gives each back in another thread, and no more", (length) => {
  const items = Array.from({ length }, (_, index) => ({ title: `"größe" 😀 \ud800 ${index}`, gain: { nodes: index } }));
  const list = deserialize(serialize(pack(items)));
  expect(items.map((_, index) => itemAt(list, index))).toEqual(items);
  expect([itemAt(list, -1), itemAt(list, length)]).toEqual([undefined, undefined]);
});
