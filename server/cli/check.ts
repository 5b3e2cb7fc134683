import { currentShapes } from "../analysis/current-shapes";
import { type ModelSize, sizeOf } from "../analysis/size";
import { checkValidity } from "../analysis/validity";
import { checkModel, IgnoreEntries } from "../api/check-model";
import { reportFindings } from "../api/findings";
import { settingsForEachTarget, type SettingsOptions } from "../api/settings";
import { isRulesFile } from "../formats/format";
import { loadModel, loadModelFile } from "../formats/load";
import { UserError } from "../ir/errors";
import { bySeverity, type Finding, type Severity } from "../ir/finding";
import type { Model } from "../ir/model";
import { tuneForShortRun } from "../ir/short-run";
import { countNodes } from "../ir/walk";
import { repairFloat16 } from "../passes/float16/hazards";
import { findOverflows, hasFloat16 } from "../passes/float16/hazards/findings";
import type { ReportSettings } from "../passes/options/report";
import { commandRecipe, defaultRecipe, stepsOf } from "../passes/recipes/recipe";
import { passNamed } from "../passes/registry";
import { defineRules } from "../passes/rules/definition";
import { parseRulesFile } from "../passes/rules/file";
import { editorForPasses, runRecipe, type RunSettings } from "../passes/run";
import { asJson, asSarif, type UncheckedFile } from "./check-report";
import { type CheckedFile, checkText, fails, quietText } from "./check-text";
import { flagsFor, type RunFlags } from "./options";
import { describeError, ExitStatus, printError, printJson, printNotes, printResult } from "./outcome";
import { Progress } from "./progress";
import { terminal } from "./terminal";

export interface CheckOptions extends SettingsOptions, ReportSettings, RunFlags {
  readonly format: "text" | "json" | "sarif";
  readonly failOn: Severity;
  readonly quiet?: boolean;
  readonly followLinks?: boolean;
}

/** Trying out `optimize` takes about as long as the check itself, which for a larger model is seconds. */
const MAX_NODES_TRIED = 8000;

const defaultPasses = stepsOf(defaultRecipe).map(({ pass }) => passNamed(pass));

/**
 * @command check
 * The report starts with a verdict, goes on with the [findings](docs/reference/codes.md) that matter most, and ends
 * with the command to run next. Its figures for optimizing come from running the default recipe in memory, on a model
 * of up to 8,000 nodes. With `--target`, which may be repeated, each refused operator is a warning. With `--inputs`, a
 * float16 model is run to find its overflows. The command also checks a [rule file](docs/reference/rule-files.md).
 *
 * A model that ONNX Runtime loads never gets an error. What breaks the standard but not that runtime is a warning, as
 * is a conflict of shapes that shows only when the node runs. Operators of custom domains, `com.microsoft` among them,
 * are not checked against a schema. One cause is one finding, however many places have it.
 *
 * ### Ignoring findings
 *
 * `--ignore` takes findings out of the report and the exit status. An entry is a code, the name of a node or a value,
 * or both as `target-refuses:/head/Softmax`. In a name, `*` stands for any text. A finding with several places stays
 * for those that are not ignored. Ignoring changes no pass, which is what `--keep` and `--skip` are for, and a syntax
 * error cannot be ignored.
 *
 * ### The JSON of check
 *
 * - `findings` has one entry for each cause, with `file`, `source`, `code`, `severity`, `message`, `nodes` and
 *   `values`. A text file's findings also have `line` and `column`.
 * - `source` is a pass's name or `validity`. `nodes` has the nodes at fault, by their names or else by their first
 *   outputs.
 * - `unchecked` lists each file that could not be read, with `file` and `message`. The other files are checked all the
 *   same, and the exit status is 2.
 *
 * `--format sarif` writes SARIF 2.1.0, with a finding's code as its rule, and `info` and `hint` as notes. A finding in
 * a binary model stands on line 1 and names its nodes.
 */
export async function check(paths: readonly string[], options: CheckOptions, version: string): Promise<number> {
  tuneForShortRun();
  const { format, failOn, quiet, targets } = options;
  const files: CheckedFile[] = [];
  const unchecked: UncheckedFile[] = [];
  const unmatched = new IgnoreEntries(options.ignore);
  for (const file of paths) {
    const settings = settingsForEachTarget(options, file);
    try {
      files.push(isRulesFile(file) ? checkRulesFile(file) : await checkFile(file, settings, options, unmatched));
    } catch (error) {
      printError(error);
      unchecked.push({ file, message: describeError(error) });
    }
  }
  if (files.length === 0) return ExitStatus.failed;
  printNotes(unmatched.notes());

  const findings = files.flatMap((file) => file.findings);
  if (format === "json") printJson(asJson(findings, unchecked));
  else if (format === "sarif") printJson(asSarif(findings, unchecked, version));
  else {
    const context = { failOn, hasTarget: targets !== undefined, readFlags: readFlagsOf(options) };
    const text = quiet ? quietText(terminal, files, failOn) : checkText(terminal, files, unchecked, context);
    if (text) printResult(text);
  }
  if (unchecked.length > 0) return ExitStatus.failed;
  return files.some((file) => fails(file, failOn)) ? ExitStatus.found : ExitStatus.done;
}

