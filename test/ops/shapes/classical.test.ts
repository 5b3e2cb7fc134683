// Operators that scikit-learn's exporter writes.
import { expect, test } from "vitest";
import { inferText } from "../../support/shapes";

const HEADER = `<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3, "com.microsoft" : 1]>`;
const TOKENIZER = `y = com.microsoft.Tokenizer <mark = 0, mincharnum = 1, pad_value = "#", tokenexp = "[a-z]+"> (x)`;
const SVM = `label, y = ai.onnx.ml.SVMClassifier <classlabels_ints = [0, 1, 2, 3], vectors_per_class = [1, 1, 1, 1]> (x)`;

test.each([
  ["float[N,2]", SVM, "float[N,6]"],
  ["string[2]", TOKENIZER, "string[2,<data>]"],
  ["string[N]", TOKENIZER, "string[]"],
  ["string[N,3]", "y = com.microsoft.MurmurHash3 (x)", "uint32[N,3]"],
  ["string[N,3]", "y = com.microsoft.MurmurHash3 <positive = 0> (x)", "int32[N,3]"],
])("%s through %s is %s", (input, node, expected) => {
  expect(inferText(`${HEADER} g (${input} x) => (int64[?] s) { ${node}  s = Shape (y) }`).type("y")).toBe(expected);
});

test("an unnamed dimension takes a supposed size by its input and axis", () => {
  const text = "g (float[?,-1] X) => (float[?,?] y) { y = Transpose (X) }";
  expect(inferText(text, { dims: { "X[0]": 8 } }).type("y")).toBe("float[?,8]");
});
