import { expect, test } from "vitest";
import type { TextEdit } from "vscode-languageserver-types";
import { completionsAt } from "../../../server/ide/features/completion";
import { foldingRangesOf } from "../../../server/ide/features/folding";
import { formattingEdits } from "../../../server/ide/features/formatting";
import { inlayHintsIn } from "../../../server/ide/features/inlay-hints";
import { referencesAt } from "../../../server/ide/features/navigation";
import { outlineOf } from "../../../server/ide/features/outline";
import { semanticTokensIn } from "../../../server/ide/features/semantic-tokens";
import { signatureHelpAt } from "../../../server/ide/features/signature-help";
import { summaryOf } from "../../../server/ide/features/summary";
import { hoverAt } from "../../../server/ide/hover";
import { documentOf, graphOf, sample } from "./support";

const inBody = (line: string) =>
  graphOf(`g (float[N] x, float "in/put") => (y) {\n  a = Relu (x)\n  ${line}\n  y = Neg (a)\n}`);
const labels = ({ snapshot, offset }: ReturnType<typeof documentOf>) =>
  completionsAt(snapshot, offset, true).items.map(({ label }) => label);

test.each([
  ["b = Conc¦", "Concat", "b = Concat <axis = ${1:int}> (${2:inputs})"],
  ["b = ¦", "Conv", "b = Conv (${1:X}, ${2:W})"],
  ["b = Si¦n (a)", "Sigmoid", "b = Sigmoid (a)"],
  ["b = Conv <ker¦> (a)", "kernel_shape", "b = Conv <kernel_shape = [$1]> (a)"],
  ["b = Conv <pads = [1, 1], ¦", "group", "b = Conv <pads = [1, 1], group = $1"],
  ["b = Cast <to = flo¦> (a)", "float16", "b = Cast <to = 10> (a)"],
  ["b = Conv <pads: ¦", "ints", "b = Conv <pads: ints"],
  ["b = Add (a, in¦)", "in/put", 'b = Add (a, "in/put")'],
  ['b = Add (a, "in¦")', "in/put", 'b = Add (a, "in/put")'],
  ['b = Add (a, "in¦', "in/put", 'b = Add (a, "in/put"'],
])("completes %s with %s", (line, label, result) => {
  const { snapshot, offset, edited } = inBody(line);
  const item = completionsAt(snapshot, offset, true).items.find((each) => each.label === label);
  expect(edited([item!.textEdit as TextEdit])).toContain(`  ${result}\n`);
});

test("a client without snippets gets plain names", () => {
  const { snapshot, offset } = inBody("b = ¦");
  expect(
    completionsAt(snapshot, offset, false).items.filter(({ textEdit }) => textEdit!.newText.includes("$")),
  ).toEqual([]);
});

test("operators are those of the opset, with the model's functions", () => {
  const at = (opset: number) => labels(graphOf(`<ir_version: 8, opset_import: ["" : ${opset}]> g () => () { y = ¦ }`));
  expect(at(19)).not.toContain("Gelu");
  expect(at(20)).toContain("Gelu");
  expect(labels(documentOf(sample.replace("Neg (a)", "local.¦")))).toContain("local.Act");
});

test("values are those in scope above the cursor, nearest first", () => {
  expect(labels(inBody("b = Add (¦"))).toEqual(["a", "in/put", "x"]);
  expect(labels(documentOf(sample.replace("Abs (inner)", "Abs (¦)")))).toEqual(["inner", "b", "a", "w", "c", "x"]);
  expect(labels(graphOf("g (float x) => (y) {\n y = Neg (x, ¦"))).toEqual(["x"]);
});

test("attributes that are given are not offered again", () => {
  expect(labels(inBody("b = Gemm <alpha = 1.0, ¦"))).toEqual(["beta", "transA", "transB"]);
  expect(labels(documentOf(sample.replace("@slope", "@¦")))).toEqual(["slope"]);
});

test("declarations get types, symbols and names, and headers their keys", () => {
  expect(labels(graphOf("g (float x, in¦) => () {}"))).toContain("int64");
  expect(labels(graphOf("g (¦"))).toContain("float");
  expect(labels(graphOf("g (float[N] x) => (float[¦] y) {}"))).toEqual(["N"]);
  expect(labels(graphOf("g (float x) => (float ¦) { y = Neg (x) }"))).toEqual(["y", "x"]);
  expect(labels(documentOf("<ir_version: 10, ¦"))[0]).toBe("opset_import");
  expect(labels(documentOf(`${sample}<¦>`))).toContain("overload");
});

test.each(["b¦", "b = Add (a, # ¦", "# b = ¦", "b = Neg (a) ¦"])("nothing is offered at %s", (line) => {
  expect(labels(inBody(line))).toEqual([]);
});

test.each([
  ["b = Conv (¦", "X"],
  ["b = Conv <pads = [1, 1]> (a, , ¦)", "B?"],
  ["b = Sum (a, a, a¦)", "data_0…"],
  ["b = Conv <group = 1, pads = [1, ¦", "pads: ints"],
  ["b = Conv <gr¦> (a)", "group = 1"],
])("signature help at %s marks %s", (line, marked) => {
  const { snapshot, offset } = inBody(line);
  const { signatures, activeParameter } = signatureHelpAt(snapshot, offset)!;
  const [{ label, parameters }] = signatures;
  expect(label.slice(...(parameters![activeParameter!].label as [number, number]))).toBe(marked);
});

test("every feature answers at each step of typing a model, and with any one character missing", () => {
  for (let offset = 0; offset <= sample.length; offset++) {
    for (const rest of ["", sample.slice(offset + 1)]) {
      const { snapshot, whole } = documentOf(sample.slice(0, offset) + rest);
      expect(() => {
        hoverAt(snapshot, [], offset);
        completionsAt(snapshot, offset, true);
        signatureHelpAt(snapshot, offset);
        referencesAt(snapshot, offset, true);
        for (const feature of [inlayHintsIn, formattingEdits, foldingRangesOf, summaryOf]) feature(snapshot, whole);
      }).not.toThrow();
      expect(semanticTokensIn(snapshot, whole).data.every((number) => number >= 0)).toBe(true);
      // VS Code drops an outline in which a symbol reaches out of its parent.
      const symbols = outlineOf(snapshot);
      for (const { range, selectionRange, children = [] } of symbols) {
        const outer = snapshot.spanOf(range);
        for (const inner of [selectionRange, ...children.map((child) => child.range)]) {
          const { start, end } = snapshot.spanOf(inner);
          expect(outer.start <= start && end <= outer.end, snapshot.parsed.text).toBe(true);
        }
        symbols.push(...children);
      }
    }
  }
});
