// Says whether a target computes a node in integers, by taking in the Q and DQ nodes around it, and else why not.
import { literalOf, storedTensor } from "../../../analysis/literals";
import type { ShapeView } from "../../../analysis/shapes";
import { elementInfo, type ElementType } from "../../../ir/element-type";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { eitherOf, quoted } from "../../../ir/wording";
import { ifReadable } from "../../../ops/shapes/constants";
import type { StaticQuantization } from "../../../targets/definition";
import { isDequantize, isQuantize } from "../../../targets/units";
import { oneOf } from "../../float16/operators";

export const isWeighted = oneOf("Conv ConvTranspose Gemm MatMul");
/** The runtime moves a pair across these. */
const passesPairs = oneOf("MaxPool Reshape Slice Squeeze Transpose Unsqueeze");
/** These work on the integers themselves, if both sides have one scale. */
const keepsScale = oneOf(`DepthToSpace Expand Flatten Gather GatherElements MaxPool ReduceMax ReduceMin Reshape Resize
  Slice Split Squeeze Tile Transpose Unsqueeze`);
const clamps = oneOf("Relu Clip");
/** The runtime lets a bias's scale differ from the product of the other two by this share. */
const BIAS_TOLERANCE = 0.01;
const SHARED_INT8 = "is int8 and has several readers, and x86 fuses such a value only as uint8";

export class Fusion {
  private readonly obstacles = new Map<Node, string | undefined>();

  constructor(
    private readonly model: Model,
    private readonly shapes: ShapeView,
    private readonly rules: StaticQuantization,
  ) {}

  /** The `DequantizeLinear` that the value comes from. */
  sourceOf(value: Value | undefined): Node | undefined {
    let node = value?.producer;
    while (node && passesPairs(node)) node = node.inputs[0]?.producer;
    return isDequantize(node) ? node : undefined;
  }

  /** The nodes that get the value's numbers, past those that the runtime moves a pair across. */
  readersOf(start: Value | undefined): Node[] {
    const readers = new Set(start?.readers);
    for (const node of readers)
      if (passesPairs(node)) for (const next of node.outputs[0]?.readers ?? []) readers.add(next);
    return [...readers].filter((node) => !node.is("Shape") && (!passesPairs(node) || node.outputs[0]?.isOutput));
  }

  /** The node whose result a `QuantizeLinear` would belong to. */
  ownerOf(quantize: Node): Node | undefined {
    let node = quantize.inputs[0]?.producer;
    while (node && (passesPairs(node) || clamps(node)) && !isDequantize(node.inputs[0]?.producer))
      node = node.inputs[0]?.producer;
    return node;
  }

  /** Why the node computes in float, as a clause about "it". */
  obstacleTo(node: Node): string | undefined {
    if (!this.obstacles.has(node)) this.obstacles.set(node, this.findObstacle(node));
    return this.obstacles.get(node);
  }

  private findObstacle(node: Node): string | undefined {
    const { operators, pairs, floatResults = [] } = this.rules;
    if (operators && !operators.includes(node.opType) && !keepsScale(node) && !node.is("Where") && !node.is("ArgMax"))
      return `${quoted(node.opType)} has no integer kernel`;
    const operands = node.inputs.slice(0, isWeighted(node) ? 2 : keepsScale(node) ? 1 : undefined).filter(this.isFloat);
    // The runtime quantizes the float weight of a layer that stands between two pairs.
    const isLeftToRuntime = (value: Value): boolean =>
      pairs !== "weighted-inputs" && isWeighted(node) && value === node.inputs[1] && !!storedTensor(value);
    const plain = operands.find((value) => !this.sourceOf(value) && !isLeftToRuntime(value));
    if (plain) return `its input ${quoted(plain.name)} is not quantized`;
    const sources = operands.flatMap((value) => this.sourceOf(value) ?? []);
    const [first] = sources;
    if (!first) return "it has no quantized input";
    const obstacle = sources.map((source) => this.obstacleIn(source, node)).find(Boolean) ?? this.obstacleInBias(node);
    if (obstacle || pairs === "weighted-inputs") return obstacle;
    const givesFloats = floatResults.includes(node.opType) && sources.length === operands.length;
    return givesFloats ? undefined : this.obstacleAfter(node, first);
  }

