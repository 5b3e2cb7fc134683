import type { Selection } from "../../ir/finding";
import { replaceNegativeSizes } from "../../rewrite/negative-sizes";
import { RuleSet } from "../../rewrite/rule-set";
import { FaultWatch } from "../../rewrite/runtime-faults/watch";
import { DEFAULT_TARGET, loadTarget } from "../../targets/load";
import { only, sharedOptions } from "../options/shared";
import { definePass } from "../pass";
import type { Fix } from "./fix";
import { activationFixes } from "./rules/activations";
import { arithmeticFixes } from "./rules/arithmetic";
import { expandAttention } from "./rules/attention";
import { attentionMaskFixes } from "./rules/attention-masks";
import { booleanFixes } from "./rules/booleans";
import { dequantizingFixes } from "./rules/dequantizing";
import { einsumFixes } from "./rules/einsum";
import { indexingFixes } from "./rules/indexing";
import { integerFixes } from "./rules/integers";
import { loopTripCount, loopTripCountEntry } from "./rules/loop-trip-count";
import { rankFixes } from "./rules/merge-axes";
import { normalizationFixes } from "./rules/normalizations";
import { mergePadIntoConv, padFixes } from "./rules/pads";
import { expandRotaryEmbedding } from "./rules/rotary";
import { sequenceToTensors } from "./rules/sequences";
import { signatureFixes } from "./rules/signatures";
import { softmaxGuardFixes } from "./rules/softmax-guard";
import { spellOut } from "./rules/spell-out";
import { windowFixes } from "./rules/windows";
import { TargetRules, ruleOf } from "./target-rules";

const SOURCE = "legalize";

/** In the order in which they are tried at a node: what keeps the operator comes before what spells it out. */
const allFixes: readonly Fix[] = [
  ...signatureFixes,
  ...attentionMaskFixes,
  ...dequantizingFixes,
  ...windowFixes,
  ...padFixes,
  ...normalizationFixes,
  expandAttention,
  expandRotaryEmbedding,
  ...indexingFixes,
  ...einsumFixes,
  ...arithmeticFixes,
  ...activationFixes,
  ...integerFixes,
  ...softmaxGuardFixes,
  ...booleanFixes,
  sequenceToTensors,
  ...rankFixes,
  spellOut,
];

const catalogue = new RuleSet(SOURCE, allFixes.map(ruleOf), [{ ...loopTripCountEntry, find: () => [] }]);

/**
 * @pass legalize
 * Rewrites the operators that the target refuses or gets wrong into ones that it takes, by [these
 * rules](docs/reference/rules.md#legalize). Without a target, it works for `tensorrt`.
 *
 * A rule applies only if the target takes every node of the replacement, and up to three further rules may be worked
 * into it. On NNAPI, for example, `HardSigmoid` becomes `Mul`, `Add` and `Clip`, and that `Clip` becomes `Max` and
 * `Min`. Every rule is tried for every target, so a custom target gets them without naming them. If a rule needs a size
 * that is not known before the model runs, `--fix-dim` often helps.
 *
 * No rule takes an operator out of a DQ-op-Q unit, makes a node for which ONNX Runtime has no kernel, or changes the
 * rounding before a step such as `Floor`.
 */
export const legalizeRuleIds = catalogue.ids;

function ruleSetOf(targetRules: TargetRules, fixes: readonly Fix[]): RuleSet {
  const rules = fixes.map((fix) => targetRules.rule(fix));
  return new RuleSet(SOURCE, rules, [loopTripCount(targetRules)]);
}

/** A rule that `only` leaves out starts no rewrite, but still serves as a further fix within one. */
const unskipped = (skip: readonly string[]): Fix[] => allFixes.filter(({ id }) => !skip.includes(id));

/**
 * Splits the fixes into stages. A Pad is visited before its Conv, so in a single stage it would become a Concat before
 * the Conv could absorb it. So it is with the IsNaN of a guard.
 */
function stagesFor(selection: Selection): (readonly Fix[])[] {
  const first = [mergePadIntoConv, ...softmaxGuardFixes];
  return selection.findings ? [allFixes] : [first, allFixes.filter((fix) => !fix.changesNumbers)];
}

export const legalize = definePass({
  id: SOURCE,
  title: "Rewrite the operators that the target refuses",
  changes: "rounding",
  options: { only, ...sharedOptions("keep", "skip", "exact", "target") },
  codes: catalogue.codes,
  places: "rewrites",
  inspect(model, { target, ...options }) {
    if (target === undefined) return [];
    const targetRules = new TargetRules(model, loadTarget(target), unskipped(options.skip));
    const findings = ruleSetOf(targetRules, allFixes).inspect(model, options);
    return findings.map((finding) => targetRules.atFaultyNodes(finding));
  },
  apply(editor, { target = DEFAULT_TARGET, ...options }) {
    const { skip, exact, selection } = options;
    const targetRules = new TargetRules(editor.model, loadTarget(target), unskipped(skip));
    const { revision } = editor.model;
    const watch = new FaultWatch(editor.model, exact);
    const notes = stagesFor(selection).flatMap((fixes) => ruleSetOf(targetRules, fixes).apply(editor, options));
    watch.stepAround(editor);
    if (editor.model.revision !== revision) replaceNegativeSizes(editor);
    return { notes };
  },
});
