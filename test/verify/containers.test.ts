import { expect, test } from "vitest";
import { expectSameOutputs, verifyWarm } from "../support/run-models";

const ML = `<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]>`;

async function expectReason(verdict: string, reason: RegExp, before: string, after: string) {
  const report = await verifyWarm(before, after);
  expect(report.reasons.join("\n")).toMatch(reason);
  expect(report.verdict).toBe(verdict);
}

const classifier = (nodes: string, labels = `"cat", "dog"`) =>
  `${ML} g (float[N,2] x) => (seq(map(string, float)) y) {
    ${nodes}
    y = ai.onnx.ml.ZipMap <classlabels_strings = [${labels}]> (p)
  }`;

test("the maps of a ZipMap are compared by their values and their keys", async () => {
  const before = classifier("a = Softmax (x)  p = Identity (a)");
  await expectSameOutputs(before, classifier("p = Softmax (x)"));
  await expectReason("different", /`y` differs in 4 of 4 elements/, before, classifier("p = Sigmoid (x)"));
  const swapped = classifier("p = Softmax (x)", `"dog", "cat"`);
  await expectReason("different", /has the keys \("dog", "cat"\) instead of \("cat", "dog"\)/, before, swapped);
});

const pieces = (nodes: string) => `g (float[2,3] x) => (seq(float[]) y) { ${nodes} }`;

test("a sequence of tensors is compared by its elements and the shapes of its items", async () => {
  const before = pieces("s = ReduceSum <keepdims = 0> (x)  y = SequenceConstruct (x, s)");
  await expectSameOutputs(before, before);
  await expectReason("different", /differs in 1 of 7 elements: \[6\]/, before, before.replace("Sum", "Max"));
  const kept = before.replace("keepdims = 0", "keepdims = 1");
  await expectReason("different", /item shapes \(\[2,3\], \[1,1\]\) instead of \(\[2,3\], \[\]\)/, before, kept);
  await expectReason("different", /item shapes \(\) instead of/, before, pieces("y = SequenceEmpty ()"));
});

test("a sequence of strings is compared", async () => {
  const before = "g (string[4] a, string[4] b) => (seq(string[4]) y) { y = SequenceConstruct (a, b) }";
  await expectSameOutputs(before, before);
  await expectReason("different", /`y` differs/, before, before.replace("(a, b) }", "(b, a) }"));
});

test("a sequence is fed with several items", async () => {
  const item = (at: number) => `g (seq(float[N,2]) s) => (float[N,2] y) <int64 i = {${at}}> { y = SequenceAt (s, i) }`;
  await expectSameOutputs(item(0), item(0));
  await expectReason("different", /`y` differs/, item(0), item(-1));
});

test("a map is fed through its DictVectorizer, if both models read the same keys", async () => {
  const model = (op: string, keys = `"a", "b"`) =>
    `${ML} g (map(string, float) m) => (float[1,2] y) {
      row = ai.onnx.ml.DictVectorizer <string_vocabulary = [${keys}]> (m)
      y = ${op} (row)
    }`;
  await expectSameOutputs(model("Neg"), model("Neg"));
  await expectReason("different", /`y` differs/, model("Neg"), model("Exp"));
  await expectReason("unchecked", /read the map `m` in different ways/, model("Neg"), model("Neg", `"b", "a"`));
});
