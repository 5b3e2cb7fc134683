import { loadModelFile } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { printView } from "../formats/view/print-view";
import { ExitStatus, printNotes, printResult } from "./outcome";

export function print(path: string): number {
  printResult(printView(loadModelFile(path)));
  return ExitStatus.done;
}

export function convert(from: string, to: string): number {
  const origin = loadModelFile(from);
  printNotes(saveModel(origin.model, to, { origin }).notes);
  return ExitStatus.done;
}
