// ONNX Runtime's CPU provider, native and as WebAssembly. Every other provider falls back to it, so a node that it has no
// kernel for stops the model from loading. Its tables include what it runs through casts, or by a function's body.
import { KernelTable } from "../../ops/kernel-table";
import { cpuKernels, runtimes } from "../../ops/runtime-kernels";
import type { Checked, Condition, Precisions, TargetDefinition } from "../definition";
import * as wasmKernels from "../generated/wasm-kernels";
import { operatorsOf } from "./registered-kernels";
import { inJavaScriptWith, inPython } from "./sessions";
import { failing, is, maskForEveryQuery, MICROSOFT_FUSIONS, rank, timeMajor, unpackedProjections } from "./shorthand";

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

/** What a kernel refuses when it is created, or when it runs. */
function faults(): Record<string, Condition[]> {
  const recurrent = [failing(timeMajor), failing({ input: 0, type: { not: ["double"] } }, "Compute in float32.")];
  return {
    Attention: [maskForEveryQuery],
    GRU: recurrent,
    LRN: [failing({ check: "size-is-odd" }), failing(rank(4), "Reshape the data to rank 4, and back afterwards.")],
    LSTM: recurrent,
    RNN: [failing(timeMajor)],
    ScatterElements: [
      failing(
        { ...is("reduction", { not: ["add", "mul"] }), when: [{ input: 0, type: "float16" }] },
        "Compute this node in float32.",
      ),
    ],
    "com.microsoft.Attention": [failing(is("do_rotary", 0), "Use RotaryEmbedding and MultiHeadAttention.")],
    "com.microsoft.MultiHeadAttention": [maskForEveryQuery, unpackedProjections],
  };
}

function checkedOn(against: string, agreeing: number): Checked {
  return {
    method: "back-end",
    against,
    nodes: { agreeing: 4688, compared: 4688 },
    cases: { agreeing, compared: 2462 },
  };
}

function provider(build: TargetDefinition): TargetDefinition {
  return {
    lacksFallback: true,
    fusedOperators: [...FUSED.split(" "), ...MICROSOFT_FUSIONS.filter((name) => name !== SLOWER)],
    ...build,
  };
}

/**
 * @target cpu
 * The CPU has nothing to fall back on, so the verdicts say whether the model loads. The table accepts what the runtime
 * runs through casts, as it does most of float16, or by expanding an operator's function. It does not encode processors
 * other than x86-64, or libraries of custom operators.
 */
export function cpu(): TargetDefinition {
  return provider({
    title: "CPU",
    version: `ONNX Runtime ${runtimes[1].release}`,
    checked: checkedOn(`ONNX Runtime ${runtimes[1].release} for x86-64`, 2460),
    precisions: { ...precisions, weights: { bits: [4, 8], form: "MatMulNBits", tables: true } },
    session: { python: inPython(), javascript: inJavaScriptWith("onnxruntime-node", '"cpu"') },
    operators: operatorsOf(cpuKernels, faults(), 1),
  });
}

/**
 * @target wasm
 * As for `cpu`, the verdicts say whether the model loads. The table does not encode WebAssembly's limit of 4 GB.
 */
export function wasm(): TargetDefinition {
  return provider({
    title: "WebAssembly",
    version: `ONNX Runtime Web ${wasmKernels.runtimes[0].release}`,
    checked: checkedOn(`ONNX Runtime Web ${wasmKernels.runtimes[0].release}`, 2455),
    // It takes weights in blocks too, but runs them several times slower than float.
    precisions,
    session: { python: false, javascript: inJavaScriptWith("onnxruntime-web/wasm", '"wasm"') },
    operators: operatorsOf(new KernelTable(wasmKernels), {
      ...faults(),
      "com.microsoft.MatMulNBits": [failing(is("block_size", { max: 256 }), "Quantize again, in smaller blocks.")],
    }),
  });
}
