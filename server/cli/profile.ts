import { extname } from "node:path";
import { notesOnSymbols } from "../api/symbols";
import { isSameFile } from "../formats/files/source-file";
import { loadModelFile } from "../formats/load";
import { UserError } from "../ir/errors";
import { printable } from "../ir/wording";
import { writeChromeTrace } from "../measure/profile/chrome-trace";
import { type Profile, profileModel } from "../measure/profile/profile";
import { measureSpeedup, type Speedup } from "../measure/profile/speedup";
import type { Conditions, TimingOptions } from "../measure/profile/timing";
import { allModules, byModule, byOperator, type Total } from "../measure/profile/totals";
import { namesOf } from "../measure/profile/wording";
import type { RunFlags } from "./options";
import { ExitStatus, printJson, printNotes, printResult } from "./outcome";
import { describeComparison, describeProfile } from "./profile-report";
import { Progress } from "./progress";

export interface ProfileOptions extends RunFlags {
  readonly dims?: Readonly<Record<string, number>>;
  readonly threads?: number;
  readonly trace?: string;
  readonly format: "text" | "json";
}

/**
 * @command profile
 * The model runs on the CPU with the runtime's optimizer on, on the sample of the median size or on generated inputs.
 * WebAssembly's times do not predict native ones, and neither predicts an accelerator's.
 *
 * The runtime fuses nodes into kernels, and a kernel's time counts at the node that does most of its work. The time of
 * a run is the median of a second's runs without the profiler. A kernel's time is the lower quartile of up to 30 runs
 * with the profiler, which adds about 5 µs to each.
 *
 * Two models run in turns, each in its own process. The speed-up is the median ratio of neighbouring turns, with a 99%
 * interval. Unless all of that interval lies more than 2% from 1, the verdict is "no measurable difference". A busy
 * machine widens the interval.
 *
 * ### The JSON of profile
 *
 * - `milliseconds` is one run, and `kernelMilliseconds` is the sum of its kernels.
 * - `runtime`, `runtimeVersion`, `threads`, `inputs` and `sample` say what ran.
 * - `nodes` has the kernels, slowest first, with `operator`, `milliseconds`, `names`, `calls` and `module`. `names` are
 *   the nodes that the kernel stands for. `conversion` marks a kernel that the runtime added.
 * - `operators` and `modules` have `name` and `milliseconds`.
 * - With a second model, `speedup` is the first model's time over the second's, within `speedupRange`. `verdict` is
 *   `faster`, `slower` or `same`, and `other` has the second model's times.
 */
export async function profile(path: string, otherPath: string | undefined, flags: ProfileOptions): Promise<number> {
  const { inputs, runtime, dims, threads, trace, format } = flags;
  if (threads === 0) throw new UserError("--threads must be 1 or more.");
  const file = loadModelFile(path);
  const otherFile = otherPath === undefined ? undefined : loadModelFile(otherPath);
  if (trace !== undefined) requireTracePath(trace, [path, otherPath ?? path]);
  printNotes(notesOnSymbols(file.model, dims));
  const options: TimingOptions = { inputs, runtime, dims, threads, onProgress: new Progress().step };
  const name = printable(path);

  if (otherPath === undefined || !otherFile) {
    const result = await profileModel(file.model, options, name);
    if (trace !== undefined) writeChromeTrace(trace, [[path, result]]);
    if (format === "json") printJson({ ...conditionsJson(result.conditions), ...profileJson(result) });
    else printResult(describeProfile(result));
    return ExitStatus.done;
  }

  const names = [name, printable(otherPath)] as const;
  const speedup = await measureSpeedup(file, otherFile, { ...options, names });
  const before = await profileModel(file.model, { ...options, feed: speedup.feed }, names[0]);
  const after = await profileModel(otherFile.model, { ...options, feed: speedup.feed }, names[1]);
  if (trace !== undefined) {
    writeChromeTrace(trace, [
      [names[0], before],
      [names[1], after],
    ]);
  }
  if (format === "json") printJson(comparisonJson(speedup, before, after));
  else printResult(describeComparison(speedup, names, [before, after]));
  return ExitStatus.done;
}

/** A model can be a JSON file too, so the ending alone does not protect it. */
function requireTracePath(trace: string, models: readonly string[]): void {
  if (extname(trace).toLowerCase() !== ".json") throw new UserError(`${trace} must end in .json.`);
  if (models.some((model) => isSameFile(model, trace)))
    throw new UserError(`${trace} is the model itself. Give the trace another name.`);
}

function conditionsJson(conditions: Conditions): object {
  const { runtime, threads = null, areGenerated, sample } = conditions;
  const inputs = areGenerated ? "generated" : "samples";
  return { runtime: runtime.name, runtimeVersion: runtime.version, threads, inputs, sample };
}

function profileJson({ milliseconds, kernelMilliseconds, kernels }: Profile): object {
  const totalJson = ({ name, milliseconds }: Total): object => ({ name, milliseconds });
  return {
    milliseconds,
    kernelMilliseconds,
    nodes: kernels.map((kernel) => ({
      names: namesOf(kernel),
      operator: kernel.operator,
      milliseconds: kernel.milliseconds,
      calls: kernel.calls,
      conversion: kernel.isConversion,
      module: kernel.module.join("/"),
    })),
    operators: byOperator(kernels).map(totalJson),
    modules: allModules(byModule(kernels)).map(totalJson),
  };
}

/** The models' times are those of the runs in turns, which the speed-up rests on. */
function comparisonJson(measured: Speedup, before: Profile, after: Profile): object {
  const { speedup, low, high, verdict, milliseconds } = measured;
  return {
    speedup,
    speedupRange: [low, high],
    verdict,
    ...conditionsJson(measured.feed.conditions),
    ...profileJson({ ...before, milliseconds: milliseconds[0] }),
    other: profileJson({ ...after, milliseconds: milliseconds[1] }),
  };
}
