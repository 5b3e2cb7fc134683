// Why a node should not compute in float16, as the clause that follows "`Pow` stays float32:".
import { literalOf } from "../../analysis/literals";
import { elementInfo, elementTypeOfCode } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { grouped, quoted } from "../../ir/wording";
import { MASK_FILL, maskFillAt } from "../../rewrite/rules/mask-fills";
import { coordinateArithmetic, epsilonGuards, needsOwnPrecision, positionArithmetic } from "./fragile";
import { compares, isProduct, oneOf } from "./operators";
import type { Peak, Ranges } from "./ranges";
import type { Signatures } from "./signatures";
import { isWeight, LARGEST_FLOAT16, SMALLEST_NORMAL_FLOAT16 } from "./tensors";

/** Other inputs than the samples give larger values, so those may use a quarter of the range. */
export const VALUE_LIMIT = 2 ** 14;
/** A sum's bound supposes that no terms cancel, so it needs less room. A mask's fills do not vary, so they need little. */
export const SUM_LIMIT = 2 ** 15;
export const MASK_LIMIT = 60_000;
const LARGEST_EXACT_INTEGER = 2048;

export interface Objection {
  readonly clause: string;
  /** Whether rounding the node's weights would do harm too. */
  readonly coversWeights?: boolean;
}

/** "21,400", "1.2e6" or "1e-12". */
export function magnitudeText(magnitude: number): string {
  if (magnitude >= 1e6 || magnitude < 1e-3) return magnitude.toExponential(1).replace(/(\.0)?e\+?/, "e");
  const rounded = Number(magnitude.toPrecision(3));
  return rounded >= 1000 ? grouped(rounded) : String(rounded);
}

export const peakText = ({ magnitude, sample }: Peak): string =>
  magnitudeText(magnitude) + (sample ? ` on ${sample}` : "");

function pastTheEnd(subject: string, peak: Peak): string {
  const end = grouped(LARGEST_FLOAT16);
  return peak.magnitude > LARGEST_FLOAT16
    ? `${subject} ${peakText(peak)}, and float16 ends at ${end}`
    : `${subject} ${peakText(peak)}, which leaves too little room below float16's end at ${end}`;
}

/** A bound beyond float16's end does the same as the end itself. */
const takesBounds = oneOf("Clip Min Max");
const scales = oneOf("Mul Div");
const makesIntegers = oneOf("Floor Ceil Round Mod");
/** Their first two inputs are queries and keys, whose products no run can see. */
const attends = oneOf("Attention com.microsoft.MultiHeadAttention com.microsoft.GroupQueryAttention");

export class Objections {
  private readonly masks = new Set<Value>();
  private readonly structural = new Map<Node, Objection>();

  constructor(
    private readonly signatures: Signatures,
    private readonly ranges: Ranges,
  ) {
    const { model, shapes } = signatures;
    for (const node of allNodes(model))
      for (const value of maskFillAt(model, node, MASK_FILL)?.carriers ?? []) this.masks.add(value);
    const add = (node: Node, clause: string, coversWeights = false): void => {
      if (needsOwnPrecision(model, node)) this.structural.set(node, { clause, coversWeights });
    };
    for (const { epsilon, nodes } of epsilonGuards(model)) {
      const least = magnitudeText(SMALLEST_NORMAL_FLOAT16);
      for (const node of nodes)
        add(
          node,
          `it is part of a division that relies on an epsilon of ${magnitudeText(epsilon)}, and float16 loses digits below ${least}`,
        );
    }
    for (const [node, { opType }] of coordinateArithmetic(model, shapes))
      add(node, `it handles coordinates for ${quoted(opType)}, and float16 has only three digits`, true);
    for (const node of positionArithmetic(model, shapes)) {
      const peak = node.outputs[0] && ranges.of(node.outputs[0]);
      const size = peak && peak.magnitude > LARGEST_EXACT_INTEGER ? `reach ${peakText(peak)}` : "grow with the input";
      const limit = grouped(LARGEST_EXACT_INTEGER);
      add(node, `it computes with sizes or positions, which ${size}, and float16 counts only up to ${limit}`, true);
    }
  }

  /** Whether the value holds the fills of an attention mask, which are its peak and do no harm. */
  holdsMask(value: Value): boolean {
    return this.masks.has(value);
  }

  /** What was measured comes first, since it says the most. */
  to(node: Node): Objection | undefined {
    const [constant, structural] = [this.toConstants(node), this.structural.get(node) ?? this.toIntegers(node)];
    const clause = constant?.clause ?? this.overflowOf(node) ?? structural?.clause;
    return clause === undefined
      ? undefined
      : { clause, coversWeights: constant?.coversWeights ?? structural?.coversWeights };
  }

  private toConstants(node: Node): Objection | undefined {
    const { model, concerns } = this.signatures;
    for (const input of node.inputs) {
      const tensor = concerns(input) ? literalOf(model, input) : undefined;
      const peak = input && tensor && this.ranges.of(input);
      if (!input || !peak) continue;
      const subject = `its ${isWeight(tensor) ? "weight" : "constant"} ${quoted(input.name)}`;
      if (peak.magnitude > LARGEST_FLOAT16 && !takesBounds(node) && !compares(node))
        return { clause: pastTheEnd(`${subject} reaches`, peak), coversWeights: true };
      const isFactor = scales(node) || (isProduct(node) && node.inputs.indexOf(input) < 2);
      if (isFactor && peak.magnitude > 0 && peak.magnitude < SMALLEST_NORMAL_FLOAT16) {
        const least = magnitudeText(SMALLEST_NORMAL_FLOAT16);
        return {
          clause: `${subject} is at most ${peakText(peak)}, and float16 loses digits below ${least}`,
          coversWeights: true,
        };
      }
    }
    return undefined;
  }

  private overflowOf(node: Node): string | undefined {
    const { ranges } = this;
    const { model, concerns } = this.signatures;
    const excess = (value: Value | undefined): Peak | undefined => {
      const peak = concerns(value) && !literalOf(model, value) ? ranges.of(value) : undefined;
      return value && peak && peak.magnitude > (this.masks.has(value) ? MASK_LIMIT : VALUE_LIMIT) ? peak : undefined;
    };
    const result = node.outputs.map(excess).find(Boolean);
    if (result) return pastTheEnd("it reaches", result);
    for (const input of node.inputs) {
      const peak = excess(input);
      if (input && peak) return pastTheEnd(`its input ${quoted(input.name)} reaches`, peak);
    }
    const sums = ranges.of(node);
    if (sums && sums.magnitude > SUM_LIMIT) return pastTheEnd("the terms of its sums add up to", sums);
    const [query, key] = attends(node) ? node.inputs.map((input) => input && ranges.of(input)) : [];
    const score = query && key && { ...query, magnitude: query.magnitude * key.magnitude };
    return score && score.magnitude > VALUE_LIMIT ? pastTheEnd("a query times a key may reach", score) : undefined;
  }

  private toIntegers(node: Node): Objection | undefined {
    const { kind } = elementInfo(elementTypeOfCode(node.int("to") ?? 0));
    const rounds = makesIntegers(node) || (node.is("Cast") && (kind === "signed" || kind === "unsigned"));
    const peak = rounds && node.inputs[0] ? this.ranges.of(node.inputs[0]) : undefined;
    if (!peak || peak.magnitude <= LARGEST_EXACT_INTEGER) return undefined;
    const limit = grouped(LARGEST_EXACT_INTEGER);
    return {
      clause: `it makes whole numbers of up to ${peakText(peak)}, and float16 counts only up to ${limit}`,
      coversWeights: true,
    };
  }
}
