// The package's entry for scripts. `graphwright.d.ts` says what each function promises.
import { basename } from "node:path";
import * as v from "valibot";
import { formatOf } from "../formats/format";
import { saveModel } from "../formats/save/save-model";
import { tuningMarkdown } from "../ide/tuning-markdown";
import { UserError } from "../ir/errors";
import { Model } from "../ir/model";
import { describeReport, type Report, verify as verifyModels } from "../measure/verify/verify";
import { minSqnr, minTop1 } from "../passes/budget/options";
import { onDevice } from "../passes/float16/on-device";
import { rename } from "../passes/interface/options";
import { shared } from "../passes/options/shared";
import { allOptions, settingOptions } from "../passes/registry";
import { refuseAddedErrors } from "../passes/result-check";
import { requireSoundStructure, runRecipe } from "../passes/run";
import { tune as tuneModel } from "../passes/tune";
import { tuneOptions } from "../passes/tune/options";
import { checkModel, IgnoreEntries } from "./check-model";
import { asRead, copyOf, documentAt, documentOf, openDocument, pathOf, published } from "./documents";
import { jsonFinding } from "./findings";
import type * as Api from "./graphwright";
import { readOptions, runOptions, truth } from "./options";
import { recipeFor } from "./recipe";
import { notesOnBudget, reportOf, sizeReport, tallyOf, wantsVerification } from "./run-report";
import { ScriptEditor } from "./script-editor";
import { notesOnKeep, settingsForEachTarget, settingsOf } from "./settings";
import { notesOnSymbols } from "./symbols";
import { applyRow, tuningJson } from "./tuning";

export { UserError };

export const load: typeof Api.load = async (path, options = {}) => {
  const { followLinks = false } = readOptions(options, { followLinks: truth });
  return Promise.resolve(published(openDocument(path, followLinks)));
};

export const save: typeof Api.save = async (model, path) => {
  const { origin } = documentOf(model);
  const { bytes, notes } = saveModel(origin.model, pathOf(path), { origin });
  const isReprinted =
    [origin.file.path, pathOf(path)].every((each) => formatOf(each) === "text") &&
    origin.model.revision > 0 &&
    !origin.log;
  const loss = isReprinted ? ["The text was written afresh, so it has lost its layout and any comments."] : [];
  return Promise.resolve({ bytes, notes: [...notes, ...loss] });
};

export const check: typeof Api.check = async (model, options = {}) => {
  const { settings } = readOptions(options, {}, settingOptions);
  const document = documentAt(model, Infinity);
  const [{ name }, source] = [document, asRead(document)];
  const settingsByTarget = settingsForEachTarget(settings, name);
  const loaded = source instanceof Model ? { model: source } : source;
  const { findings } = checkModel(name, loaded, settingsByTarget);
  const entries = new IgnoreEntries(settingsByTarget[0]?.ignore);
  entries.lookIn(loaded.model);
  return Promise.resolve({ findings: findings.map(jsonFinding), notes: entries.notes() });
};

const budgetOptions = { minSqnr: v.optional(minSqnr.schema), minTop1: v.optional(minTop1.schema) };

const withText = (report: Report): Api.VerifyResult => ({ ...report, text: describeReport(report) });

const recipeOptions = {
  passes: v.optional(v.array(v.string("Give a pass's name."), "Give a list of passes.")),
  recipe: v.optional(v.string("Give a recipe's path.")),
  outputName: v.optional(v.string("Give a file's name.")),
};

export const optimize: typeof Api.optimize = async (model, options = {}) => {
  const {
    settings: given,
    inputs,
    runtime,
    onProgress,
    ...choice
  } = readOptions(options, { ...recipeOptions, ...runOptions, verify: truth }, allOptions);
  if (choice.passes && choice.recipe !== undefined) throw new UserError("Give either `passes` or `recipe`.");
  const source = documentAt(model);
  const { name, origin } = source;
  const settings = settingsOf(given, choice.outputName ?? name);
  const recipe = recipeFor(choice, settings);
  const { document, editor } = copyOf(source);
  const run = await runRecipe(editor, recipe, {
    settings: { ...settings, runs: { runtime, inputs } },
    name,
    original: () => origin.model,
    refusal: `${name} was not optimized.`,
    onProgress,
  });
  const budget = v.parse(v.object(budgetOptions), given);
  const wishes = { ...budget, verify: choice.verify, inputs };
  const verification = wantsVerification(run, wishes)
    ? withText(
        await verifyModels(asRead(source), editor.model, {
          ...budget,
          ...run.comparison,
          onDevice,
          inputs,
          runtime,
          onProgress,
        }),
      )
    : undefined;
  if (verification && verification.verdict !== "same")
    throw new UserError(`${name} was not optimized. ${verification.text}`);
  return {
    model: published(document),
    before: sizeReport(tallyOf(origin.model)),
    after: sizeReport(tallyOf(editor.model)),
    ...reportOf(run),
    notes: [...notesOnKeep(origin.model, settings.keep), ...run.notes, ...notesOnBudget(run, wishes)],
    verification,
  };
};

export const tune: typeof Api.tune = async (model, options) => {
  const { settings: given, ...runs } = readOptions(options, runOptions, tuneOptions);
  const source = documentAt(model);
  const { name, origin } = source;
  const settings = settingsOf(given, name);
  const tuning = await tuneModel(origin.model, { ...runs, settings, name });
  const { document, editor } = copyOf(source);
  const refusal = `${name} was not tuned.`;
  await applyRow(editor, tuning.recommended, { settings, name, original: () => origin.model, refusal });
  return { ...tuningJson(tuning), model: published(document), markdown: tuningMarkdown(tuning, basename(name)) };
};

const verifyOptions = {
  ...runOptions,
  exact: truth,
  values: truth,
  dims: v.optional(shared.dims.schema),
  rename: v.optional(rename.schema),
  ...budgetOptions,
};

export const verify: typeof Api.verify = async (before, after, options = {}) => {
  const given = readOptions(options, verifyOptions);
  if (given.exact && (given.minSqnr ?? given.minTop1) !== undefined)
    throw new UserError("Give either `exact` or a budget.");
  const original = documentAt(before);
  const report = await verifyModels(asRead(original), asRead(documentAt(after)), { ...given, onDevice });
  const warnings = [...notesOnSymbols(original.origin.model, given.dims), ...report.warnings];
  return withText({ ...report, warnings });
};

export const edit: typeof Api.edit = (model, change: (editor: Api.Editor) => unknown) => {
  const source = documentOf(model);
  if (typeof change !== "function") throw new UserError("Give `edit` a function that takes the editor.");
  const original = requireSoundStructure(source.origin.model, source.name);
  const { document, editor } = copyOf(source);
  const script = new ScriptEditor(editor, document.views);
  const outcome = change(script.members);
  script.close();
  if (outcome instanceof Promise) {
    // Its later calls of the editor fail for the reason that is given here.
    outcome.catch(() => undefined);
    throw new UserError("The function that `edit` takes cannot be async.");
  }
  refuseAddedErrors(editor.model, () => original, "The model was not edited.");
  return published(document);
};
