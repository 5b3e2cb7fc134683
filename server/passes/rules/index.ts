// The user's own rules, from files in ONNX's text syntax.
import * as v from "valibot";
import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { Rejection, UserError } from "../../ir/errors";
import { type Finding, keyOfNode, type Selection } from "../../ir/finding";
import { groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { counted, describeFinding, printable, quoted } from "../../ir/wording";
import { names, type Option } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass } from "../pass";
import { ruleCodes, RULES_PASS } from "./codes";
import { digestOf, readRules, type StoredRule } from "./file";
import { Rewriter } from "./rewriter";
import type { Trial } from "./trial";

export const rulesOption: Option<readonly string[]> = {
  ...names({ help: "Files with rules of your own, in ONNX's text syntax.", placeholder: "file", runsPass: true }),
  // A path may hold a comma.
  text: { placeholder: "file", isRepeatable: true, read: (typed, earlier = []) => [...earlier, typed] },
  mapPaths: (paths, change) => paths.map(change),
  setting: { note: "A path starts from the first workspace folder." },
};

/** What running has shown of one rule. Places go by `keyOfNode`. */
const checkSchema = v.object({
  rule: v.string(),
  digest: v.string(),
  agreed: v.array(v.string()),
  /** Why the first of the other places could not be run. */
  obstacle: v.optional(v.string()),
});
type Check = v.InferOutput<typeof checkSchema>;

/** A finding's key starts with the name of its rule. */
function chosenRules(paths: readonly string[], { findings }: Selection): StoredRule[] {
  if (paths.length === 0) throw new UserError("Name a rules file, as in --rules house.onnxrules.");
  const chosen = findings && new Set(Array.from(findings, (key) => key.split(" ", 1)[0]));
  return readRules(paths).filter(({ name }) => chosen?.has(name) ?? true);
}

function findingsOf(rule: StoredRule, model: Model, keep: readonly string[]): Finding[] {
  const description = rule.pattern.docString || rule.replacement.docString;
  const notes = [...(description ? [onOneLine(description)] : []), `The rule is at ${quoted(rule.place)}.`];
  return new Rewriter(rule).inspect(model, { keep }).map((finding) => {
    return finding.kind === "offer"
      ? { ...finding, code: "rule-applies", notes, flags: ["--rules", rule.path] }
      : finding;
  });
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
    const [{ runTrial, shapesForTrials, Trials }, { withRuntime }] = await Promise.all([
      import("./trial"),
      import("../../runtime/runtime"),
    ]);
    const { model } = cloneModel(original);
    const editor = new Editor(model);
    return withRuntime(request.runs?.runtime, async (runtime) => {
      const checks: Check[] = [];
      for (const rule of chosen) {
        const rewriter = new Rewriter(rule);
        const check: Check = { rule: rule.name, digest: digestOf(rule), agreed: [] };
        checks.push(check);
        if (!rewriter.mayApplyTo(model)) continue;
        const trials = new Trials(shapesForTrials(model));
        const places: { trial: Trial; key: string; label: string }[] = [];
        rewriter.apply(editor, request, (site) => {
          places.push({ trial: trials.at(site), key: keyOfNode(model, site.root), label: site.root.label });
        });
        const groups = groupsOf(places, ({ trial }) => trial.key);
        for (const [index, group] of groups.entries()) {
          const [{ trial, label }] = group;
          progress(`Checking the rule ${quoted(rule.name)} (${index + 1} of ${groups.length})`);
          const { verdict, reason } = await runTrial(trial, rule.minSqnr, runtime);
          if (verdict === "different") {
            throw new Rejection(
              `${rule.place}: The rule ${quoted(rule.name)} is wrong at ${quoted(label)}, so no rule was applied. ${reason}`,
            );
          }
          if (verdict === "same") for (const { key } of group) check.agreed.push(key);
          else check.obstacle ??= reason;
        }
      }
      return checks;
    });
  },
  planSchema: v.array(checkSchema),

  apply(editor, request, checks) {
    const { model } = editor;
    const notes: string[] = [];
    const figures = { places: 0, checked: 0 };
    let changesNumbers = false;
    for (const rule of chosenRules(request.rules, request.selection)) {
      const name = quoted(rule.name);
      const check = checks.find((each) => each.rule === rule.name);
      if (check?.digest !== digestOf(rule)) {
        throw new UserError(
          `${rule.place}: The rule ${name} is not as it was when it was checked. Take the \`plan\` out of the recipe to check it again.`,
        );
      }
      const keys: string[] = [];
      notes.push(...new Rewriter(rule).apply(editor, request, ({ root }) => keys.push(keyOfNode(model, root))));
      const agreed = new Set(check.agreed);
      const checked = keys.filter((key) => agreed.has(key)).length;
      if (keys.length > 0) notes.push(describeCheck(rule, keys.length, checked, check.obstacle));
      if (!request.selection.findings)
        notes.push(...describeMisses(rule, keys.length, findingsOf(rule, model, request.keep)));
      figures.places += keys.length;
      figures.checked += checked;
      changesNumbers ||= keys.length > 0 && rule.minSqnr !== undefined;
    }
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
