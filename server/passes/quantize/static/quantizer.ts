// Quantizes a prepared model by a calibration. Each candidate of the search is made so, and so is the result.
import type { Editor } from "../../../ir/editor";
import { required } from "../../../ir/errors";
import { keyOfNode } from "../../../ir/finding";
import type { Tensor } from "../../../ir/tensor";
import type { Level } from "../../budget/units";
import type { Layer, Operation, Operations } from "./operations";
import { place, type Placement, valuesOf } from "./placement";
import type { Calibration } from "./plan";
import type { Refusals } from "./refusals";
import type { Bits } from "./rules";
import type { QuantizedWeight } from "./weights";
import { writePairs } from "./write";

export const FLOAT: Level = { id: "float", label: "float32", isFull: true };
export const LEVELS: Readonly<Record<Bits, Level>> = {
  8: { id: "int8", label: "int8" },
  16: { id: "int16", label: "16-bit activations" },
};

export const widthOfLevel = (id: string | undefined): Bits | undefined =>
  ([8, 16] as const).find((bits) => LEVELS[bits].id === id);

interface TunedLayer {
  readonly weight: QuantizedWeight;
  readonly correction: Tensor | undefined;
}

export class Quantizer {
  private readonly ranges: ReadonlyMap<string, Calibration["ranges"][number]>;
  private readonly readers: ReadonlyMap<string, TunedLayer>;

  constructor(
    { ranges, weights }: Calibration,
    private readonly refusals: Refusals,
  ) {
    this.ranges = new Map(ranges.map((range) => [range.value, range]));
    this.readers = new Map(
      weights.flatMap((weight) => weight.readers.map(({ node, correction }) => [node, { weight, correction }])),
    );
  }

  /** An operation stays in float if the target refuses it, or if the calibration lacks one of its numbers. */
  place(operations: Operations, widthOf: (layer: Layer) => Bits | undefined): Placement {
    const allows = (operation: Operation, bits: Bits): boolean => {
      const key = keyOfNode(operations.model, operation.node);
      return (
        this.refusals.get(key)?.[bits] === undefined &&
        (operation.kind !== "weighted" || this.readers.has(key)) &&
        valuesOf(operation).every(({ name }) => this.ranges.get(name)?.[bits])
      );
    };
    return place(operations, widthOf, allows);
  }

  write(editor: Editor, operations: Operations, placement: Placement): void {
    // A node's key changes with the name of its result.
    const tuned = new Map(
      Array.from(placement.keys(), ({ node }) => [node, this.readers.get(keyOfNode(operations.model, node))]),
    );
    writePairs(editor, operations, placement, {
      rangeOf: (value, bits) => this.ranges.get(value.name)?.[bits],
      weightOf: (node) => required(tuned.get(node), `the codes of ${node.label}`).weight,
      correctionOf: (node) => tuned.get(node)?.correction,
    });
  }
}
