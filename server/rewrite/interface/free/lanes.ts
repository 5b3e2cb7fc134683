// Which axes pass through an operator untouched. A lane is one such axis, as each input and output has it: every
// position along it is computed from that position of the inputs alone.
import { isStatic, sameDim, type Shape } from "../../../analysis/shapes";
import { hasOpenInputs } from "../../../analysis/shapes/declared";
import { canonicalDomain, type Node } from "../../../ir/node";
import { shapeIn } from "../../../ops/shapes/types";
import type { Value } from "../../../ir/value";
import type { Context } from "../../context";
import { bordersOf } from "../../rules/pads";

type Axes = readonly (number | undefined)[];

export interface Lane {
  /** An input without an axis here is read whole at every position. A negative axis is one that broadcasting adds. */
  readonly inputs: Axes;
  readonly outputs: Axes;
  /** Whether an input may have size 1 where the others have more. */
  readonly broadcasts?: boolean;
}

/**
 * For a sequence, the shape of its items. Where inference gives up on a static model, as it does after the Loop that
 * stands for `as_strided`, the exporter's declaration is believed, and the check by running has the last word.
 */
export function shapeOf({ shapes, model }: Context, value: Value | undefined): Shape | undefined {
  const type = value && shapes.typeOf(value);
  const inferred = type && shapeIn(type.kind === "seq" ? type.element : type);
  const declared = isStatic(inferred) ? undefined : value?.declaredType;
  if (declared?.kind !== "tensor" || hasOpenInputs(model)) return inferred;
  const sizes = declared.shape?.filter((dim) => typeof dim === "number").filter((size) => size >= 0);
  return sizes && sizes.length === declared.shape?.length ? sizes : inferred;
}

/** A node whose first input's rank is known. */
class Call {
  readonly axes: readonly number[];

  constructor(
    readonly node: Node,
    readonly context: Context,
  ) {
    this.axes = [...Array(this.rankOf(0)).keys()];
  }

  rankOf(input: number): number {
    return shapeOf(this.context, this.node.inputs[input])?.length ?? 0;
  }

  get resultRank(): number {
    return shapeOf(this.context, this.node.outputs[0])?.length ?? 0;
  }

  axis(fallback: number, rank = this.axes.length): number {
    return fromFront(this.node.int("axis") ?? fallback, rank);
  }

  /** The axes that the node lists, counted from the front. If they are computed, any axis may be among them. */
  listed(index: number, rank = this.axes.length): readonly number[] {
    return this.context.list(this.node, "axes", index)?.map((axis) => fromFront(axis, rank)) ?? this.axes;
  }

  /** Lanes that have the same place in the given inputs and in all outputs. */
  same(passes: (axis: number) => boolean, inputs: readonly number[] = [0]): Lane[] {
    return this.axes.filter(passes).map((axis) => ({
      inputs: this.node.inputs.map((_, index) => (inputs.includes(index) ? axis : undefined)),
      outputs: this.node.outputs.map(() => axis),
    }));
  }

  /** The first `count` axes of the result, to which the given inputs broadcast from the right. */
  broadcast(inputs: readonly number[] = [...this.node.inputs.keys()], count = this.resultRank): Lane[] {
    const { node, resultRank } = this;
    return Array.from({ length: count }, (_, axis) => ({
      inputs: node.inputs.map((_, at) => (inputs.includes(at) ? axis - resultRank + this.rankOf(at) : undefined)),
      outputs: node.outputs.map(() => axis),
      broadcasts: true,
    }));
  }

  /** The lanes of an operator that removes these axes of its first input. */
  without(removed: readonly number[]): Lane[] {
    return this.axes
      .filter((axis) => !removed.includes(axis))
      .map((axis, kept) => ({ inputs: [axis], outputs: this.node.outputs.map(() => kept) }));
  }

  reduced(axes: readonly number[]): Lane[] {
    return this.node.int("keepdims") === 0 ? this.without(axes) : this.same((axis) => !axes.includes(axis));
  }

