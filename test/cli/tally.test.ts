import { expect, test } from "vitest";
import { beforeAndAfter } from "../../server/cli/tally";

test("past 60 changed operators, the rest share a row", () => {
  const tally = (count: number) => {
    const operators = new Map(Array.from({ length: 100 }, (_, index) => [`F${index}`, count] as const));
    return { operators, nodes: 100 * count, initializers: 0, bytes: 0 };
  };
  const rows = beforeAndAfter(tally(3), tally(1), [0, 0]).split("\n");
  expect(rows.filter((row) => /^F\d/.test(row))).toHaveLength(60);
  expect(rows[61].split(/ {2,}/)).toEqual(["40 other operators", "120", "40", "-80"]);
});
