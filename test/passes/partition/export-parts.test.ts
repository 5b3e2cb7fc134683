import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModel } from "../../../server/formats/load";
import { exportParts } from "../../../server/passes/partition";
import { scratchFolder } from "../../support/files";
import { parse, withHeader } from "../../support/models";
import { LATE_SHAPE, SPLIT, toy } from "./support";

function exported(text: string) {
  const at = scratchFolder();
  const { parts } = exportParts(parse(text), toy(), at("parts"));
  const names = (tensors: readonly { name: string }[]) => tensors.map(({ name }) => name).join(" ");
  return parts.map(({ file, inputs, outputs }) => {
    const operators = loadModel(at(`parts/${file}`)).graph.nodes.map(({ opType }) => opType);
    return `${names(inputs)} > ${operators.join(" ")} > ${names(outputs)}`;
  });
}

test("the manifest gives the parts' order, devices and tensors", () => {
  const at = scratchFolder();
  const manifest = exportParts(parse(SPLIT), toy(), at());
  expect(readdirSync(at()).sort()).toEqual(["cpu_1.onnx", "manifest.json", "partition_1.onnx", "partition_2.onnx"]);
  expect(JSON.parse(readFileSync(at("manifest.json"), "utf8"))).toEqual(manifest);
  const tensor = (name: string) => ({ name, type: "float", shape: ["N", 4] });
  expect(manifest).toMatchObject({
    version: 1,
    inputs: [tensor("x")],
    outputs: [tensor("y")],
    parts: [
      { file: "partition_1.onnx", device: "accelerator", inputs: [tensor("x")], outputs: [tensor("b")] },
      { file: "cpu_1.onnx", device: "cpu", inputs: [tensor("b")], outputs: [tensor("c")] },
      { file: "partition_2.onnx", device: "accelerator", inputs: [tensor("b"), tensor("c")], outputs: [tensor("y")] },
    ],
  });
});

test("what folds is constant in every part that reads it", () => {
  expect(exported(LATE_SHAPE)).toEqual(["x z > Relu Reshape > r a", "a > Neg > n", "n r > Add > y"]);
});

test("float arithmetic on constants is copied, and left to the runtime", () => {
  const text = `g (float[1] x) => (float[1] y) <float[1] w = {2}> { f = Softplus (w)  y = Add (x, f) }`;
  expect(exported(text)).toEqual(["x > Softplus Add > y"]);
});

test("outputs that no part computes come from the last", () => {
  const text = `g (float[1] x) => (float[1] y, float[1] w, int64[1] s, float[1] i) <float[1] w = {2}> {
    y = Relu (x)
    s = Shape (y)
    i = Identity (x)
  }`;
  // A runtime keeps an Identity between an input and an output, and this target lacks it.
  expect(exported(text)).toEqual(["x > Identity > i", "x > Relu > y w s"]);
});

test("a unit gets its own copy of a DequantizeLinear that it shares", () => {
  const text = `g (uint8[4] x) => (uint8[4] y) <float s = {0.1}> {
    d = DequantizeLinear (x, s)
    n = Neg (d)
    q = QuantizeLinear (n, s)
    e = DequantizeLinear (q, s)
    a = Add (d, e)
    y = QuantizeLinear (a, s)
  }`;
  expect(exported(text).at(-1)).toBe("x n > DequantizeLinear QuantizeLinear DequantizeLinear Add QuantizeLinear > y");
});

test("nothing of the user's is overwritten", () => {
  const at = scratchFolder();
  writeFileSync(at("manifest.json"), "mine");
  expect(() => exportParts(parse(SPLIT), toy(), at())).toThrow("it is not empty");
  expect(() => exportParts(parse(SPLIT), toy(), at("manifest.json"))).toThrow("Cannot write");
  expect(readFileSync(at("manifest.json"), "utf8")).toBe("mine");
});

test("each part has its own data file, and a failure leaves nothing behind", () => {
  const at = scratchFolder();
  const text = `g (float[4] x) => (float[4] y) <float[4] w = ["location": "w.bin"]> { n = Neg (x)  y = Mul (n, w) }`;
  writeFileSync(at("m.onnxtxt"), withHeader(text));
  writeFileSync(at("w.bin"), Buffer.alloc(16));
  const model = loadModel(at("m.onnxtxt"));
  exportParts(model, toy(), at("good"));
  expect(readdirSync(at("good"))).toContain("partition_1.onnx.data");

  rmSync(at("w.bin"));
  mkdirSync(at("empty"));
  expect(() => exportParts(model, toy(), at("empty"))).toThrow("w.bin");
  expect([readdirSync(at()).sort(), readdirSync(at("empty"))]).toEqual([["empty", "good", "m.onnxtxt"], []]);
});

test("a model that folds away has no parts", () => {
  expect(() => exported(`g (float[1] x) => (int64[1] y) { y = Shape (x) }`)).toThrow("no parts to export");
});
