// Writes a placement into the model: the pairs of Q and DQ, and the weights and the biases as integers.
import { attribute } from "../../../ir/attribute";
import { mapBlocks } from "../../../ir/derived-tensor";
import type { Editor, InsertionPoint } from "../../../ir/editor";
import { elementInfo } from "../../../ir/element-type";
import { required } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { SMALL_TENSOR_BYTES } from "../../../formats/binary/read-tensor";
import { viewAs } from "../../../ops/kernels/numbers";
import { floatsOf } from "../numerics/matrix";
import { exposedInput } from "./guards";
import { type Operation, type Operations, readsOnlySizes } from "./operations";
import { type IntegerType, integerTensor, type Parameters, quantizeInto } from "./parameters";
import type { Placement } from "./placement";
import type { Bits } from "./rules";
import { type RangeOf, Scales } from "./scales";
import { biasSlotOf, channelAxisOf, type QuantizedWeight } from "./weights";

/** A bias stays below this, so that the products that are added to it still fit into int32. */
export const LARGEST_BIAS = 2 ** 30;
const LOWEST_FLOAT = -3.4028234663852886e38;

/** The numbers that calibration has found. */
export interface Tuning {
  readonly rangeOf: RangeOf;
  /** The nodes outside the placement that get their weight's codes all the same. */
  readonly folded: readonly Node[];
  weightOf(node: Node): QuantizedWeight;
  /** What is added to the node's bias, to make up for the rounding of its weight. */
  correctionOf(node: Node): Tensor | undefined;
}

/** A quantized value: its integers, their scale and zero point, and the floats that they stand for. */
interface Stored {
  readonly parameters: Parameters;
  readonly inputs: readonly [codes: Value, scale: Value, zeroPoint: Value];
  readonly floats: Value;
}

const isSame = (a: Parameters, b: Parameters): boolean =>
  a.type === b.type && a.scale === b.scale && a.zeroPoint === b.zeroPoint;

export function writePairs(editor: Editor, operations: Operations, placement: Placement, tuning: Tuning): void {
  new Writer(editor, operations, placement, tuning).run();
}

class Writer {
  private readonly scales: Scales;
  private readonly stored = new Map<Value, Stored[]>();
  private readonly weights = new Map<QuantizedWeight, Value>();
  private readonly foldedWeights = new Map<QuantizedWeight, Value>();
  /** The constants that some node has stopped reading. */
  private readonly released = new Set<Value | undefined>();

  constructor(
    private readonly editor: Editor,
    private readonly operations: Operations,
    private readonly placement: Placement,
    private readonly tuning: Tuning,
  ) {
    this.scales = new Scales(operations, placement, tuning.rangeOf);
  }

  run(): void {
    const { editor, operations, placement } = this;
    const integerNodes = new Set(Array.from(placement.keys(), ({ node }) => node));
    const floatNodes = editor.model.graph.nodes.filter((node) => !integerNodes.has(node));
    for (const node of this.tuning.folded) this.writeFoldedWeight(node);
    for (const [operation, bits] of placement) this.write(operation, bits);
    for (const node of floatNodes) {
      const index = node.removed ? undefined : exposedInput(node, editor.model, operations.rules);
      if (index !== undefined) this.guard(node, index);
    }
    for (const value of this.released) if (value && !value.isUsed && !operations.pins.of(value)) this.remove(value);
  }

  private write(operation: Operation, bits: Bits): void {
    const { editor } = this;
    const { node, kind, operands, constants, clamp, results } = operation;
    const read = new Map<number, Stored>();
    for (const index of [...operands, ...constants]) {
      const value = required(node.inputs[index], "an operand");
      read.set(
        index,
        this.read(value, this.scales.of(value, this.operations.rules.operandWidth(node, index, bits)), node),
      );
    }
    const [data] = read.values();
    const runsOnCodes = kind === "mover" && this.operations.rules.lists("onIntegers", node);
    for (const [index, { floats, inputs }] of read) this.setInput(node, index, runsOnCodes ? inputs[0] : floats);
    const inputScale = data?.parameters.scale ?? 1;
    if (kind === "weighted") this.writeWeight(node, inputScale);
    if (kind === "normalization") this.writeNormalizationBias(node, inputScale * (read.get(1)?.parameters.scale ?? 1));

    if (clamp) {
      for (const bound of clamp.inputs.slice(1)) this.released.add(bound);
      editor.removeNode(clamp);
    }
    // The DQ takes over the result's name, so the readers and the graph's outputs stay as they are.
    for (const result of results) {
      const suffix = runsOnCodes ? "quantized" : "unrounded";
      const computed = clamp ? required(node.outputs[0], "a result") : this.newValue(`${result.name}_${suffix}`);
      if (!clamp) editor.setOutputs(node, node.outputs.with(node.outputs.indexOf(result), computed));
      const parameters = this.scales.of(result, bits);
      const shared = data && isSame(data.parameters, parameters) ? data : undefined;
      const [, scale, zeroPoint] = shared?.inputs ?? [undefined, ...this.addParameters(result, parameters)];
      const codes = runsOnCodes ? computed : this.quantize(result, [computed, scale, zeroPoint], { after: node });
      this.store(result, parameters, [codes, scale, zeroPoint], result, { after: codes.producer ?? node });
      // Otherwise all of the value would be turned into floats for its sizes alone.
      for (const reader of result.readers) if (readsOnlySizes(reader)) editor.setInput(reader, 0, codes);
    }
  }

