import { expect, test } from "vitest";
import { viewStat } from "../../client/view-stat";

const opened = { mtimeMs: 1_700_000_000_000.5, ctimeMs: 1_700_000_000_000.5, size: 2e9 };

test.for([
  ["is rewritten at the same size", { mtimeMs: opened.mtimeMs + 40, ctimeMs: opened.ctimeMs + 40 }],
  ["is replaced by an older one", { mtimeMs: opened.mtimeMs - 9000, ctimeMs: opened.ctimeMs + 40 }],
] as const)("a file that %s looks newer and of another size", ([, change]) => {
  const [before, after] = [viewStat(opened), viewStat({ ...opened, ...change })];
  expect(after.mtime).toBeGreaterThan(before.mtime);
  expect(after.size).not.toBe(before.size);
});

test("a huge model does not look too large to open", () => {
  expect(viewStat(opened).size).toBeLessThan(1e6);
});
