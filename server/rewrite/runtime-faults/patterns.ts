// The graphs on which each fault of `table.ts` shows. Where a detail is unknown, a pattern supposes the worse.
import { literalOf } from "../../analysis/literals";
import { isStatic, sameShape } from "../../analysis/shapes";
import { readsAsSizes } from "../../formats/save/inline-only";
import { elementInfo } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { ifReadable } from "../../ops/shapes/constants";
import { rangeOf } from "../../ops/symbolic/range";
import { holdsEveryValue } from "../rules/casts";
import type { RuntimeView } from "./view";

/** Whether the node meets the fault by way of its input at `index`. */
export type FaultPattern = (node: Node, index: number, view: RuntimeView) => boolean;

const isScalar = (tensor: Tensor, wanted?: number): boolean =>
  tensor.elementCount === 1 && (wanted === undefined || ifReadable(() => tensor.numbers())?.[0] === wanted);

/** `producers`, also behind a Cast, which several fusions look through. */
function behindCast(
  value: Value | undefined,
  producers: (value: Value | undefined, opType: string) => Node[],
  opType: string,
): Node[] {
  return [value, ...producers(value, "Cast").map(({ inputs }) => inputs[0])].flatMap((each) => producers(each, opType));
}

function followsZeroPad(value: Value | undefined, view: RuntimeView): boolean {
  return behindCast(value, view.soleProducers.bind(view), "Pad").some((pad) => {
    const [, amounts, fill, axes] = pad.inputs;
    if ((pad.string("mode") ?? "constant") !== "constant" || axes) return false;
    const isZero = fill ? view.constants(fill).some((tensor) => isScalar(tensor, 0)) : !pad.float("value");
    return isZero && (!amounts || view.constants(amounts).length > 0);
  });
}

const hasExplicitPads = (node: Node): boolean => (node.string("auto_pad") ?? "NOTSET") === "NOTSET";

/** The releases with the fault do not fuse the Pad of later opsets. */
const LAST_OPSET_OF_PAD_FUSION = 20;

export const padBeforeMaxPool: FaultPattern = (node, _, view) =>
  view.opsetOf(node) <= LAST_OPSET_OF_PAD_FUSION &&
  hasExplicitPads(node) &&
  !node.outputs[1] &&
  followsZeroPad(node.inputs[0], view);

export const padBeforeAverage: FaultPattern = (node, _, view) =>
  hasExplicitPads(node) && followsZeroPad(node.inputs[0], view);

export const paddedWeight: FaultPattern = (node, index, view) =>
  index === 1 && hasExplicitPads(node) && followsZeroPad(node.inputs[1], view);

/** The kernel takes `pads[2 * axis + 1]` for the padding at the end of an axis. */
export const averageWithEndPads: FaultPattern = (node, _, view) => {
  const pads = node.ints("pads") ?? [];
  const isMisread = (end: number, axis: number): boolean =>
    node.int("ceil_mode") ? end !== pads[2 * axis + 1] : end > (pads[2 * axis + 1] ?? 0);
  const isAutomatic = !hasExplicitPads(node) && node.string("auto_pad") !== "VALID";
  const mayBeMisread = isAutomatic
    ? node.ints("kernel_shape")?.length !== 1
    : pads.slice(pads.length / 2).some(isMisread);
  return view.opsetOf(node) >= 19 && node.int("count_include_pad") === 1 && mayBeMisread;
};

/** The runtime moves a DQ forward across these, and a Q backward. */
const QDQ_CARRIERS = ["Identity", "MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"];

export const dilatedAverageBetweenPairs: FaultPattern = (node, _, view) => {
  if (!node.attribute("dilations")) return false;
  const [before, after] = [new Set([node.inputs[0]]), new Set(node.outputs[0]?.readers)];
  for (const value of before) for (const { inputs } of view.producers(value, ...QDQ_CARRIERS)) before.add(inputs[0]);
  for (const { opType, outputs } of after) {
    if (QDQ_CARRIERS.includes(opType)) for (const reader of outputs[0]?.readers ?? []) after.add(reader);
  }
  return (
    [...before].some((value) => view.producers(value, "DequantizeLinear").length > 0) &&
    [...after].some((reader) => reader.is("QuantizeLinear"))
  );
};

