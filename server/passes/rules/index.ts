// The user's own rules, from files in ONNX's text syntax.
import * as v from "valibot";
import { UserError } from "../../ir/errors";
import type { Finding, Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { counted, describeFinding, printable, quoted } from "../../ir/wording";
import { FaultWatch } from "../../rewrite/runtime-faults/watch";
import { names, type Option } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass } from "../pass";
import { ruleCodes, RULES_PASS } from "./codes";
import { digestOf, readRules, type StoredRule } from "./file";
import { type Check, checkSchema, keyOfSite } from "./plan";
import { Rewriter } from "./rewriter";

/**
 * @pass rules
 * Replaces subgraphs as your own [rule files](docs/reference/rule-files.md) say, after checking each place by running
 * it. The flag runs the rules before the default recipe. To match the simplified model instead, give
 * `--passes simplify,rules`.
 */
export const rulesOption: Option<readonly string[]> = {
  ...names({ help: "Files with rules of your own, in ONNX's text syntax.", placeholder: "file", runsPass: true }),
  // A path may hold a comma.
  text: { placeholder: "file", isRepeatable: true, read: (typed, earlier = []) => [...earlier, typed] },
  mapPaths: (paths, change) => paths.map(change),
  setting: { note: "A path starts from the first workspace folder." },
};

/** A finding's key starts with the name of its rule. */
function chosenRules(paths: readonly string[], { findings }: Selection): StoredRule[] {
  if (paths.length === 0) throw new UserError("Name a rules file, as in --rules house.onnxrules.");
  const chosen = findings && new Set(Array.from(findings, (key) => key.split(" ", 1)[0]));
  return readRules(paths).filter(({ name }) => chosen?.has(name) ?? true);
}

function findingsOf(rule: StoredRule, model: Model, keep: readonly string[]): Finding[] {
  const description = rule.pattern.docString || rule.replacement.docString;
  const notes = [...(description ? [onOneLine(description)] : []), `The rule is at ${quoted(rule.place)}.`];
  const changesNumbers = rule.minSqnr !== undefined;
  return new Rewriter(rule).inspect(model, { keep }).map(({ action, ...finding }) =>
    action
      ? {
          ...finding,
          code: "rule-applies",
          notes,
          flags: ["--rules", rule.path],
          action: { ...action, changesNumbers },
        }
      : finding,
  );
}

const onOneLine = (text: string): string => printable(text.replace(/\s+/g, " ").trim());

export const rules = definePass({
  id: RULES_PASS,
  title: "Apply your own rules",
  changes: "rounding",
  options: { rules: rulesOption, ...sharedOptions("keep") },
  codes: ruleCodes,
  places: "rewrites",
  inspect: (model, { rules: paths, keep }) => readRules(paths).flatMap((rule) => findingsOf(rule, model, keep)),

  async plan(original, request, progress): Promise<Check[]> {
    const chosen = chosenRules(request.rules, request.selection);
    const { checkRules } = await import("./checking");
    return checkRules(original, chosen, request, progress);
  },
  planSchema: v.array(checkSchema),

  apply(editor, request, checks) {
    const { model } = editor;
    const notes: string[] = [];
    const figures = { places: 0, checked: 0 };
    let changesNumbers = false;
    const watch = new FaultWatch(model, false);
    for (const rule of chosenRules(request.rules, request.selection)) {
      const name = quoted(rule.name);
      const check = checks.find((each) => each.rule === rule.name);
      if (check?.digest !== digestOf(rule)) {
        throw new UserError(
          `${rule.place}: The rule ${name} is not as it was when it was checked. Take the \`plan\` out of the recipe to check it again.`,
        );
      }
      const keys: string[] = [];
      notes.push(...new Rewriter(rule).apply(editor, request, (site) => keys.push(keyOfSite(site))));
      const agreed = new Set(check.agreed);
      const checked = keys.filter((key) => agreed.has(key)).length;
      if (keys.length > 0) notes.push(describeCheck(rule, keys.length, checked, check.obstacle));
      if (!request.selection.findings)
        notes.push(...describeMisses(rule, keys.length, findingsOf(rule, model, request.keep)));
      figures.places += keys.length;
      figures.checked += checked;
      changesNumbers ||= keys.length > 0 && rule.minSqnr !== undefined;
    }
    watch.stepAround(editor);
    return { notes, figures, changesNumbers };
  },
});

function describeCheck(
  { name, minSqnr }: StoredRule,
  places: number,
  checked: number,
  obstacle: string | undefined,
): string {
  const applied = `The rule ${quoted(name)} was applied in ${counted(places, "place")}`;
  const agreement = minSqnr === undefined ? "agree" : `agree to ${minSqnr} dB`;
  if (checked === places) return `${applied}, where both sides ${agreement} on generated inputs.`;
  const reason = obstacle ?? "The recipe's plan was made for another model.";
  return `${applied}, ${checked === 0 ? "and" : `${places - checked} of which`} could not be checked by running. ${reason}`;
}

/** A pattern that is only half there is worth a word only if the rule has applied nowhere. */
function describeMisses({ name }: StoredRule, places: number, findings: readonly Finding[]): string[] {
  const refusals = findings.filter(({ kind }) => kind === "refusal");
  const whole = refusals.filter(({ code }) => code !== "rule-structure-differs");
  if (places === 0 && refusals.length === 0)
    return [`The pattern of the rule ${quoted(name)} is nowhere in the model.`];
  return (whole.length > 0 || places > 0 ? whole : refusals).map(describeFinding);
}
