// What several tables say alike.
import type { KnownElementType } from "../../ir/element-type";
import { runtimes } from "../../ops/runtime-kernels";
import type { Clause, Condition, OperatorDefinition, Operators, Ports, Remedy } from "../definition";
import type { Expectation } from "../expectation";

export type Types = readonly KnownElementType[];

export const FLOATS: Types = ["float", "float16"];

/** One entry for each of the operators, whose names are separated by white space. */
export function each<const Entry extends OperatorDefinition | Remedy>(
  names: string,
  entry: Entry,
): Record<string, Entry> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, entry]));
}

export function inMicrosoftDomain(operators: Operators): Operators {
  return Object.fromEntries(Object.entries(operators).map(([name, entry]) => [`com.microsoft.${name}`, entry]));
}

export function taking(types: Types, ...conditions: Condition[]): OperatorDefinition {
  return { types, conditions };
}

export function since(opset: number, entry: OperatorDefinition): OperatorDefinition {
  return { ...entry, opsets: { min: opset } };
}

export function withConditions(operators: Operators, more: (name: string) => Condition[]): Operators {
  const entries = Object.entries(operators).map(
    ([name, entry]) => [name, { ...entry, conditions: [...(entry.conditions ?? []), ...more(name)] }] as const,
  );
  return Object.fromEntries(entries);
}

export const constant = (input: Ports): Clause => ({ input, constant: true });
export const absent = (input: Ports): Clause => ({ input, present: false });
export const rank = (expected: Expectation<number>, input: Ports = 0): Clause => ({ input, rank: expected });
export const is = (attribute: string, value: Expectation<number | string>): Clause => ({ attribute, value });

/** The target takes a node that breaks the condition, and then cannot load or run it. */
export const failing = (condition: Condition, advice = condition.advice): Condition => ({
  ...condition,
  effect: "fails",
  advice,
});

/** The target takes a node that breaks the condition, and computes something else. */
export const differing = (condition: Condition, advice = condition.advice): Condition => ({
  ...condition,
  effect: "differs",
  advice,
});

export const noOutput = (...output: number[]): Condition => ({
  output,
  present: false,
  advice: "Remove the optional output.",
  fixes: ["remove-unused-output"],
});

export const noCeilMode: Condition = {
  ...is("ceil_mode", 0),
  advice: "Pad the end of each axis explicitly instead.",
  fixes: ["ceil-mode-to-pads"],
};

export const plainGemmFactors: readonly Condition[] = ["alpha", "beta"].map((attribute) => ({
  ...is(attribute, 1),
  advice: "Fold the factor into the constant that it scales.",
  fixes: ["fold-gemm-factors"],
}));

export const noTransA: Condition = {
  ...is("transA", 0),
  advice: "Transpose A in a node of its own.",
  fixes: ["transpose-gemm-input"],
};

export const rankAtMost = (max: number, input: Ports = 0): Condition => ({
  ...rank({ max }, input),
  advice: "Merge adjacent axes before the operator, and restore them after it.",
  fixes: ["merge-axes"],
});

/** For the data or the weight of a convolution or a pooling. */
export const twoDimensional = (input: number): Condition => ({
  ...rank(4, input),
  advice: "Run a 1-D operator in its 2-D form, between Unsqueeze and Squeeze.",
  fixes: ["lift-to-2d"],
});

/** For `Reshape`. */
export const zeroMeansCopy: Condition = { input: 1, value: { not: [0] }, when: [is("allowzero", 1)] };

/** For `GRU`, `LSTM` and `RNN`. */
export const timeMajor: Condition = {
  ...is("layout", 0),
  advice: "Transpose the inputs to time-major order, and the outputs back.",
  fixes: ["recurrent-to-time-major"],
};

/** For ONNX Runtime's attention kernels. */
export const maskForEveryQuery: Condition = failing(
  { check: "mask-has-every-query", fixes: ["expand-attention-mask"] },
  "Expand the mask to [batch, 1, queries, keys].",
);

/** For `MultiHeadAttention`, whose packed projections have rank 5. */
export const unpackedProjections = failing(rank({ max: 4 }, [0, 1]), "Pass the query, the key and the value apart.");

export const twoInputs: Condition = {
  inputCount: 2,
  advice: "Use a chain of nodes with two inputs each.",
  fixes: ["chain-variadic"],
};

/** For a target without `IsNaN`. */
export const withoutIsNaN: Remedy = {
  advice: "After a Softmax, find the rows that are all masked from the mask. Elsewhere, compare the value with itself.",
  fixes: ["drop-softmax-guard", "zero-masked-rows", "isnan-to-equal"],
};

/** For a target that takes bool in few operators. */
export const boolAsFloat: Remedy = {
  advice: "Cast to float, and back where a bool is needed.",
  fixes: ["move-bool-as-float", "logic-to-arithmetic"],
};

/** The operators of models that were quantized in another form than QDQ. */
export const INTEGER_OPERATORS = "QLinearConv QLinearMatMul ConvInteger MatMulInteger DynamicQuantizeLinear";

/** ONNX Runtime's own operators for the parts of a transformer. */
export const MICROSOFT_FUSIONS = `FastGelu GroupQueryAttention MultiHeadAttention QuickGelu RotaryEmbedding
  SkipLayerNormalization SkipSimplifiedLayerNormalization`
  .split(/\s+/)
  .map((name) => `com.microsoft.${name}`);

export const REDUCTIONS = `ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
  ReduceSum ReduceSumSquare`;

/** The newest ONNX Runtime loads no model that is newer. */
export const NEWEST_RUNTIME_OPSET = Math.max(...runtimes.map(({ newestOpset }) => newestOpset));
