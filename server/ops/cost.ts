import { canonicalDomain, type Node } from "../ir/node";
import type { Shape } from "./shapes/types";
import { add, multiply, product, subtract } from "./symbolic/arithmetic";
import { type Dim, UNKNOWN } from "./symbolic/dim";
import { floorDivide } from "./symbolic/division";
import { broadcastDims } from "./symbolic/substitute";

/** A node with the shapes around it. Whatever is not known is `UNKNOWN`, which absorbs the arithmetic on it. */
class Sizes {
  constructor(
    readonly node: Node,
    readonly inputs: readonly (Shape | undefined)[],
    private readonly output: Shape | undefined,
  ) {}

  dim(input: number, axis: number): Dim {
    return this.inputs[input]?.at(axis) ?? UNKNOWN;
  }

  /** The number of elements in the axes from `start` to `end`. */
  count(input: number, start = 0, end?: number): Dim {
    const shape = this.inputs[input];
    return shape ? product(shape.slice(start, end)) : UNKNOWN;
  }

  /** The length of a cache, which is 0 if the node has none. */
  past(input: number): Dim {
    return this.node.inputs[input] ? this.dim(input, -2) : 0;
  }

  get outputCount(): Dim {
    return this.output ? product(this.output) : UNKNOWN;
  }

  get outputWidth(): Dim {
    return this.output?.at(-1) ?? UNKNOWN;
  }

  /** Whether the attribute is set, or might be. */
  mayHave(flag: string): boolean {
    return this.node.attribute(flag) !== undefined && this.node.int(flag) !== 0;
  }
}

type CostRule = (sizes: Sizes) => Dim;

/** Each output element takes one filter, whatever the groups are. */
const convolution =
  (weight: number): CostRule =>
  (sizes) =>
    multiply(sizes.outputCount, sizes.count(weight, 1));

const transposedConvolution: CostRule = (sizes) => multiply(sizes.count(0), sizes.count(1, 1));
const matMul: CostRule = (sizes) => multiply(sizes.outputCount, sizes.dim(0, -1));

/** Each element of the first factor meets one row of the second, transposed or not. */
const gemm: CostRule = (sizes) => multiply(sizes.count(0), sizes.outputWidth);

const fusedMatMul: CostRule = (sizes) => {
  if (sizes.node.hasUnknownAttribute) return UNKNOWN;
  if (!sizes.mayHave("transA") || sizes.inputs[0]?.length === 1) return matMul(sizes);
  return multiply(sizes.outputCount, sizes.dim(0, sizes.mayHave("transBatchA") ? 0 : -2));
};

/** Each step of each sequence uses every weight once. */
const recurrence: CostRule = (sizes) => multiply(sizes.count(0, 0, 2), add(sizes.count(1), sizes.count(2)));

/** With three operands or more, the cost depends on the order that the runtime picks. */
const einsum: CostRule = (sizes) => {
  if (sizes.inputs.length === 1) return 0;
  const [left, result] = sizes.node.string("equation")?.replaceAll(" ", "").split("->") ?? [];
  const operands = left?.split(",") ?? [];
  if (operands.length !== 2 || (result !== undefined && left?.includes("...") && !result.includes("...")))
    return UNKNOWN;
  const summed = new Map<string, Dim>();
  operands.forEach((operand, input) => {
    const gap = operand.indexOf("...");
    for (const { 0: label, index } of operand.matchAll(/[a-z]/gi)) {
      const isKept = result?.includes(label) ?? left?.indexOf(label) === left?.lastIndexOf(label);
      const axis = gap >= 0 && index > gap ? index - operand.length : index;
      if (!isKept) summed.set(label, broadcastDims(summed.get(label) ?? 1, sizes.dim(input, axis)));
    }
  });
  return multiply(sizes.outputCount, product([...summed.values()]));
};

/** Each element of the queries meets every key, and each of the output every value. No mask is discounted. */
function attention(sizes: Sizes, queryCount: Dim, keyLength: Dim): Dim {
  return multiply(add(queryCount, sizes.outputCount), keyLength);
}

