// A first guess at the noise that each node adds in float16, from its sums and its measured ranges.
import type { ShapeView } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { grouped, quoted } from "../../ir/wording";
import { peakText } from "./objections";
import { compares, isProduct, oneOf, onlyMoves } from "./operators";
import type { Peak, Ranges } from "./ranges";
import { SMALL_TERM_LOSS, termsOf } from "./sums";
import { SMALLEST_NORMAL_FLOAT16 } from "./tensors";

/** The mean power of one rounding to float16, relative to the number's own. */
export const ROUNDING = 4e-8;
const LONG_SUM = 64;
/** A peak overstates the usual magnitude, so only a clear gain counts. */
const LEAST_GAIN = 8;
/** The usual numbers of a value with a lower peak are subnormal. */
const LEAST_PEAK = 16 * SMALLEST_NORMAL_FLOAT16;

/** An error of the argument counts here by its absolute size. */
const magnifies = oneOf("Softmax LogSoftmax Exp Sin Cos Tan Floor Ceil Round Mod");
const cancels = oneOf("Add Sub Sum LayerNormalization InstanceNormalization GroupNormalization BatchNormalization");

export interface Estimate {
  /** Noise power, relative to the node's result. */
  readonly harm: number;
  /** A clause for the greatest part of it. */
  readonly evidence?: string | undefined;
}

export function estimatesOf(
  nodes: readonly Node[],
  sized: ShapeView,
  ranges: Ranges,
  holdsMask: (value: Value) => boolean,
): Map<Node, Estimate> {
  const estimates = new Map<Node, Estimate>();
  const blame = (blamed: readonly Node[], harm: number, evidence?: string): void => {
    for (const node of blamed) {
      const known = estimates.get(node) ?? { harm: 0 };
      const isGreatest = harm > known.harm && evidence !== undefined;
      estimates.set(node, { harm: known.harm + Math.min(1, harm), evidence: isGreatest ? evidence : known.evidence });
    }
  };
  const greatest = (values: Node["inputs"]): Peak | undefined =>
    values.flatMap((value) => (value && ranges.of(value)) || []).sort((a, b) => b.magnitude - a.magnitude)[0];
  /** The scores under a mask stand in for it. */
  const unmasked = ({ inputs }: Node): Node["inputs"] =>
    inputs.flatMap((input) =>
      input && holdsMask(input)
        ? (input.producer?.inputs ?? []).filter(
            (each) => each?.producer && !holdsMask(each) && !each.producer.is("Constant"),
          )
        : input,
    );

  for (const node of nodes.filter((each) => !onlyMoves(each))) {
    const [input, output, terms] = [greatest(unmasked(node)), greatest(node.outputs), termsOf(sized, node)];
    const loss = isProduct(node) ? SMALL_TERM_LOSS * (terms * ranges.coherenceOf(node)) ** 2 : 0;
    const sums = `each of its sums has ${grouped(Math.round(terms))} terms, and is rounded after each`;
    blame([node], ROUNDING * (1 + terms / 2) + loss ** 2, terms >= LONG_SUM ? sums : undefined);
    if (output && output.magnitude > 0 && output.magnitude < LEAST_PEAK) {
      const readers = node.outputs.flatMap((value) => value?.readers ?? []);
      const evidence = `the numbers are at most ${peakText(output)}, where float16 has few digits`;
      blame([node, ...readers], ROUNDING * (LEAST_PEAK / output.magnitude) ** 2, evidence);
    }
    const result = magnifies(node) || compares(node) ? 1 : cancels(node) ? output?.magnitude : undefined;
    const gain = input && result ? input.magnitude / result : 0;
    if (!input || gain < LEAST_GAIN) continue;
    // The input is rounded both if the node computes in float16 and if its source does.
    const evidence = `${quoted(node.opType)} reads numbers of up to ${peakText(input)}, and magnifies their rounding`;
    blame([node, ...sourcesOf(node)], ROUNDING * gain ** 2, evidence);
  }
  return estimates;
}

/** The nodes that compute the node's inputs, behind those that only move them. */
function sourcesOf(node: Node): Node[] {
  return node.inputs.flatMap((input) => {
    let source = input?.producer;
    while (source && onlyMoves(source)) source = source.inputs[source.is("Where") ? 1 : 0]?.producer;
    return source ?? [];
  });
}