  keepsSize(axis: number): boolean {
    const [from, to] = [this.node.inputs[0], this.node.outputs[0]].map((value) => shapeOf(this.context, value)?.[axis]);
    return sameDim(from ?? NaN, to ?? NaN);
  }
}

const fromFront = (axis: number, rank: number): number => (axis < 0 ? axis + rank : axis);

type Rule = (call: Call) => readonly Lane[];

const each = (opTypes: string, rule: Rule): [string, Rule][] => opTypes.split(/\s+/).map((opType) => [opType, rule]);

/** Only the first axis passes, in these inputs. */
const leading =
  (...inputs: number[]): Rule =>
  (call) =>
    call.same((axis) => axis === 0 && call.axes.length > 1, inputs);

const matMul =
  (left: number, right: number): Rule =>
  (call) => {
    const [a, b, rank] = [call.rankOf(left), call.rankOf(right), call.resultRank];
    const only = (input: number, axis: number, output: number): Lane => ({
      inputs: call.node.inputs.map((_, index) => (index === input ? axis : undefined)),
      outputs: [output],
    });
    if (b === 1) return call.axes.slice(0, -1).map((axis) => only(left, axis, axis));
    if (a === 1) return Array.from({ length: rank }, (_, axis) => only(right, axis === rank - 1 ? b - 1 : axis, axis));
    return [...call.broadcast([left, right], rank - 2), only(left, a - 2, rank - 2), only(right, b - 1, rank - 1)];
  };

const gemm =
  (right: number, bias: number): Rule =>
  (call) => {
    const { node } = call;
    const axes = [node.int("transA") ? 1 : 0, node.int("transB") ? 0 : 1];
    return call.broadcast([bias], 2).map((lane, axis) => ({
      ...lane,
      inputs: lane.inputs.with(axis === 0 ? 0 : right, axes[axis]),
    }));
  };

const recurrent: Rule = ({ node }) =>
  node.int("layout") === 1
    ? [{ inputs: [0, undefined, undefined, undefined, 0, 0, 0], outputs: [0, 0, 0] }]
    : [{ inputs: [1, undefined, undefined, undefined, 0, 1, 1], outputs: [2, 1, 1] }];

const einsum: Rule = (call) => {
  const [left = "", right] = (call.node.string("equation") ?? "").replaceAll(" ", "").split("->");
  if (right === undefined) return [];
  // The axes of an ellipsis are numbered from the right, as they broadcast.
  const labelsOf = (text: string, rank: number): string[] => {
    const count = rank - text.replace("...", "").length;
    const unnamed = Array.from({ length: count }, (_, index) => String(count - index));
    return (text.match(/\.\.\.|./g) ?? []).flatMap((label) => (label === "..." ? unnamed : label));
  };
  const operands = left.split(",").map((text, index) => labelsOf(text, call.rankOf(index)));
  return labelsOf(right, call.resultRank).flatMap((label, axis) => {
    if (operands.some((labels) => labels.indexOf(label) !== labels.lastIndexOf(label))) return [];
    const inputs = operands.map((labels) => (labels.includes(label) ? labels.indexOf(label) : undefined));
    return { inputs, outputs: [axis] };
  });
};

const gather: Rule = (call) => {
  const [along, indexRank] = [call.axis(0), call.resultRank - call.axes.length + 1];
  return Array.from({ length: call.resultRank }, (_, axis): Lane => {
    if (axis >= along && axis < along + indexRank) return { inputs: [undefined, axis - along], outputs: [axis] };
    return { inputs: [axis < along ? axis : axis - indexRank + 1], outputs: [axis] };
  });
};

