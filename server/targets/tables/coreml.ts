// ONNX Runtime's Core ML provider in the MLProgram format, on Core ML 7 or later, with its default options.
import type { Condition, OperatorDefinition, Operators, TargetDefinition } from "../definition";
import { inJavaScriptWith, inPython } from "./sessions";
import {
  absent,
  boolAsFloat,
  constant,
  each,
  FLOATS,
  is,
  NEWEST_RUNTIME_OPSET,
  noTransA,
  noOutput,
  plainGemmFactors,
  rank,
  rankAtMost,
  since,
  taking,
  twoDimensional,
  type Types,
  withConditions,
  withoutIsNaN,
  zeroMeansCopy,
} from "./shorthand";

const TYPES: Types = [...FLOATS, "int64"];
/** A bool enters and leaves a partition as int32, which the provider converts by itself. */
const MOVED: Types = [...TYPES, "int32", "bool"];
const LONGEST_CONVOLVED = 16384;
const FUSED_ACTIVATIONS = ["Clip", "HardSigmoid", "LeakyRelu", "Relu", "Sigmoid", "Tanh"];

const operator = (...conditions: Condition[]): OperatorDefinition => taking(TYPES, ...conditions);
const staticData: Condition = { input: 0, static: true };
const hasNoEmptyAxis: Condition = { output: 0, dims: { not: [0] } };

function layers(): Operators {
  const pooling = [twoDimensional(0), is("dilations", 1)];
  const convolution = [rank([3, 4], 1), constant(2), { input: [0, 1], output: 0, dims: { max: LONGEST_CONVOLVED } }];
  const normalization = [constant([1, 2]), { input: [0, 1, 2], type: { same: true } } as const];
  const vectorOnlyWithVector = (input: number, other: number): Condition => ({
    ...rank(1, other),
    when: [rank(1, input)],
  });
  return {
    AveragePool: operator(...pooling),
    BatchNormalization: since(7, operator(rank(4), constant([1, 2, 3, 4]), noOutput(1, 2, 3, 4), is("spatial", 1))),
    Conv: operator(...convolution),
    "com.microsoft.FusedConv": taking(FLOATS, ...convolution, absent(3), is("activation", FUSED_ACTIVATIONS)),
    ConvTranspose: operator(
      constant([1, 2]),
      { input: [0, 1], dims: { max: LONGEST_CONVOLVED } },
      is("auto_pad", { not: ["SAME_UPPER", "SAME_LOWER"] }),
      { ...is("pads", { same: true }), when: [is("auto_pad", "NOTSET")] },
      { attribute: "output_shape", present: false },
      is("output_padding", 0),
    ),
    Gemm: operator(
      constant([1, 2]),
      noTransA,
      ...plainGemmFactors,
      { input: 2, axis: 0, dims: 1, when: [rank(2, 2)] },
      { check: "bias-has-every-column", when: [rank(2, 2)] },
    ),
    ...each("GlobalAveragePool GlobalMaxPool", operator(twoDimensional(0))),
    GroupNormalization: taking(FLOATS, ...normalization, is("stash_type", 1)),
    LayerNormalization: taking(FLOATS, ...normalization, is("stash_type", 1), noOutput(1, 2)),
    InstanceNormalization: taking(FLOATS, ...normalization),
    MatMul: operator(vectorOnlyWithVector(0, 1), vectorOnlyWithVector(1, 0)),
    MaxPool: operator(...pooling, is("storage_order", 0), noOutput(1)),
    PRelu: since(
      6,
      operator(
        rank([3, 4]),
        { input: 0, axis: -3, static: true },
        { ...constant(1), check: "slope-per-channel" },
        { input: 0, axis: -3, dims: { not: [1] }, when: [{ input: 1, size: 1 }] },
      ),
    ),
    Softmax: operator({ ...staticData, when: [{ opset: { max: 12 } }], advice: "Move to opset 13 or later." }),
  };
}

function sampling(): Operators {
  const coordinates = "coordinate_transformation_mode";
  const [nearest, linear] = [is("mode", "nearest"), is("mode", "linear")];
  const resize = operator(
    rank([3, 4, 5]),
    is("mode", ["nearest", "linear"]),
    is("antialias", 0),
    is("exclude_outside", 0),
    is("keep_aspect_ratio_policy", "stretch"),
    { check: "resize-amount-constant" },
    { check: "resizes-last-2-axes" },
    { check: "resize-whole-factors" },
    { ...is("nearest_mode", "floor"), when: [nearest] },
    { ...is(coordinates, "asymmetric"), when: [nearest] },
    { ...is(coordinates, ["half_pixel", "align_corners", "pytorch_half_pixel", "asymmetric"]), when: [linear] },
    { check: "resize-result-above-1", when: [linear, is(coordinates, "pytorch_half_pixel")] },
    {
      ...is(coordinates, { not: ["asymmetric"] }),
      when: [linear, absent(3)],
      advice: "Give it sizes instead of scales.",
    },
  );
  return {
    GridSample: operator(rank(4), is("mode", ["linear", "bilinear"]), {
      ...is("align_corners", 1),
      when: [is("padding_mode", "reflection")],
    }),
    Resize: since(11, resize),
  };
}

