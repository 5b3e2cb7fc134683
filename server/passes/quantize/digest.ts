import { digestOf } from "../../formats/files/digest";
import type { Tensor } from "../../ir/tensor";

/** Tuned codes stand for these very weights. A recipe that meets retrained ones must not write them. */
export function fingerprintOf(tensors: readonly Tensor[]): string {
  return digestOf(
    tensors.map(({ content }) => content),
    tensors.map(({ elementType, dims }) => `${elementType}[${dims.join()}]`).join(),
  );
}
