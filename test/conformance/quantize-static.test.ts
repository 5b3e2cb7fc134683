// Static QDQ as ONNX Runtime and the real back ends see it. The networks have random weights, so only their structure counts.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { saveModel } from "../../server/formats/save/save-model";
import { ErrorSum } from "../../server/measure/error";
import { readNpz } from "../../server/runtime/samples/arrays";
import { constant, sampleFolder } from "../passes/quantize/static-support";
import { backEnds, reference } from "../probe/back-ends";
import { graphwright, scratchFolder } from "../support/files";
import { labPython, newestOnnxPython, runPython } from "../support/lab";
import { parse, withHeader } from "../support/models";
import { npy } from "../support/numpy";

/** A depthwise convolution, squeeze-excite, a residual, HardSwish, Resize, Concat and a pool with `dilations`. */
const CONVOLUTIONS = `g (float[1,3,16,16] x) => (float[1,10] y)
  <${constant("a", [16, 3, 3, 3], 1)}, ${constant("b", [16], 2)}, ${constant("c", [16, 1, 3, 3], 3)},
   ${constant("d", [16, 16, 1, 1], 4)}, ${constant("e", [16, 16, 3, 3], 5)}, ${constant("f", [16, 32, 1, 1], 6)},
   ${constant("g", [10, 16], 7)}, ${constant("h", [10], 8)}, float[4] twice = {1, 1, 2, 2}> {
  stem = Conv <pads = [1, 1, 1, 1]> (x, a, b)
  r = Relu (stem)
  pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
  wise = Conv <group = 16, pads = [1, 1, 1, 1]> (pooled, c)
  mean = GlobalAveragePool (wise)
  excited = Conv (mean, d)
  gate = Sigmoid (excited)
  gated = Mul (wise, gate)
  [middle] mixed = Conv <pads = [1, 1, 1, 1]> (gated, e)
  sum = Add (mixed, pooled)
  large = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (sum, "", twice)
  joined = Concat <axis = 1> (large, r)
  averaged = AveragePool <kernel_shape = [2, 2], dilations = [1, 1]> (joined)
  last = Conv (averaged, f)
  swished = HardSwish (last)
  features = GlobalAveragePool (swished)
  flat = Flatten (features)
  y = Gemm <transB = 1> (flat, g, h)
}`;

const ATTENTION = `g (float[1,16,32] x, int64[1,1,16] mask) => (float[1,16,32] y)
  <${constant("a", [32, 32], 1)}, ${constant("b", [32], 2)}, ${constant("c", [32, 32], 3)},
   ${constant("gain", [32], 4, (each) => 1 + each / 4)}, ${constant("shift", [32], 5)},
   float zero = {0}, float fill = {-3.4e38}, float root = {1.4142135}, float one = {1}, float half = {0.5}> {
  product = MatMul (x, a)
  q = Add (product, b)
  k = Transpose <perm = [0, 2, 1]> (x)
  scores = MatMul (q, k)
  seen = Cast <to = 9> (mask)
  bias = Where (seen, zero, fill)
  masked = Add (scores, bias)
  p = Softmax (masked)
  mixed = MatMul (p, x)
  up = MatMul (mixed, c)
  scaled = Div (up, root)  erf = Erf (scaled)  shifted = Add (erf, one)  gated = Mul (up, shifted)  gelu = Mul (gated, half)
  sum = Add (gelu, x)
  y = LayerNormalization (sum, gain, shift)
}`;

const mask = (sample: number) => ({
  mask: npy("<i8", "(1, 1, 16)", new BigInt64Array(16).fill(1n, 0, 8 + (sample % 8))),
});
const NETWORKS = {
  convolutions: { text: CONVOLUTIONS, dims: [1, 3, 16, 16], others: undefined },
  attention: { text: ATTENTION, dims: [1, 16, 32], others: mask },
};

function quantized(network: keyof typeof NETWORKS, flags: string) {
  const at = scratchFolder();
  const { text, dims, others } = NETWORKS[network];
  const [model, result] = [at("model.onnx"), at("result.onnx")];
  saveModel(parse(withHeader(text, 19)), model);
  const words = ["--passes", "quantize", "--scheme", "static", "--inputs", sampleFolder(dims, 100, others)];
  const { status, stderr } = graphwright("optimize", model, "-o", result, ...words, ...flags.split(" "));
  expect(status, stderr).toBe(0);
  return { at, model, result, unseen: join(sampleFolder(dims, 200, others), "0.npz") };
}

test.each([
  ["convolutions", "", ["Conv", "FusedConv", "Gemm", "Add", "Concat", "Sigmoid"], ["QLinearConv", "QLinearConcat"]],
  ["convolutions", " --high-precision middle", ["Gemm"], ["Conv", "QLinearConv"]],
  ["attention", "", ["Gemm"], ["QLinearMatMul"]],
] as const)("the CPU fuses the pairs of %s%s, and adds none", (network, flags, absent, present) => {
  const { model, result, unseen } = quantized(network, `--target cpu --min-sqnr 25${flags}`);
  for (const python of [labPython, newestOnnxPython]) {
    const judgement = runPython<{ sqnr: number; operators: string[] }>(python, "quantized.py", [model, result, unseen]);
    expect(judgement.sqnr).toBeGreaterThan(23);
    expect(judgement.operators).toEqual(expect.arrayContaining([...present]));
    expect(absent.filter((operator) => judgement.operators.includes(operator))).toEqual([]);
  }
});

test.each([
  ["qnn", "convolutions"],
  ["qnn", "attention"],
  ["openvino", "convolutions"],
] as const)("the real %s takes %s in one partition, and meets the budget", (target, network) => {
  const { at, model, result, unseen } = quantized(network, `--target ${target} --min-sqnr 30`);
  const run = ({ command: [program, ...words] }: typeof reference, path: string, outputs: string) => {
    const printed = execFileSync(program, [...words, path, unseen, outputs], { encoding: "utf8", timeout: 120_000 });
    return { ...JSON.parse(printed), y: readNpz(outputs).get("y") };
  };
  const { partitions, refused, y } = run(backEnds[target], result, at("actual.npz"));
  expect(partitions).toBe(1);
  expect(refused.filter(({ name }) => !name.includes("uantizeLinear"))).toEqual([]);
  expect(ErrorSum.of(run(reference, model, at("expected.npz")).y, y).sqnr).toBeGreaterThan(28);
});
