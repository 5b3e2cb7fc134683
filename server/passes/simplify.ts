import { usesRule } from "../rewrite/driver";
import { replaceNegativeSizes } from "../rewrite/negative-sizes";
import { keepNestedResizesValid } from "../rewrite/nested-resizes";
import { liftPlainConstants } from "../rewrite/plain-constants";
import { simplifyRules } from "../rewrite/rules";
import { liftConstant } from "../rewrite/rules/folding";
import { FaultWatch } from "../rewrite/runtime-faults/watch";
import { objectionToOpsets } from "./opset/advice";
import { only, sharedOptions } from "./options/shared";
import { definePass } from "./pass";
import { targetVeto } from "./target-veto";

/**
 * @pass simplify
 * Rewrites a model into an equal one with fewer nodes, by [rules](docs/reference/rules.md#simplify) that remove, fold
 * and fuse. It writes only standard operators at the model's own opset, and keeps the inputs, the outputs and their
 * symbols. A new node is named after its operator, so `/layer/Mul_1` becomes `/layer/Gelu`, while the value that it
 * computes keeps its name.
 *
 * Results are exact, with two exceptions. Folding and fusing floats may round differently. And `x + 0.0` becomes `x`
 * where no later node can tell -0.0 from 0.0. Results also hold for empty inputs, and where two axes of one name differ
 * in size.
 *
 * - **Steps.** 41 / 41 is 1, but 41 * (1 / 41) is just below 1, and `Floor` makes that 0. So no rule changes the
 *   rounding of a float that reaches a step, such as `Floor`, a comparison, `TopK`, a quantizer or a cast to an
 *   integer. The float is followed up to a convolution, a matrix product or a normalization.
 * - **Keeping every bit.** Some models magnify rounding over many layers. With `--exact`, the pass makes only the
 *   rewrites that keep every bit in ONNX Runtime. That holds for the graph as it is written, since a runtime's
 *   optimizer may fuse the two models differently.
 * - **Rewrites that wait to be chosen.** `narrow-shape`, `fuse-matmul-add` on a stored weight, and `merge-reshapes` on
 *   an attention mask save no time and hinder ONNX Runtime's own tools. They apply only by a quick fix or by `--only`.
 * - **Targets.** With a target, the pass leaves out a rewrite that would turn accepted nodes into refused ones, so it
 *   never undoes a fix of `legalize`.
 * - **What it steps around.** It leaves alone custom operators, newer opsets than it knows, nodes that take attributes
 *   from a function's caller, and [the faults of ONNX Runtime](docs/reference/rules.md#faults-of-onnx-runtime). It
 *   removes an operator of `com.microsoft` only if nothing reads it.
 */
export const simplifyRuleIds = simplifyRules.ids;

export const simplify = definePass({
  id: simplifyRules.codes.source,
  title: "Simplify the model",
  changes: "rounding",
  options: { only, ...sharedOptions("keep", "skip", "exact", "target", "otherTargets") },
  codes: simplifyRules.codes,
  places: "rewrites",
  inspect: (model, context) =>
    simplifyRules.inspect(model, {
      ...context,
      veto: targetVeto(model, context),
      opsetObjection: objectionToOpsets(model, context),
    }),
  apply(editor, request) {
    const { model } = editor;
    const { revision } = model;
    const { selection, keep } = request;
    const liftsAll = !selection.findings && selection.except.size === 0 && usesRule(request, liftConstant.id);
    if (liftsAll) liftPlainConstants(editor, keep);
    const watch = new FaultWatch(model, request.exact);
    const notes = simplifyRules.apply(editor, { ...request, veto: targetVeto(model, request) });
    watch.stepAround(editor);
    keepNestedResizesValid(editor);
    if (model.revision !== revision) replaceNegativeSizes(editor);
    return { notes };
  },
});
