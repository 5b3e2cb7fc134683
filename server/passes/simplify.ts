import type { Model } from "../ir/model";
import type { DriverOptions } from "../rewrite/driver";
import { keepNestedResizesValid } from "../rewrite/nested-resizes";
import { liftPlainConstants } from "../rewrite/plain-constants";
import { simplifyRules } from "../rewrite/rules";
import { liftConstant } from "../rewrite/rules/folding";
import type { Pass, PassSettings } from "./pass";
import { targetVeto } from "./target-veto";

/** What `Settings.skip` can name. */
export const simplifyRuleIds = simplifyRules.ids;

function optionsOf(model: Model, settings: PassSettings): DriverOptions {
  return { keep: settings.keep, skip: settings.skip, veto: targetVeto(model, settings) };
}

export const simplify: Pass = {
  codes: simplifyRules.codes,
  title: "Simplify the model",
  inspect: (model, settings) => simplifyRules.inspect(model, optionsOf(model, settings)),
  apply(editor, selection, settings) {
    if (selection === "all" && !settings.skip.includes(liftConstant.id)) liftPlainConstants(editor, settings.keep);
    simplifyRules.apply(editor, selection, optionsOf(editor.model, settings));
    keepNestedResizesValid(editor);
  },
};
