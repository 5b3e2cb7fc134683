import { expect, test } from "vitest";
import type { MarkupContent } from "vscode-languageserver-types";
import { findFaults } from "../../server/ide/findings";
import { hoverAt } from "../../server/ide/hover";
import { inspectDocument } from "../../server/ide/inspection";
import { sliceOf } from "../../server/ide/locations";
import { pack } from "../../server/ide/packed-list";
import { base64, floatValue } from "../support/protobuf";
import { type documentOf, graphOf, sampleAt, viewOf } from "./features/support";

function hover({ snapshot, offset }: ReturnType<typeof documentOf>, findings = findFaults(snapshot)) {
  return (hoverAt(snapshot, findings, offset)?.contents as MarkupContent | undefined)?.value ?? "";
}

test("an operator shows its signature, shapes, attributes, cost and reference", () => {
  const text = hover(
    graphOf("g (float[N,3,8,8] x, float[4,3,3,3] w) => (y) { y = ¦Conv <strides = [2, 2]> (x, w) }", { N: 2 }),
  );
  for (const part of ["Y = Conv (X, W, B?)", "X  float[2,3,8,8]", "→ Y  float[2,4,3,3]", "strides = [2, 2]"]) {
    expect(text).toContain(part);
  }
  expect(text).toContain('auto_pad = "NOTSET", group = 1  # default');
  expect(text).toContain("Multiply-adds: 1,944");
  expect(text).toContain("Opset 21, as defined in 11 · [Reference](https://onnx.ai/onnx/operators/onnx__Conv.html)");
});

test("the signature is that of the model's opset", () => {
  const at = (opset: number) =>
    hover(graphOf(`<ir_version: 7, opset_import: ["" : ${opset}]> g (float[1] x) => (y) { y = ¦Squeeze (x) }`));
  expect(at(11)).toContain("Squeeze (data)");
  expect(at(13)).toContain("Squeeze (data, axes?)");
});

test.each([
  ["local.¦Act", ["out = local.Act (v)", "slope = 0.5", "float[N,4]", "A function of this model, with 1 node"]],
  ["¦Act <slope:", ["slope = 0.25  # default", "1 call"]],
  ["¦alpha", ["alpha = 0.01  # default", "`LeakyRelu`"]],
  ["@¦slope", ["slope = 0.25"]],
  ["= ¦If", ["else_branch = {…}  # 2 nodes"]],
  ["Mul (¦a", ["float[N,4] a", "Made by `Add` (line 3)", "`local.Act` (line 4), `Mul` (line 7) and `Neg` (line 10)"]],
  ["slope> (¦v)", ["float[N,4] v", "An input of its function"]],
  ["(x, ¦w)", ["4 elements, 16 bytes, stored inside the model", "Range 0 to 4 · mean 1.75 · 1 zero (25%) · 0 NaNs"]],
  ["float[¦N,4] y", ["axis 0 of `x`", "graphwright.dims"]],
])("on %s", (place, parts) => {
  const text = hover(sampleAt(place));
  for (const part of parts) expect(text).toContain(part);
});

test("a value shows its symbolic contents, and a size that depends on data says so", () => {
  expect(hover(graphOf("g (float[N,4] x) => (s) { ¦s = Shape (x) }"))).toContain("int64[2] s = {N, 4}");
  expect(hover(graphOf("g (float[N] x) => (y) { ¦y = NonZero (x) }"))).toContain("depends on the data");
});

test("a large weight is read in part, and the hover says so", () => {
  const data = new Float32Array(1 << 20).fill(2).fill(NaN, 0, 3);
  const initializer = [{ name: "big", dataType: 1, dims: [String(data.length)], rawData: base64(data) }];
  const text = hover(viewOf({ graph: { name: "g", initializer } }, "big"));
  expect(text).toContain("**3 NaNs**");
  expect(text).toContain("the first 786,432 elements only");
});

test("a scalar has a value, and no statistics", () => {
  expect(hover(graphOf("g () => (w) <float ¦w = {0.5}> {}"))).toMatch(/Its value is 0\.5$/);
});

