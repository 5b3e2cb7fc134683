// Quantizes a prepared model by a calibration. Each candidate of the search is made so, and so is the result.
import type { Editor } from "../../../ir/editor";
import { required } from "../../../ir/errors";
import { keyOfNode } from "../../../ir/finding";
import type { Node } from "../../../ir/node";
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

/** The layer computes in float, with a weight that is stored as int8 and that the runtime folds when it loads. */
export const FOLDED: Level = { id: "folded8", label: "8-bit weights" };

/** Gives the id of a layer's level. A layer without one stays as it is. */
export type LevelOf = (layer: Layer) => string | undefined;

const widthOfLevel = (id: string | undefined): Bits | undefined =>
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

  /** Gives the heads of the layers that have changed. */
  write(editor: Editor, operations: Operations, levelOf: LevelOf): Node[] {
    const placement = this.place(operations, (layer) => widthOfLevel(levelOf(layer)));
    // A node's key changes with the name of its result.
    const tuned = new Map(
      operations.layers.map(({ head }) => [head, this.readers.get(keyOfNode(operations.model, head))]),
    );
    const folded = operations.layers.flatMap((layer) =>
      levelOf(layer) === FOLDED.id && tuned.get(layer.head) ? layer.head : [],
    );
    writePairs(editor, operations, placement, {
      folded,
      rangeOf: (value, bits) => this.ranges.get(value.name)?.[bits],
      weightOf: (node) => required(tuned.get(node), `the codes of ${node.label}`).weight,
      correctionOf: (node) => tuned.get(node)?.correction,
    });
    return [...folded, ...Array.from(placement.keys(), ({ node }) => node).filter((node) => tuned.has(node))];
  }
}
