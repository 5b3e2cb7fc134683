// Computes what a node of a high rank does, and the nodes that lead to it, on fewer and longer axes.
import { sameDim, sameShape, type Shape } from "../../../analysis/shapes";
import { attribute } from "../../../ir/attribute";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { tensorOfNumbers } from "../../../ops/evaluate";
import type { Context } from "../../../rewrite/context";
import { inputOf, outputOf } from "../../../rewrite/rule";
import { allDefined, fromFront, paddedTo } from "../../../rewrite/rules/operands";
import { viewBehind } from "../../../rewrite/rules/views";
import { int64s, op, type Term } from "../../../rewrite/term";
import { attributesWith, permuted, productOf, range, reduce, reshapeTo, type Size, sizesOf } from "../terms";

/** Every target takes this rank. */
const USUAL_RANK = 4;
/** Few targets take a higher one, even in a Reshape. */
const HIGHEST_RANK = 5;
const [MAX_VIEWS_SKIPPED, MAX_NODES] = [8, 32];

/** A term with the node's elements in their order, computed at a lower rank. */
type Lowering = (node: Node, shape: Shape, lower: LowerRank) => Term | undefined;

/** The runs of neighbours among `axes` that belong together. */
function runsOf(axes: readonly number[], joins: (previous: number, axis: number) => boolean): number[][] {
  const runs: number[][] = [];
  for (const axis of axes) {
    const run = runs.at(-1);
    if (run && joins(run.at(-1) ?? axis, axis)) run.push(axis);
    else runs.push([axis]);
  }
  return runs;
}

const mergedSizes = (shape: Shape, runs: readonly number[][]): Size[] =>
  runs.map((run) => productOf(run.map((axis) => shape[axis] ?? 1)));

const longAxesOf = (shape: Shape): number[] => range(0, shape.length).filter((axis) => shape[axis] !== 1);

const transposition: Lowering = (node, _, lower) => {
  const shape = lower.context.shape(inputOf(node)) ?? [];
  const long = longAxesOf(shape);
  const perm = (node.ints("perm") ?? range(0, shape.length).toReversed()).filter((axis) => long.includes(axis));
  const after = runsOf(perm, (previous, axis) => long.indexOf(axis) === long.indexOf(previous) + 1);
  const before = after.toSorted(([first = 0], [second = 0]) => first - second);
  if (lower.splitsTransposes && before.length > USUAL_RANK) {
    lower.hasSplit = true;
    return inSteps(inputOf(node), shape, before, after, lower);
  }
  const data = before.length < shape.length ? lower.reshaped(inputOf(node), mergedSizes(shape, before)) : undefined;
  const mergedPerm = after.map((run) => before.indexOf(run));
  return data && permuted(data, mergedPerm);
};

/** Each step brings one run of axes forward to its place, by swapping it with all that it has to pass. */
function inSteps(
  input: Value,
  shape: Shape,
  before: number[][],
  after: number[][],
  lower: LowerRank,
): Term | undefined {
  let [order, data]: [number[][], Term | undefined] = [before, undefined];
  for (const [place, run] of after.entries()) {
    const from = order.indexOf(run);
    if (from === place) continue;
    const blocks = [order.slice(0, place), order.slice(place, from), [run], order.slice(from + 1)];
    const sizes = mergedSizes(
      shape,
      blocks.map((block) => block.flat()),
    );
    const reshaped: Term | undefined = data ? reshapeTo(data, sizes) : lower.reshaped(input, sizes);
    if (!reshaped) return undefined;
    data = permuted(reshaped, [0, 2, 1, 3]);
    order = order.toSpliced(from, 1).toSpliced(place, 0, run);
  }
  return data;
}