export const reciprocalProduct: FaultPattern = (node, index, view) =>
  view.soleProducers(node.inputs[index], "Div").some(({ inputs: [dividend, divisor] }) =>
    view.constants(dividend).some((one) => {
      if (!isScalar(one, 1)) return false;
      const other = node.inputs[1 - index];
      const addsAxes = [divisor, other].every((each) => (view.shape(each)?.length ?? 0) < one.dims.length);
      // The fused Div is not linked to its new input, so it is left dangling when the runtime removes that node too.
      const isCopy = other?.producer?.is("Identity") ?? false;
      const isCast = view
        .producers(other, "Cast")
        .some(({ inputs }) => view.elementType(inputs[0]) === one.elementType);
      return one.elementType.startsWith("int") || addsAxes || isCopy || isCast || view.mindsRounding(node);
    }),
  );

/** The shape to which the node broadcasts its other input, if the input at `index` gives a static one. */
export function broadcastTarget(node: Node, index: number, view: RuntimeView): readonly number[] | undefined {
  const input = node.inputs[index];
  const dims = node.is("Expand") ? index === 1 && input && view.shapes.contentsOf(input) : view.shape(input);
  return dims && isStatic(dims) ? dims : undefined;
}

export const emptyOperand: FaultPattern = (node, index, view) => {
  const dims = broadcastTarget(node, index, view);
  const other = dims?.includes(0) ? view.shape(node.inputs[1 - index]) : undefined;
  if (!dims || !other || other.length < dims.length || view.constants(node.inputs[index]).length === 0) return false;
  return node.is("Expand")
    ? dims.some((dim, axis) => dim === 0 && other.at(axis - dims.length) !== 0)
    : view.constants(node.inputs[1 - index]).length === 0;
};

export const zeroBesideComputedSize: FaultPattern = (node, index, view) =>
  index === 1 &&
  !node.int("allowzero") &&
  view.producers(node.inputs[1], "Concat").some(({ inputs }) => {
    const pieces = inputs.map((input) => view.constants(input));
    const holdsZero = pieces.flat().some((piece) => ifReadable(() => piece.numbers())?.includes(0));
    return holdsZero && pieces.filter(({ length }) => length === 0).length === 1;
  });

export const slopeEnlargesData: FaultPattern = ({ inputs }, index, view) => {
  const [data, slope] = [view.shape(inputs[0]), view.shape(inputs[1])];
  if (index > 0 || !data || !slope) return false;
  return slope.length > data.length || slope.some((dim, axis) => dim !== 1 && data.at(axis - slope.length) === 1);
};

/** The runtime does this with its optimizer off too, when an Identity still keeps the two apart. */
export const lossyCastBeforeCast: FaultPattern = (node, _, view) => {
  const [via, to] = [view.elementType(node.inputs[0]), view.elementType(node.outputs[0])];
  if (!via || !to || via === to || elementInfo(to).kind === "float") return false;
  if (to !== "bool" && elementInfo(to).bits >= elementInfo(via).bits) return false;
  return view.sources(node.inputs[0], false).some(({ producer, uses }) => {
    const from = producer?.is("Cast") ? view.elementType(producer.inputs[0]) : undefined;
    const feedsCastsAlone = uses.every((use) => use.node.is("Cast") || view.model.functionCalledBy(use.node));
    return !!from && from !== via && !holdsEveryValue(via, from) && (uses.length <= 1 || feedsCastsAlone);
  });
};

export const normalizationOfNothing: FaultPattern = ({ inputs }, index, view) => {
  const before = (nodes: readonly Node[], opType: string): Node[] =>
    nodes.flatMap((node) => node.inputs.flatMap((input) => view.soleProducers(input, opType)));
  const quotients = view.soleProducers(inputs[index], "Div");
  if (["Sqrt", "Add", "ReduceMean", "Pow"].reduce(before, quotients).length === 0) return false;
  // A gain of several elements cannot broadcast with an empty axis.
  const [size, gain] = [view.shape(inputs[index])?.at(-1), view.shape(inputs[1 - index])];
  return size !== undefined && rangeOf(size).low < 1 && gain !== undefined && (gain.at(-1) ?? 1) === 1;
};

