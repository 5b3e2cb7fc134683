import { currentShapes } from "../analysis/current-shapes";
import { type ModelSize, sizeOf } from "../analysis/size";
import { checkValidity } from "../analysis/validity";
import { didYouMean, nearest } from "../analysis/validity/spelling";
import { checkStructure } from "../analysis/validity/structure";
import { loadModel, loadModelFile } from "../formats/load";
import { codeEntries } from "../ide/codes";
import { matchesPattern, withoutIgnored } from "../ide/ignore-list";
import { checkPartitionLimit } from "../ide/partition-limit";
import { UserError } from "../ir/errors";
import { bySeverity, type Finding, type Severity } from "../ir/finding";
import type { Model } from "../ir/model";
import { allGraphs, countNodes, valuesDefinedIn } from "../ir/walk";
import { quoted } from "../ir/wording";
import type { ReportSettings } from "../passes/options/report";
import { commandRecipe, defaultRecipe, stepsOf } from "../passes/recipes/recipe";
import { passNamed } from "../passes/registry";
import { editorForPasses, inspectModel, runRecipe, type RunSettings } from "../passes/run";
import { asJson, asSarif, type ReportedFinding, reportFindings, type UncheckedFile } from "./check-report";
import { type CheckedFile, checkText, fails, quietText } from "./check-text";
import { flagsFor } from "./options";
import { describeError, ExitStatus, printError, printJson, printNotes, printResult } from "./outcome";
import { withDisjointGains } from "./savings";
import { settingsForEachTarget, type SettingsOptions } from "./settings";
import { tuneForShortRun } from "./short-run";
import { terminal } from "./terminal";

export interface CheckOptions extends SettingsOptions, ReportSettings {
  readonly format: "text" | "json" | "sarif";
  readonly failOn: Severity;
  readonly quiet?: boolean;
  readonly followLinks?: boolean;
}

/** Trying out `optimize` takes about as long as the check itself, which for a larger model is seconds. */
const MAX_NODES_TRIED = 8000;

const defaultPasses = stepsOf(defaultRecipe).map(({ pass }) => passNamed(pass));

export async function check(paths: readonly string[], options: CheckOptions, version: string): Promise<number> {
  tuneForShortRun();
  const { format, failOn, quiet, targets } = options;
  if (options.maxPartitions !== undefined && !targets) {
    throw new UserError("--max-partitions needs a target, as in --target coreml.");
  }
  const files: CheckedFile[] = [];
  const unchecked: UncheckedFile[] = [];
  const unmatched = new Set(options.ignore?.filter((entry) => !codeEntries.has(entry)));
  for (const file of paths) {
    const settings = settingsForEachTarget(options, file);
    try {
      files.push(await checkFile(file, settings, options, unmatched));
    } catch (error) {
      printError(error);
      unchecked.push({ file, message: describeError(error) });
    }
  }
  if (files.length === 0) return ExitStatus.failed;
  noteUnmatched(unmatched);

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

/** `unmatched` loses the entries of `--ignore` that name something in this model. */
async function checkFile(
  file: string,
  settingsByTarget: readonly RunSettings[],
  options: CheckOptions,
  unmatched: Set<string>,
): Promise<CheckedFile> {
  const loaded = loadModelFile(file, Infinity);
  const { model } = loaded;
  for (const entry of unmatched) if (namesSomethingIn(model, entry)) unmatched.delete(entry);
  const faults = checkValidity(model, currentShapes(model));
  const isSound = checkStructure(model).length === 0;
  const findings: ReportedFinding[] = [];
  const ignored = new Set<string>();
  for (const settings of settingsByTarget) {
    const found = [
      ...faults,
      ...(isSound ? checkPartitionLimit(model, settings) : []),
      ...inspectModel(model, settings),
    ];
    const kept = found.flatMap((finding) => {
      const rest = withoutIgnored(finding, options.ignore);
      if (!rest) ignored.add(`${finding.key} ${finding.message}`);
      return rest ? { ...rest, flags: flagsToFollow(rest, settings, options) } : [];
    });
    // A finding that does not depend on the target comes up for each of them, and is reported once.
    const earlier = new Set(findings.map(identityOf));
    for (const finding of reportFindings(file, loaded, withDisjointGains(kept), settings.target)) {
      if (earlier.size === 0 || !earlier.has(identityOf(finding))) findings.push(finding);
    }
  }
  const checked = { file, findings: findings.sort(bySeverity), isValid: faults.length === 0, ignored: ignored.size };

  const [settings] = settingsByTarget;
  const offer = findings.find(({ source, kind }) => kind === "offer" && isDefaultPass(source));
  const isWanted = options.format === "text" && !options.quiet && !faults.some(({ severity }) => severity === "error");
  if (!isWanted || !settings || !offer?.flags) return checked;
  if (countNodes(model) > MAX_NODES_TRIED) return { ...checked, optimized: { flags: offer.flags } };
  const sizes = await tryOptimizing(file, model, settings);
  return { ...checked, optimized: sizes && { sizes, flags: offer.flags } };
}

function identityOf({ code, headline, nodes, values, line, column }: ReportedFinding): string {
  return JSON.stringify([code, headline, nodes, values, line, column]);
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
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    printNotes([error.message]);
    return undefined;
  }
  return model.revision === revision ? undefined : [before, sizeOf(model)];
}

function namesSomethingIn(model: Model, entry: string): boolean {
  const [prefix = ""] = entry.split(":", 1);
  const pattern = codeEntries.has(prefix) ? entry.slice(prefix.length + 1) : entry;
  const items = allGraphs(model).flatMap((graph) => [...graph.nodes, ...valuesDefinedIn(graph)]);
  return items.some(({ name }) => matchesPattern(pattern, name));
}

/** A misspelt code is bad usage. A name that these models lack may be meant for others. */
function noteUnmatched(entries: Iterable<string>): void {
  for (const entry of entries) {
    const [prefix = ""] = entry.split(":", 1);
    const meant =
      codeEntries.has(prefix) || !prefix.includes("-") ? undefined : nearest(prefix, codeEntries.keys(), String);
    if (meant !== undefined) throw new UserError(`There is no code ${quoted(prefix)}.${didYouMean(meant)}`);
    printNotes([`--ignore names ${quoted(entry)}, which is no code, and no node or value here.`]);
  }
}
