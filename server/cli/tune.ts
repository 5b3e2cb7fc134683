import { basename, join, parse } from "node:path";
import { notesOnKeep, settingsOf } from "../api/settings";
import { applyRow, tuningJson } from "../api/tuning";
import { explained } from "../formats/files/file-errors";
import { writeWhole } from "../formats/files/replace";
import { loadModel, loadModelFile } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { tuningMarkdown } from "../ide/tuning-markdown";
import { listed, printable } from "../ir/wording";
import { writeRecipe } from "../passes/recipes/file";
import { editorForPasses } from "../passes/run";
import { tune } from "../passes/tune";
import type { TuneChoices } from "../passes/tune/options";
import type { Tuning } from "../passes/tune/result";
import { barOf, columnsOf, describeMethod, droppedOf, headlineOf, helps } from "../passes/tune/wording";
import type { Interruptibly } from "./interruption";
import { requireOwnFiles } from "./model-files";
import type { RunFlags } from "./options";
import { ExitStatus, printJson, printNotes, printResult } from "./outcome";
import { Progress } from "./progress";
import { table } from "./table";
import { terminal } from "./terminal";

export interface TuneOptions extends Partial<TuneChoices>, RunFlags {
  readonly output: string;
  readonly report?: string;
  readonly saveRecipe?: string;
  readonly format: "text" | "json";
  readonly quiet?: boolean;
}

/**
 * @command tune
 * The command needs `--target`. It simplifies the model, fits it to the target and fuses its attention. From the best
 * of those forms, it tries each lower precision that the target runs well. Every row of the report meets [the
 * budget](docs/reference/accuracy.md#budgets), and the candidates that do not are listed with their reasons. A scheme
 * is dropped without a search if even its best case would gain nothing.
 *
 * - Candidates are timed for `wasm`, for `cpu` with [the native runtime](docs/installing.md#the-native-runtime), and
 *   for WebGPU if the machine also has a GPU. That last case has not been tried on hardware. Where nothing is timed,
 *   fewer partitions and lower precision stand in for speed.
 * - A candidate is recommended only if it is 4% faster or 5% smaller, or if it suits the target better. If none is, the
 *   report says so, the output is the original, and the exit status is 0.
 * - `--prefer` is `speed` by default. Nodes that the target gets wrong count before either speed or size.
 *
 * ### The JSON of tune
 *
 * The fields are those of [`Tuning`](docs/reference/api.md#tuning), with `output`, `fileBytes`, `report` and `notes`.
 */
export async function tuneFile(path: string, options: TuneOptions, interruptibly: Interruptibly): Promise<number> {
  const { output, saveRecipe, format, inputs = [], runtime } = options;
  const report = options.report ?? join(parse(output).dir, `${parse(output).name}.tune.md`);
  const settings = settingsOf(options, output);
  const loaded = loadModelFile(path);
  requireOwnFiles({ recipe: saveRecipe, report }, loaded, output);
  printNotes(notesOnKeep(loaded.model, settings.keep));
  const progress = new Progress();
  const tuning = await tune(loaded.model, {
    settings,
    runtime,
    inputs,
    name: path,
    interruptibly,
    onProgress: progress.step,
  });

  progress.step(`Saving ${output}`);
  const editor = editorForPasses(loaded.model);
  const original = (): typeof loaded.model => loadModel(path);
  await applyRow(editor, tuning.recommended, {
    settings,
    name: path,
    original,
    refusal: `${output} was not written.`,
    interruptibly,
  });
  const { bytes, notes } = interruptibly(() =>
    saveModel(editor.model, output, { origin: { ...loaded, log: editor.log } }),
  );
  if (saveRecipe !== undefined) writeRecipe(saveRecipe, tuning.recommended.recipe);
  const markdown = Buffer.from(tuningMarkdown(tuning, basename(path)));
  explained("write", report, () => writeWhole(report, (sink) => sink.write(markdown)));
  printNotes(notes);
  if (format === "json") printJson({ output, fileBytes: bytes, report, ...tuningJson(tuning), notes });
  else if (!options.quiet) {
    const model = helps(tuning) ? output : `${output} (the original, unchanged)`;
    printResult(describeTuning(tuning, [model, report, ...(saveRecipe === undefined ? [] : [saveRecipe])]));
  }
  return ExitStatus.done;
}

function describeTuning(tuning: Tuning, written: readonly string[]): string {
  const { rows, recommended, basis } = tuning;
  const [columns, dropped] = [columnsOf(tuning), droppedOf(tuning)];
  const cells = [
    ["  Candidate", ...columns.flatMap(({ title, shareOf }) => (shareOf ? [title, ""] : title))],
    ...rows.map((row) => [
      `${row === recommended ? "*" : " "} ${row.title}`,
      ...columns.flatMap(({ textOf, shareOf }) => (shareOf ? [textOf(row), barOf(shareOf(row))] : textOf(row))),
    ]),
  ];
  const sections = [
    terminal.colors.bold(terminal.wrap(headlineOf(tuning))),
    table(cells),
    terminal.wrap(helps(tuning) ? recommended.notes.join("\n") : ""),
    dropped.length > 0 &&
      ["Dropped:", ...dropped.map(({ title, reason }) => terminal.wrap(`${title}: ${reason}`, "  ", 4))].join("\n"),
    terminal.wrap(
      [...describeMethod(tuning), ...(basis.isGenerated ? ["Name samples with --inputs."] : [])].join("\n"),
    ),
    terminal.wrap(`Wrote ${listed(written.map(printable))}.`),
  ];
  return sections.filter(Boolean).join("\n\n");
}
