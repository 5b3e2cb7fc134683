// Finds the nodes of the main graph that could compute in integers, and divides them into layers.
import { currentShapes } from "../../../analysis/current-shapes";
import { literalOf } from "../../../analysis/literals";
import { Pins } from "../../../analysis/pins";
import type { ShapeView } from "../../../analysis/shapes";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import { dependencyOrder } from "../../../ir/order";
import type { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { dependenciesOf, valuesDefinedIn } from "../../../ir/walk";
import { upstreamOf } from "../../../measure/verify/dependence";
import { formsUnits, isDequantize, isQuantize } from "../../../targets/units";
import { oneOf } from "../../float16/operators";
import { clampOf } from "./activations";
import type { QdqRules } from "./rules";

/** These only move or pick elements, so their result keeps the scale and the zero point of their input. */
export const isMover =
  oneOf(`DepthToSpace Expand Flatten Gather GatherElements GlobalMaxPool MaxPool ReduceMax ReduceMin
  Reshape Resize Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze`);
/** These have a scale at input 1 and a bias at input 2, which is added to the integer products. */
const isNormalization = oneOf("BatchNormalization InstanceNormalization LayerNormalization RMSNormalization");
/** The further inputs of these are parameters. */
const isUnary = oneOf("Clip Pad");
/** A rounded input would move the steps of these, or pick other elements. */
const isDiscontinuous = oneOf(`ArgMax ArgMin Ceil Equal Floor Greater GreaterOrEqual GridSample Less LessOrEqual Round
  Sign TopK`);

export interface Operation {
  readonly node: Node;
  /** A `weighted` one is a convolution or a product with a constant weight, and a `table` is a Gather of a constant. */
  readonly kind: "weighted" | "table" | "normalization" | "mover" | "other";
  /** The positions of the inputs that are computed floats. */
  readonly operands: readonly number[];
  /** The positions of the constants that are stored as activations are. A weight and a bias are not among them. */
  readonly constants: readonly number[];
  /** The Relu or Clip that alone reads the result. Quantizing to a range within its bounds does its work. */
  readonly clamp: Node | undefined;
  /** The values that get a pair: the clamp's result if there is one, and none if the kernel gives floats. */
  readonly results: readonly Value[];
}

/** A node with a weight, or a product of two activations, and the nodes that follow it up to the next such node. */
export interface Layer {
  readonly head: Node;
  readonly operations: Operation[];
}

export const soleReaderOf = (value: Value | undefined): Node | undefined =>
  value?.uses.length === 1 && !value.isOutput && value.uses[0]?.node.graph === value.graph
    ? value.uses[0].node
    : undefined;

/** ONNX Runtime fuses such a node with its pairs into a kernel that lacks the attribute, and then fails to load. */
export const isDilatedAverage = (node: Node): boolean => node.is("AveragePool") && !!node.attribute("dilations");

export const readsOnlySizes = oneOf("Shape Size");
export const multiplies = oneOf("Conv ConvTranspose Gemm MatMul");

/** What holds for a model and for all its copies. */
export interface Scope {
  readonly rules: QdqRules;
  readonly keep: readonly string[];
  /** The names of the values whose error counts. */
  readonly judged: ReadonlySet<string>;
}

export class Operations {
  /** In the order of the graph's dependencies. */
  readonly byNode = new Map<Node, Operation>();
  readonly layers: Layer[] = [];
  readonly pins: Pins;
  readonly shapes: ShapeView;
  readonly rules: QdqRules;
  /** The values on which a judged one depends. No run would show the harm in any other. */
  readonly measured: ReadonlySet<Value>;
  /** What follows from the inputs' elements or from a table. Sizes do not, and samples cannot tell their range. */
  private readonly signals = new Set<Value>();

  constructor(
    readonly model: Model,
    readonly scope: Scope,
  ) {
    this.rules = scope.rules;
    this.pins = new Pins(model, scope.keep);
    this.shapes = currentShapes(model);
    const { nodes } = dependencyOrder(model.graph);
    this.measured = upstreamOf(valuesDefinedIn(model.graph).filter(({ name }) => scope.judged.has(name)));
    const [clamps, joined] = [new Set<Node | undefined>(), joinedResults(nodes)];
    for (const { value } of model.graph.inputs) if (!value.initializer) this.signals.add(value);
    for (const node of nodes) {
      const isTable = node.is("Gather") && this.literal(node.inputs[0])?.dims.length === 2;
      if (readsOnlySizes(node) || !(isTable || dependenciesOf(node).some((input) => this.signals.has(input)))) continue;
      for (const output of node.outputs) if (output) this.signals.add(output);
      const operation = clamps.has(node) || joined.has(node) ? undefined : this.operationAt(node);
      if (operation) this.byNode.set(node, operation);
      clamps.add(operation?.clamp);
    }
    this.divide(nodes);
  }

  literal(value: Value | undefined): Tensor | undefined {
    return value && literalOf(this.model, value);
  }

  /** Whether the result has the scale and the zero point of input 0. */
  keepsScale({ kind, node }: Operation): boolean {
    return kind === "mover" || kind === "table" || this.rules.lists("sameScale", node);
  }

  private isFloat(value: Value | undefined): value is Value {
    return value !== undefined && this.shapes.elementTypeOf(value) === "float";
  }

  private operationAt(node: Node): Operation | undefined {
    const { rules } = this;
    const { opType, inputs, outputs } = node;
    const [result] = outputs;
    if (!node.is(opType) || !formsUnits(opType) || isDiscontinuous(node) || !this.isFloat(result)) return;
    const kind = this.kindOf(node);
    if (!kind || !rules.hasIntegerKernel(node) || isDilatedAverage(node)) return;
    const results = outputs.filter((output) => output !== undefined);
    if ((results.length > 1 && !node.is("Split")) || !results.some((value) => this.measured.has(value))) return;
    if (results.some((value) => value.readers.some(isQuantize) || this.pins.of(value) === "kept")) return;

    const count = { weighted: 1, table: 1, mover: 1, normalization: 2, other: isUnary(node) ? 1 : Infinity }[kind];
    const floats = inputs.slice(0, count).flatMap((input, index) => (this.isFloat(input) ? [index] : []));
    if (floats.some((index) => isDequantize(inputs[index]?.producer))) return;
    const constants = floats.filter((index) => this.literal(inputs[index]));
    const operands = floats.filter((index) => !constants.includes(index));
    if (operands.length === 0 && kind !== "table" && !node.is("Where")) return;
    if (kind !== "weighted" && rules.pairs === "weighted-inputs") {
      return node.is("Add") ? this.residualAt(node) : undefined;
    }
    // A table that only a CPU reads stays as it is, and so do products of activations, which gain nothing there.
    if (rules.pairs === "fused-operators" && (kind === "table" || (kind === "other" && node.is("MatMul")))) return;

    const operation = { node, kind, operands, constants, clamp: undefined, results };
    const reader = soleReaderOf(result);
    // The runtime would join a float Add and a MatMul in a Gemm, and then find no integer kernel for that.
    const wouldJoin = node.is("MatMul") && reader?.is("Add");
    if (rules.pairs === "weighted-inputs" || (rules.lists("floatResults", node) && !wouldJoin)) {
      return { ...operation, results: [] };
    }
    const mayClamp = !rules.isSymmetric && !this.keepsScale(operation) && !this.pins.of(result);
    const clamped = mayClamp && reader && clampOf(reader, this.model) ? reader.outputs[0] : undefined;
    if (!clamped || this.pins.of(clamped) === "kept" || clamped.readers.some(isQuantize)) return operation;
    return { ...operation, clamp: reader, results: [clamped] };
  }

  /** An Add runs in the kernel of the convolution before it, if its other input arrives as integers. */
  private residualAt(add: Node): Operation | undefined {
    const isFused = (input: Value | undefined): boolean =>
      input?.producer?.is("Conv") === true && this.byNode.has(input.producer) && soleReaderOf(input) === add;
    const fused = add.inputs.findIndex(isFused);
    const skip = add.inputs[1 - fused];
    if (!skip || !this.signals.has(skip) || isDequantize(skip.producer)) return undefined;
    return { node: add, kind: "other", operands: [1 - fused], constants: [], clamp: undefined, results: [] };
  }

  private kindOf(node: Node): Operation["kind"] | undefined {
    const { opType, inputs } = node;
    const [data, weight, bias] = [0, 1, 2].map((index) => this.literal(inputs[index]));
    const isComplete = !data && weight && weight.elementCount > 0 && (bias || !inputs[2]);
    if (opType === "Conv" || opType === "ConvTranspose") return isComplete ? "weighted" : undefined;
    if (opType === "MatMul") return isComplete && weight.dims.length === 2 ? "weighted" : "other";
    if (opType === "Gemm") {
      const columns = weight?.dims[node.int("transB") ? 0 : 1];
      const isPlain = (node.float("alpha") ?? 1) === 1 && (node.float("beta") ?? 1) === 1 && !node.int("transA");
      const hasRow = !bias || (bias.elementCount === columns && bias.dims.at(-1) === columns);
      return isComplete && isPlain && hasRow ? "weighted" : undefined;
    }
    if (isNormalization(node)) return isComplete ? "normalization" : undefined;
    if (opType === "Gather" && data) return "table";
    // Cubic interpolation leaves the range of its input.
    if (opType === "Resize" && node.string("mode") === "cubic") return "other";
    return isMover(node) ? "mover" : "other";
  }

  /** A node belongs to the latest layer that it depends on, or else to the first that depends on it. */
  private divide(nodes: readonly Node[]): void {
    const indices = new Map<Node | undefined, number>();
    for (const node of nodes) {
      const kind = this.byNode.get(node)?.kind;
      if (kind === "weighted" || kind === "table" || (kind && node.is("MatMul"))) {
        indices.set(node, this.layers.push({ head: node, operations: [] }) - 1);
        continue;
      }
      if (readsOnlySizes(node)) continue;
      const latest = node.inputs.reduce((most, input) => Math.max(most, indices.get(input?.producer) ?? -1), -1);
      if (latest >= 0) indices.set(node, latest);
    }
    for (const node of nodes.toReversed()) {
      if (indices.has(node) || !this.byNode.has(node)) continue;
      const readers = node.outputs.flatMap((output) => output?.readers ?? []);
      const clamp = this.byNode.get(node)?.clamp;
      const first = [...readers, ...(clamp?.outputs[0]?.readers ?? [])].reduce(
        (least, reader) => Math.min(least, indices.get(reader) ?? Infinity),
        Infinity,
      );
      if (first < Infinity) indices.set(node, first);
    }
    for (const [node, operation] of this.byNode) this.layers[indices.get(node) ?? -1]?.operations.push(operation);
  }
}

/**
 * A Concat after the last layer, and all that follows it. It may join a detector's boxes and scores. One scale would
 * round every score to 0, and beside the boxes the error would hardly show that.
 */
function joinedResults(nodes: readonly Node[]): Set<Node | undefined> {
  const beforeLayers = upstreamOf(nodes.filter(multiplies).flatMap(dependenciesOf));
  const joined = new Set<Node | undefined>();
  for (const node of nodes) {
    const joins = node.is("Concat") && node.outputs.some((output) => output && !beforeLayers.has(output));
    if (joins || node.inputs.some((input) => joined.has(input?.producer))) joined.add(node);
  }
  return joined;
}
