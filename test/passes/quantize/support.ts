import { writeFileSync } from "node:fs";
import type { Model } from "../../../server/ir/model";
import { allNodes, allTensors } from "../../../server/ir/walk";
import { scratchFolder } from "../../support/files";
import { npy, npzBytes } from "../../support/numpy";
import { seeded } from "../../support/seeded";

export function numbers(count: number, seed: number) {
  const { next } = seeded(seed);
  return Array.from({ length: count }, () => Number((next() + next() + next() - 1.5).toFixed(3)));
}

export const initializer = (name: string, dims: number[], values: number[]) =>
  `float[${dims.join()}] ${name} = {${values.join()}}`;

export const weight = (name: string, rows: number, columns: number, seed: number) =>
  initializer(name, [rows, columns], numbers(rows * columns, seed));

/** A table of 80 rows, and its transpose as a tensor of its own. */
export function tiedWeights(width: number) {
  const table = numbers(80 * width, 9);
  const head = table.map((_, at) => table[(at % 80) * width + Math.floor(at / 80)]);
  return `${initializer("table", [80, width], table)}, ${initializer("head", [width, 80], head)}`;
}

export const operatorsOf = (model: Model) => allNodes(model).map(({ opType }) => opType);
export const countOf = (model: Model, opType: string) => operatorsOf(model).filter((each) => each === opType).length;
export const largeTensorsOf = (model: Model) =>
  allTensors(model)
    .filter(({ elementCount, dims }) => elementCount > 1024 && dims.length > 1)
    .map(({ elementType, dims }) => `${elementType}[${dims.join()}]`);

/** A folder of samples for the input `x` of shape [16, width], in which one channel is `outlier` times the others. */
export function samplesOf(width: number, outlier: number, firstSeed = 100) {
  const at = scratchFolder();
  for (let sample = 0; sample < 9; sample++) {
    const x = Float32Array.from(numbers(16 * width, firstSeed + sample), (each, index) =>
      index % width === 3 ? outlier * each : each,
    );
    writeFileSync(at(`${sample}.npz`), npzBytes({ x: npy("<f4", `(16, ${width})`, x) }));
  }
  return at();
}