const readFlagsOf = ({ followLinks }: CheckOptions): string[] => (followLinks ? ["--follow-links"] : []);

async function checkFile(
  file: string,
  settingsByTarget: readonly RunSettings[],
  options: CheckOptions,
  unmatched: IgnoreEntries,
): Promise<CheckedFile> {
  const loaded = loadModelFile(file, Infinity);
  const { model } = loaded;
  unmatched.lookIn(model);
  const { findings, faults, ignored } = checkModel(
    file,
    loaded,
    settingsByTarget,
    (finding, settings) => flagsToFollow(finding, settings, options),
    await measuredFindings(file, model, options),
  );
  const checked = { file, findings, isValid: faults.length === 0, ignored };

  const [settings] = settingsByTarget;
  const offer = findings.find(({ source, kind }) => kind === "offer" && isDefaultPass(source));
  const isWanted = options.format === "text" && !options.quiet && !faults.some(({ severity }) => severity === "error");
  if (!isWanted || !settings || !offer?.flags) return checked;
  if (countNodes(model) > MAX_NODES_TRIED) return { ...checked, optimized: { flags: offer.flags } };
  const sizes = await tryOptimizing(file, model, settings);
  return { ...checked, optimized: sizes && { sizes, flags: offer.flags } };
}

/** Samples serve only to find the overflows of float16. */
async function measuredFindings(file: string, model: Model, { inputs, runtime }: RunFlags): Promise<Finding[]> {
  if (!inputs) return [];
  const hasErrors = checkValidity(model, currentShapes(model)).some(({ severity }) => severity === "error");
  if (hasErrors || !hasFloat16(model)) {
    printNotes([
      `${file} was not run on the samples, because it has ${hasErrors ? "errors" : "no float16 to overflow"}.`,
    ]);
    return [];
  }
  const flags = ["--passes", repairFloat16.id, ...inputs.flatMap((path) => ["--inputs", path])];
  const found = await findOverflows(model, { inputs, runtime, onProgress: new Progress().step });
  return found.map((finding) => ({ ...finding, flags }));
}

function checkRulesFile(file: string): CheckedFile {
  const parsed = parseRulesFile(file);
  const findings = reportFindings(file, { parsed }, defineRules(parsed).faults).sort(bySeverity);
  return { file, findings, isValid: findings.length === 0, ignored: 0 };
}

const isDefaultPass = (source: string): boolean => defaultPasses.some(({ id }) => id === source);

/** The flags with which `optimize` follows a finding's advice, under the options that `check` was given. */
function flagsToFollow(finding: Finding, settings: RunSettings, options: CheckOptions): string[] | undefined {
  const { kind, source, action, flags } = finding;
  if (flags) return [...flags, ...readFlagsOf(options)];
  if (kind !== "offer" || !action || action.changesInterface || action.mustBeChosen) return undefined;
  const [passes, choice] = isDefaultPass(source) ? [defaultPasses, []] : [[passNamed(source)], ["--passes", source]];
  const declared = Object.fromEntries(passes.flatMap((pass) => Object.entries(pass.options)));
  return [...choice, ...flagsFor(declared, settings), ...readFlagsOf(options)];
}

/**
 * One rewrite opens the way for the next, so no sum of the offers' gains tells what `optimize` does. This runs it on
 * the model in memory, which must not be used afterwards.
 */
async function tryOptimizing(
  file: string,
  model: Model,
  settings: RunSettings,
): Promise<[before: ModelSize, after: ModelSize] | undefined> {
  const [before, { revision }] = [sizeOf(model), model];
  const refusal = `${file} cannot be optimized.`;
  try {
    await runRecipe(editorForPasses(model), commandRecipe(settings.target), {
      settings,
      name: file,
      original: () => loadModel(file),
      refusal,
      isUnreported: true,
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    printNotes([error.message]);
    return undefined;
  }
  return model.revision === revision ? undefined : [before, sizeOf(model)];
}
