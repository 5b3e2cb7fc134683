// How each form lays out the codes, the scales and the zero points of a weight.
import { elementCountOf, type ElementType, rawByteLength } from "../../../ir/element-type";
import { Tensor } from "../../../ir/tensor";
import { type Format, type Grid, INT16, INT8, SAFE_INT8 } from "../numerics/grid";
import { copyRows, floatTensor, transposeInto } from "../numerics/matrix";
import { nibblesOf } from "../numerics/simd";
import { bitsOf, type Form } from "./treatments";
import type { Weight } from "./weight";

export interface Stored<Part = Tensor> {
  readonly codes: Part;
  readonly scales: Part;
  readonly zeroPoints?: Part | undefined;
}

export type Slot = Pick<Tensor, "elementType" | "dims">;

export interface Layout extends Stored<Slot> {
  readonly form: Form;
  readonly format: Format;
}

/** The first of these that divides the width is used. TensorRT takes no blocks of 32. */
const BLOCK_SIZES = { blocks4: [32, 16], blocks8: [64, 32, 16], standard4: [64, 32, 16] };

/** Where nothing divides the width, only `MatMulNBits` has a form: it pads the last block. */
export const dividingBlockSize = (form: keyof typeof BLOCK_SIZES, width: number): number | undefined =>
  BLOCK_SIZES[form].find((size) => width % size === 0);

/** `isSymmetric` leaves out the zero points that 4 bits would otherwise have. */
export function layoutOf({ rows, columns, type }: Weight, form: Form, isSymmetric: boolean): Layout {
  const slot = (elementType: ElementType, ...dims: number[]): Slot => ({ elementType, dims });
  switch (form) {
    case "dynamic":
      return { form, format: SAFE_INT8, codes: slot("int8", columns, rows), scales: slot("float", rows) };
    case "standard8":
      return { form, format: INT8, codes: slot("int8", columns, rows), scales: slot(type, rows) };
    case "folded16":
      return { form, format: INT16, codes: slot("int16", columns, rows), scales: slot(type, rows) };
    case "rows":
      return { form, format: INT8, codes: slot("int8", rows, columns), scales: slot(type, rows, 1) };
    case "standard4": {
      const block = dividingBlockSize(form, columns) ?? columns;
      const format = { lowest: -8, highest: 7, zeroPoint: 0, block };
      return { form, format, codes: slot("int4", columns, rows), scales: slot(type, columns / block, rows) };
    }
    case "blocks4":
    case "blocks8": {
      const [bits, block] = [bitsOf(form), dividingBlockSize(form, columns) ?? 32];
      const blocks = Math.ceil(columns / block);
      const hasZeroPoints = bits === 4 && !isSymmetric;
      return {
        form,
        format: { lowest: 0, highest: 2 ** bits - 1, zeroPoint: hasZeroPoints ? undefined : 2 ** (bits - 1), block },
        codes: slot("uint8", rows, blocks, (block * bits) / 8),
        scales: slot(type, rows, blocks),
        zeroPoints: hasZeroPoints ? slot("uint8", rows, Math.ceil(blocks / 2)) : undefined,
      };
    }
  }
}

export const bytesOfSlot = (slot: Slot | undefined): number =>
  slot ? rawByteLength(slot.elementType, elementCountOf(slot.dims)) : 0;

export const bytesOfLayout = ({ codes, scales, zeroPoints }: Layout): number =>
  bytesOfSlot(codes) + bytesOfSlot(scales) + bytesOfSlot(zeroPoints);

type Codes = Uint8Array | Int16Array;

/** Takes the rows of one weight in order, some at a time. */
export class Packer {
  /** One element for each code, and for each zero point. */
  private readonly codes: Codes;
  private readonly zeroPoints: Uint8Array;
  private readonly scales: Float32Array;
  private top = 0;

  constructor(
    private readonly weight: Weight,
    private readonly layout: Layout,
  ) {
    const { form, codes, scales, zeroPoints } = layout;
    const count = elementCountOf(codes.dims) * (form === "blocks4" ? 2 : 1);
    this.codes = form === "folded16" ? new Int16Array(count) : new Uint8Array(count);
    this.zeroPoints = new Uint8Array(2 * bytesOfSlot(zeroPoints));
    this.scales = new Float32Array(elementCountOf(scales.dims));
  }

  add({ scales, zeroPoints, blocksPerRow }: Grid, codes: Int16Array): void {
    const { top, weight, layout } = this;
    const { rows, columns } = weight;
    if (layout.form !== "rows" && !layout.form.startsWith("blocks")) {
      transposeInto(codes, columns, this.codes, rows, top);
      transposeInto(scales, blocksPerRow, this.scales, rows, top);
    } else {
      const copy = (from: Int16Array, length: number, to: Codes): void =>
        copyRows(from, length, to.subarray((top * to.length) / rows), to.length / rows, from.length / length);
      copy(codes, columns, this.codes);
      if (layout.zeroPoints) copy(zeroPoints, blocksPerRow, this.zeroPoints);
      this.scales.set(scales, top * blocksPerRow);
    }
    this.top += codes.length / columns;
  }

  finish(): Stored {
    const { form, codes, scales, zeroPoints } = this.layout;
    return {
      codes: Tensor.of(codes.elementType, codes.dims, bitsOf(form) === 4 ? nibblesOf(this.codes) : this.codes),
      scales: floatTensor(scales.elementType, scales.dims, this.scales),
      zeroPoints: zeroPoints && Tensor.of("uint8", zeroPoints.dims, nibblesOf(this.zeroPoints)),
    };
  }
}