const gatherND: Rule = (call) => {
  const [shared, indexed] = [call.node.int("batch_dims") ?? 0, call.rankOf(1) - 1];
  return Array.from({ length: call.resultRank }, (_, axis): Lane => {
    if (axis >= indexed) return { inputs: [axis - call.resultRank + call.axes.length], outputs: [axis] };
    return { inputs: [axis < shared ? axis : undefined, axis], outputs: [axis] };
  });
};

const slice: Rule = (call) => {
  const { node, context } = call;
  const length = node.ints("starts")?.length ?? shapeOf(context, node.inputs[1])?.[0];
  const listed = call.listed(3);
  const cut = listed.length === 0 && typeof length === "number" ? call.axes.slice(0, length) : listed;
  const steps = context.list(node, "steps", 4);
  const takesAll = (axis: number): boolean => call.keepsSize(axis) && !!steps && (steps[cut.indexOf(axis)] ?? 1) > 0;
  return call.same((axis) => !cut.includes(axis) || takesAll(axis));
};

const rules = new Map<string, Rule>([
  ...each(
    `Abs Acos Acosh Asin Asinh Atan Atanh BiasGelu BitwiseNot Cast CastLike Ceil Celu Clip Cos Cosh Dropout Elu Erf Exp
     FastGelu Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not QLinearLeakyRelu
     QLinearSigmoid QuickGelu RandomNormalLike RandomUniformLike Reciprocal Relu Round Selu SequenceAt Shrink Sigmoid
     Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Tile`,
    (call) => call.same((axis) => axis < call.axes.length - Number(/^(Bias|Fast)Gelu/.test(call.node.opType))),
  ),
  ...each(
    `Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod
     Mul Or Pow PRelu Sub Sum Where Xor`,
    (call) => (call.node.int("broadcast") ? leading(0)(call) : call.broadcast()),
  ),
  ...each("QLinearAdd QLinearMul", (call) => call.broadcast([0, 3])),
  ["Expand", (call) => call.broadcast([0])],
  ...each("QuantizeLinear DequantizeLinear", (call) => {
    const isPerTensor = shapeOf(call.context, call.node.inputs[1])?.every((size) => size === 1);
    return call.node.int("block_size") ? [] : call.same((axis) => isPerTensor === true || axis !== call.axis(1));
  }),
  ...each(
    `AveragePool Conv ConvInteger ConvTranspose DepthToSpace FusedConv GlobalAveragePool GlobalLpPool GlobalMaxPool
     GroupNormalization InstanceNormalization LinearClassifier LinearRegressor LpPool LRN Normalizer QLinearAveragePool
     QLinearConv QLinearGlobalAveragePool Scaler SpaceToDepth STFT SVMClassifier SVMRegressor TreeEnsemble
     TreeEnsembleClassifier TreeEnsembleRegressor`,
    leading(0),
  ),
  // The indices of a MaxPool count through the whole tensor, and a training BatchNormalization averages over the batch.
  ...each("BatchNormalization MaxPool", (call) => (call.node.outputs.slice(1).some(Boolean) ? [] : leading(0)(call))),
  ["GridSample", leading(0, 1)],
  ...each("SkipLayerNormalization SkipSimplifiedLayerNormalization", leading(0, 1)),
  ...each("LayerNormalization RMSNormalization SimplifiedLayerNormalization", (call) =>
    call.same((axis) => axis < call.axis(-1)),
  ),
  ...each("Hardmax LogSoftmax Softmax", (call) =>
    call.same((axis) => (call.context.opset >= 13 ? axis !== call.axis(-1) : axis < call.axis(1))),
  ),
  ...each("LpNormalization TopK", (call) => call.same((axis) => axis !== call.axis(-1))),
  ["Split", (call) => call.same((axis) => axis !== call.axis(0))],
  [
    "SplitToSequence",
    (call) => (call.node.inputs[1] ? call.same((axis) => axis !== call.axis(0)) : call.reduced([call.axis(0)])),
  ],
  ["Concat", (call) => call.same((axis) => axis !== call.axis(0), [...call.node.inputs.keys()])],
  ["GatherElements", (call) => call.same((axis) => axis !== call.axis(0), [0, 1])],
  ["ScatterElements", (call) => call.same((axis) => axis !== call.axis(0), [0, 1, 2])],
  [
    "CumSum",
    (call) => {
      const along = call.context.scalar(call.node.inputs[1]);
      return call.same((axis) => along !== undefined && axis !== fromFront(along, call.axes.length));
    },
  ],
  ["Trilu", (call) => call.same((axis) => axis < call.axes.length - 2)],
  ["MatMulNBits", (call) => call.same((axis) => axis < call.axes.length - 1)],
  ...each("ArgMax ArgMin", (call) => call.reduced([call.axis(0)])),
  ...each(
    `ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare`,
    (call) => {
      const axes = call.listed(1);
      return call.reduced(axes.length > 0 || call.node.int("noop_with_empty_axes") ? axes : call.axes);
    },
  ),
  ["Squeeze", (call) => (call.listed(1).length > 0 ? call.without(call.listed(1)) : [])],
  ...each("Unsqueeze OneHot", (call) => {
    const { resultRank, node } = call;
    const added = node.opType === "OneHot" ? [call.axis(-1, resultRank)] : call.listed(1, resultRank);
    const kept = [...Array(resultRank).keys()].filter((axis) => !added.includes(axis));
    return kept.length === call.axes.length ? kept.map((axis, from) => ({ inputs: [from], outputs: [axis] })) : [];
  }),
  [
    "Transpose",
    ({ node, axes }) => (node.ints("perm") ?? axes.toReversed()).map((from, to) => ({ inputs: [from], outputs: [to] })),
  ],
  [
    "Pad",
    (call) => {
      const borders = bordersOf(call.node, call.context);
      return call.same((axis) => call.keepsSize(axis) && !borders?.some((border) => border.axis === axis));
    },
  ],
  ...each("Resize Upsample", (call) => call.same((axis) => call.keepsSize(axis))),
  ["Slice", slice],
  ...each("Gather GatherBlockQuantized", gather),
  ["GatherND", gatherND],
  ...each("MatMul MatMulInteger MatMulIntegerToFloat", matMul(0, 1)),
  ["QLinearMatMul", matMul(0, 3)],
  ...each("Gemm FusedGemm", gemm(1, 2)),
  ["QGemm", gemm(3, 6)],
  ...each("GRU LSTM RNN", recurrent),
  ["Einsum", einsum],
  [
    "Attention",
    (call) => {
      if (canonicalDomain(call.node.domain) !== "") return leading(0, 3, 5)(call);
      return leading(
        0,
        1,
        2,
        4,
        5,
        6,
      )(call).map((lane) => ({
        ...lane,
        inputs: lane.inputs.map((axis, index) => (index === 3 && call.rankOf(3) === 4 ? 0 : axis)),
      }));
    },
  ],
  ["MultiHeadAttention", leading(0, 1, 2, 4, 5, 6, 7)],
  ["GroupQueryAttention", leading(0, 1, 2, 3, 4, 5)],
  [
    "RotaryEmbedding",
    (call) => {
      if (canonicalDomain(call.node.domain) !== "") return (call.rankOf(1) === 2 ? leading(0, 1) : leading(0))(call);
      return (call.node.inputs[3] ? leading(0, 3) : leading(0, 1, 2))(call);
    },
  ],
  // Its scale comes from the whole tensor.
  ["DynamicQuantizeLinear", () => []],
]);

const KNOWN_DOMAINS = ["", "com.microsoft", "ai.onnx.ml"];

/** `undefined` for an operator that is not listed. The ranks of the node's inputs and outputs must be known. */
export function lanesOf(node: Node, context: Context): readonly Lane[] | undefined {
  const rule = KNOWN_DOMAINS.includes(canonicalDomain(node.domain)) ? rules.get(node.opType) : undefined;
  return rule?.(new Call(node, context));
}
