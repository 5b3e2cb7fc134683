// ONNX Runtime Web has two WebGPU providers: kernels in JavaScript in the default bundle, and native ones in
// `onnxruntime-web/webgpu`. Both take a node if a kernel matches its operator, opset and types, and ask hardly anything
// else. So a kernel meets nodes that it fails on or gets wrong, which `npm run bench:targets` finds.
import { KernelTable } from "../../ops/kernel-table";
import type { Checked, Clause, Condition, Remedy, TargetDefinition } from "../definition";
import * as javaScriptKernels from "../generated/webgpu-kernels";
import * as nativeKernels from "../generated/webgpu-native-kernels";
import { operatorsOf } from "./registered-kernels";
import { inJavaScriptWith, inPython } from "./sessions";
import {
  absent,
  boolAsFloat,
  differing,
  each,
  failing,
  is,
  maskForEveryQuery,
  MICROSOFT_FUSIONS,
  noCeilMode,
  noOutput,
  rank,
  rankAtMost,
  unpackedProjections,
  withoutIsNaN,
} from "./shorthand";

type Conditions = Record<string, readonly Condition[]>;

const NARROWING: Remedy = {
  advice: "Compute in int32 instead of int64, if the values fit.",
  fixes: ["narrow-to-int32"],
};

const OTHER_BUNDLE = "Use the bundle `onnxruntime-web/webgpu` (the target `webgpu-native`)";

const IN_FLOAT32 = "Compute this node in float32.";
const inFloat16: Clause[] = [{ input: 0, type: "float16" }];

const onlyFloat32 = failing({ input: 0, type: { not: ["float16"] } }, IN_FLOAT32);
const inVolumes = [rank(5)];
const oneGroup: Condition = { ...is("group", 1), when: inVolumes, advice: "Use one Conv for each group." };
const noAntialias = failing(is("antialias", 0), "Resize without antialiasing, or before the model.");
const plainMaxPool = [failing(is("storage_order", 0)), failing(noOutput(1))];
const noStatistics = failing(noOutput(1, 2));

function inBothBundles(): Conditions {
  return {
    BatchNormalization: [failing(is("training_mode", 0), "Export the model for inference.")],
    Where: [failing({ input: 1, type: { not: ["bool"] }, ...boolAsFloat })],
  };
}

/** Its kernels index a list of more than four sizes wrongly, so the shader does not compile. */
const upToRank4 = failing(rankAtMost(4));

function windowsInJavaScript(): Conditions {
  const pooling = [
    failing(noCeilMode),
    failing({ attribute: "kernel_shape", size: { max: 2 } }, "Pool over two axes, and then over the third."),
    differing(is("dilations", 1), "Pool without dilation."),
  ];
  const sizedByKernel = ["dilations", "strides"].map((attribute) =>
    failing(
      {
        attribute: "kernel_shape",
        present: true,
        when: [{ attribute, present: false }],
        fixes: ["write-default-attribute"],
      },
      "Write out `kernel_shape`.",
    ),
  );
  const overAll = [failing(rank({ max: 4 }), "Use ReduceMean or ReduceMax.")];
  return {
    AveragePool: pooling,
    Conv: [
      failing(rank({ max: 5 })),
      ...sizedByKernel,
      failing({ ...is("auto_pad", { not: ["SAME_LOWER"] }), when: inVolumes }, "Give explicit pads."),
      differing(oneGroup),
    ],
    ConvTranspose: [failing(rank([3, 4]), `${OTHER_BUNDLE}.`)],
    GlobalAveragePool: overAll,
    GlobalMaxPool: overAll,
    MaxPool: [...pooling, ...plainMaxPool],
    "com.microsoft.FusedConv": sizedByKernel,
  };
}

