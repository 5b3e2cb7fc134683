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

/**
 * @command targets
 * The command judges each node by [the target's table](docs/reference/targets.md), and groups the accepted nodes into
 * partitions as the runtime would. With `--target`, it ends with what the target runs well and the code that creates a
 * session.
 *
 * | Verdict | Meaning |
 * |---|---|
 * | Accepted | Every condition holds. Where closed code has the last word, the node is only expected to be accepted. |
 * | Refused | A condition fails, so the node falls back to the CPU. |
 * | Fails, or computed wrongly | The target takes the node and then fails or computes something else. It counts as refused. |
 * | Cannot tell | A condition needs a type, a shape or a value that cannot be inferred. The node is planned for the CPU. |
 * | Free | The runtime removes the node before it partitions, as it does a constant or an `Identity`. |
 *
 * A call of a local function is judged by its body. An `If`, `Loop` or `Scan` is taken only with its bodies, except on
 * WebGPU and CUDA. `qnn` and `nnapi` accept or refuse a DQ-op-Q unit as a whole. Graphwright folds more shape
 * arithmetic than ONNX Runtime may, so simplify a model before you ship it.
 *
 * A blocker is one cause of refusal. The command carries out each blocker's fix on a copy and partitions that again, so
 * the stated gain is what the fix gives. A blocker without a fix shows what would follow if the target took its nodes.
 * Nodes that go wrong come first, and then the largest gains in multiply-adds and partitions. The bytes that cross are
 * those of tensors that pass between parts, at [the default sizes](docs/reference/commands.md#default-sizes).
 *
 * ### The JSON of targets
 *
 * `targets` has one entry for each target, with these fields.
 *
 * - `target` has `name`, `title`, `version`, `needs`, `checked`, `precisions`, `fusedOperators` and `session`, as in [a
 *   custom target](docs/reference/custom-targets.md).
 * - `partitions` counts the partitions, and `parts` lists them with the stretches on the CPU.
 * - `onAccelerator`, `total` and `share` have `nodes` and `multiplyAdds`. `crossing` has `tensors` and `bytes`, and
 *   `supposed` has the sizes that they rest on.
 * - `verdicts` counts the nodes by verdict, and `harmful` counts those that fail or differ.
 * - `blockers` has each blocker's `cause`, `effect`, `nodes`, the outcome `ifFixed`, and any `fix` with its `flags` for
 *   `optimize`. `fixedWith` is the cause of an earlier blocker with the same fix.
 */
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

/**
 * @command export-parts
 * The command writes `partition_N.onnx`, `cpu_N.onnx` and `manifest.json`, for `tensorrt` unless you name a target.
 * Either all files appear or none, and a folder without a manifest is incomplete. Each part has its own copy of the
 * weights that it reads. The export is refused if the element type of a tensor between two parts is unknown.
 *
 * The manifest has `format` (`graphwright-parts`), `version` (1), `target`, `inputs`, `outputs` and `parts`. A part has
 * `name`, `file`, `device` (`accelerator` or `cpu`), `inputs` and `outputs`, and a `class` if classes are kept apart. A
 * port has `name`, `type` and `shape`, where `null` is unknown, and an input with a default is `optional`. A tensor has
 * one name throughout, so this runs the parts:
 *
 * ```python
 * tensors = dict(inputs)
 * for part in manifest["parts"]:
 *     session = onnxruntime.InferenceSession(folder / part["file"])
 *     names = [output["name"] for output in part["outputs"]]
 *     feed = {each["name"]: tensors[each["name"]] for each in part["inputs"] if each["name"] in tensors}
 *     tensors.update(zip(names, session.run(names, feed)))
 * ```
 */
export function exportPartsOf(path: string, options: ExportOptions): number {
  const settings = settingsOf(options, path);
  const { parts } = exportParts(requireSoundStructure(loadModel(path), path), settings, options.output);
  printResult(`Wrote ${counted(parts.length, "model")} and manifest.json to ${options.output}.`);
  return ExitStatus.done;
}