  /** The value with these parameters. If it is stored with others, a further pair converts it. */
  private read(value: Value, parameters: Parameters, reader: Node): Stored {
    const known = this.stored.get(value)?.find((each) => isSame(each.parameters, parameters));
    if (known) return known;
    const constant = this.operations.literal(value);
    const [scale, zeroPoint] = this.addParameters(value, parameters);
    const place = { before: reader };
    const codes = constant
      ? this.addConstant(`${value.name}_quantized`, quantizedConstant(constant, parameters), constant)
      : this.quantize(value, [value, scale, zeroPoint], place);
    return this.store(value, parameters, [codes, scale, zeroPoint], this.newValue(`${value.name}_dequantized`), place);
  }

  private writeWeight(node: Node, inputScale: number): void {
    const { operations, tuning } = this;
    const { weightType, pairs } = operations.rules;
    const source = required(node.inputs[1], "a weight");
    const weight = tuning.weightOf(node);
    this.correctBias(node, pairs === "weighted-inputs" ? undefined : inputScale);
    const floats =
      this.weights.get(weight) ??
      this.dequantizeConstant(source.name, node, weightType, weight, channelAxisOf(node), operations.literal(source));
    this.weights.set(weight, floats);
    this.setInput(node, 1, floats);
  }

  /** The runtime folds a `Cast` and a `Mul` of constants, whereas it would run a DQ each time. */
  private writeFoldedWeight(node: Node): void {
    const source = required(node.inputs[1], "a weight");
    const weight = this.tuning.weightOf(node);
    this.correctBias(node, undefined);
    let floats = this.foldedWeights.get(weight);
    if (!floats) {
      const { codes, scales } = weight;
      const dims = codes.dims.map((_, axis) => (axis === channelAxisOf(node) ? scales.elementCount : 1));
      const stored = this.addConstant(`${source.name}_quantized`, codes, this.operations.literal(source));
      const [widened, factors] = [
        this.newValue(`${source.name}_cast`),
        this.addConstant(`${source.name}_scale`, scales.with({ dims })),
      ];
      const attributes = [attribute.int("to", elementInfo("float").code)];
      floats = this.newValue(`${source.name}_dequantized`);
      this.editor.addNode({ opType: "Cast", inputs: [stored], outputs: [widened], attributes }, { before: node });
      this.editor.addNode({ opType: "Mul", inputs: [widened, factors], outputs: [floats] }, { before: node });
      this.foldedWeights.set(weight, floats);
    }
    this.setInput(node, 1, floats);
  }

  /** It comes before the weight changes. With `inputScale`, the node's own bias is stored in integers. */
  private correctBias(node: Node, inputScale: number | undefined): void {
    const { operations, tuning } = this;
    const [slot, correction] = [biasSlotOf(node, operations), tuning.correctionOf(node)];
    const bias = slot?.node.inputs[slot.index];
    const terms = [operations.literal(bias), correction].flatMap((term) => (term ? [floatsOf(term)] : []));
    const numbers = terms[0]?.map((number, at) => number + (terms[1]?.[at] ?? 0));
    if (!slot || !numbers) return;
    const name = bias?.name ?? `${required(node.inputs[1], "a weight").name}_bias`;
    if (slot.node === node && inputScale !== undefined) {
      const { scales } = tuning.weightOf(node);
      const steps = floatsOf(scales).map((scale) => scale * inputScale);
      this.writeBias(node, name, numbers, Tensor.of("float", scales.dims, steps));
    } else if (correction) {
      const corrected = this.addConstant(`${name}_corrected`, Tensor.of("float", [numbers.length], numbers));
      this.setInput(slot.node, slot.index, corrected);
    }
  }

  private writeNormalizationBias(node: Node, scale: number): void {
    const [bias, tensor] = [node.inputs[2], this.operations.literal(node.inputs[2])];
    if (!bias || !tensor) return;
    const numbers = floatsOf(tensor);
    const largest = numbers.reduce((most, number) => Math.max(most, Math.abs(number)), 0);
    const scales = Tensor.of("float", [], Float32Array.of(Math.max(scale, largest / LARGEST_BIAS)));
    this.writeBias(node, bias.name, numbers, scales, tensor.dims);
  }

