// ONNX Runtime's CUDA provider with its default options. It takes a node if it has a kernel, with a few exceptions.
import { KernelTable } from "../../ops/kernel-table";
import type { Condition, TargetDefinition } from "../definition";
import { encodedKernels, runtimes, typeLists } from "../generated/cuda-kernels";
import { operatorsOf } from "./registered-kernels";
import { inJavaScriptWith, inPython } from "./sessions";
import { absent, constant, each, INTEGER_OPERATORS, is, MICROSOFT_FUSIONS, timeMajor } from "./shorthand";

/** What cuDNN cannot do. */
function exceptions(): Record<string, Condition[]> {
  const recurrent = (...activations: string[]): Condition[] => [
    ...["activation_alpha", "activation_beta", "clip"].map((attribute) => ({ attribute, present: false })),
    is("activations", activations),
    { ...timeMajor, effect: "fails" },
  ];
  const firstIndex = [is("select_last_index", 0)];
  return {
    ArgMax: firstIndex,
    ArgMin: firstIndex,
    ConvTranspose: [{ check: "pads-symmetric" }, is("auto_pad", { not: ["SAME_UPPER", "SAME_LOWER"] })],
    GRU: [...recurrent("Sigmoid", "Tanh"), is("linear_before_reset", 1)],
    LSTM: [...recurrent("Sigmoid", "Tanh"), is("input_forget", 0), absent(7)],
    RNN: recurrent("Tanh"),
    "com.microsoft.NhwcConv": [constant(1)],
  };
}

const FUSED = "Attention Gelu LayerNormalization RMSNormalization RotaryEmbedding SimplifiedLayerNormalization";

/**
 * @target cuda
 * The table follows the provider's registry of kernels. It does not encode that the runtime keeps small computations on
 * shapes on the CPU, failures at run time such as the shapes that attention kernels refuse, or kernels that need a
 * newer GPU.
 */
export function cuda(): TargetDefinition {
  const version = `ONNX Runtime ${runtimes[0].release}`;
  return {
    title: "CUDA",
    version,
    checked: { method: "source", against: `the provider's registry of kernels and its source in ${version}` },
    precisions: {
      floats: ["float", "float16", "bfloat16"],
      weights: { bits: [4, 8], form: "MatMulNBits", tables: true },
    },
    fusedOperators: [...FUSED.split(" "), ...MICROSOFT_FUSIONS],
    session: {
      python: inPython('"CUDAExecutionProvider"'),
      javascript: inJavaScriptWith("onnxruntime-node", '"cuda", "cpu"'),
    },
    grouping: { placesBodiesApart: true },
    operators: {
      ...operatorsOf(new KernelTable({ encodedKernels, typeLists }), exceptions()),
      // The registry's listing leaves out a kernel that has no type constraint.
      NonMaxSuppression: {},
    },
    unsupported: each(INTEGER_OPERATORS, { advice: "Use the model as it was before it was quantized, or in float16." }),
  };
}
