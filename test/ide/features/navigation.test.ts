import { expect, test } from "vitest";
import { definitionsAt, highlightsAt, referencesAt } from "../../../server/ide/features/navigation";
import { prepareRename, renameAt } from "../../../server/ide/features/rename";
import { floatValue } from "../../support/protobuf";
import { type documentOf, graphOf, sample, sampleAt, viewOf } from "./support";

const rename = ({ snapshot, offset, edited }: ReturnType<typeof documentOf>, name: string) =>
  edited(renameAt(snapshot, offset, name));

test.each([
  ["Neg (¦a)", "a", 2, [1, 2, 3, 6, 9]],
  ["¦t = Abs", "t", 10, [8, 10]],
  ["local.¦Act", "Act", 16, [3, 16]],
  ["@¦slope", "slope", 16, [3, 16, 17]],
  ["float[¦N,4] t", "N", 1, [1, 1, 1, 5, 8]],
])("%s leads to its definition and its references", (place, name, definition, references) => {
  const { snapshot, offset, textAt } = sampleAt(place);
  expect(definitionsAt(snapshot, offset).map(({ range }) => [range.start.line, textAt(range)])).toEqual([
    [definition, name],
  ]);
  expect(referencesAt(snapshot, offset, true).map(({ range }) => range.start.line)).toEqual(references);
  expect(referencesAt(snapshot, offset, false)).toHaveLength(references.length - 1);
  expect(highlightsAt(snapshot, offset).filter(({ kind }) => kind === 3)).toHaveLength(1);
});

test.each([
  ["Neg (¦a)", "sum", /\ba\b/g, "sum"],
  ["Neg (¦a)", 'l.0/"q"', /\ba\b/g, '"l.0/\\"q\\""'],
  ["Neg (¦a)", '"l.0"', /\ba\b/g, '"l.0"'],
  ["Neg (¦a)", "float", /\ba\b/g, '"float"'],
  ["Neg (¦a)", "out", /\ba\b/g, "out"],
  ["local.¦Act", "Leak", /Act/g, "Leak"],
  ["@¦slope", "leak", /slope/g, "leak"],
  ["float[¦N,4] t", "batch size", /\bN\b/g, '"batch size"'],
])("renames %s to %s", (place, name, old, spelling) => {
  expect(rename(sampleAt(place), name)).toBe(sample.replace(old, spelling));
});

test("a name in a sibling branch is no clash", () => {
  expect(rename(sampleAt("¦t = Mul"), "inner")).toContain("(float[N,4] inner) {\n      inner = Mul");
});

test("the placeholder has no quotes, and the range has them", () => {
  const { snapshot, offset, textAt } = graphOf('g (float "a¦/b") => ("a/b") {}');
  const { placeholder, range } = prepareRename(snapshot, offset);
  expect([placeholder, textAt(range)]).toEqual(["a/b", '"a/b"']);
});

test.each([
  ["¦a = Add", "b", "already in use, on line 4"],
  ["¦a = Add", "inner", "shadow"],
  ["¦inner = Neg", "w", "shadow"],
  ["¦a = Add", "", "cannot be empty"],
  ["local.¦Act", "a b", "will not do"],
  ["¦Add", "Sub", "Only values"],
])("refuses to rename %s to %s", (place, name, reason) => {
  expect(() => rename(sampleAt(place), name)).toThrow(reason);
});

test("refuses to merge two symbols, or to make a function of an operator's calls", () => {
  expect(() => rename(graphOf("g (float[¦N,M] x) => (x) {}"), "M")).toThrow("another dimension");
  const text = sample.replace("Neg", "local.Other").replace("local.Act", "local.¦Act");
  expect(() => rename(graphOf(text), "Other")).toThrow("already an operator");
});

test("refuses names that hidden fields rely on, even of an input", () => {
  const graph = { name: "g", input: [floatValue("first", 2), floatValue("second", 2)] };
  const annotated = { graph: { ...graph, quantizationAnnotation: [{ tensorName: "first" }] } };
  expect(() => rename(viewOf(annotated, "first"), "z")).toThrow("quantization");
  const trained = { graph, trainingInfo: [{ algorithm: { node: [{ input: ["first"], output: ["loss"] }] } }] };
  expect(() => rename(viewOf(trained, "first"), "z")).toThrow("training");
  expect(() => rename(viewOf(trained, "second"), "loss")).toThrow("training");
  expect(rename(viewOf(trained, "second"), "z")).toContain("float[2] z");
});

test("with a syntax error, renames only what the unread text does not mention", () => {
  const text = "g (float x, float z) => (y) {\n a = Add <! (x)\n y = Mul (x, z)\n}";
  expect(rename(graphOf(text.replace("z", "¦z")), "k")).toContain("Mul (x, k)");
  expect(() => rename(graphOf(text.replace("x", "¦x")), "k")).toThrow("line 3, in text with a syntax error");
});
