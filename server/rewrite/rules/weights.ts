import { isOverridable } from "../../analysis/literals";
import { elementInfo } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { scaled, type Scaling } from "../../ops/derived/scaling";
import { tensorOfNumbers } from "../../ops/evaluate";
import { decodeNumbers } from "../../ops/kernels/numbers";
import { ifReadable } from "../../ops/shapes/constants";
import { isQuantizationBoundary } from "../../ops/traits";
import type { Context } from "../context";
import { defineRule, inputOf, type Match, offer, refuse } from "../rule";
import { op, type Term } from "../term";
import {
  affineOf,
  affineOperands,
  affineOperators,
  type Channels,
  isInference,
  perChannel,
  transformed,
} from "./affine";
import { fromFront } from "./operands";
import { permutationOf } from "./transposes";

/** Where a layer's output channels lie, in its result and in its weight. */
interface Layout extends Channels {
  /** The elements of the weight come in runs of this length, each for one channel. */
  readonly run: number;
  channelOf(runIndex: number): number;
}

function layoutOf(layer: Node, { dims, elementCount }: Tensor, context: Context): Layout | undefined {
  const [rows = 0, columns = 0] = dims;
  const rank = layer.is("MatMul") ? context.rank(layer.outputs[0]) : dims.length;
  if (rank === undefined || dims.length < 2 || elementCount === 0) return undefined;
  if (layer.is("Conv") || layer.int("transB")) {
    return { rank, axis: 1, count: rows, run: elementCount / rows, channelOf: (row) => row };
  }
  if (!layer.is("ConvTranspose")) {
    if (dims.length > 2) return undefined;
    return { rank, axis: rank - 1, count: columns, run: 1, channelOf: (index) => index % columns };
  }
  const groups = layer.int("group") ?? 1;
  const perGroup = (rows / groups) * columns;
  const channelOf = (index: number): number => Math.floor(index / perGroup) * columns + (index % columns);
  return { rank, axis: 1, count: columns * groups, run: elementCount / (rows * columns), channelOf };
}

const LARGEST_SAFE_FLOAT = 1e15;
/** Beyond this, a factor or a bias may overflow the type, or push small weights out of it. */
const safeMagnitudes: Readonly<Record<string, number>> = { float: LARGEST_SAFE_FLOAT, double: 1e100, float16: 65504 };
const SMALLEST_NORMAL_HALF = 2 ** -14;

/** Half precision has so little range that the weights themselves must be looked at. */
function staysInHalfRange(weight: Tensor, scaling: Scaling): boolean {
  const largest = (tensor: Tensor): number => {
    let most = 0;
    for (const chunk of tensor.content.chunks()) {
      for (const each of decodeNumbers("float16", chunk, chunk.length / 2) ?? []) most = Math.max(most, Math.abs(each));
    }
    return most;
  };
  const most = ifReadable(() => largest(scaled(weight, scaling))) ?? NaN;
  // With a largest weight this big, subnormal weights are rounded no more coarsely than it is.
  return Number.isFinite(most) && most >= SMALLEST_NORMAL_HALF * 2 ** 4;
}

type Code = "fusion-needs-constants" | "fusion-overflows" | "fusion-in-training";

function whyNotConstant(node: Node, layer: Node, context: Context): Match<Code> {
  if (!node.is("BatchNormalization")) return undefined;
  const cannot = `${quoted(node.label)} cannot join ${quoted(layer.label)}, because`;
  if (!isInference(node)) return refuse("fusion-in-training", node, `${cannot} it uses the statistics of each batch.`);
  const culprit = [...layer.inputs.slice(1), ...node.inputs.slice(1)].find((each) => each && !context.constant(each));
  if (!culprit) return undefined;
  const isQuantized = culprit.producer && isQuantizationBoundary(culprit.producer);
  const reason = isOverridable(context.model, culprit)
    ? "can be overridden"
    : isQuantized
      ? "is quantized"
      : "is computed";
  return refuse("fusion-needs-constants", culprit, `${cannot} ${quoted(culprit.name)} ${reason}.`);
}

/** The bias that a layer adds to each channel. */
function biasOf(layer: Node, layout: Layout, context: Context): number[] | undefined {
  const bias = layer.inputs[2];
  if (!bias) return new Array<number>(layout.count).fill(0);
  if (!layer.is("Gemm")) return perChannel(bias, { rank: 1, axis: 0, count: layout.count }, context);
  return perChannel(bias, layout, context)?.map((each) => each * (layer.float("beta") ?? 1));
}

/** TensorFlow adds the bias after the Transpose to channels-last, or after the Squeeze that ends a 1D convolution. */
function channelsAfter(relayout: Node, { rank, axis, count }: Channels, context: Context): Channels | undefined {
  if (relayout.is("Transpose")) {
    const perm = permutationOf(relayout, context);
    return perm && { rank, axis: perm.indexOf(axis), count };
  }
  const axes = context.list(relayout, "axes", 1);
  const keepsChannels = axes?.length === 1 && axes.every((each) => (fromFront(each, rank) ?? 0) > axis);
  return keepsChannels ? { rank: rank - 1, axis, count } : undefined;
}

