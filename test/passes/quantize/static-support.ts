import { writeFileSync } from "node:fs";
import { elementCountOf } from "../../../server/ir/element-type";
import { scratchFolder } from "../../support/files";
import { npy, npzBytes } from "../../support/numpy";
import { initializer, numbers } from "./support";

type Scaling = (number: number, at: number) => number;

export const constant = (name: string, dims: number[], seed: number, scaling: Scaling = (number) => number / 4) =>
  initializer(name, dims, numbers(elementCountOf(dims), seed).map(scaling));

/** Twelve samples of the input `x`, each with the further arrays that `others` gives. */
export function sampleFolder(dims: number[], firstSeed: number, others: (sample: number) => object = () => ({})) {
  const at = scratchFolder();
  for (let sample = 0; sample < 12; sample++) {
    const x = Float32Array.from(numbers(elementCountOf(dims), firstSeed + sample));
    writeFileSync(at(`${sample}.npz`), npzBytes({ x: npy("<f4", `(${dims.join(", ")})`, x), ...others(sample) }));
  }
  return at();
}
