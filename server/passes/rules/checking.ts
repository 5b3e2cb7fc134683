// Applies the rules to a copy of the model, and runs both sides of each place that they change.
import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { Rejection } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { quoted } from "../../ir/wording";
import { withRuntime } from "../../runtime/runtime";
import type { FrontEndContext } from "../pass";
import { digestOf, type StoredRule } from "./file";
import { type Check, keyOfSite } from "./plan";
import { type Limits, Rewriter } from "./rewriter";
import { runTrial, shapesForTrials, type Trial, Trials } from "./trial";

/** The places that would run alike. `label` names the first. */
interface Group {
  readonly trial: Trial;
  readonly label: string;
  readonly keys: string[];
}

/** Throws a `Rejection` at the first place where a rule is wrong. */
export function checkRules(
  original: Model,
  rules: readonly StoredRule[],
  request: Limits & Pick<FrontEndContext, "runs">,
  progress: (message: string) => void,
): Promise<Check[]> {
  const editor = new Editor(cloneModel(original).model);
  return withRuntime(request.runs?.runtime, async (runtime) => {
    const checks: Check[] = [];
    for (const rule of rules) {
      const name = quoted(rule.name);
      const check: Check = { rule: rule.name, digest: digestOf(rule), agreed: [] };
      const groups = trialsOf(rule, editor, request);
      for (const [index, { trial, label, keys }] of groups.entries()) {
        progress(`Checking the rule ${name} (${index + 1} of ${groups.length})`);
        const { verdict, reason } = await runTrial(trial, rule.minSqnr, runtime);
        if (verdict === "different") {
          throw new Rejection(
            `${rule.place}: The rule ${name} is wrong at ${quoted(label)}, so no rule was applied. ${reason}`,
          );
        }
        if (verdict === "same") for (const key of keys) check.agreed.push(key);
        else check.obstacle ??= reason;
      }
      checks.push(check);
    }
    return checks;
  });
}

function trialsOf(rule: StoredRule, editor: Editor, limits: Limits): Group[] {
  const rewriter = new Rewriter(rule);
  if (!rewriter.mayApplyTo(editor.model)) return [];
  const trials = new Trials(shapesForTrials(editor.model));
  const groups = new Map<string, Group>();
  rewriter.apply(editor, limits, (site) => {
    const trial = trials.at(site);
    const group = groups.get(trial.key) ?? { trial, label: site.root.label, keys: [] };
    groups.set(trial.key, group);
    group.keys.push(keyOfSite(site));
  });
  return [...groups.values()];
}
