// What the runner's process does on request. Parameters and results cross by structured cloning.
import { type FileRange, SourceFile } from "../formats/files/source-file";
import type { Engine } from "./engine";
import type { Load, RunRequest } from "./messages";
import { runAndObserve } from "./observations";
import { runAndSummarize } from "./summaries";
import { timeRuns } from "./timing";

/** Cloning has kept only the fields of the file. */
const readRange = ({ file: { path, stamp }, offset, length }: FileRange): Uint8Array =>
  new SourceFile(path, stamp).read(offset, length);

export const calls = {
  version: (engine: Engine) => engine.version,
  /** External data for the next `load` in WebAssembly. */
  weights: (engine: Engine, { path, data }: { path: string; data: Uint8Array | FileRange }) =>
    engine.addWeights(path, "file" in data ? readRange(data) : data),
  /** Replaces the model that was loaded before. */
  load: (engine: Engine, load: Load) => engine.load(load),
  run: (engine: Engine, request: RunRequest) => engine.run(request),
  runAndSummarize,
  runAndObserve,
  time: timeRuns,
  /** What all the process's threads have used so far. */
  cpuUsage: () => process.cpuUsage(),
  endTrace: (engine: Engine) => engine.endTrace(),
};

export type CallName = keyof typeof calls;
export type ParameterOf<Name extends CallName> = Parameters<(typeof calls)[Name]>[1];
export type ResultOf<Name extends CallName> = Awaited<ReturnType<(typeof calls)[Name]>>;