function quantizedInJavaScript(): Conditions {
  const byAxis = "Give it a scale for each entry of an axis, and subtract the zero point afterwards.";
  const unsignedCodes = `${OTHER_BUNDLE}, or gather uint4 codes with zero points of 0, and subtract the real ones afterwards.`;
  const inBlocks = (bits: number, max: number): Condition =>
    differing(
      { ...is("block_size", { max }), when: [is("bits", bits)], fixes: ["shrink-blocks"] },
      `${OTHER_BUNDLE}, or blocks of ${max}.`,
    );
  const dequantizing: Condition[] = [
    { check: "one-scale-for-odd-size", when: [{ input: 0, type: ["int8", "uint8"] }] },
    { input: 2, value: 0, when: [{ input: 0, type: "uint8" }] },
  ];
  const gathering: Condition[] = [
    differing({ input: 0, type: { not: ["int4"] } }),
    failing({ input: 3, present: true, when: [{ input: 0, type: "uint4" }] }),
    differing({ input: 3, value: 0, when: [{ input: 0, type: "uint4" }] }),
  ];
  return {
    DequantizeLinear: dequantizing.map((condition) =>
      differing({ ...condition, fixes: ["dequantize-by-axis"] }, byAxis),
    ),
    "com.microsoft.GatherBlockQuantized": gathering.map((condition) => ({
      ...condition,
      advice: unsignedCodes,
      fixes: ["gather-unsigned-codes"],
    })),
    "com.microsoft.MatMulNBits": [
      failing({ ...is("bits", { not: [8] }), fixes: ["split-8-bit-product"] }, `${OTHER_BUNDLE}, or 4 bits.`),
      inBlocks(4, 32),
      inBlocks(2, 64),
      failing({ input: 3, type: "uint8" }, "Quantize again, with integer zero points."),
      failing(absent([4, 5]), "Add the bias with Add, and quantize without group indices."),
    ],
  };
}

function transformersInJavaScript(): Conditions {
  const asBias = `${OTHER_BUNDLE}, or pass the mask as \`attention_bias\`.`;
  const skipping = [
    failing(rank([2, 3], [0, 1])),
    noStatistics,
    differing({ input: [0, 1], axis: 0, dims: { same: true } }, "Expand the second input to the shape of the first."),
  ];
  return {
    "com.microsoft.Attention": [failing(absent([3, 4]), asBias), differing(is("unidirectional", 0), asBias)],
    "com.microsoft.GroupQueryAttention": [
      ...["softcap", "smooth_softmax", "rotary_interleaved"].map((name) => failing(is(name, { max: 0 }))),
      differing(is("local_window_size", -1)),
      differing(absent([10, 11])),
    ].map((condition) => ({ ...condition, advice: `${OTHER_BUNDLE}.` })),
    "com.microsoft.MultiHeadAttention": [
      failing(absent(4), asBias),
      unpackedProjections,
      differing({ ...is("unidirectional", 0), fixes: ["causal-to-bias"] }, asBias),
      differing({ check: "scale-is-whole-or-default", fixes: ["scale-queries"] }, "Multiply the queries by the scale."),
      maskForEveryQuery,
      failing(
        { check: "mask-has-every-head", fixes: ["expand-attention-mask"] },
        "Expand the mask to [batch, heads, queries, keys].",
      ),
    ],
    "com.microsoft.SkipLayerNormalization": skipping,
    "com.microsoft.SkipSimplifiedLayerNormalization": skipping,
  };
}

function inJavaScript(): Conditions {
  const secondAxis = "Give the vector a second axis, and Squeeze the result.";
  const withoutLengths = [absent(1), { attribute: "split", present: false }];
  const evenSplit: Condition[] = [is("axis", { min: 0 }), { check: "axis-is-static" }];
  const noVector = [failing(rank({ min: 2 }), secondAxis)];
  return {
    ...inBothBundles(),
    ...windowsInJavaScript(),
    ...quantizedInJavaScript(),
    ...transformersInJavaScript(),
    ArgMax: noVector,
    ArgMin: noVector,
    CumSum: [failing(is("reverse", 0), "Reverse the axis with Slice, before and after.")],
    GatherElements: [upToRank4],
    GatherND: [upToRank4],
    Gemm: [failing({ ...is("alpha", 1), when: inFloat16 }, "Apply the factor with Mul.")],
    GridSample: [onlyFloat32],
    MatMul: [failing(rank({ min: 2 }, [0, 1]), secondAxis)],
    Pad: [failing(is("mode", { not: ["wrap"] }), "Use Slice and Concat.")],
    Resize: [
      noAntialias,
      failing({ check: "resizes-up-to-3-spatial-axes", when: [is("mode", "linear")] }),
      failing({ check: "resizes-matrix-or-image", when: [is("mode", "cubic")] }),
    ],
    Split: evenSplit.map((condition) =>
      differing({ ...condition, when: withoutLengths, fixes: ["split-to-slices"] }, "Give the lengths of the parts."),
    ),
    ScatterND: [upToRank4, failing({ ...is("reduction", "none"), when: inFloat16 }, IN_FLOAT32)],
  };
}

