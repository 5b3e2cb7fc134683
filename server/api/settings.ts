import { noSuch } from "../analysis/validity/spelling";
import { dataFileFor } from "../formats/save/overflow";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import { quoted } from "../ir/wording";
import type { ValuesOf } from "../passes/options/option";
import { defaultSettings, type shared } from "../passes/options/shared";
import { ruleIds } from "../passes/registry";
import { type RunSettings, unknownNames } from "../passes/run";
import { loadTarget } from "../targets/load";

/** The flags that have been given, by the names of their options. `targets` has each `--target`, where it may be repeated. */
export type SettingsOptions = Partial<ValuesOf<typeof shared>> & {
  readonly targets?: readonly string[];
  readonly only?: readonly string[];
};

/** `modelPath` is where the model is, or is to be saved. */
export function settingsOf(options: SettingsOptions, modelPath: string): RunSettings {
  const { skip = [], only = [] } = options;
  const targets = options.targets ?? [options.target ?? [], options.otherTargets ?? []].flat();
  // A mistake in a target should show at once, and also where no pass would have looked.
  const [target, ...otherTargets] = new Set(targets.map((name) => loadTarget(name).name));
  const unknown = [...skip, ...only].find((id) => !ruleIds.includes(id));
  if (unknown !== undefined) throw new UserError(noSuch("rule", unknown, ruleIds));
  return { ...defaultSettings, ...options, target, otherTargets, dataFile: dataFileFor(modelPath) };
}

/** One for each target, with the rest as its `otherTargets`; or one with no target, if none was given. */
export function settingsForEachTarget(options: SettingsOptions, modelPath: string): RunSettings[] {
  const settings = settingsOf(options, modelPath);
  const targets = [settings.target, ...settings.otherTargets].filter((target) => target !== undefined);
  if (targets.length === 0 && settings.maxPartitions !== undefined) {
    throw new UserError("--max-partitions needs a target, as in --target coreml.");
  }
  if (targets.length === 0) return [settings];
  return targets.map((target) => ({ ...settings, target, otherTargets: targets.filter((other) => other !== target) }));
}

/** A misspelt name would protect nothing, and the user would not know. */
export function notesOnKeep(model: Model, keep: readonly string[]): string[] {
  return unknownNames(model, keep).map((name) => `--keep names ${quoted(name)}, which the model does not have.`);
}
