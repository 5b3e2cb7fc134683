// The nodes of each form, as terms.
import { attribute } from "../../../ir/attribute";
import { elementInfo, type ElementType } from "../../../ir/element-type";
import { required } from "../../../ir/errors";
import type { Tensor } from "../../../ir/tensor";
import { transpose } from "../../../rewrite/builders";
import { int64s, type NewOutput, op, opIn, opWithOutputs, type Term } from "../../../rewrite/term";
import { INT8 } from "../numerics/grid";
import { floatTensor, transposed } from "../numerics/matrix";
import { rotationBlockFor, rotationMatrix } from "./conditioning";
import type { Layout, Stored } from "./packing";
import { bitsOf } from "./treatments";
import type { FloatType, Weight } from "./weight";

const MICROSOFT = "com.microsoft";
/** It keeps a token of zeros from being divided by zero. */
const EPSILON = 1e-12;
/** The level at which `MatMulNBits` may compute in int8. */
const INT8_ACCURACY = 4;

export const cast = (data: Term, type: ElementType): NewOutput =>
  op("Cast", [data], attribute.int("to", elementInfo(type).code));

/** Activations in uint8, which the products that read one input share. */
export interface QuantizedInput {
  readonly codes: Term;
  readonly scale: Term;
  readonly zeroPoint: Term;
  /** What each token was divided by. */
  readonly tokenScales: Term | undefined;
}

export class Terms {
  /** What to call each small constant. Equal ones are one tensor, so that the model stores them once. */
  readonly names = new Map<Tensor, string>();
  private readonly constants = new Map<string, Tensor>();

  constructor(private readonly opset: number) {}

  /** Multiplies the last axis by R, or by its inverse. */
  rotated(data: Term, type: FloatType, rank: number, width: number, isInverse = false): NewOutput {
    const size = required(rotationBlockFor(width), "a block of the rotation");
    const matrix = this.constant(`rotation_${size}_${type}${isInverse ? "_inverse" : ""}`, () => {
      const forward = rotationMatrix(size);
      return floatTensor(type, [size, size], (isInverse ? transposed(forward) : forward).data);
    });
    return this.inBlocks(data, rank, width, size, (blocks) => op("MatMul", [blocks, matrix]));
  }

  /** Rounds the data as a CPU's `MatMulNBits` does where it computes in int8. */
  roundedInBlocks(data: Term, rank: number, weight: Weight, layout: Layout): Term {
    const size = blockSizeOf(layout);
    if (weight.columns % size !== 0) return data;
    const rounded = this.inBlocks(cast(data, "float"), rank, weight.columns, size, (blocks) => {
      const step = op("Div", [this.largestOf(blocks), this.scalar("float", INT8.highest)]);
      return op("Mul", [op("Round", [op("Div", [blocks, step])]), step]);
    });
    return cast(rounded, weight.type);
  }

  quantized(data: Term, scalesTokens: boolean): QuantizedInput {
    const tokenScales = scalesTokens ? this.largestOf(data) : undefined;
    const scaled = tokenScales ? op("Div", [data, tokenScales]) : data;
    const [codes = data, scale = data, zeroPoint = data] = opWithOutputs(3, "DynamicQuantizeLinear", [scaled]);
    return { codes, scale, zeroPoint, tokenScales };
  }

  /** The runtime fuses this only if the two scales are multiplied first. */
  integerProduct({ codes, scale, zeroPoint, tokenScales }: QuantizedInput, weight: Stored): NewOutput {
    const sums = cast(op("MatMulInteger", [codes, weight.codes, zeroPoint]), "float");
    const product = op("Mul", [sums, op("Mul", [scale, weight.scales])]);
    return tokenScales ? op("Mul", [product, tokenScales]) : product;
  }

