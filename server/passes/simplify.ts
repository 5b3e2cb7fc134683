import { simplifyRules } from "../rewrite/rules";
import type { Pass } from "./pass";

/** What `Settings.skip` can name. */
export const simplifyRuleIds = simplifyRules.ids;

export const simplify: Pass = {
  codes: simplifyRules.codes,
  title: "Simplify the model",
  inspect: (model, { keep, skip }) => simplifyRules.inspect(model, { keep, skip }),
  apply(editor, selection, { keep, skip }) {
    simplifyRules.apply(editor, selection, { keep, skip });
  },
};