/** These project their input to queries, keys and values first. */
const projectingAttention =
  (past: number): CostRule =>
  (sizes) => {
    if (sizes.mayHave("past_present_share_buffer")) return UNKNOWN;
    const tokens = sizes.count(0, 0, 2);
    const queryWidth = floorDivide(subtract(sizes.dim(1, 1), sizes.outputWidth), 2);
    const scores = attention(sizes, multiply(tokens, queryWidth), add(sizes.dim(0, 1), sizes.past(past)));
    return add(multiply(tokens, sizes.count(1)), scores);
  };

const multiHeadAttention: CostRule = (sizes) => {
  const PAST_SEQUENCE_LENGTH = 8;
  if (sizes.node.inputs[PAST_SEQUENCE_LENGTH]) return UNKNOWN;
  // Without keys, the first input packs queries, keys and values.
  if (!sizes.node.inputs[1]) return attention(sizes, sizes.outputCount, add(sizes.dim(0, 1), sizes.past(6)));
  const keyLength = sizes.dim(1, sizes.inputs[1]?.length === 4 ? 2 : 1);
  return attention(sizes, sizes.count(0), add(keyLength, sizes.past(6)));
};

const standardRules = new Map<string, CostRule>(
  Object.entries({
    Attention: (sizes) => attention(sizes, sizes.count(0), add(sizes.dim(1, -2), sizes.past(4))),
    CausalConvWithState: convolution(1),
    Conv: convolution(1),
    ConvInteger: convolution(1),
    ConvTranspose: transposedConvolution,
    DeformConv: convolution(1),
    Einsum: einsum,
    Gemm: gemm,
    GroupedMatMul: matMul,
    GRU: recurrence,
    LSTM: recurrence,
    MatMul: matMul,
    MatMulInteger: matMul,
    QLinearConv: convolution(3),
    QLinearMatMul: matMul,
    RNN: recurrence,
  } satisfies Record<string, CostRule>),
);

const microsoftRules = new Map<string, CostRule>(
  Object.entries({
    Attention: projectingAttention(4),
    ConvTransposeWithDynamicPads: transposedConvolution,
    DynamicQuantizeLSTM: recurrence,
    DynamicQuantizeMatMul: matMul,
    FusedConv: convolution(1),
    FusedGemm: gemm,
    FusedMatMul: fusedMatMul,
    GemmFastGelu: matMul,
    GemmFloat8: gemm,
    GroupQueryAttention: (sizes) => attention(sizes, sizes.outputCount, add(sizes.dim(0, 1), sizes.past(3))),
    MatMulBnb4: matMul,
    MatMulFpQ4: matMul,
    MatMulInteger16: matMul,
    MatMulIntegerToFloat: matMul,
    MatMulNBits: matMul,
    MultiHeadAttention: multiHeadAttention,
    NhwcConv: convolution(1),
    NhwcFusedConv: convolution(1),
    QAttention: projectingAttention(8),
    QGemm: gemm,
    QLinearConv: convolution(3),
    TransposeMatMul: fusedMatMul,
  } satisfies Record<string, CostRule>),
);

const rulesByDomain = new Map([
  ["", standardRules],
  ["ai.onnx.ml", new Map<string, CostRule>()],
  ["com.microsoft", microsoftRules],
]);

/** Operators of those domains that multiply matrices, so that having no rule for one does not make it free. */
const heavyOperators = /Attention|Attn|Conv|Gemm|MatMul|MoE|LSTM|Search|Sampling|Classifier|Regressor|Context|ATen/;

/**
 * The multiply-adds in the node's matrix products and convolutions, given the shapes of its inputs and its first output.
 * Elementwise work counts as none, and so do subgraphs. `UNKNOWN` for an operator whose work we do not know.
 */
export function multiplyAddsOf(node: Node, inputs: readonly (Shape | undefined)[], output: Shape | undefined): Dim {
  const rules = rulesByDomain.get(canonicalDomain(node.domain));
  const rule = rules?.get(node.opType);
  if (rule) return rule(new Sizes(node, inputs, output));
  return rules && !heavyOperators.test(node.opType) ? 0 : UNKNOWN;
}
