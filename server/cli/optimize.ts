import { rangeOf } from "../formats/binary/varint-content";
import { loadModelFile, type ModelFile } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { allTensors } from "../ir/walk";
import { defaultPipeline, passNamed } from "../passes/registry";
import { editorForPasses } from "../passes/run";
import { settingsOf, type SettingsOptions } from "./options";
import { ExitStatus, printNotes, printResult } from "./outcome";
import { beforeAndAfter, tallyOf } from "./tally";

export interface OptimizeOptions extends SettingsOptions {
  readonly output: string;
  readonly passes?: readonly string[];
}

export function optimize(path: string, options: OptimizeOptions): number {
  const pipeline = options.passes?.map(passNamed) ?? defaultPipeline;
  const settings = settingsOf(options);
  const loaded = loadModelFile(path);
  const { model } = loaded;
  const [before, bytesBefore] = [tallyOf(model), bytesOnDisk(loaded)];

  const editor = editorForPasses(model, path);
  for (const pass of pipeline) pass.apply(editor, "all", settings);

  const { bytes, notes } = saveModel(model, options.output, { origin: { ...loaded, log: editor.log } });
  printNotes(notes);
  printResult(beforeAndAfter(before, tallyOf(model), [bytesBefore, bytes]));
  return ExitStatus.done;
}

function bytesOnDisk({ file, model }: ModelFile): number {
  const files = new Set([file, ...[...allTensors(model)].flatMap(({ content }) => rangeOf(content)?.file ?? [])]);
  return [...files].reduce((sum, { size }) => sum + size, 0);
}
