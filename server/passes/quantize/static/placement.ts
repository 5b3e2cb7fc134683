// Decides which nodes compute in integers, once each layer has a width.
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import type { Layer, Operation, Operations } from "./operations";
import type { Bits } from "./rules";

/** The width of each operation that computes in integers, in the order of the graph's dependencies. */
export type Placement = ReadonlyMap<Operation, Bits>;

/** The 8-bit kernels of these round their statistics too, which no run on the CPU shows. They get the widest type. */
const IMPRECISE = new Set(["LayerNormalization", "RMSNormalization"]);

const operandsOf = ({ node, operands }: Operation): Value[] => operands.flatMap((index) => node.inputs[index] ?? []);

/** The values that need a range if the operation computes in integers. */
export const valuesOf = (operation: Operation): Value[] => [...operandsOf(operation), ...operation.results];

/**
 * A layer without a width stays in float. An operation that `allows` refuses takes the next width, or stays in float.
 */
export function place(
  operations: Operations,
  widthOf: (layer: Layer) => Bits | undefined,
  allows: (operation: Operation, bits: Bits) => boolean = () => true,
): Placement {
  const { rules } = operations;
  const widths = new Map<Operation, Bits>();
  for (const layer of operations.layers) {
    const least = widthOf(layer) ?? Infinity;
    for (const operation of layer.operations) {
      const allowed = rules.widths.filter((each) => each >= least && allows(operation, each));
      const bits = allowed.at(IMPRECISE.has(operation.node.opType) ? -1 : 0);
      if (bits) widths.set(operation, bits);
    }
  }
  const placement = new Map<Operation, Bits>();
  for (const operation of operations.byNode.values()) {
    const bits = widths.get(operation);
    if (bits) placement.set(operation, bits);
  }
  if (rules.pairs === "fused-operators") keepBetweenLayers(placement);
  return placement;
}

/**
 * Where floats and integers mix freely, an operator without a weight gains only if it saves a conversion on each side.
 * Anywhere else, its pairs would cost time and accuracy.
 */
function keepBetweenLayers(placement: Map<Operation, Bits>): void {
  const quantized = new Set([...placement.keys()].filter(({ kind }) => kind === "weighted").flatMap(operandsOf));
  for (const operation of placement.keys()) {
    if (!operandsOf(operation).every((value) => quantized.has(value))) placement.delete(operation);
    else for (const result of operation.results) quantized.add(result);
  }
  const kept = new Set<Node>();
  for (const operation of [...placement.keys()].reverse()) {
    const isRead = operation.results.some(({ readers }) => readers.some((reader) => kept.has(reader)));
    if (isRead || operation.kind === "weighted") kept.add(operation.node);
    else placement.delete(operation);
  }
}
