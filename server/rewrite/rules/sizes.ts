import { type Dim, isStatic, sameShape } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { isAnonymous, keyOf } from "../../ops/symbolic/dim";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf } from "../rule";
import { int64s, op, type Term } from "../term";
import { FirstNodes } from "./first-nodes";
import { allDefined } from "./operands";
import { boundsOf, cutsOf } from "./slices";

const sizesKey = (type: string | undefined, shape: readonly Dim[], contents: readonly Dim[]): string =>
  `${type ?? ""}[${shape.map(keyOf).join()}]${contents.map(keyOf).join()}`;

/** The elements of a node's only result, where they are expressions and not all fixed. */
function symbolicContents({ outputs }: Node, context: Context): readonly Dim[] | undefined {
  const contents = outputs.length === 1 && outputs[0] ? context.shapes.contentsOf(outputs[0]) : undefined;
  return !contents || contents.every((dim) => typeof dim === "number") || contents.some(isAnonymous)
    ? undefined
    : contents;
}

/** Finds small integer tensors by the expressions that they hold. */
class Sizes extends FirstNodes {
  constructor(context: Context) {
    super(context, (node) => {
      const [contents, value] = [symbolicContents(node, context), node.outputs[0]];
      return contents && sizesKey(context.elementType(value), context.shape(value) ?? [], contents);
    });
  }
}

/** A Concat of constants and of the one-element lists that earlier nodes hold. */
function assembled(node: Node, contents: readonly Dim[], context: Context): Term | undefined {
  const pieces: (Value | number[] | undefined)[] = [];
  for (const dim of contents) {
    const last = pieces.at(-1);
    if (typeof dim !== "number") pieces.push(context.memo(Sizes).find(sizesKey("int64", [1], [dim]), node)?.outputs[0]);
    else if (Array.isArray(last)) last.push(dim);
    else pieces.push([dim]);
  }
  const inputs = allDefined(pieces)?.map((piece) => (Array.isArray(piece) ? int64s(piece) : piece));
  return inputs && op("Concat", inputs, attribute.int("axis", 0));
}

const reuseSizes = defineRule({
  id: "reuse-sizes",
  title: "Compute each symbolic size once",
  summary: "A node computes sizes that earlier ones hold already, though they got them in another way.",
  changes: "nothing",
  roots: "any",
  match(node, context) {
    const contents = symbolicContents(node, context);
    if (!contents || !context.isPlain(node) || node.subgraphs.length > 0) return undefined;
    const first = context.memo(Sizes).before(node);
    if (first) return offer(`Use ${quoted(first.label)}, which holds the same sizes`, outputOf(first));

    const isList = context.rank(outputOf(node)) === 1 && context.elementType(outputOf(node)) === "int64";
    const endsChain = node.inputs.some(
      (input) => input && !context.constant(input) && input.producer && context.isPrivate(input),
    );
    const list = isList && endsChain && !node.is("Concat") && !node.is("Shape") && assembled(node, contents, context);
    return list ? offer("Put it together from sizes that are at hand", list) : undefined;
  },
});

/** The run of axes that a Gather or Slice takes from a whole shape. */
function axesTaken(node: Node, rank: number, context: Context): readonly [number, number] | undefined {
  if (node.is("Gather")) {
    const axes = context.numbers(node.inputs[1])?.map((index) => (index < 0 ? index + rank : index));
    const [start] = axes ?? [];
    const isRun = start !== undefined && axes?.every((axis, index) => axis === start + index);
    return isRun && context.rank(node.inputs[1]) === 1 ? [start, start + (axes?.length ?? 0)] : undefined;
  }
  const [cut] = cutsOf(node, context) ?? [];
  return cut && boundsOf(cut, rank);
}

/**
 * The rule needs opset 15 and a Shape with no other reader. It waits to be chosen, because ONNX Runtime's
 * `quant_pre_process` ignores `start` and `end`, and then fails.
 */
const narrowShape = defineRule({
  id: "narrow-shape",
  title: "Let Shape take the axes that are wanted",
  summary: "A Gather or Slice picks a run of sizes from a Shape, which can do that itself.",
  changes: "nothing",
  roots: ["Gather", "Slice"],
  since: 15,
  match(node, context) {
    const shape = context.producer(inputOf(node), "Shape");
    if (!shape || !context.isPrivate(inputOf(node))) return undefined;
    const length = context.shape(inputOf(node));
    const offset = shape.int("start") ?? 0;
    const axes = isStatic(length) && offset >= 0 ? axesTaken(node, length[0] ?? 0, context) : undefined;
    if (!axes) return undefined;
    const [start, end] = [attribute.int("start", offset + axes[0]), attribute.int("end", offset + axes[1])];
    return offer("Take those sizes with the Shape node itself", op("Shape", [inputOf(shape)], start, end), {
      hinders: "The shape inference of ONNX Runtime's Python tools ignores `start` and `end`, and then fails.",
    });
  },
});

const shapeOfSource = defineRule({
  id: "shape-of-source",
  title: "Skip the nodes that are computed only for their shape",
  summary: "A result is needed only for its shape, which one of its inputs has too.",
  changes: "nothing",
  roots: ["Shape", "Size"],
  match(node, context) {
    const value = inputOf(node);
    if (!context.isPrivate(value) || value.producer?.graph !== node.graph || !context.isPlain(value.producer))
      return undefined;
    const source = value.producer.inputs.find((input) => sameShape(context.shape(input), context.shape(value)));
    return source && offer(`Measure ${quoted(source.name)} instead`, op(node.opType, [source], ...node.attributes));
  },
});

export const sizeRules = [reuseSizes, narrowShape, shapeOfSource];
