import { extname } from "node:path";
import { denseTensorOf } from "../analysis/dense-tensor";
import { summarize, type TensorSummary } from "../analysis/tensor-summary";
import { checkStructure } from "../analysis/validity/structure";
import { reportFindings } from "../api/findings";
import { notesOnSymbols } from "../api/symbols";
import { isSameFile } from "../formats/files/source-file";
import { loadModelFile } from "../formats/load";
import { UserError } from "../ir/errors";
import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import { counted, listed, quoted } from "../ir/wording";
import { FlatModel } from "../measure/flat-model";
import { diagnose } from "../measure/values/findings";
import { chooseValues, type NamedValues } from "../measure/values/names";
import { type ModelRun, runModel } from "../measure/values/run";
import { sampleFiles } from "../runtime/samples/read";
import { numpyTypeOf, writeNpy, writeNpz } from "../runtime/write-numpy";
import { filesOf } from "./model-files";
import type { RunFlags } from "./options";
import { ExitStatus, printJson, printNotes, printResult } from "./outcome";
import { Progress } from "./progress";
import { runJson, runText } from "./run-report";
import { terminal } from "./terminal";

export interface RunCommandOptions extends RunFlags {
  readonly values?: readonly string[];
  readonly output?: string;
  readonly sample?: number;
  readonly dims?: Readonly<Record<string, number>>;
  readonly requireFinite?: boolean;
  readonly format: "text" | "json";
}

/**
 * @command run
 * The runtime's optimizer is off, so that every value exists. The graph runs in parts of about 50 MB, so a large model
 * needs little memory, and a float16 model's last digits can differ from those of a whole run. If a node fails, the
 * command exits with 1 and still shows the values before that node.
 *
 * - The first NaN or infinity is reported at the node that makes it, with the ranges of its inputs. The infinities of
 *   an attention mask are no fault, but the NaNs of a row that is masked entirely are.
 * - Inside an `If`, the command sees the branch that was taken. Inside a `Loop` or `Scan`, it sees the first iteration,
 *   or the one among the first 2,000 in which a failure or a NaN begins. Inner sequences and maps are not shown.
 * - NumPy lacks some types, so `-o` writes bfloat16 and narrower floats as float32, and integers of 4 and 2 bits as
 *   8-bit ones.
 *
 * ### The JSON of run
 *
 * `values` maps each name to its `type`, `shape`, `min`, `max`, `mean`, `nans`, `infinities` and `zeros`. The range and
 * the mean are those of the finite elements. `firstNonFinite` is a name or `null`, and `findings` is as for `check`.
 * `runtime`, `runtimeVersion`, `inputs` and `sample` say what ran.
 */
export async function runFile(path: string, options: RunCommandOptions): Promise<number> {
  const { values: names = [], output, format } = options;
  const file = loadModelFile(path);
  const [fault] = checkStructure(file.model);
  if (fault) throw new UserError(`${path} is not a valid model, so it cannot run. ${fault.message}`);
  printNotes(notesOnSymbols(file.model, options.dims));
  const flat = new FlatModel(file.model);
  const chosen = chooseValues(flat, names);
  if (output !== undefined) {
    checkOutput(output, chosen, [...filesOf(file).map((each) => each.path), ...sampleFiles(options.inputs ?? [])]);
  }

  const candidates = [...chosen.values()].flat();
  // A weight can be had from a model that does not run, and from one that would take long to.
  const needsRun =
    names.length === 0 ||
    names.includes("all") ||
    candidates.some((value) => !value.initializer || (value.isInput && options.inputs));
  const keeps = new Set(output === undefined ? [] : candidates);
  const run = needsRun ? await runModel(flat, { ...options, keeps, onProgress: new Progress().step }) : undefined;
  const summaries = pick(chosen, (value) => (run ? run.trace.summaryOf(value) : summaryOfWeight(value)));
  const diagnosis = run && diagnose(run);
  if (!names.includes("all")) noteMissing(chosen, summaries, run);
  if (output !== undefined)
    write(
      output,
      pick(chosen, (value) => (run ? run.trace.tensorOf(value) : denseTensorOf(value))),
      summaries,
    );

  const findings = reportFindings(path, file, diagnosis?.findings ?? []);
  const report = { run, summaries, findings, diagnosis };
  if (format === "json") printJson(runJson(report));
  else printResult(runText(terminal, report));
  const fails = run?.trace.failure !== undefined || (options.requireFinite === true && findings.length > 0);
  return fails ? ExitStatus.found : ExitStatus.done;
}

function summaryOfWeight(value: Value): TensorSummary | undefined {
  const tensor = denseTensorOf(value);
  if (tensor?.problem !== undefined)
    throw new UserError(`The weight ${quoted(value.name)} cannot be read. ${tensor.problem}`);
  return tensor && summarize(tensor);
}

/** What `of` gives for each name, from the first of its values that has anything. */
function pick<Result>(chosen: NamedValues, of: (value: Value) => Result | undefined): Map<string, Result> {
  const picked = new Map<string, Result>();
  for (const [name, values] of chosen) {
    const result = values.map(of).find((each) => each !== undefined);
    if (result !== undefined) picked.set(name, result);
  }
  return picked;
}

const isNpy = (path: string): boolean => extname(path).toLowerCase() === ".npy";

function checkOutput(output: string, chosen: NamedValues, sources: readonly string[]): void {
  if (sources.some((source) => isSameFile(source, output)))
    throw new UserError(`The values need a file other than ${output}, which the run reads.`);
  if (!/\.np[yz]$/i.test(output))
    throw new UserError(`The values go into an .npz or an .npy file, which ${output} is not.`);
  if (isNpy(output) && chosen.size !== 1)
    throw new UserError(
      `An .npy file holds one array, and not ${chosen.size}. Name one with --values, or write an .npz file.`,
    );
}

function noteMissing(
  chosen: NamedValues,
  summaries: ReadonlyMap<string, TensorSummary>,
  run: ModelRun | undefined,
): void {
  const missing = [...chosen.keys()].filter((name) => !summaries.has(name)).map(quoted);
  if (missing.length === 0 || run?.trace.failure) return;
  printNotes([
    `The run gives nothing for ${listed(missing)}. It has no values of a branch that is not taken, and no inner sequences or maps.`,
  ]);
}

function write(
  output: string,
  tensors: ReadonlyMap<string, Tensor>,
  summaries: ReadonlyMap<string, TensorSummary>,
): void {
  const [first] = tensors.values();
  if (!first) return printNotes([`There is no value to write to ${output}.`]);
  if (isNpy(output)) writeNpy(output, first);
  else writeNpz(output, tensors);
  const widened = [...summaries].flatMap(([name, { type }]) => {
    const written = numpyTypeOf(tensors.get(name)?.elementType ?? type);
    return written === type ? [] : `${type} as ${written}`;
  });
  const types = widened.length > 0 ? ` NumPy lacks some types, so it has ${listed([...new Set(widened)])}.` : "";
  printNotes([`Wrote ${counted(tensors.size, "array")} to ${output}.${types}`]);
}
