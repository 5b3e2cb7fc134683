import { type CodeEntry, CodeTable } from "../../ir/finding";
import { guardRefusals } from "../../rewrite/guards";

export const RULES_PASS = "rules";

/** Why a place that looks like a rule's pattern is not one. */
export const nearMisses = {
  "rule-structure-differs": "Half of a rule's pattern or more is there, but an operator or an edge differs.",
  "rule-attribute-differs": "An attribute differs from the pattern's, or one variable would have two values.",
  "rule-constant-differs": "A value is no constant, or another one than the pattern's.",
  "rule-type-differs": "A value's type or shape is not known to be the one that the pattern declares.",
  "rule-opset-differs": "An operator of the rule means something else at the model's opset.",
  "rule-makes-cycle": "One of the pattern's inputs is computed from one of its results.",
} as const;

export type NearMiss = keyof typeof nearMisses;

/** The user's rules meet no target, no cap on growth and no demand for exactness. */
const guards = Object.entries(guardRefusals)
  .filter(([code]) => !["not-exact", "would-grow", "vetoed"].includes(code))
  .map(([code, summary]) => [`${RULES_PASS}-${code}`, summary] as const);

const refusals = [...Object.entries(nearMisses), ...guards].map(([code, summary]): [string, CodeEntry] => [
  code,
  { kind: "refusal", severity: "hint", summary },
]);

export const ruleCodes = new CodeTable<string>(RULES_PASS, {
  "rule-applies": { kind: "offer", severity: "info", summary: "The pattern of one of your own rules is here." },
  ...Object.fromEntries(refusals),
  "invalid-rule": {
    kind: "fault",
    severity: "error",
    summary: "The functions of a rules file do not make a rule.",
    help: 'A rule is two functions of one name, in the domains "pattern" and "replacement". They have the same inputs and as many outputs, and the pattern sets each variable that the replacement uses.',
  },
});