  private writeBias(node: Node, name: string, numbers: Float32Array, scales: Tensor, dims?: readonly number[]): void {
    const steps = floatsOf(scales);
    const rounded = Array.from(numbers, (number, at) => Math.round(number / (steps[at % steps.length] ?? 1)));
    const bounded = rounded.map((code) => Math.min(2 ** 31 - 1, Math.max(-(2 ** 31), code)));
    const codes = integerTensor("int32", dims ?? [numbers.length], bounded);
    this.setInput(node, 2, this.dequantizeConstant(name, node, "int32", { codes, scales }, 0));
  }

  private dequantizeConstant(
    name: string,
    reader: Node,
    type: IntegerType,
    { codes, scales }: QuantizedWeight,
    axis: number,
    source?: Tensor,
  ): Value {
    const zeroPoints = new Array<number>(scales.elementCount).fill(type === "uint8" ? 128 : 0);
    const inputs = [
      this.addConstant(`${name}_quantized`, type === "uint8" ? unsigned(codes) : codes, source),
      this.addConstant(`${name}_scale`, scales),
      this.addConstant(`${name}_zero_point`, integerTensor(type, scales.dims, zeroPoints)),
    ];
    const floats = this.newValue(`${name}_dequantized`);
    const attributes = scales.dims.length > 0 ? [attribute.int("axis", axis)] : [];
    this.editor.addNode({ opType: "DequantizeLinear", inputs, outputs: [floats], attributes }, { before: reader });
    return floats;
  }

  /** The maximum with the lowest float changes no number. Every target takes it, and no runtime removes it. */
  private guard(node: Node, index: number): void {
    const value = required(node.inputs[index], "a guarded input");
    const lowest = this.addConstant(`${value.name}_lowest`, Tensor.of("float", [], Float32Array.of(LOWEST_FLOAT)));
    const guarded = this.newValue(`${value.name}_stays_float`);
    this.editor.addNode({ opType: "Max", inputs: [value, lowest], outputs: [guarded] }, { before: node });
    this.editor.setInput(node, index, guarded);
  }

  private quantize({ name }: Value, inputs: readonly Value[], place: InsertionPoint): Value {
    const codes = this.newValue(`${name}_quantized`);
    this.editor.addNode({ opType: "QuantizeLinear", inputs, outputs: [codes] }, place);
    return codes;
  }

  private store(
    value: Value,
    parameters: Parameters,
    inputs: Stored["inputs"],
    floats: Value,
    place: InsertionPoint,
  ): Stored {
    this.editor.addNode({ opType: "DequantizeLinear", inputs, outputs: [floats] }, place);
    const stored = { parameters, inputs, floats };
    this.stored.set(value, [...(this.stored.get(value) ?? []), stored]);
    return stored;
  }

  private addParameters({ name }: Value, { type, scale, zeroPoint }: Parameters): [Value, Value] {
    return [
      this.addConstant(`${name}_scale`, Tensor.of("float", [], Float32Array.of(scale))),
      this.addConstant(`${name}_zero_point`, integerTensor(type, [], [zeroPoint])),
    ];
  }

  /** What is made from a weight in a data file goes into that file too. */
  private addConstant(name: string, tensor: Tensor, source?: Tensor): Value {
    const location = tensor.byteLength > SMALL_TENSOR_BYTES ? source?.external?.location : undefined;
    const value = this.newValue(name);
    this.editor.setInitializer(value, tensor.with({ external: location === undefined ? undefined : { location } }));
    return value;
  }

  private newValue(name: string): Value {
    return this.editor.newValue(this.editor.model.graph, name);
  }

  private setInput(node: Node, index: number, value: Value): void {
    const before = node.inputs[index];
    if (before === value) return;
    if (this.operations.literal(before)) this.released.add(before);
    this.editor.setInput(node, index, value);
  }

  private remove(constant: Value): void {
    if (constant.producer) this.editor.removeNode(constant.producer);
    else this.editor.removeInitializer(constant);
    this.editor.discard(constant);
  }
}

function quantizedConstant(tensor: Tensor, parameters: Parameters): Tensor {
  return mapBlocks({
    elementType: parameters.type,
    dims: tensor.dims,
    blockLength: 1,
    sources: [{ tensor, blockLength: 1 }],
    compute: ([bytes = new Uint8Array()], result) => quantizeInto(viewAs(Float32Array, bytes), result, parameters),
  });
}

/** Adds 128 to each int8. */
function unsigned(tensor: Tensor): Tensor {
  return mapBlocks({
    elementType: "uint8",
    dims: tensor.dims,
    blockLength: 1,
    sources: [{ tensor, blockLength: 1 }],
    compute: ([bytes = new Uint8Array()], result) => result.set(bytes.map((byte) => byte ^ 0x80)),
  });
}
