import { loadModelFile } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { ExitStatus, printNotes } from "./outcome";

/**
 * @command convert
 * [Files](docs/reference/files.md#formats) says what each format keeps. The command prints a note for whatever it has
 * to drop.
 */
export function convert(from: string, to: string): number {
  const origin = loadModelFile(from);
  printNotes(saveModel(origin.model, to, { origin }).notes);
  return ExitStatus.done;
}
