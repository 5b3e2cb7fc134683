import { RuleSet } from "../rule-set";
import { castRules } from "./casts";
import { leftoverRules, removeDeadNode } from "./dead-code";

/** In the order in which they are tried at a node: what removes it comes before what only changes it. */
export const simplifyRules = new RuleSet("simplify", [removeDeadNode, ...castRules], leftoverRules);