function movement(): Operators {
  const scalarIndex: Condition = {
    ...rank({ min: 1 }, 1),
    advice: "Use an index of shape [1], and Squeeze the result.",
    fixes: ["gather-scalar-index"],
  };
  const split = operator(
    { ...constant(1), size: { min: 2 }, value: { not: [0] } },
    { attribute: "split", value: { not: [0] } },
    { outputCount: { min: 2 }, when: [absent(1)] },
    { check: "axis-is-static" },
    { check: "splits-evenly", when: [{ opset: { max: 17 } }, absent(1), { attribute: "split", present: false }] },
  );
  const useSlices = { advice: "Concat Slices of the borders instead.", fixes: ["pad-to-slices"] } as const;
  const reflects = is("mode", "reflect");
  const pad = taking(
    FLOATS,
    { opset: { min: 11 }, fixes: ["merge-pad-into-conv", "pad-to-concat", "pad-to-slices"] },
    rank({ min: 1 }),
    constant([1, 2, 3]),
    { input: 1, value: { min: 0 } },
    { ...is("mode", ["constant", "reflect"]), ...useSlices },
    { check: "pads-last-2-axes", when: [reflects], ...useSlices },
    { check: "reflection-fits", when: [reflects] },
    // The provider compares each pad with the length of its axis, even a pad of 0 with an unknown length.
    { ...staticData, when: [reflects, absent(3)] },
  );
  return {
    Concat: operator({ inputCount: { min: 2 } }),
    DepthToSpace: operator({ ...staticData, when: [is("mode", "CRD")] }),
    Gather: operator(
      { ...scalarIndex, when: [{ input: 0, static: false }] },
      { ...scalarIndex, when: [staticData, rank({ min: 5 })] },
      { output: 0, rank: { max: 5 } },
    ),
    GatherND: taking(MOVED, is("batch_dims", 0), constant(1), { check: "indexed-axes-static" }),
    Identity: operator(),
    Pad: pad,
    Reshape: since(
      5,
      operator({ ...constant(1), size: { min: 1, max: 5 } }, staticData, rank({ min: 1 }), zeroMeansCopy),
    ),
    Shape: taking([...TYPES, "int32"], hasNoEmptyAxis),
    Slice: since(10, operator(staticData, constant([1, 2, 3, 4]), hasNoEmptyAxis)),
    Split: split,
    Squeeze: operator(constant(1)),
    Tile: taking(MOVED, { input: 1, value: { min: 1 } }),
    Transpose: operator(),
    Unsqueeze: operator(constant(1), { output: 0, rank: { max: 5 } }),
  };
}

function arithmetic(): Operators {
  return {
    ...each("Ceil Cos Erf Exp Reciprocal Round Sin Softplus Sqrt com.microsoft.QuickGelu", operator()),
    ...each("Elu Gelu LeakyRelu Relu Sigmoid Tanh", since(6, operator())),
    ...each("Add Div Mul Sub", since(7, operator())),
    ...each("ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum", operator(constant(1))),
    And: taking(["bool"]),
    ArgMax: operator(is("select_last_index", 0)),
    Cast: taking(MOVED, { attribute: "to", type: MOVED }),
    Clip: operator({ ...constant([1, 2]), type: FLOATS }, { check: "clip-bounds-differ" }),
    HardSigmoid: since(6, taking(FLOATS)),
    // The provider wants version 7 or later of the operator, and Max has none between 6 and 8.
    Max: since(8, operator()),
    Pow: since(7, operator({ input: [0, 1], type: { same: true } })),
    Where: { conditions: [{ input: [1, 2], type: FLOATS }] },
  };
}

/**
 * @target coreml
 * The table assumes Core ML 7 or later and the format MLProgram. The provider's default format, NeuralNetwork, takes
 * far less. The provider drops a partition that only moves or converts data.
 *
 * The table does not encode failures during conversion, the narrowing of int64 to int32, or whether Apple's runtime
 * then picks the Neural Engine, the GPU or the CPU.
 */
export function coreml(): TargetDefinition {
  const operators = { ...layers(), ...sampling(), ...movement(), ...arithmetic() };
  return {
    title: "Core ML",
    version: "ONNX Runtime 1.32",
    needs: "ModelFormat=MLProgram",
    checked: { method: "source", against: "the provider's source in ONNX Runtime 1.30 and its operator list in 1.32" },
    precisions: { floats: ["float", "float16"] },
    fusedOperators: ["Gelu", "LayerNormalization", "com.microsoft.FusedConv", "com.microsoft.QuickGelu"],
    session: {
      python: inPython('("CoreMLExecutionProvider", {"ModelFormat": "MLProgram"})'),
      javascript: inJavaScriptWith("onnxruntime-node", '{ name: "coreml", coreMlFlags: 0x10 /* MLProgram */ }, "cpu"'),
    },
    closedStage: true,
    ignoresDomains: true,
    grouping: { dropsTrivial: ["Cast", "Ceil", "Identity", "Reshape", "Squeeze", "Tile", "Transpose", "Unsqueeze"] },
    opsets: { max: NEWEST_RUNTIME_OPSET },
    conditions: [rankAtMost(5, "all"), { inSubgraph: false }],
    // Resize may have an empty `roi` or `scales`.
    operators: withConditions(operators, (name) => [{ input: name === "Resize" ? 0 : "all", dims: { not: [0] } }]),
    unsupported: {
      ...each("DequantizeLinear QuantizeLinear", { advice: "Use the model as it was before it was quantized." }),
      Flatten: { advice: "Use a Reshape to a constant shape.", fixes: ["flatten-to-reshape"] },
      Min: { advice: "Negate the Max of the negated inputs.", fixes: ["min-to-max"] },
      Neg: { advice: "Multiply by -1.", fixes: ["neg-to-mul"] },
      Sum: { advice: "Use Add.", fixes: ["sum-to-add"] },
      Expand: { advice: "Use a Tile.", fixes: ["expand-to-tile"] },
      IsNaN: withoutIsNaN,
      ...each("Not Or Xor", boolAsFloat),
    },
    unsupportedTypes: { bool: boolAsFloat },
  };
}
