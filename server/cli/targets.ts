import { settingsForEachTarget, settingsOf, type SettingsOptions } from "../api/settings";
import { loadModel } from "../formats/load";
import { counted, listed, printable } from "../ir/wording";
import {
  compareTargets,
  comparisonRows,
  describeSupposed,
  exportParts,
  type PartitionSummary,
  summarizePartitions,
} from "../passes/partition";
import { CHECKED_COLUMN, describeOutcome } from "../passes/partition/describe";
import { gainBetween } from "../passes/partition/outcome";
import { requireSoundStructure } from "../passes/run";
import { nextCommand, pathArgument } from "./next-command";
import { ExitStatus, printJson, printResult } from "./outcome";
import { table } from "./table";
import { describeSummary } from "./target-report";
import { terminal } from "./terminal";

export interface TargetsOptions extends SettingsOptions {
  readonly format: "text" | "json";
}

export interface ExportOptions extends SettingsOptions {
  readonly output: string;
}

export function targets(path: string, options: TargetsOptions): number {
  const settingsByTarget = settingsForEachTarget(options, path);
  const model = requireSoundStructure(loadModel(path), path);
  const isComparison = options.targets === undefined;
  const summaries = settingsByTarget.flatMap((settings) =>
    isComparison ? compareTargets(model, settings) : summarizePartitions(model, settings),
  );
  if (options.format === "json") printJson({ targets: summaries });
  else if (isComparison) printResult(describeComparison(summaries, path));
  else printResult(summaries.map((summary) => describeSummary(summary, path)).join("\n\n"));
  return ExitStatus.done;
}

/** The targets that take all of the model, the table, and the command for the best of the others. */
function describeComparison(summaries: readonly PartitionSummary[], path: string): string {
  // That the CPU takes a model is no news, unless it does not.
  const notable = summaries.filter(({ target, harmful }) => !target.lacksFallback || harmful.fails > 0);
  const whole = notable.filter(({ share, partitions }) => share.nodes === 1 && partitions === 1);
  const [nearest] = notable.filter((summary) => !whole.includes(summary)).sort((a, b) => gainBetween(a, b));
  const titles = listed(
    whole.map(({ target }) => printable(target.title)),
    whole.length,
  );
  const verdict =
    whole.length > 0 || !nearest
      ? `${titles} ${whole.length > 1 ? "take" : "takes"} the whole model, in one partition.`
      : `No target takes the whole model in one partition. ${describeOutcome(nearest)}`;
  // The same sizes are supposed for every target.
  const notes = terminal.wrap(`${CHECKED_COLUMN} ${summaries[0] ? describeSupposed(summaries[0]) : ""}`);
  const next =
    nearest &&
    nextCommand(terminal, `to see what blocks ${printable(nearest.target.title)}`, [
      "graphwright",
      "targets",
      pathArgument(path),
      "--target",
      nearest.target.name,
    ]);
  return [terminal.colors.bold(terminal.wrap(verdict)), table(comparisonRows(summaries)), notes, next]
    .filter(Boolean)
    .join("\n\n");
}

export function exportPartsOf(path: string, options: ExportOptions): number {
  const settings = settingsOf(options, path);
  const { parts } = exportParts(requireSoundStructure(loadModel(path), path), settings, options.output);
  printResult(`Wrote ${counted(parts.length, "model")} and manifest.json to ${options.output}.`);
  return ExitStatus.done;
}
