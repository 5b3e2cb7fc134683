// The time and the bytes of each layer at each width. Time is counted in the multiply-adds of a large float product.
import { costsOfNodes } from "../../../analysis/cost-ranking/node-costs";
import { currentShapes } from "../../../analysis/current-shapes";
import { sizesOfInputs } from "../../../analysis/unnamed-dims";
import type { Node } from "../../../ir/node";
import { inputsOf } from "../../../runtime/inputs";
import type { Values } from "../../../runtime/messages";
import type { Observed } from "./observe";
import type { Layer, Operations } from "./operations";
import { valuesOf } from "./placement";
import type { Bits } from "./rules";
import { groupsOf } from "./weights";

/** Moving one float through memory takes as long as this many multiply-adds. */
const ELEMENT_TIME = 8;
/** The share of float's time that a multiply-add takes. For 8 bits it lies between processors with VNNI and without. */
const PRODUCT_SHARES: Readonly<Record<Bits, number>> = { 8: 0.4, 16: 0.6 };

/**
 * The CPU's integer kernel works on one group of an image's convolution at a time. With fewer channels in each than the
 * first of these it is slower than float, and up to the second it is no faster. A depthwise one has its own kernel.
 */
const [SLOW_GROUP, NARROW_GROUP] = [8, 16];

export class Costs {
  private readonly multiplyAdds: ReadonlyMap<Node, number>;

  constructor(
    private readonly operations: Operations,
    private readonly observed: Observed,
    sample: Values | undefined,
  ) {
    const { model } = operations;
    const sizes = sizesOfInputs(inputsOf(model), ({ value }) => [sample?.get(value.name) ?? []].flat());
    const costs = costsOfNodes(model, currentShapes(model, sizes));
    this.multiplyAdds = new Map(costs.map(({ node, multiplyAdds }) => [node, multiplyAdds]));
  }

  /** Of the whole model, on one sample. */
  get totalMultiplyAdds(): number {
    return [...this.multiplyAdds.values()].reduce((sum, count) => sum + count, 0);
  }

  /** Without `bits`, the layer is in float. */
  of({ head, operations }: Layer, bits: Bits | undefined): { time: number; bytes: number } {
    const { histograms, sampleCount } = this.observed;
    const moved = operations.flatMap(valuesOf).map((value) => histograms.get(value)?.elementCount ?? 0);
    const elements = moved.reduce((sum, count) => sum + count, 0) / sampleCount;
    const isTable = head.is("Gather");
    const stored = this.operations.literal(head.inputs[isTable ? 0 : 1])?.elementCount ?? 0;
    const width = (bits ?? 32) / 8;
    return {
      time:
        (this.multiplyAdds.get(head) ?? 0) *
          (bits && this.groupWidthOf(head) > NARROW_GROUP ? PRODUCT_SHARES[bits] : 1) +
        (ELEMENT_TIME * elements * width) / 4,
      bytes: stored * (isTable || !bits ? width : 1),
    };
  }

  /** A clause, if the layer would take longer in integers. */
  objectionTo({ head }: Layer): string | undefined {
    const width = this.groupWidthOf(head);
    return width > 1 && width < SLOW_GROUP
      ? `groups of ${width} channels are slower in integers than in float`
      : undefined;
  }

  /** It is infinite wherever it makes no difference. */
  private groupWidthOf(node: Node): number {
    const dims = this.operations.literal(node.inputs[1])?.dims ?? [];
    const isGrouped = node.is("Conv") && groupsOf(node) > 1 && dims.length === 4;
    return isGrouped && this.operations.rules.isCpu ? (dims[1] ?? 1) : Infinity;
  }
}