/** Axes can merge if each input is broadcast along both or along neither. */
const elementwise: Lowering = (node, shape, lower) => {
  const shapes = allDefined(node.inputs.map((input) => (input ? lower.context.shape(input) : [])));
  const padded = shapes?.map((each) => paddedTo(shape.length, each));
  const isSettled = (each: Shape): boolean => each.every((dim, axis) => dim === 1 || sameDim(dim, shape[axis] ?? NaN));
  if (!padded?.every(isSettled)) return undefined;
  const runs = runsOf(longAxesOf(shape), (previous, axis) =>
    padded.every((each) => (each[previous] === 1) === (each[axis] === 1)),
  );
  if (runs.length === shape.length) return undefined;
  const inputs = node.inputs.map((input, index) =>
    input && lower.context.rank(input) !== 0 ? lower.reshaped(input, mergedSizes(padded[index] ?? [], runs)) : input,
  );
  const isComplete = inputs.every((input, index) => input !== undefined || !node.inputs[index]);
  return isComplete ? op(node.opType, inputs, ...node.attributes) : undefined;
};

/** The axes before and after the operator's own each become one. */
const alongAxis: Lowering = (node, shape, lower) => {
  const axis = fromFront(node.int("axis") ?? -1, shape.length);
  if (axis === undefined || (lower.context.opset < 13 && !node.is("Concat"))) return undefined;
  const runs = [range(0, axis), [axis], range(axis + 1, shape.length)].filter((run) => run.length > 0);
  const inputs = allDefined(
    node.inputs.map((input) => {
      const own = lower.context.shape(input);
      return input && own && lower.reshaped(input, mergedSizes(own, runs));
    }),
  );
  return inputs && op(node.opType, inputs, ...attributesWith(node, [attribute.int("axis", Math.min(axis, 1))]));
};

/** An Expand is a Tile of the runs of axes that it repeats. */
const expansion: Lowering = (node, shape, lower) => {
  const from = lower.context.shape(inputOf(node));
  const padded = from && paddedTo(shape.length, from);
  if (!padded?.every((dim, axis) => dim === 1 || sameDim(dim, shape[axis] ?? NaN))) return undefined;
  const runs = runsOf(longAxesOf(shape), (previous, axis) => (padded[previous] === 1) === (padded[axis] === 1));
  const repeats = allDefined(runs.map((run) => (padded[run[0] ?? 0] === 1 ? mergedSizes(shape, [run])[0] : 1)));
  const data = runs.length < shape.length ? lower.reshaped(inputOf(node), mergedSizes(padded, runs)) : undefined;
  return data && repeats && op("Tile", [data, int64s(repeats)]);
};

const aroundAxis = (shape: Shape, axis: number): Size[] =>
  mergedSizes(shape, [range(0, axis), [axis], range(axis + 1, shape.length)]);

const gathering: Lowering = (node, _, lower) => {
  const { context } = lower;
  const shape = context.shape(inputOf(node));
  const axis = fromFront(node.int("axis") ?? 0, shape?.length);
  if (!shape || axis === undefined || shape.length <= USUAL_RANK) return undefined;
  const data = lower.reshaped(inputOf(node), aroundAxis(shape, axis));
  return data && op("Gather", [data, inputOf(node, 1)], attribute.int("axis", 1));
};

const slicing: Lowering = (node, _, lower) => {
  const { context } = lower;
  const shape = context.shape(inputOf(node));
  const axes = node.inputs[3] ? context.numbers(node.inputs[3]) : undefined;
  const axis = axes?.length === 1 ? fromFront(axes[0] ?? 0, shape?.length) : undefined;
  const data = shape && axis !== undefined ? lower.reshaped(inputOf(node), aroundAxis(shape, axis)) : undefined;
  const type = context.elementType(node.inputs[3]);
  const middle = type && tensorOfNumbers(type, [1], [1]);
  return data && middle && op("Slice", [data, ...node.inputs.slice(1, 3), middle, ...node.inputs.slice(4)]);
};

const reduction: Lowering = (node, _, lower) => {
  const shape = lower.context.shape(inputOf(node)) ?? [];
  const axes = lower.context.list(node, "axes", 1)?.map((axis) => fromFront(axis, shape.length));
  if (!axes?.length) return undefined;
  const runs = runsOf(range(0, shape.length), (previous, axis) => axes.includes(previous) === axes.includes(axis));
  const data = runs.length < shape.length ? lower.reshaped(inputOf(node), mergedSizes(shape, runs)) : undefined;
  const merged = runs.flatMap(([first], index) => (axes.includes(first) ? index : []));
  return data && reduce(lower.context, node.opType, data, merged);
};

