// Each node's choices for the search: what speaks against float16, what float32 costs, and a first guess at the harm.
import type { ShapeView } from "../../analysis/shapes";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { grouped, quoted } from "../../ir/wording";
import type { Target } from "../../targets/target";
import type { Level, Step, Unit } from "../budget/units";
import { demandOf, demandsOfTargets } from "./demands";
import { hasLevel, levels, weightsOf } from "./levels";
import { type Objection, Objections, peakText } from "./objections";
import { compares, oneOf, onlyMoves } from "./operators";
import type { Peak, Ranges } from "./ranges";
import type { Signatures } from "./signatures";
import { elementsOf, termsOf } from "./sums";
import { SMALLEST_NORMAL_FLOAT16 } from "./tensors";

/** The mean power of one rounding to float16, relative to the number's own. */
const ROUNDING = 4e-8;
/** A multiply-add takes about this share of the time that reading and writing an element does. */
const MULTIPLY_ADD_TIME = 1 / 16;
const LONG_SUM = 64;

/** An error of the argument counts here by its absolute size. */
const magnifies = oneOf("Softmax LogSoftmax Exp Sin Cos Tan Floor Ceil Round Mod");
const cancels = oneOf("Add Sub Sum LayerNormalization InstanceNormalization GroupNormalization BatchNormalization");

interface Estimate {
  readonly harm: number;
  readonly evidence?: string | undefined;
}

export interface UnitSources {
  readonly signatures: Signatures;
  /** With a size for each dimension. */
  readonly sized: ShapeView;
  readonly ranges: Ranges;
  readonly targets: readonly Target[];
}

export function unitsOf(sources: UnitSources, isOnlyWeights: boolean): Unit[] {
  const { signatures, sized, ranges, targets } = sources;
  const { model } = signatures;
  const objections = new Objections(signatures, ranges);
  const refused = demandsOfTargets(signatures, isOnlyWeights ? [] : targets);
  const nodes = allNodes(model).filter((node) => hasLevel(signatures, node));
  const estimates = estimatesOf(nodes, sources);
  return nodes.flatMap((node): Unit | [] => {
    const weights = weightsOf(model, node);
    const bytes = weights.reduce((sum, weight) => sum + (4 * elementsIn(sized, weight)) / weight.readers.length, 0);
    const time = elementsOf(sized, node) * (1 + (termsOf(sized, node) - 1) * MULTIPLY_ADD_TIME);
    const step = (level: Level, harm: number, objection?: Objection): Step => ({
      level,
      time: level === levels.half ? time / 2 : time,
      bytes: level === levels.full ? bytes : bytes / 2,
      harm,
      objection: objection?.clause,
    });
    const [demand, objection] = [demandOf(signatures, node) ?? refused.get(node), objections.to(node)];
    const toWeights = objection?.coversWeights
      ? isOnlyWeights
        ? (objections.toConstants(node) ?? objection)
        : objection
      : undefined;
    const stores = weights.length > 0 && !demand?.coversWeights;
    const full = step(levels.full, 0);
    if (isOnlyWeights) {
      if (weights.length === 0) return [];
      return stores
        ? { nodes: [node], steps: [step(levels.onlyWeights, ROUNDING, toWeights), full] }
        : { nodes: [node], steps: [full], demand: demand?.clause };
    }
    const careful: [Step, ...Step[]] = stores ? [step(levels.stored, ROUNDING, toWeights), full] : [full];
    if (demand) return { nodes: [node], steps: careful, demand: demand.clause };
    const { harm = 0, evidence } = estimates.get(node) ?? {};
    return {
      nodes: [node],
      steps: [step(levels.half, harm + (stores ? ROUNDING : 0), objection), ...careful],
      evidence,
    };
  });
}

function elementsIn(shapes: ShapeView, weight: Value): number {
  return shapes.shapeOf(weight)?.reduce<number>((count, dim) => count * Number(dim), 1) ?? 0;
}

/** What a node magnifies comes both from rounding its input and from the node that computes that, so both get the blame. */
function estimatesOf(nodes: readonly Node[], { sized, ranges, signatures }: UnitSources): Map<Node, Estimate> {
  const estimates = new Map<Node, Estimate>();
  const blame = (node: Node, harm: number, evidence: string | undefined): void => {
    const known = estimates.get(node) ?? { harm: 0 };
    estimates.set(node, {
      harm: known.harm + harm,
      evidence: harm > known.harm ? (evidence ?? known.evidence) : known.evidence,
    });
  };
  const greatest = (values: Node["inputs"]): Peak | undefined =>
    values
      .flatMap((value) => (signatures.concerns(value) && ranges.of(value)) || [])
      .sort((a, b) => b.magnitude - a.magnitude)[0];
  for (const node of nodes) {
    if (onlyMoves(node)) continue;
    const [input, output, terms] = [greatest(node.inputs), greatest(node.outputs), termsOf(sized, node)];
    blame(
      node,
      ROUNDING * (1 + terms / 2),
      terms >= LONG_SUM ? `each of its sums has ${grouped(Math.round(terms))} terms, and rounds at each` : undefined,
    );
    if (output && output.magnitude > 0 && output.magnitude < 16 * SMALLEST_NORMAL_FLOAT16) {
      const harm = Math.min(1, ROUNDING * ((4 * SMALLEST_NORMAL_FLOAT16) / output.magnitude) ** 2);
      const evidence = `the numbers are at most ${peakText(output)}, where float16 has few digits`;
      for (const each of [node, ...node.outputs.flatMap((value) => value?.readers ?? [])]) blame(each, harm, evidence);
    }
    // A peak overstates the usual magnitude, so only a clear gain counts.
    const gain =
      magnifies(node) || compares(node)
        ? input?.magnitude
        : cancels(node) && input && output
          ? input.magnitude / output.magnitude
          : 0;
    if (!input || !gain || gain < 8) continue;
    const evidence = `${quoted(node.opType)} reads numbers of up to ${peakText(input)}, and magnifies their rounding`;
    for (const each of [node, ...sourcesOf(node)]) blame(each, Math.min(1, ROUNDING * gain ** 2), evidence);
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
