import { expect, test } from "vitest";
import { diagnosticsOf } from "../../server/ide/diagnostics";
import { findFaults } from "../../server/ide/findings";
import { matchesPattern, withoutIgnored } from "../../server/ide/ignore-list";
import { inspectDocument } from "../../server/ide/inspection";
import { Snapshot } from "../../server/ide/snapshot";
import { settingsFrom } from "../../server/lsp/settings";
import { simplify } from "../../server/passes/simplify";
import { withHeader } from "../support/models";
import { findingsOf } from "../support/passes";

const TEXT = withHeader(
  `g (float[2] x) => (float[2] y) {
    r = Relu (x)
    ["/head/first"] a = Acosh (r)
    ["/tail/second"] b = Acosh (a)
    y = Relu (b)
  }`,
  17,
);

/** The errors and warnings of the Problems panel, under these settings. */
function problems(section: object) {
  const environment = { storage: "", trusted: false, settings: settingsFrom({ target: "coreml", ...section }, "") };
  const snapshot = new Snapshot({ uri: "untitled:m", version: 1, text: TEXT, environment });
  const diagnostics = diagnosticsOf(snapshot, [...findFaults(snapshot), ...inspectDocument(snapshot).findings]);
  return diagnostics.filter(({ severity }) => severity! <= 2).map(({ code, range }) => `${code} ${range.start.line}`);
}

test.each([
  [[], ["target-refuses 3"]],
  [["target-refuses"], []],
  [["/head/first"], ["target-refuses 4"]],
  [["a", "/tail/*"], []],
  [["target-refuses:/*/*"], []],
  [["cycle:/*/*"], ["target-refuses 3"]],
])("the setting ignore at %j leaves %j", (ignore, left) => {
  expect(problems({ ignore })).toEqual(left);
});

test("the setting maxPartitions is an error past its limit", () => {
  expect(problems({ maxPartitions: 1, ignore: ["target-refuses"] })).toEqual(["too-many-partitions 0"]);
  expect(problems({ maxPartitions: 2, ignore: ["target-refuses"] })).toEqual([]);
});

test.each([
  ["a.b", "axb", false],
  ["*", "", true],
  ["ab*ba", "aba", false],
  ["a*b*b", "ab", false],
  ["a*b*c", "a/b/b/c", true],
  ["x**", "abc", false],
])("the pattern %s on %s gives %s", (pattern, name, matches) => {
  expect(matchesPattern(pattern, name)).toBe(matches);
});

test("an ignored place does not count in a gain", () => {
  const text =
    "g (float[2] x) => (float[2] y) { a = Identity (x) b = Neg (a) c = Identity (b) d = Abs (c) e = Identity (d) y = Neg (e) }";
  const finding = findingsOf(simplify, text).find(({ code }) => code === "drop-identity");
  expect([finding, withoutIgnored(finding, ["c"])].map(({ action }) => action.gain.nodes)).toEqual([3, 2]);
});
