// Gives each quantized value its parameters, from the calibrated ranges and from what its neighbours demand.
import { tensorStats } from "../../../analysis/tensor-stats";
import { required } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import type { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { clampOf, type Range } from "./activations";
import type { Operation, Operations } from "./operations";
import { fixedParameters, keptWithin, type Parameters, parametersFor } from "./parameters";
import type { Placement } from "./placement";
import type { Bits } from "./rules";

/** The calibrated range of a value, if it has one. A constant has one only if it is a mask's fill. */
export type RangeOf = (value: Value, bits: Bits) => Range | undefined;

/** A search writes the same constants many times. */
const constantRanges = new WeakMap<Tensor, Range>();

export function rangeOfConstant(tensor: Tensor): Range {
  let range = constantRanges.get(tensor);
  if (!range) {
    const { min = 0, max = 0 } = tensorStats(tensor)?.finite ?? {};
    constantRanges.set(tensor, (range = [Math.min(0, min), Math.max(0, max)]));
  }
  return range;
}

/** It must be made before the graph changes. */
export class Scales {
  /** Maps a result to the earlier value whose parameters it shares. */
  private readonly origins = new Map<Value, Value>();
  private readonly producers = new Map<Value, { readonly node: Node; readonly bounds: Range | undefined }>();
  private readonly centred = new Set<Value>();

  constructor(
    private readonly operations: Operations,
    placement: Placement,
    private readonly rangeOf: RangeOf,
  ) {
    for (const operation of placement.keys()) this.add(operation);
  }

  of(value: Value, bits: Bits): Parameters {
    const { rules } = this.operations;
    const type = rules.typeOf(bits);
    const origin = this.originOf(value);
    const { node, bounds } = this.producers.get(origin) ?? {};
    const fixed = node && !bounds ? fixedParameters(node, type, rules.isSymmetric) : undefined;
    if (fixed) return fixed;
    const constant = this.operations.literal(origin);
    const range = this.rangeOf(origin, bits) ?? (constant && rangeOfConstant(constant));
    const isSymmetric = rules.isSymmetric || this.centred.has(origin);
    const parameters = parametersFor(required(range, `the range of ${origin.name}`), type, isSymmetric);
    return bounds ? keptWithin(parameters, bounds) : parameters;
  }

  private originOf(value: Value): Value {
    return this.origins.get(value) ?? value;
  }

  private add(operation: Operation): void {
    const { node, clamp, results, kind } = operation;
    const [first, second] = node.inputs;
    for (const result of results) {
      if (first && this.operations.keepsScale(operation)) this.origins.set(result, this.originOf(first));
      else this.producers.set(result, { node, bounds: clamp && clampOf(clamp, this.operations.model) });
    }
    // A normalization's scale is a weight, and QNN refuses or miscomputes one that is not symmetric.
    if (second && kind === "normalization") this.centred.add(second);
  }
}
