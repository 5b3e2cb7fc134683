import { RuleSet } from "../rule-set";
import { activationRules } from "./activations";
import { cancellingRules } from "./cancelling";
import { castRules } from "./casts";
import { concatRules } from "./concats";
import { controlFlowRules } from "./control-flow";
import { leftoverRules, removeDeadNode } from "./dead-code";
import { duplicateRules } from "./duplicates";
import { foldingRules } from "./folding";
import { gatherRules } from "./gathers";
import { matrixRules } from "./matrices";
import { bypassRules, noOpRules } from "./no-ops";
import { normalizationRules } from "./normalizations";
import { padRules } from "./pads";
import { reshapeRules } from "./reshapes";
import { sequenceRules } from "./sequences";
import { sizeRules } from "./sizes";
import { sliceRules } from "./slices";
import { transposeRules } from "./transposes";
import { weightRules } from "./weights";

/** In the order in which they are tried at a node: what removes it comes before what only changes it. */
const nodeRules = [
  removeDeadNode,
  ...noOpRules,
  ...foldingRules,
  ...duplicateRules,
  ...sizeRules,
  ...bypassRules,
  ...controlFlowRules,
  ...castRules,
  ...reshapeRules,
  ...transposeRules,
  ...cancellingRules,
  ...sliceRules,
  ...gatherRules,
  ...sequenceRules,
  ...concatRules,
  ...normalizationRules,
  ...activationRules,
  ...weightRules,
  ...padRules,
  ...matrixRules,
];

export const simplifyRules = new RuleSet("simplify", nodeRules, leftoverRules);
