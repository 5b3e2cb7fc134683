import { expect, test } from "vitest";
import { digestOf, readRules } from "../../../server/passes/rules/file";
import { starterRule } from "../../../server/passes/rules/starter";
import { parse, withHeader } from "../../support/models";
import { afterRules, header, pair, rulesFile, SWISH } from "./support";

const RELU = "(x) => (y) { y = Relu (x) }";

test.each([
  ["", "1:1: A rules file starts with its version"],
  [withHeader(`g ${RELU}`), "A rules file starts with its version"],
  ["<rules_version: 2> anything", "1:17: This Graphwright reads rules of version 1."],
  [header() + pair("(x) => (y) { y = Relu (x }", RELU), "3:28: Expected"],
  [header() + pair("(x) => (y) { y = Rellu (x) }", RELU), "3:20: ONNX has no operator `Rellu`. Did you mean `Relu`?"],
  [header() + pair(RELU, "(x) => (y) { y = Relu (z) }"), "5:26: "],
  [header() + pair(RELU, "(x) => (y) { y = other.Op (x) }"), "5:20: `Op` is in the domain `other`"],
  [`${header()}<domain: "pattern">\nr ${RELU}`, "3:1: The rule `r` has no replacement of that name."],
  [`${header()}r ${RELU}`, '2:1: `r` needs the header `<domain: "pattern">`'],
  [header() + pair(RELU, RELU) + pair(RELU, RELU), "is defined again"],
  [header() + pair(RELU, RELU, '"a b"'), "`a b` is no name for a rule"],
  [header() + pair(RELU, "(z) => (y) { y = Relu (z) }"), "5:4: The pattern has no input `z`."],
  [
    header() + pair(RELU, "(x) => (y, z) { y, z = com.acme.Op (x) }"),
    "5:1: The replacement has 2 outputs, and the pattern 1.",
  ],
  [
    header() + pair("(x) => (a, b) { a = Abs (x)  b = Neg (a) }", "(x) => (b, a) { a, b = com.acme.Op (x) }"),
    "outputs go by position",
  ],
  [
    header() + pair(RELU, "<a> (x) => (y) { y = Elu <alpha = @a> (x) }"),
    "5:29: No node of the pattern sets the variable `a`.",
  ],
  [header() + pair("(x) => (y) { d = Abs (x)  y = Relu (x) }", RELU), "3:20: No output of the pattern needs `d`."],
  [header() + pair("(x, z) => (y) { y = Relu (x) }", RELU), "3:7: No node of the pattern reads its input `z`."],
  [
    header() + pair("() => (y) { y = Constant <value_int = 1> () }", "() => (y) { y = com.acme.Op () }"),
    "An operator of the pattern must compute",
  ],
  [
    header() + pair("(x, z) => (a, b) { a = Abs (x)  b = Neg (z) }", "(x, z) => (a, b) { a, b = com.acme.Op (x, z) }"),
    "`a` shares no value",
  ],
  [
    header() +
      pair(
        "(x) => (y) { y = If (x) <then_branch = t () => (a) { a = Not (x) }, else_branch = e () => (b) { b = Not (x) }> }",
        RELU,
      ),
    "A rule cannot hold a subgraph.",
  ],
  [
    header() + pair(RELU, RELU).replace('"pattern"', '"pattern", min_sqnr: 40'),
    "belongs in the header of the replacement",
  ],
])("an error names the file, the place and the cause, case %#", (text, says) => {
  const path = rulesFile(text);
  expect(() => readRules([path])).toThrow(says);
  expect(() => readRules([path])).toThrow(/house\.onnxrules:\d+:\d+: /);
});

test("a missing file, and one name in two files, are errors; one file that is named twice is not", () => {
  const [first, second] = [rulesFile(header() + SWISH), rulesFile(header() + SWISH, "other.onnxrules")];
  expect(() => readRules([`${first}.gone`])).toThrow(/Cannot read .*\.gone/);
  expect(() => readRules([first, second])).toThrow(`${second}:5:1: There is a rule \`r\` already, at ${first}:5:1.`);
  expect(readRules([first, first])).toHaveLength(1);
});

test("line ends, a byte order mark, UTF-16 and comments make no difference", () => {
  const text = header() + SWISH;
  const windows = `\ufeff# Größe\r\n${text.replaceAll("\n", "\r\n")}`;
  const digests = [text, windows, Buffer.from(windows, "utf16le")].map((each) =>
    digestOf(readRules([rulesFile(each, "é, 1.ONNXRULES")])[0]),
  );
  expect(new Set(digests).size).toBe(1);
});

const MODEL =
  withHeader(`g (float[2,3] "in/put") => (float[2,3] y, float[2,3] z) <float half = {0.5}, float[3,3] w = {1,2,3,4,5,6,7,8,9}> {
  "/m/p" = MatMul ("in/put", w)
  q = Mul ("/m/p", half)
  y = LeakyRelu <alpha = 0.2> (q)
  z = Neg (q)
}`);

test("a starter has small constants in its pattern and weights as inputs, and applies where it was made", async () => {
  const model = parse(MODEL);
  const text = starterRule(model, model.graph.nodes.slice(0, 3));
  expect(text).toContain(
    "fuse_matmul_mul_leakyrelu (x, w) => (y, y_1) {\n  matmul = MatMul (x, w)\n  c = Constant <value = float {0.5}> ()",
  );
  expect((await afterRules(text, MODEL)).text).toMatch(
    /q, y = custom.FusedMatMulMulLeakyRelu \("in\/put", w\)\s+z = Neg \(q\)/,
  );
});

test("a starter for a file of another opset has imports and a name of its own", () => {
  const model = parse(MODEL);
  const add = (existing: string) => existing + starterRule(model, model.graph.nodes.slice(3), existing);
  const rules = readRules([rulesFile(add(add(header(13) + SWISH.trim())))]);
  expect(rules.map(({ name, pattern }) => [name, pattern.opsets.find(({ domain }) => domain === "")?.version])).toEqual(
    [
      ["r", 13],
      ["fuse_neg", 21],
      ["fuse_neg_2", 21],
    ],
  );
});

test("nodes that share no value, and constants alone, make no starter", () => {
  const model = parse(
    withHeader(
      "g (float x, float z) => (float a, float b, int64 c) { a = Abs (x)  b = Neg (z)  c = Constant <value_int = 1> () }",
    ),
  );
  expect(() => starterRule(model, model.graph.nodes)).toThrow("shares no value");
  expect(() => starterRule(model, model.graph.nodes.slice(2))).toThrow("needs more than constants");
});