const matrixProduct: Lowering = (node, shape, lower) => {
  const inputs = node.inputs.map((input) => {
    const own = lower.context.shape(input);
    if (!input || !own || own.length === 2) return own && input;
    if (!sameShape(own.slice(0, -2), shape.slice(0, -2))) return undefined;
    const matrix = sizesOf(own.slice(-2));
    return lower.reshaped(input, [productOf(own.slice(0, -2)), ...matrix]);
  });
  return inputs.includes(undefined) ? undefined : op("MatMul", inputs);
};

const batchNormalization: Lowering = (node, shape, lower) => {
  const runs = [[0], [1], range(2, shape.length - 1), [shape.length - 1]];
  const isPlain = node.outputs.length === 1 && node.int("spatial") !== 0 && !node.int("training_mode");
  const data = isPlain ? lower.reshaped(inputOf(node), mergedSizes(shape, runs)) : undefined;
  return data && op(node.opType, [data, ...node.inputs.slice(1)], ...node.attributes);
};

const each = (names: string, lowering: Lowering): [string, Lowering][] =>
  names.split(/\s+/).map((name) => [name, lowering]);

const lowerings = new Map([
  ...each("Transpose", transposition),
  ...each(
    `Abs Add And Cast Ceil Clip Cos Div Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish
    LeakyRelu Less LessOrEqual Log Max Min Mul Neg Not Or Pow Reciprocal Relu Round Sigmoid Sign Sin Softplus Sqrt Sub Tan
    Tanh Where Xor`,
    elementwise,
  ),
  ...each("Concat LogSoftmax Softmax", alongAxis),
  ...each("ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum", reduction),
  ...each("Expand", expansion),
  ...each("Gather", gathering),
  ...each("Slice", slicing),
  ...each("MatMul", matrixProduct),
  ...each("BatchNormalization", batchNormalization),
]);

export const lowerableOperators: readonly string[] = [...lowerings.keys()];

/** Builds one replacement. */
export class LowerRank {
  /** Whether a Transpose has become several. */
  hasSplit = false;
  private readonly terms = new Map<Node, Term | undefined>();

  constructor(
    readonly context: Context,
    readonly splitsTransposes: boolean,
  ) {}

  /** The nodes whose work the replacement does. */
  get nodes(): Node[] {
    return [...this.terms].flatMap(([node, term]) => (term ? node : []));
  }

  isHigh(value: Value | undefined): boolean {
    return (this.context.rank(value) ?? 0) > USUAL_RANK;
  }

  lowered(node: Node): Term | undefined {
    const shape = this.context.shape(outputOf(node));
    if (shape && !this.terms.has(node) && this.terms.size < MAX_NODES) {
      this.terms.set(node, undefined);
      this.terms.set(node, lowerings.get(node.opType)?.(node, shape, this));
    }
    return this.terms.get(node);
  }

  /**
   * Reshapes a value to `sizes`. It bypasses an earlier reshape that raised the rank, since the target may refuse that
   * too, and lowers the node before it if not even a Reshape could read its result.
   */
  reshaped(value: Value, sizes: readonly Size[]): Term | undefined {
    const { context } = this;
    const [weight, dims] = [context.isPrivate(value) && context.constant(value), allDefined(sizes)];
    if (weight && dims) return weight.with({ dims });
    let source = value;
    for (let count = 0; count < MAX_VIEWS_SKIPPED; count++) {
      const view = viewBehind(source, context);
      if (!view) break;
      source = inputOf(view);
    }
    const isRoots = source === value && this.terms.size === 0 && context.isPrivate(value);
    const isTooHigh = (context.rank(source) ?? 0) > (isRoots ? USUAL_RANK : HIGHEST_RANK) && !context.constant(source);
    const producer = isTooHigh ? context.producer(source, ...lowerableOperators) : undefined;
    const lowered = producer && this.lowered(producer);
    if (lowered) return reshapeTo(lowered, sizes);
    return dims && sameShape(context.shape(source), dims) ? source : reshapeTo(source, sizes);
  }
}
