// Finds the arithmetic that float16 spoils on inputs which no sample need show: sizes and positions, which grow with the
// input, and guards against dividing by zero. It goes by the graph alone, and works on either float type.
import { literalOf } from "../../analysis/literals";
import type { ShapeView } from "../../analysis/shapes";
import { elementInfo } from "../../ir/element-type";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { allGraphs, allNodes } from "../../ir/walk";
import { maskFlowFrom } from "../../rewrite/rules/mask-fills";
import { isFloat } from "../../rewrite/rules/operands";
import { ifReadable } from "../../ops/shapes/constants";
import { isElementwise, oneOf, onlyMoves, rearranges } from "./operators";
import { isWeight, SMALLEST_NORMAL_FLOAT16 } from "./tensors";

const isReduction = oneOf(
  "ReduceMin ReduceMax ReduceSum ReduceMean ReduceProd ReduceL1 ReduceL2 ReduceSumSquare CumSum",
);
const isPeriodic = oneOf("Sin Cos");

const floatsAmong = (shapes: ShapeView, values: Node["inputs"]): Value[] =>
  values.filter((value): value is Value => !!value && isFloat(shapes.elementTypeOf(value)));

/** A `MatMul` with one term, as exporters write positions times frequencies. */
const isOuterProduct = (shapes: ShapeView, node: Node): boolean =>
  node.is("MatMul") && !!node.inputs[0] && shapes.shapeOf(node.inputs[0])?.at(-1) === 1;

/** Whether the value becomes part of an attention mask, as `(1 - mask) * fill` makes it. */
function isMask(model: Model, value: Value): boolean {
  const values = new Set([value]);
  for (const { readers } of values) {
    const passesOn = (node: Node): boolean => onlyMoves(node) || node.is("Sub");
    for (const node of readers.filter(passesOn)) for (const output of node.outputs) if (output) values.add(output);
    const results = readers.flatMap((node) => (node.is("Mul") && node.outputs[0]) || []);
    if (results.length > 0) return results.every((result) => maskFlowFrom(model, result));
  }
  return false;
}

/** The nodes that compute floats from sizes and other integers, and from constants, up to a sine or a cosine. */
export function positionArithmetic(model: Model, shapes: ShapeView): Set<Node> {
  const [positions, constants] = [new Set<Value>(), new Set<Value>()];
  const found = new Set<Node>();
  const isConstant = (value: Value): boolean => constants.has(value) || literalOf(model, value) !== undefined;
  for (const node of allGraphs(model).flatMap((graph) => dependencyOrder(graph).nodes)) {
    const [inputs, outputs] = [floatsAmong(shapes, node.inputs), floatsAmong(shapes, node.outputs)];
    const [first] = node.inputs;
    if (node.is("Range") || (node.is("Cast") && inputs.length === 0)) {
      const { kind, bits } = elementInfo((first && shapes.elementTypeOf(first)) ?? "undefined");
      const isWide = node.is("Range") || ((kind === "signed" || kind === "unsigned") && bits > 8);
      const isStored = node.inputs.every((input) => input && isConstant(input)) && node.is("Cast");
      for (const output of outputs) {
        if (isStored) constants.add(output);
        else if (isWide && !isMask(model, output)) positions.add(output);
      }
      continue;
    }
    const isSimple =
      onlyMoves(node) || isElementwise(node) || isReduction(node) || isPeriodic(node) || isOuterProduct(shapes, node);
    if (!isSimple || !inputs.every((input) => positions.has(input) || isConstant(input))) continue;
    const readsPosition = inputs.some((input) => positions.has(input));
    if (readsPosition) found.add(node);
    if (!isPeriodic(node)) for (const output of outputs) (readsPosition ? positions : constants).add(output);
  }
  for (const node of found)
    for (const input of floatsAmong(shapes, node.inputs))
      if (constants.has(input) && input.producer) found.add(input.producer);
  return found;
}

/** The inputs that take coordinates or factors of sizes. */
const COORDINATE_INPUTS = new Map([
  ["NonMaxSuppression", [0]],
  ["RoiAlign", [1]],
  ["MaxRoiPool", [1]],
  ["GridSample", [1]],
  ["Resize", [1, 2]],
  ["Upsample", [1]],
  ["Range", [0, 1, 2]],
]);

