import { expect, test } from "vitest";
import { fuseConstants } from "../../server/passes/fuse-constants";
import { canonical } from "../support/models";
import { applied, findingsOf } from "../support/passes";
import { expectSameOutputs } from "../support/run-models";

const [WORDS, WIDTH] = [256, 16];
const entry = (word: number, at: number) => (word * 31 + at * 17) % 101;
const matrix = (rows: number, columns: number, of: (row: number, column: number) => number) =>
  `{${Array.from({ length: rows * columns }, (_, at) => of(Math.floor(at / columns), at % columns)).join()}}`;
const TABLE = `float[${WORDS},${WIDTH}] table = ${matrix(WORDS, WIDTH, entry)}`;
const headWith = (change: number) =>
  `float[${WIDTH},${WORDS}] head = ${matrix(WIDTH, WORDS, (at, word) => entry(word, at) + (word === 255 ? change : 0))}`;
const HEAD = headWith(0);
const messagesOf = (text: string, keep: string[] = []) =>
  findingsOf(fuseConstants, text, { keep }).map(
    ({ code, message }) => `${code}: ${message.replace(/.*, (but|so) /, "")}`,
  );

test.each([
  [
    "int64[2,3] ids) => (float[2,3,256] y",
    "e = Gather (table, ids)  y = MatMul (e, head)",
    HEAD,
    "e_transposed = Gather <axis = 1> (head, ids)  e = Transpose <perm = [1, 2, 0]> (e_transposed)  y = MatMul (e, head)",
  ],
  [
    "int64 ids) => (float[256] y",
    "e = Gather <axis = -2> (table, ids)  y = MatMul (e, head)",
    HEAD,
    "e = Gather <axis = 1> (head, ids)  y = MatMul (e, head)",
  ],
  [
    "int64[3] ids) => (float[256,3] y",
    "e = Gather <axis = -1> (head, ids)  y = MatMul (table, e)",
    TABLE,
    "e_transposed = Gather <axis = 0> (table, ids)  e = Transpose <perm = [1, 0]> (e_transposed)  y = MatMul (table, e)",
  ],
])("a table and its transpose are stored once: %s", async (ports, nodes, survivor, after) => {
  const before = `g (${ports}) <${TABLE}, ${HEAD}> { ${nodes} }`;
  expect(messagesOf(before)).toEqual(["transposed-constant: its lookups can read that."]);
  const result = applied(fuseConstants, before);
  expect(canonical(result)).toBe(canonical(`g (${ports}) <${survivor}> { ${after} }`));
  await expectSameOutputs(before, result, { exact: true });
});

test.each([
  ["e = MatMul (x, table)  y = MatMul (e, head)", [], "`y` would need all of it transposed, which takes time."],
  ["e = Gather (table, ids)  y = Gather (head, ids)", [], "lookups across its rows would be slower."],
  ["e = Gather (table, ids)  y = MatMul (e, head)", ["table"], "`table` is on the list of names to keep."],
])("both stay in %s", (nodes, keep, reason) => {
  const text = `g (float[3,256] x, int64[3] ids) => (float[3,256] y, float[3,16] e) <${TABLE}, ${HEAD}> { ${nodes} }`;
  expect(messagesOf(text, keep)).toEqual([`transposed-constant-needed: ${reason}`]);
  expect(canonical(applied(fuseConstants, text, { keep }))).toBe(canonical(text));
});

test("a head that was tuned apart from the table is no finding", () => {
  const nodes = "e = Gather (table, ids)  y = MatMul (e, head)";
  expect(messagesOf(`g (int64[3] ids) => (float[3,256] y) <${TABLE}, ${headWith(1)}> { ${nodes} }`)).toEqual([]);
});