  blockProduct(data: Term, weight: Weight, stored: Stored, layout: Layout, roundsActivations: boolean): NewOutput {
    const sizes = { K: weight.columns, N: weight.rows, bits: bitsOf(layout.form), block_size: blockSizeOf(layout) };
    const attributes = Object.entries({ ...sizes, ...(roundsActivations && { accuracy_level: INT8_ACCURACY }) });
    const inputs = [data, stored.codes, stored.scales, stored.zeroPoints];
    return opIn(MICROSOFT, "MatMulNBits", inputs, ...attributes.map(([name, value]) => attribute.int(name, value)));
  }

  standardProduct(data: Term, { codes, scales }: Stored, layout: Layout): NewOutput {
    const { int } = attribute;
    const axes =
      layout.form === "standard4" ? [int("axis", 0), int("block_size", blockSizeOf(layout))] : [int("axis", 1)];
    return op("MatMul", [data, op("DequantizeLinear", [codes, scales], ...axes)]);
  }

  /** The runtime folds a `Cast` and a `Mul` of constants, whereas it would run a `DequantizeLinear` each time. */
  foldedProduct(data: Term, { codes, scales }: Stored): NewOutput {
    return op("MatMul", [data, op("Mul", [cast(codes, scales.elementType), scales])]);
  }

  /** The table's rows at the indices, in the type of its scales. Only what was gathered is dequantized. */
  rows(indices: Term, rank: number, weight: Weight, { codes, scales, zeroPoints }: Stored, layout: Layout): NewOutput {
    const type = scales.elementType;
    if (layout.form === "blocks4" || layout.form === "blocks8") {
      const flat = codes.dims.length === 2 ? codes : op("Reshape", [codes, this.shape([weight.rows, -1])]);
      const sizes = { bits: bitsOf(layout.form), block_size: blockSizeOf(layout), gather_axis: 0, quantize_axis: 1 };
      const attributes = Object.entries(sizes).map(([name, value]) => attribute.int(name, value));
      return opIn(MICROSOFT, "GatherBlockQuantized", [flat, indices, scales, zeroPoints], ...attributes);
    }
    const axis = layout.form === "rows" ? [] : [attribute.int("axis", 1)];
    const rows = op("Mul", [cast(op("Gather", [codes, indices], ...axis), type), op("Gather", [scales, indices])]);
    return layout.form === "rows" ? rows : transpose(rows, [...Array.from({ length: rank }, (_, at) => at + 1), 0]);
  }

  scalar(type: FloatType, value: number): Tensor {
    return this.constant(`${type}_${value}`, () => floatTensor(type, [], [value]));
  }

  /** Splits the last axis into blocks for `change`, and joins them again. */
  private inBlocks(data: Term, rank: number, width: number, size: number, change: (blocks: Term) => Term): NewOutput {
    const kept = new Array<number>(rank - 1).fill(0);
    const blocks = op("Reshape", [data, this.shape([...kept, width / size, size])]);
    return op("Reshape", [change(blocks), this.shape([...kept, width])]);
  }

  private largestOf(data: Term): Term {
    const magnitudes = op("Abs", [data]);
    const largest =
      this.opset >= 18
        ? op("ReduceMax", [magnitudes, this.constant("last_axis", () => int64s([-1]))])
        : op("ReduceMax", [magnitudes], attribute.ints("axes", [-1]));
    return op("Add", [largest, this.constant("epsilon", () => floatTensor("float", [], [EPSILON]))]);
  }

  private shape(sizes: readonly number[]): Tensor {
    return this.constant(`shape_${sizes.join("_").replace("-1", "rest")}`, () => int64s(sizes));
  }

  private constant(name: string, make: () => Tensor): Tensor {
    const tensor = this.constants.get(name) ?? make();
    this.constants.set(name, tensor);
    this.names.set(tensor, `quantize_${name.replace(/\W/g, "_")}`);
    return tensor;
  }
}

const blockSizeOf = ({ format: { block } }: Layout): number => (typeof block === "number" ? block : 0);
