import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { digestOfText } from "../../server/formats/files/text-digest";
import { DenseMap } from "../../server/ir/dense-map";
import { ListMap } from "../../server/ir/list-map";
import { Numbering } from "../../server/ir/numbering";
import { seeded } from "../support/seeded";

test("a dense map answers as a Map does, also for undefined items and serial numbers past 32 bits", () => {
  const random = seeded(7);
  const keys = [0, 1, 31, 32, 33, 5000, 2 ** 32, 2 ** 32 + 1, 2 ** 40].map((serial) => ({ serial }));
  const [dense, plain] = [new DenseMap<(typeof keys)[0], unknown>(), new Map()];
  for (let step = 0; step < 2000; step++) {
    const [key, item, choice] = [random.pick(keys), random.pick([0, "", false, undefined, step]), random.below(40)];
    for (const table of [dense, plain]) {
      if (choice === 0) table.clear();
      else if (choice < 15) table.delete(key);
      else table.set(key, item);
    }
    const probe = random.pick(keys);
    expect([dense.has(probe), dense.get(probe)]).toEqual([plain.has(probe), plain.get(probe)]);
  }
});

test("a list map tells apart lists that have one hash, and a list from its start", () => {
  const table = new ListMap<number>();
  // The hash has 30 bits, and the highest bit of a number reaches none of them.
  const keys = [[], [1], [1, 0], [0, 1], [1 | (1 << 31)]];
  keys.forEach((key, index) => table.add(key, index));
  expect([...keys, [2]].map((key) => table.get([...key]))).toEqual([0, 1, 2, 3, 4, undefined]);
});

test("objects that are described alike have one number, and no number comes back after clearing", () => {
  const ids = new Numbering();
  const numberOf = (name: string) => ids.byContent({ name }, (thing) => thing.name);
  const [a, again, b] = ["a", "a", "b"].map(numberOf);
  ids.clear();
  expect(again).toBe(a);
  expect(new Set([a, b, numberOf("c")]).size).toBe(3);
});

test.each(["", "x"])("a long text has the digest of its UTF-8, wherever a surrogate pair lies", (start) => {
  const text = start + "😀".repeat(40_000);
  expect(digestOfText(text)).toBe(createHash("sha256").update(text).digest("hex"));
});
