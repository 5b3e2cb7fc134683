import { type RecipeFlags, recipeFor } from "../api/recipe";
import { notesOnBudget, reportOf, sizeReport, type Tally, tallyOf, wantsVerification } from "../api/run-report";
import { notesOnKeep, settingsOf, type SettingsOptions } from "../api/settings";
import { loadModel, loadModelFile } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { UserError } from "../ir/errors";
import { tuneForShortRun } from "../ir/short-run";
import { printable } from "../ir/wording";
import { verifyAsSaved } from "../measure/verify/as-saved";
import type { Budget } from "../measure/verify/report";
import { describeReport } from "../measure/verify/verify";
import { onDevice } from "../passes/float16/on-device";
import type { Pass } from "../passes/pass";
import { writeRecipe } from "../passes/recipes/file";
import { editorForPasses, runRecipe } from "../passes/run";
import { accountOf } from "./account";
import { describeAccuracy, describeTrade } from "./accuracy-report";
import type { Interruptibly } from "./interruption";
import type { RunFlags } from "./options";
import { filesOf, requireOwnFiles } from "./model-files";
import { ExitStatus, printError, printJson, printNotes, printResult } from "./outcome";
import { Progress } from "./progress";
import { beforeAndAfter, describeShrinking } from "./tally";
import { describeFit, describeLeft } from "./target-report";
import { terminal } from "./terminal";
import { statusOfVerdict } from "./verify";

/** A model with more nodes or bytes than these takes seconds, so its progress is shown from the start. */
const [MANY_NODES, MANY_BYTES] = [20_000, 500e6];

export interface OptimizeOptions extends SettingsOptions, RecipeFlags, RunFlags, Budget {
  readonly output: string;
  readonly saveRecipe?: string;
  readonly format: "text" | "json";
  readonly quiet?: boolean;
  readonly verify?: boolean;
}

/**
 * @command optimize
 * Without `--passes` or `--recipe`, the command runs [the default
 * recipe](docs/reference/recipes.md#the-default-recipe). With `--target`, it also [fits the
 * model](docs/reference/passes.md#fit) to that target at its own opset, and a repeated `--target` makes the model suit
 * them all. It overwrites its input only if `-o` names it.
 *
 * A flag such as `--fix-dim` or `--rename` runs its pass in the order of [the list of
 * passes](docs/reference/passes.md), unless `--passes` gives it a place. So each of those flags names ports and axes as
 * the input has them.
 *
 * `--verify` saves the result to a hidden folder, runs both models, and writes the output only if they agree. If no
 * pass may change a bit, every bit must agree, and a pass with a budget is judged by that budget. `--inputs` implies
 * `--verify`, unless such a pass has just measured on those samples.
 *
 * ### The JSON of optimize
 *
 * - `output` is the result's path, and `notes` has what the passes and the save had to say.
 * - `before` and `after` have `nodes`, `initializers`, `tensorBytes`, `fileBytes`, and `operators` with their counts.
 *   `after` is `null` if `--verify` or a missed budget held the result back.
 * - `passes` has `pass`, `changes`, `notes` and `figures` for each time that a pass ran.
 * - `verification` is the report of `verify`, if you gave `--verify`.
 * - `accuracy` is there if a pass has a budget. Its fields follow.
 *
 * | Field of `accuracy` | Meaning |
 * |---|---|
 * | `sqnr`, `cosine`, `top1` | The lowest figures of any output. `top1` is there if the budget bears on it. |
 * | `budget`, `met` | `minSqnr`, `minTop1` and the `scores` that it holds for, and whether the result meets them. |
 * | `measured` | `now`, `by the recipe`, or `another model` if the figures are not this result's. |
 * | `worstSample`, `outputs` | The worst sample's `name` and `sqnr`, and each output's figures and margins. |
 * | `inputs`, `samples` | `samples` or `generated`, and how many were `fitted`, `judged` and `heldOut`. |
 * | `runtime`, `runtimeVersion`, `notes` | What ran, and what to know about the figures. |
 * | `levels` | The number of nodes at each precision. |
 * | `reasons` | `node`, `operator`, `level`, `harm`, `code` and `message` for each node that has a reason. |
 * | `candidates` | By rising cost: the figures, the share of nodes `kept`, `bytes`, the estimated `time`, and `chosen`. |
 */
