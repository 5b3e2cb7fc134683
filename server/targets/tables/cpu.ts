// ONNX Runtime's CPU provider, native and as WebAssembly. Every other provider falls back to it, so a node that it has no
// kernel for stops the model from loading. Its tables include what it runs through casts, or by a function's body.
import { cpuKernels, runtimes } from "../../ops/runtime-kernels";
import type { Precisions, TargetDefinition } from "../definition";
import { operatorsOf } from "./registered-kernels";
import { inJavaScriptWith, inPython } from "./sessions";
import { MICROSOFT_FUSIONS } from "./shorthand";

const FUSED = "Attention Gelu LayerNormalization RMSNormalization RotaryEmbedding SimplifiedLayerNormalization";
/** The runtime replaces each of these, with the pairs around it, by one kernel. */
const INTEGER_KERNELS = `Add AveragePool Concat Conv Flatten Gather Gemm GlobalAveragePool LeakyRelu MatMul MaxPool Mul Reshape
  Resize Sigmoid Slice Softmax Split Squeeze Transpose Unsqueeze`;

/** In ONNX Runtime 1.32 it takes six times as long as Add and LayerNormalization. Older releases form it by themselves. */
const SLOWER = "com.microsoft.SkipLayerNormalization";

/** float16 is left out, because nearly all of it is cast to float32 and back. */
const precisions: Precisions = {
  floats: ["float"],
  dynamic: true,
  static: {
    activations: ["uint8", "int8"],
    weights: ["int8", "uint8"],
    perChannel: ["Conv", "Gemm", "MatMul"],
    pairs: "fused-operators",
    operators: INTEGER_KERNELS.split(/\s+/),
    floatResults: ["Gemm", "MatMul"],
    saturates: true,
  },
};

function provider(build: TargetDefinition): TargetDefinition {
  return {
    lacksFallback: true,
    fusedOperators: [...FUSED.split(" "), ...MICROSOFT_FUSIONS.filter((name) => name !== SLOWER)],
    grouping: { placesBodiesApart: true },
    ...build,
  };
}

export function cpu(): TargetDefinition {
  return provider({
    title: "CPU",
    version: `ONNX Runtime ${runtimes[1].release}`,
    precisions: { ...precisions, weights: { bits: [4, 8], form: "MatMulNBits", tables: true } },
    session: { python: inPython(), javascript: inJavaScriptWith("onnxruntime-node", '"cpu"') },
    operators: operatorsOf(cpuKernels, {}, 1),
  });
}

export function wasm(): TargetDefinition {
  return provider({
    title: "WebAssembly",
    version: "ONNX Runtime Web 1.31.1",
    // It takes weights in blocks too, but runs them several times slower than float.
    precisions,
    session: { python: false, javascript: inJavaScriptWith("onnxruntime-web/wasm", '"wasm"') },
    operators: operatorsOf(cpuKernels, {}, 1),
  });
}