/** The elementwise arithmetic that leads to coordinates, each with the node that takes them. */
export function coordinateArithmetic(model: Model, shapes: ShapeView): Map<Node, Node> {
  const found = new Map<Node, Node>();
  const enter = (values: Node["inputs"], user: Node): void => {
    for (const { producer } of floatsAmong(shapes, values))
      if (producer && !found.has(producer) && (onlyMoves(producer) || isElementwise(producer)))
        found.set(producer, user);
  };
  for (const node of allNodes(model)) {
    const indices = node.is(node.opType) ? COORDINATE_INPUTS.get(node.opType) : undefined;
    if (!indices) continue;
    enter(
      indices.map((index) => node.inputs[index]),
      node,
    );
    // These read their coordinates in the type of their data.
    if (node.is("RoiAlign") || node.is("MaxRoiPool") || node.is("GridSample")) found.set(node, node);
  }
  for (const [node, user] of found) if (node !== user) enter(node.inputs, user);
  return found;
}

/** Whether keeping the node matters: one that only moves numbers follows its neighbours, unless it reads a weight. */
export const needsOwnPrecision = (model: Model, node: Node): boolean =>
  !onlyMoves(node) || node.inputs.some((input) => isWeight(input && literalOf(model, input)));

/** A division or a logarithm that a tiny constant keeps from zero, as in a spelled-out normalization. */
export interface Guard {
  readonly epsilon: number;
  /** The node that adds the epsilon, or takes the maximum with it. */
  readonly floor: Node;
  /** From the statistic, such as a mean of squares, to the division. */
  readonly nodes: ReadonlySet<Node>;
}

const addsFloor = oneOf("Add Max Clip");

function scalarOf(model: Model, start: Value | undefined): number | undefined {
  let value = start;
  while (value?.producer && (rearranges(value.producer) || value.producer.opType.startsWith("Cast")))
    value = value.producer.inputs[0];
  const tensor = value && literalOf(model, value);
  return tensor?.elementCount === 1 && isFloat(tensor.elementType)
    ? ifReadable(() => tensor.numbers()?.[0])
    : undefined;
}

/** The guards whose constant is at least `least`, and below `limit`. */
export function epsilonGuards(model: Model, limit = SMALLEST_NORMAL_FLOAT16, least = Number.MIN_VALUE): Guard[] {
  return allNodes(model).flatMap((node) => {
    if (!addsFloor(node)) return [];
    const floors = [...node.inputs.slice(0, 2).map((input) => scalarOf(model, input)), node.float("min")];
    const epsilon = floors.find((floor) => floor !== undefined && floor >= least && floor < limit);
    const after = epsilon === undefined ? [] : divisionsAfter(model, node);
    return epsilon === undefined || after.length === 0
      ? []
      : { epsilon, floor: node, nodes: new Set([...statisticBefore(model, node), ...after]) };
  });
}

/** `start` and the nodes from there to a division, if there is one. A reciprocal counts with the product that it is for. */
function divisionsAfter(model: Model, start: Node): Node[] {
  const nodes = new Set([start]);
  const ends: Node[] = [];
  for (const { outputs } of nodes) {
    for (const { node, index } of outputs[0]?.uses ?? []) {
      const isInverse =
        node.is("Reciprocal") ||
        (node.is("Pow") && (scalarOf(model, node.inputs[1]) ?? 0) < 0) ||
        (node.is("Div") && index === 1 && scalarOf(model, node.inputs[0]) !== undefined);
      if (isInverse) ends.push(node, ...(node.outputs[0]?.readers.filter((reader) => reader.is("Mul")) ?? []));
      else if (node.is("Log") || (node.is("Div") && index === 1)) ends.push(node);
      else if (node.is("Sqrt") || node.is("Pow") || node.is("Cast") || rearranges(node)) nodes.add(node);
    }
  }
  return ends.length > 0 ? [...nodes, ...ends] : [];
}

/** The root, the reduction, the square and the centring before the node, as far as they are there. */
function statisticBefore(model: Model, start: Node): Node[] {
  const nodes: Node[] = [];
  let value = start.inputs.find((input) => scalarOf(model, input) === undefined);
  const steps: ((node: Node) => boolean)[] = [
    (node) => node.is("Sqrt") || node.is("Pow"),
    isReduction,
    (node) => node.is("Pow") || (node.is("Mul") && node.inputs[0] === node.inputs[1]),
    (node) => node.is("Sub") && node.inputs[1]?.producer?.inputs[0] === node.inputs[0],
  ];
  for (const isStep of steps) {
    const node = value?.producer;
    if (!node || !isStep(node)) continue;
    const mean = node.is("Sub") ? node.inputs[1]?.producer : undefined;
    nodes.push(node, ...(mean ? [mean] : []));
    value = node.inputs[0];
  }
  return nodes;
}
