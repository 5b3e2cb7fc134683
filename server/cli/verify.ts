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

/**
 * @command verify
 * Both models run as they are saved, first with ONNX Runtime's optimizer off and then with it on. The verdict is Same
 * (status 0), Different (1), or Could not check (2), which is never a pass. A float16 or int8 model never passes the
 * tolerances, so judge it by [a budget](docs/reference/accuracy.md#budgets). With a budget, ports may have changed
 * their float type, and a float16 result runs once more with a GPU's rounding, which gives a warning if it misses.
 *
 * Besides outputs that differ, these make the verdict Different:
 *
 * - A port has another name, position or type, or an input has another dimension or default. The changes that
 *   Graphwright records in the metadata `graphwright.interface` are replayed on the original instead, and samples may
 *   suit either model.
 * - The result has a symbol where the original has a size, and fails at other sizes or mixes the entries of a batch.
 * - The original runs and the result does not, or the result has external data that a runtime refuses.
 * - A quantization node or a random node that an output needs is gone, or a `Conv` or a pool has gained negative pads.
 *
 * These cannot be checked:
 *
 * - An original that the runtime does not load, that accepts none of the inputs, or that gives only NaN or empty
 *   outputs.
 * - A port that is an optional, or a tensor of a type that NumPy lacks. A sequence of tensors is fed as one stacked
 *   array, and a map only if a `DictVectorizer` reads it.
 * - A random node in a function that is called more than once. Other random nodes get the same seed in both models.
 * - A run that crashes the runtime or passes [a limit](docs/reference/limits.md#running).
 *
 * ### Comparing values
 *
 * `--values` gives the error of every value that the models share, by name or by structure. Rounding explains an error
 * down to 200 dB in double, 80 dB in float, 40 dB in float16, and 20 dB where one model is quantized. The first real
 * divergence is the first value below that limit whose error reaches a wrong output. A node's own error is what it adds
 * when it gets the first model's inputs.
 *
 * ### The JSON of verify
 *
 * - `verdict` is `same`, `different` or `unchecked`. `reasons` and `warnings` are sentences, and `divergence` says
 *   where the outputs begin to go wrong.
 * - `runs`, `inputs`, `runtime`, `runtimeVersion`, `budget` and `changes` say what was compared.
 * - `outputs` has each output's `name`, `verdict`, `absoluteError`, `error`, `tolerance` and `mismatch`, and [the
 *   figures](docs/reference/accuracy.md#how-error-is-measured) `sqnr`, `cosine`, `top1` and `equal`. Identical values
 *   have 300 dB, and another shape or a new NaN has -300.
 * - With `--values`, `values` has `name`, `sqnr`, `operator` and `limit` in the order of the first model's nodes, and
 *   where they apply `counterpart`, `equal` and `ownSqnr`. `firstDiverging` is a name or `null`, `errorSources` names
 *   up to ten nodes that add the most error, and `valueRuns` lists the runs.
 */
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