test("a weight whose file is missing says that", () => {
  const text = hover(graphOf('g () => (w) <float[4] ¦w = ["location": "gone.bin"]> {}'));
  expect(text).toContain("Its data cannot be read.");
});

test("a refusal reads as a why not, and a member's own message comes before its group's", () => {
  const document = graphOf(`g (float[1] given = {1}) => (y) <float[1] a = {1}, float[1] b = {1}> {
    y = Sum (¦given, a, b)
  }`);
  const findings = [...inspectDocument(document.snapshot).findings];
  expect(hover(document, findings)).toMatch(/^\*\*Why not fuse-constants\?\*\*.*\n.*override/);
  const own = { title: "Alone", key: "k", message: "Only this one." };
  const withMembers = findings.map((each) => ({ ...each, memberActions: pack(sliceOf(each.subjects).map(() => own)) }));
  expect(hover(document, withMembers)).toContain("Only this one.");
  const withMessages = findings.map((each) => ({
    ...each,
    memberMessages: pack(sliceOf(each.subjects).map(() => "Its own reason.")),
  }));
  expect(hover(document, withMessages)).toContain("Its own reason.");
});

test("it works beside a syntax error, and on the broken line", () => {
  expect(hover(graphOf("g (float[3] x) => (y) {\n a = Add (x, \n y = ¦Relu (x)\n}"))).toContain("float[3]");
  expect(hover(graphOf("g (float[3] x) => (y) {\n a = ¦Add (x, \n y = Relu (x)\n}"))).toContain("C = Add (A, B)");
});

function reluWith(fields: object) {
  const node = [{ opType: "Relu", input: ["x"], output: ["y"], ...fields }];
  return hover(viewOf({ graph: { name: "g", node, input: [floatValue("x", 2)] } }, "Relu"));
}
const dynamo = (value: string) => reluWith({ metadataProps: [{ key: "pkg.torch.onnx.stack_trace", value }] });

test("the source line is the innermost one outside PyTorch, from either exporter", () => {
  const frames = ["/a/main.py", "/a/my (net).py", "/lib/torch/nn/linear.py"];
  // On Windows, the link begins with the drive of the model.
  const link = "/a/my%20%28net%29.py#L7)";
  const traceback = frames.map((path) => `File "${path}", line 7, in forward\n    h = f(x)`).join("\n");
  expect(dynamo(traceback)).toContain(`${link} \`h = f(x)\``);
  const docString = frames.toReversed().map((path) => `${path}(7): forward\n`);
  expect(reluWith({ docString: docString.join("") })).toContain(link);
});

test.each(["//host/share/a.py", "\\\\host\\share\\a.py", "https://host/a.py", "command:a.py"])(
  "the source %s gets no link",
  (path) => expect(dynamo(`File "${path}", line 1, in f`)).toMatch(/From (command:)?a\.py:1/),
);

test("names and metadata stay text", () => {
  const nasty = "x`\n```\n[a](command:b) <img src=x> **c**";
  const metadataProps = [{ key: "pkg.torch.onnx.stack_trace", value: 'File "/<img>.py", line 1\n    `[a](command:b)' }];
  const node = [{ opType: nasty, name: nasty, input: [nasty], output: [`out${nasty}`], metadataProps }];
  for (const needle of ['"out', '"x`\\u{a}```\\u{a}[a](command:b) <img src=x> **c**" (']) {
    const text = hover(viewOf({ graph: { name: "g", node, input: [floatValue(nasty, 2)] } }, needle));
    const markup = text.replace(/^```onnx\n[^`]*\n```$|\\.|`[^`\n]*`/gm, "");
    expect(text).toContain("command:b");
    expect(markup).not.toMatch(/command:|<|`/);
  }
});

test("a finding's gain comes before the facts, and its other places after them", () => {
  const document = graphOf("g (float[3] x) => (y) {\n a = ¦Identity (x)\n b = Identity (a)\n y = Relu (b)\n}");
  const text = hover(document, [...inspectDocument(document.snapshot).findings]);
  expect(text).toMatch(/\*Gain:\* Saves 1 node\.[^]*float\[3\][^]*Also on line \[4\]\(\S+#L4\)\.$/);
});
