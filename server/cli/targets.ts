import { loadModel } from "../formats/load";
import { counted } from "../ir/wording";
import {
  compareTargets,
  comparisonRows,
  describeSummary,
  describeSupposed,
  exportParts,
  summarizePartitions,
} from "../passes/partition";
import { requireSoundStructure } from "../passes/run";
import { ExitStatus, printJson, printResult } from "./outcome";
import { settingsOf, type SettingsOptions } from "./settings";
import { table } from "./table";

export interface TargetsOptions extends SettingsOptions {
  readonly format: "text" | "json";
}

export interface ExportOptions extends SettingsOptions {
  readonly output: string;
}

export function targets(path: string, options: TargetsOptions): number {
  const settings = settingsOf(options, path);
  const model = requireSoundStructure(loadModel(path), path);
  const summaries =
    settings.target === undefined ? compareTargets(model, settings) : [summarizePartitions(model, settings)];
  if (options.format === "json") printJson({ targets: summaries });
  else if (settings.target !== undefined) printResult(summaries.map(describeSummary).join());
  else
    printResult(
      [table(comparisonRows(summaries)), ...summaries.slice(0, 1).map(describeSupposed)].join("\n\n").trimEnd(),
    );
  return ExitStatus.done;
}

export function exportPartsOf(path: string, options: ExportOptions): number {
  const settings = settingsOf(options, path);
  const { parts } = exportParts(requireSoundStructure(loadModel(path), path), settings, options.output);
  printResult(`Wrote ${counted(parts.length, "model")} and manifest.json to ${options.output}.`);
  return ExitStatus.done;
}
