import { dataFileFor } from "../formats/save/overflow";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { listed, quoted } from "../ir/wording";
import type { PassSettings } from "../passes/pass";
import { ruleIds } from "../passes/registry";
import { loadTarget } from "../targets/load";
import { printNotes } from "./outcome";

export interface SettingsOptions extends Pick<
  PassSettings,
  "holder" | "target" | "splitByClass" | "budget" | "fences"
> {
  readonly minPartition?: number;
  readonly keep?: readonly string[];
  readonly skip?: readonly string[];
  readonly dim?: Readonly<Record<string, number>>;
}

/** `modelPath` is where the model is, or is to be saved. */
export function settingsOf(options: SettingsOptions, modelPath: string): PassSettings {
  const { keep = [], skip = [], dim = {}, holder, target, minPartition, splitByClass, budget, fences } = options;
  // A mistake here should show at once, and also where no pass would have looked.
  if (target !== undefined) loadTarget(target);
  const unknown = skip.find((id) => !ruleIds.includes(id));
  if (unknown !== undefined) {
    throw new UserError(
      `There is no rule ${quoted(unknown)}. The rules are ${listed(ruleIds.map(quoted), ruleIds.length)}.`,
    );
  }
  return {
    keep,
    skip,
    dims: dim,
    holder,
    target,
    minimumPartition: minPartition,
    splitByClass,
    budget,
    fences,
    dataFile: dataFileFor(modelPath),
    note: (note) => printNotes([note]),
  };
}

/** A misspelt name would protect nothing, and the user would not know. */
export function noteUnknownNames(model: Model, keep: readonly string[]): void {
  if (keep.length === 0) return;
  const names = new Set(
    allGraphs(model).flatMap((graph) => [...graph.nodes, ...valuesDefinedIn(graph)].map(({ name }) => name)),
  );
  printNotes(
    keep
      .filter((name) => !names.has(name))
      .map((name) => `--keep names ${quoted(name)}, which the model does not have.`),
  );
}
