// Each node's choices for the search: what speaks against float16, what float32 costs, and a first guess at the harm.
import { literalOf } from "../../analysis/literals";
import type { ShapeView } from "../../analysis/shapes";
import { allNodes } from "../../ir/walk";
import type { Target } from "../../targets/target";
import type { Level, Step, Unit } from "../budget/units";
import { demandOf, demandsOfTargets } from "./demands";
import { estimatesOf, ROUNDING } from "./estimates";
import { hasBody, hasLevel, levels, weightsOf } from "./levels";
import { type Objection, Objections } from "./objections";
import type { Ranges } from "./ranges";
import type { Signatures } from "./signatures";
import { elementsOf, termsOf } from "./sums";

/** A multiply-add takes about this share of the time that reading and writing an element does. */
const MULTIPLY_ADD_TIME = 1 / 16;

export interface UnitSources {
  readonly signatures: Signatures;
  /** With a size for each dimension. */
  readonly sized: ShapeView;
  readonly ranges: Ranges;
  readonly targets: readonly Target[];
}

export function unitsOf({ signatures, sized, ranges, targets }: UnitSources, isOnlyWeights: boolean): Unit[] {
  const { model } = signatures;
  const objections = new Objections(signatures, ranges);
  const refused = demandsOfTargets(signatures, isOnlyWeights ? [] : targets);
  const nodes = allNodes(model).filter((node) => hasLevel(signatures, node));
  const estimates = estimatesOf(
    nodes.filter((node) => !hasBody(model, node)),
    sized,
    ranges,
    (value) => objections.holdsMask(value),
  );
  return nodes.flatMap((node): Unit | [] => {
    const weights = weightsOf(model, node);
    const bytes = weights.reduce(
      (sum, weight) => sum + (literalOf(model, weight)?.byteLength ?? 0) / weight.uses.length,
      0,
    );
    const time = elementsOf(sized, node) * (1 + (termsOf(sized, node) - 1) * MULTIPLY_ADD_TIME);
    const step = (level: Level, harm: number, objection?: Objection): Step => ({
      level,
      time: level === levels.half ? time / 2 : time,
      bytes: level === levels.full ? bytes : bytes / 2,
      harm,
      objection: objection?.clause,
    });
    const [demand, objection] = [demandOf(signatures, node) ?? refused.get(node), objections.to(node)];
    const toWeights = objection?.coversWeights ? objection : undefined;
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