  private obstacleIn(source: Node, node: Node): string | undefined {
    const { activations, weights, perChannel = [] } = this.rules;
    const [data, scale] = source.inputs;
    const isWeight = isWeighted(node) && source === this.sourceOf(node.inputs[1]) && !!data && !!storedTensor(data);
    const type = this.typeOf(data);
    const [what, allowed] = isWeight ? ["weight", weights] : ["input", activations];
    // Other constants are biases, or the parameters of a normalization.
    if (!isWeight && data && storedTensor(data)) return undefined;
    if (type && !allowed.some((each) => each === type))
      return `its ${what} is ${type}, and the kernel takes ${eitherOf(allowed)}`;
    const needsUnsigned = node.is("Conv") || node.is("MatMul");
    if (!isWeight && needsUnsigned && this.staysSigned(data)) return `its input ${SHARED_INT8}`;
    const hasMany = (this.numbersOf(scale)?.length ?? 1) > 1;
    return hasMany && !(isWeight && perChannel.includes(node.opType)) ? `its ${what} has several scales` : undefined;
  }

  private obstacleInBias(node: Node): string | undefined {
    const [input, weight, bias] = node.inputs.map((value) => this.numbersOf(this.sourceOf(value)?.inputs[1]));
    if (!node.is("Conv") || !input || !weight || !bias || this.rules.pairs !== "fused-operators") return undefined;
    const isOff = (scale: number, index: number): boolean =>
      Math.abs(scale / ((input[0] ?? 1) * (weight[index] ?? weight[0] ?? 1)) - 1) > BIAS_TOLERANCE;
    return bias.some(isOff) ? "its bias's scale is not the input's times the weight's" : undefined;
  }

  private obstacleAfter(node: Node, source: Node): string | undefined {
    for (const output of node.outputs.filter(this.isFloat)) {
      const [next, ...others] = output.readers;
      const clamp = next && others.length === 0 && clamps(next) ? next : undefined;
      const result = clamp?.outputs[0] ?? output;
      const readers = this.readersOf(result);
      const [quantize] = readers;
      if (!quantize || result.isOutput || !readers.every(isQuantize))
        return `its result ${quoted(result.name)} is used as float`;
      if (clamp && !this.isRedundant(clamp, quantize))
        return `the range after its ${quoted(clamp.opType)} reaches beyond what that lets through`;
      if (this.rules.pairs !== "fused-operators") continue;
      const [before, after] = [this.typeOf(source.inputs[0]), this.typeOf(quantize.outputs[0])];
      if (before !== after)
        return `its input is ${before ?? "of an unknown type"}, and its result ${after ?? "is not"}`;
      if (this.staysSigned(source.inputs[0]) !== this.staysSigned(quantize.outputs[0]))
        return `its ${this.staysSigned(quantize.outputs[0]) ? "result" : "input"} ${SHARED_INT8}`;
      const parametersOf = ({ inputs }: Node): string => [1, 2].map((at) => this.numbersOf(inputs[at]) ?? 0).join();
      if (keepsScale(node) && parametersOf(source) !== parametersOf(quantize))
        return "its result has another scale or zero point than its input";
    }
    return undefined;
  }

  /** On x86 the runtime turns an int8 pair into a uint8 one for its kernels' sake, but only if one node reads it. */
  private staysSigned(stored: Value | undefined): boolean {
    if (!this.rules.saturates || !stored || this.typeOf(stored) !== "int8" || storedTensor(stored)) return false;
    return stored.readers.flatMap(({ outputs }) => outputs[0]?.uses ?? []).length > 1;
  }

  /** Whether quantizing clamps at least as tightly as the `Relu` or the `Clip` before it. */
  private isRedundant(clamp: Node, quantize: Node): boolean {
    const [[scale = 1] = [], [zero = 0] = []] = quantize.inputs.slice(1).map((value) => this.numbersOf(value));
    const { kind, bits } = elementInfo(this.typeOf(quantize.outputs[0]) ?? "uint8");
    const lowest = kind === "signed" ? -(2 ** (bits - 1)) : 0;
    const boundOf = (index: number, name: string): number | undefined =>
      this.numbersOf(clamp.inputs[index])?.[0] ?? clamp.float(name);
    const [min = -Infinity, max = Infinity] = clamp.is("Relu") ? [0] : [boundOf(1, "min"), boundOf(2, "max")];
    return Math.round(min / scale) + zero <= lowest && Math.round(max / scale) + zero >= lowest + 2 ** bits - 1;
  }

  private readonly isFloat = (value: Value | undefined): value is Value =>
    value !== undefined && elementInfo(this.typeOf(value) ?? "float").kind === "float";

  private typeOf(value: Value | undefined): ElementType | undefined {
    return value && this.shapes.elementTypeOf(value);
  }

  private numbersOf(value: Value | undefined): number[] | undefined {
    const tensor = value && literalOf(this.model, value);
    return tensor && tensor.dims.length <= 1 ? ifReadable(() => tensor.numbers()) : undefined;
  }
}