function inNativeCode(): Conditions {
  return {
    ...inBothBundles(),
    Conv: [failing(rank({ max: 5 })), failing(oneGroup)],
    MaxPool: plainMaxPool,
    Resize: [noAntialias],
    ThresholdedRelu: [onlyFloat32],
    "com.microsoft.Attention": [absent([3, 4, 6]), noOutput(1), is("past_present_share_buffer", 0)],
    "com.microsoft.GroupQueryAttention": [differing(is("softcap", 0), "Spell the attention out.")],
    "com.microsoft.MatMulNBits": [failing(absent(4), "Quantize again, without group indices.")],
    "com.microsoft.MultiHeadAttention": [
      failing(absent(4), "Pass the mask as `attention_bias`."),
      unpackedProjections,
      maskForEveryQuery,
    ],
    "com.microsoft.SkipLayerNormalization": [noStatistics],
    "com.microsoft.SkipSimplifiedLayerNormalization": [noStatistics],
  };
}

const VERSION = `ONNX Runtime Web ${javaScriptKernels.runtimes[0].release}`;
const FUSED = ["Gelu", "LayerNormalization", "SimplifiedLayerNormalization", ...MICROSOFT_FUSIONS];

function checkedOn(agreeing: number, compared: number): Checked {
  return {
    method: "back-end",
    against: VERSION,
    nodes: { agreeing: 4329, compared: 4329 },
    cases: { agreeing, compared },
  };
}

function provider(bundle: Omit<TargetDefinition, "version">): TargetDefinition {
  return {
    ...bundle,
    version: VERSION,
    grouping: { placesBodiesApart: true },
    unsupported: {
      ...each("And Or Xor", boolAsFloat),
      IsNaN: withoutIsNaN,
      Sum: { advice: "Use Add.", fixes: ["sum-to-add"] },
    },
    unsupportedTypes: { bool: boolAsFloat, int64: NARROWING },
  };
}

/**
 * @target webgpu
 * The table describes the default bundle of ONNX Runtime Web. It does not encode the device's limits, whether the
 * device has `shader-f16`, the NCHW layout, graph capture, or a cache that `GroupQueryAttention` updates in place. A
 * node that falls back needs a kernel in WebAssembly, so check the model for `wasm` too.
 */
export function webgpu(): TargetDefinition {
  return provider({
    title: "WebGPU",
    checked: checkedOn(803, 820),
    operators: operatorsOf(new KernelTable(javaScriptKernels), inJavaScript()),
    precisions: { floats: ["float", "float16"], weights: { bits: [4], form: "MatMulNBits" } },
    fusedOperators: FUSED,
    session: { python: false, javascript: inJavaScriptWith("onnxruntime-web", '"webgpu", "wasm"') },
  });
}

/**
 * @target webgpu-native
 * The table describes the bundle `onnxruntime-web/webgpu`. It has the gaps of `webgpu`, and also misses some `Pow`
 * nodes whose exponent is a column.
 */
export function webgpuNative(): TargetDefinition {
  return provider({
    title: "native WebGPU",
    checked: checkedOn(807, 814),
    operators: operatorsOf(new KernelTable(nativeKernels), inNativeCode()),
    precisions: { floats: ["float", "float16"], weights: { bits: [4, 8], form: "MatMulNBits", tables: true } },
    fusedOperators: [...FUSED, "RMSNormalization", "RotaryEmbedding"],
    session: {
      python: ["# pip install onnxruntime-webgpu", ...inPython('"WebGpuExecutionProvider"')],
      javascript: inJavaScriptWith("onnxruntime-web/webgpu", '"webgpu", "wasm"'),
    },
  });
}
