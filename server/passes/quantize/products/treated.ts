// A layer with its treatment: whether the two suit each other, and the tensors that follow.
import type { Spill } from "../../../formats/files/spill";
import { fingerprintOf } from "../digest";
import { floatsOf } from "../numerics/matrix";
import { type Conditioning, rotationBlockFor } from "./conditioning";
import type { Layer } from "./layers";
import { dividingBlockSize, type Layout, layoutOf } from "./packing";
import type { Dialect, Fit, TunedWeight } from "./plan";
import { roundedLazily } from "./rounding";
import type { Treatment } from "./treatments";
import type { Weight } from "./weight";

export interface Treated {
  readonly layer: Layer;
  readonly treatment: Treatment;
  readonly conditioning: Conditioning;
  /** One for each of the layer's weights. */
  readonly stored: readonly TunedWeight[];
}

export function suits({ readers, products, lookups, weights, width }: Layer, { form, rotates }: Treatment): boolean {
  if (rotates && (!rotationBlockFor(width) || readers.some(({ rank }) => rank === undefined))) return false;
  switch (form) {
    case "rows":
      return products.length === 0;
    case "dynamic":
    case "standard8":
      return products.length > 0;
    case "folded16":
      return (
        products.length > 0 && weights.every(({ tensor, type }) => tensor.elementType === "float" && type === "float")
      );
    case "standard4":
      return lookups.length === 0 && dividingBlockSize(form, width) !== undefined;
    case "blocks4":
    case "blocks8":
      return lookups.length === 0 || dividingBlockSize(form, width) !== undefined;
  }
}

export function layoutIn(layer: Layer, weight: Weight, { form }: Pick<Treatment, "form">, dialect: Dialect): Layout {
  // `GatherBlockQuantized` and `MatMulNBits` pack the zero points of a row with an odd number of blocks differently.
  const hasOddBlocks = (layer.width / (dividingBlockSize("blocks4", layer.width) ?? 1)) % 2 === 1;
  return layoutOf(weight, form, dialect.isSymmetric || (layer.lookups.length > 0 && hasOddBlocks));
}

export function conditioningOf(
  { smooths, rotates }: Treatment,
  fit: Pick<Fit, "smoothing" | "tuned"> | undefined,
): Conditioning {
  return { smoothing: smooths && fit?.smoothing ? floatsOf(fit.smoothing) : undefined, rotates };
}

/** The fit's tuned codes serve if they are for this treatment. Otherwise the weights get their nearest codes. */
export function treat(
  layer: Layer,
  treatment: Treatment,
  fit: Pick<Fit, "smoothing" | "tuned"> | undefined,
  dialect: Dialect,
  spill: Spill,
): Treated {
  const conditioning = conditioningOf(treatment, fit);
  const stored =
    fit?.tuned?.storage === treatment.storage
      ? fit.tuned.weights
      : layer.weights.map((weight) =>
          roundedLazily(weight, layoutIn(layer, weight, treatment, dialect), conditioning, spill),
        );
  return { layer, treatment, conditioning, stored };
}

export const fingerprintOfLayer = ({ weights }: Layer): string => fingerprintOf(weights.map(({ tensor }) => tensor));
