import { notesOnSymbols } from "../api/symbols";
import { loadModelFile } from "../formats/load";
import type { Budget } from "../measure/verify/report";
import { describeReport, type Verdict, verify } from "../measure/verify/verify";
import { onDevice } from "../passes/float16/on-device";
import type { RunFlags } from "./options";
import { ExitStatus, printJson, printNotes, printResult } from "./outcome";
import { Progress } from "./progress";
import { terminal } from "./terminal";

export interface VerifyOptions extends RunFlags, Budget {
  readonly values?: boolean;
  readonly rename?: Readonly<Record<string, string>>;
  readonly dims?: Readonly<Record<string, number>>;
  readonly exact?: boolean;
  readonly format: "text" | "json";
}

export const statusOfVerdict: Record<Verdict, number> = {
  same: ExitStatus.done,
  different: ExitStatus.found,
  unchecked: ExitStatus.failed,
};

export async function verifyFiles(
  before: string,
  after: string,
  { format, ...options }: VerifyOptions,
): Promise<number> {
  const original = loadModelFile(before);
  printNotes(notesOnSymbols(original.model, options.dims));
  const report = await verify(original, loadModelFile(after), {
    ...options,
    onDevice,
    onProgress: new Progress().step,
  });
  if (format === "json") printJson(report);
  else printResult(terminal.wrap(describeReport(report)));
  return statusOfVerdict[report.verdict];
}