export const castBeforeNormalization: FaultPattern = ({ inputs: [data], outputs: [mean] }, index, view) => {
  const isCentring = index === 0 && mean?.uses.some(({ node }) => node.is("Sub") && node.inputs[0] === data);
  const sources = isCentring ? view.producers(data, "Cast").map(({ inputs }) => view.elementType(inputs[0])) : [];
  return sources.some((type) => type !== undefined && type !== "float16" && type !== view.elementType(data));
};

export const reluBeforeClip: FaultPattern = ({ inputs }, index, view) =>
  view.soleProducers(inputs[index], "Relu").length > 0 &&
  (index > 0 || view.constants(inputs[1]).some(({ elementType }) => !elementType.includes("float")));

export const transposeBeforeMatMul: FaultPattern = ({ inputs }, index, view) => {
  const type = view.elementType(inputs[index]);
  const isTimesVector = type === "float" && index === 0 && view.shape(inputs[1])?.length === 1;
  return (
    (type === "double" || isTimesVector) && behindCast(inputs[index], view.producers.bind(view), "Transpose").length > 0
  );
};

export const emptyProductBeforeAdd: FaultPattern = ({ inputs }, index, view) =>
  view.soleProducers(inputs[index], "MatMul").some(({ inputs: [left] }) => {
    const shape = view.shape(left);
    return isStatic(shape) && shape.length > 2 && shape.includes(0);
  });

export const addBeforeWideNormalization: FaultPattern = ({ inputs: [data, gain] }, index, view) => {
  const shape = view.shape(data);
  const isWide = shape?.length === 3 && !sameShape(view.shape(gain), shape.slice(-1));
  return index === 0 && isWide && view.soleProducers(data, "Add").length > 0;
};

export const gatherOfRange: FaultPattern = ({ inputs }, index, view) => {
  const mayBeNegative = (value: Value | undefined): boolean =>
    (value && view.shapes.contentsOf(value))?.some((dim) => rangeOf(dim).low < 0) ?? true;
  return index === 1 && view.soleProducers(inputs[1], "Range").some((range) => range.inputs.some(mayBeNegative));
};

export const relayoutBeforeBatchNormalization: FaultPattern = ({ inputs }, index, view) => {
  const before = (nodes: readonly Node[], ...opTypes: string[]): Node[] =>
    nodes.flatMap((node) => view.soleProducers(node.inputs[0], ...opTypes));
  const last = index === 0 ? view.soleProducers(inputs[0], "Reshape", "Transpose") : [];
  const layers = before([...last, ...before(last, "Reshape", "Transpose")], "MatMul");
  return layers.some((layer) => view.constants(layer.inputs[1]).length > 0);
};

export const doubleSwish: FaultPattern = ({ inputs }, index, view) =>
  view.elementType(inputs[index]) === "double" &&
  view.soleProducers(inputs[index], "Sigmoid").some(({ inputs: [argument] }) => {
    const factors = [argument, ...view.soleProducers(argument, "Mul").flatMap((mul) => mul.inputs)];
    const others = view.sources(inputs[1 - index], true);
    return factors.some((factor) => view.sources(factor, true).some((source) => others.includes(source)));
  });

export const scaleBeforeStep: FaultPattern = (node, index, view) => {
  const constantsBeside = ({ opType, inputs }: Node, position: number): Tensor[] =>
    position === 0 || opType === "Mul" ? view.constants(inputs[position === 0 ? 1 : 0]) : [];
  const scales = (scaler: Node, position: number): boolean =>
    constantsBeside(scaler, position).some((tensor) => isScalar(tensor));
  const input = node.inputs[index];
  const isFused = node.is("MatMul")
    ? view.producers(input, "Mul", "Div").some((scaler) => scales(scaler, 0) || scales(scaler, 1))
    : view
        .soleProducers(input, "MatMul", "Conv")
        .some((layer) =>
          layer.is("MatMul") && !node.is("BatchNormalization")
            ? scales(node, index)
            : !node.is("Div") && constantsBeside(node, index).length > 0 && view.constants(layer.inputs[1]).length > 0,
        );
  return isFused && view.mindsRounding(node);
};

/** The constants in a data file that the node reads directly, at `index`. */
export function externalSources(node: Node, index: number, view: RuntimeView): Value[] {
  return view.sources(node.inputs[index], false).filter((source) => literalOf(view.model, source)?.external);
}

export const externalSizes: FaultPattern = (node, index, view) =>
  readsAsSizes(node, index) && externalSources(node, index, view).length > 0;
