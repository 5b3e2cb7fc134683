import { offer } from "../../../rewrite/rule";
import { decompositions } from "../../opset/decompositions";
import { Blocked } from "../../opset/move";
import { type Fix, roundsIf, wouldDiffer } from "../fix";

/**
 * What stands in for an operator at an older opset serves a target that lacks it too. The others have fixes of their
 * own. The rule knows Celu, GreaterOrEqual, GroupNormalization, LessOrEqual, Swish and Trilu.
 */
export const spellOut: Fix = {
  id: "spell-out",
  title: "Replace operators with their definitions",
  summary: "The target takes the operators by which this one is defined.",
  changes: "rounding",
  roots: ["Celu", "GreaterOrEqual", "GroupNormalization", "LessOrEqual", "Swish", "Trilu"],
  match(node, context) {
    try {
      const spelled = decompositions.get(node.opType)?.(node, context);
      return spelled && offer(`Spell out ${node.opType}`, spelled.results, roundsIf(spelled.rounds));
    } catch (error) {
      if (error instanceof Blocked) return wouldDiffer(node, "its definition does not suit this use");
      throw error;
    }
  },
};