/** `relayout` stands between the layer and the node, and stays. */
function fuse(node: Node, layer: Node, relayout: Node | undefined, other: Value, context: Context): Match<Code> {
  const weight = context.constant(inputOf(layer, 1));
  const layout = weight && layoutOf(layer, weight, context);
  const channels = layout && relayout ? channelsAfter(relayout, layout, context) : layout;
  const affine = channels && affineOf(node, other, channels, context);
  const bias = layout && affine && biasOf(layer, layout, context);
  if (!weight || !layout || !affine || !bias) return whyNotConstant(node, layer, context);
  const { elementType } = weight;
  const { scale, shift } = affine;
  const limit = safeMagnitudes[elementType];
  // Only a Gemm can take a MatMul's shift. A mere Add gets there without touching the weights.
  const needsGemm = shift !== undefined && layer.is("MatMul");
  if (needsGemm && (!scale || layout.rank !== 2)) return undefined;
  if (!limit || context.elementType(node.outputs[0]) !== elementType) return undefined;

  const newBias = transformed(bias, affine);
  const isSafe = (each: number): boolean => Math.abs(each) <= limit;
  if (!newBias.every(isSafe) || scale?.some((each) => !isSafe(each) || (each !== 0 && !isSafe(1 / each)))) {
    const message = `Joining ${quoted(node.label)} to ${quoted(layer.label)} may take weights out of ${elementType}'s range.`;
    return refuse("fusion-overflows", node, message);
  }
  const scaling = scale && { run: layout.run, factorOf: (index: number) => scale[layout.channelOf(index)] ?? 1 };
  const inputs = [
    inputOf(layer),
    scaling ? scaled(weight, scaling) : inputOf(layer, 1),
    (shift ?? layer.inputs[2]) && tensorOfNumbers(elementType, [layout.count], newBias),
  ];
  const fused = op(
    needsGemm ? "Gemm" : layer.opType,
    inputs,
    ...layer.attributes.filter(({ name }) => name !== "beta"),
  );
  const result = relayout ? op(relayout.opType, [fused, ...relayout.inputs.slice(1)], ...relayout.attributes) : fused;
  const settle = (): Term[] | undefined =>
    !scaling || elementInfo(elementType).bits > 16 || staysInHalfRange(weight, scaling) ? [result] : undefined;
  return offer(`Fold the ${node.opType} into the weights of ${quoted(layer.label)}`, result, {
    absorbs: relayout ? [layer, relayout] : [layer],
    settle,
  });
}

/**
 * (W x + b) * s + t = (W * s) x + (b * s + t), with one s and t for each output channel. The layer may be a Conv,
 * ConvTranspose, Gemm or MatMul. After a convolution, a Transpose or a Squeeze may stand in between.
 */
export const fuseIntoWeights = defineRule({
  id: "fuse-into-weights",
  title: "Fold the scales and shifts into the weights before them",
  summary:
    "A BatchNormalization, or arithmetic with one number for each channel, follows a layer with constant weights.",
  changes: "rounding",
  roots: affineOperators,
  refusals: {
    "fusion-needs-constants": "A BatchNormalization follows a layer, but a weight or statistic is no constant.",
    "fusion-in-training": "A BatchNormalization follows a layer, but is in training mode.",
    "fusion-overflows": "Folding a scale into weights could take them out of their type's range.",
  },
  match(node, context) {
    for (const [data, other] of affineOperands(node)) {
      const relayout = context.producer(data, "Transpose", "Squeeze");
      const layer = relayout
        ? context.producer(inputOf(relayout), "Conv", "ConvTranspose")
        : context.producer(data, "Conv", "ConvTranspose", "Gemm", "MatMul");
      // Arithmetic on a result that something else reads too is common, as in every Gelu, so it gets no refusal.
      if (!layer || (!node.is("BatchNormalization") && !context.isPrivate(data))) continue;
      if (relayout && !context.isPrivate(inputOf(relayout))) continue;
      const match = fuse(node, layer, relayout, other, context);
      if (match) return match;
    }
    return undefined;
  },
});

/** norm(x) * s + t is a BatchNormalization with gain * s and bias * s + t. The type must be float. */
const fuseIntoBatchNormalization = defineRule({
  id: "fuse-into-batch-normalization",
  title: "Fold the scales and shifts into BatchNormalization",
  summary: "Arithmetic with one number for each channel follows a BatchNormalization.",
  changes: "rounding",
  roots: affineOperators,
  match(node, context) {
    for (const [data, other] of affineOperands(node)) {
      const norm = context.isPrivate(data) ? context.producer(data, "BatchNormalization") : undefined;
      if (!norm || !isInference(norm) || !norm.inputs.every((each) => context.elementType(each) === "float")) continue;
      const [gain, bias, rank] = [context.numbers(norm.inputs[1]), context.numbers(norm.inputs[2]), context.rank(data)];
      const affine =
        gain && rank !== undefined && rank > 1 && affineOf(node, other, { rank, axis: 1, count: gain.length }, context);
      if (!affine || !bias) continue;
      const parameters = [transformed(gain, { ...affine, shift: undefined }), transformed(bias, affine)];
      if (!parameters.flat().every((each) => Math.abs(each) <= LARGEST_SAFE_FLOAT)) continue;
      const tensors = parameters.map((numbers) => tensorOfNumbers("float", [numbers.length], numbers));
      const fused = op(norm.opType, [inputOf(norm), ...tensors, ...norm.inputs.slice(3)], ...norm.attributes);
      return offer(`Fold the ${node.opType} into ${quoted(norm.label)}`, fused, { absorbs: [norm] });
    }
    return undefined;
  },
});

export const weightRules = [fuseIntoWeights, fuseIntoBatchNormalization];
