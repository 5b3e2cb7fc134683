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

/** What the option `skip` can name. */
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
