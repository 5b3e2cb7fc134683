// Rounds a weight to its nearest codes. That needs no samples, so it waits until the result is read.
import type { Spill } from "../../../formats/files/spill";
import { DerivedContent, derivedTensor } from "../../../ir/derived-tensor";
import { required } from "../../../ir/errors";
import { decodeMinifloat, encodeMinifloat, minifloatFormats } from "../../../ir/minifloat";
import type { Tensor } from "../../../ir/tensor";
import { fitGrid, type Grid, roundToNearest } from "../numerics/grid";
import type { Matrix } from "../numerics/matrix";
import { type Conditioning, conditionWeights } from "./conditioning";
import { bytesOfSlot, type Layout, Packer, type Slot, type Stored } from "./packing";
import { bitsOf } from "./treatments";
import type { Weight } from "./weight";

/** The smallest normal float16. Some GPUs read a smaller one as zero. */
const SMALLEST_HALF = 2 ** -14;

function asHalf(scale: number): number {
  const format = required(minifloatFormats.float16, "the format of float16");
  return decodeMinifloat(encodeMinifloat(Math.max(scale, SMALLEST_HALF), format, true) ?? 0, format);
}

/** Clipping pays only at 4 bits. `power` is that of each column's input, where it is known. */
export function gridFor(panel: Matrix, { form, format, scales }: Layout, power?: Float32Array): Grid {
  return fitGrid(panel, format, {
    importance: bitsOf(form) === 4 ? (power ?? new Float32Array(panel.columns).fill(1)) : undefined,
    storedScale: scales.elementType === "float16" ? asHalf : undefined,
  });
}

export function spilled({ codes, scales, zeroPoints }: Stored, spill: Spill): Stored {
  return { codes: spill.hold(codes), scales: spill.hold(scales), zeroPoints: zeroPoints && spill.hold(zeroPoints) };
}

/** The three tensors come from one reading of the weight, which `spill` then keeps. */
export function roundedLazily(weight: Weight, layout: Layout, conditioning: Conditioning, spill: Spill): Stored {
  let stored: Stored | undefined;
  const round = (): Stored => {
    const packer = new Packer(weight, layout);
    let codes: Int16Array | undefined;
    for (const panel of weight.panels()) {
      const grid = gridFor(conditionWeights(panel, conditioning), layout);
      codes = roundToNearest(panel, grid, codes);
      packer.add(grid, codes);
    }
    return spilled(packer.finish(), spill);
  };
  const part = (name: keyof Stored, slot: Slot): Tensor => {
    const tensor = (): Tensor => required((stored ??= round())[name], "a part of a rounded weight");
    return derivedTensor(slot.elementType, slot.dims, new DeferredContent(bytesOfSlot(slot), weight.tensor, tensor));
  };
  return {
    codes: part("codes", layout.codes),
    scales: part("scales", layout.scales),
    zeroPoints: layout.zeroPoints && part("zeroPoints", layout.zeroPoints),
  };
}

class DeferredContent extends DerivedContent {
  constructor(
    byteLength: number,
    source: Tensor,
    private readonly tensor: () => Tensor,
  ) {
    super(byteLength, [source]);
  }

  read(start: number, length: number): Uint8Array {
    return this.tensor().content.read(start, length);
  }

  chunks(): Iterable<Uint8Array> {
    return this.tensor().content.chunks();
  }
}