export async function optimize(
  path: string,
  options: OptimizeOptions,
  flagged: readonly Pass[],
  interruptibly: Interruptibly,
): Promise<number> {
  tuneForShortRun();
  const { output, saveRecipe, format, inputs, runtime } = options;
  const settings = settingsOf(options, output);
  const recipe = recipeFor(options, settings, flagged);
  const progress = new Progress();
  const loaded = loadModelFile(path);
  const { model } = loaded;
  const files = filesOf(loaded);
  const [before, bytesBefore] = [tallyOf(model), files.reduce((sum, { size }) => sum + size, 0)];
  requireOwnFiles({ recipe: saveRecipe }, loaded, output);
  progress.expectsLongWork = before.nodes > MANY_NODES || bytesBefore > MANY_BYTES;
  printNotes(notesOnKeep(model, settings.keep));

  const [editor, { revision }] = [editorForPasses(model), model];
  const run = await runRecipe(editor, recipe, {
    settings: { ...settings, runs: { runtime, inputs: inputs ?? [] } },
    name: path,
    original: () => loadModel(path),
    refusal: `${output} was not written.`,
    interruptibly,
    onProgress: progress.step,
    allowsMiss: true,
  });
  const { measured } = run;
  const isMissed = measured?.accuracy.isMet === false;
  // The notes tell of a result, and after a miss there is none.
  if (!isMissed) printNotes([...run.notes, ...notesOnBudget(run, options)]);

  const origin = { ...loaded, log: editor.log };
  const verify = (): ReturnType<typeof verifyAsSaved> => {
    const { minSqnr, minTop1 } = options;
    const how = { minSqnr, minTop1, ...run.comparison, origin, inputs, runtime, onDevice, onProgress: progress.step };
    return verifyAsSaved(loadModelFile(path), model, output, how);
  };
  const verification = wantsVerification(run, options) && !isMissed ? await interruptibly(verify) : undefined;
  const { accuracy, ...done } = reportOf(run);
  const report = { output, accuracy, before: jsonOf(before, bytesBefore), ...done, verification };
  if (isMissed && format === "json") printJson({ ...report, after: null, notes: run.notes });
  run.requireBudgetMet();
  if (verification && verification.verdict !== "same") {
    if (format === "json") printJson({ ...report, after: null, notes: run.notes });
    else printResult(terminal.wrap(describeReport(verification)));
    printError(new UserError(`${output} was not written. ${verification.reasons[0] ?? ""}`));
    return statusOfVerdict[verification.verdict];
  }

  progress.step(`Saving ${output}`);
  const { bytes, notes } = interruptibly(() => saveModel(model, output, { origin }));
  if (saveRecipe !== undefined) writeRecipe(saveRecipe, run.replay);
  printNotes(notes);
  const after = tallyOf(model);
  if (format === "json") printJson({ ...report, after: jsonOf(after, bytes), notes: [...run.notes, ...notes] });
  else if (!options.quiet) {
    const shrinking = measured
      ? describeTrade(measured.accuracy, bytesBefore, bytes)
      : describeShrinking(before, after);
    const change = shrinking ? `: ${shrinking}` : model.revision === revision ? ", with nothing to change" : "";
    const [agreement, ...evidence] = verification ? describeReport(verification).split("\n") : [];
    const wrote = `Wrote ${printable(output)}${change}.`;
    const verdict = (measured ? [wrote] : [agreement, wrote]).filter(Boolean).join(" ");
    const table = beforeAndAfter(before, after, [bytesBefore, bytes]);
    const sections = [
      terminal.colors.bold(terminal.wrap(verdict)),
      ...(measured ? describeAccuracy(measured.accuracy) : []),
      ...run.targetReports.map((each) => describeFit(each)),
      accountOf(editor, run),
      table,
      terminal.wrap([...(measured && agreement ? [agreement] : []), ...evidence].join("\n")),
      ...run.targetReports.map((each) => describeLeft(each)),
    ];
    printResult(sections.filter(Boolean).join("\n\n"));
  }
  return ExitStatus.done;
}

function jsonOf(tally: Tally, fileBytes: number): object {
  const { operators, ...totals } = sizeReport(tally);
  return { ...totals, fileBytes, operators };
}
