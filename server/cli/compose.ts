import { settingsOf, type SettingsOptions } from "../api/settings";
import { isSameFile } from "../formats/files/source-file";
import { loadModel, loadModelFile } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { UserError } from "../ir/errors";
import type { Declaration } from "../ir/value";
import { listed, printable, quoted } from "../ir/wording";
import { editorForPasses, runRecipe } from "../passes/run";
import { inputsOf, typeText } from "../runtime/inputs";
import type { Interruptibly } from "./interruption";
import type { RunFlags } from "./options";
import { ExitStatus, printNotes, printResult } from "./outcome";
import { Progress } from "./progress";
import { terminal } from "./terminal";

const MAX_PORTS_SHOWN = 6;

export interface ComposeOptions extends SettingsOptions, RunFlags {
  readonly output: string;
  readonly connect?: Readonly<Record<string, string>>;
  readonly head?: readonly string[];
}

/**
 * @command compose
 * The passes [`compose`](docs/reference/passes.md#compose) and [`add-head`](docs/reference/passes.md#add-head) do the
 * work. `--connect` may name any value of the first model's main graph. If both models have external data, the result
 * gets a data file of its own.
 */
export async function compose(
  first: string,
  second: string | undefined,
  options: ComposeOptions,
  interruptibly: Interruptibly,
): Promise<number> {
  const { output, connect, head, runtime, inputs = [] } = options;
  if (second === undefined && (connect ?? !head))
    throw new UserError("Name a second model, or a head, as in --head softmax.");
  const overwritten = [first, second ?? []].flat().find((path) => isSameFile(path, output));
  if (overwritten !== undefined) throw new UserError(`The joined model needs a name other than ${overwritten}.`);
  const loaded = loadModelFile(first);
  const { model } = loaded;
  const editor = editorForPasses(model);
  const recipe = [
    ...(second === undefined ? [] : [{ pass: "compose", options: { second } }]),
    ...(head ? [{ pass: "add-head" }] : []),
  ];
  const run = await runRecipe(editor, recipe, {
    settings: { ...settingsOf(options, output), runs: { runtime, inputs } },
    name: first,
    original: () => loadModel(first),
    refusal: `${output} was not written.`,
    interruptibly,
    onProgress: new Progress().step,
  });
  printNotes(run.notes);
  printNotes(interruptibly(() => saveModel(model, output, { origin: { ...loaded, log: editor.log } })).notes);
  const described = (ports: readonly Declaration[]): string =>
    listed(
      ports.map(({ value, type }) => `${quoted(value.name)} (${typeText(type)})`),
      MAX_PORTS_SHOWN,
    ) || "nothing";
  printResult(
    terminal.wrap(
      `Wrote ${printable(output)}. It takes ${described(inputsOf(model))}, and gives ${described(model.graph.outputs)}.`,
    ),
  );
  return ExitStatus.done;
}
