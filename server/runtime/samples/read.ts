// Finds the samples behind the paths that the user names.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { explained } from "../../formats/files/file-errors";
import { unlessUserError, UserError } from "../../ir/errors";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Declaration } from "../../ir/value";
import { listed, printable } from "../../ir/wording";
import { inputsOf } from "../inputs";
import type { Values } from "../messages";
import { readNpyFiles, readNpz, readTestData } from "./arrays";
import { batchesIn, labelOfRows, rowsOf } from "./batches";
import { fitSample, type Inputs } from "./fit";

/** One set of inputs. */
export interface Sample {
  /** Such as "000.npz", or for generated inputs "batch=2, sequence=3". */
  readonly label: string;
  /** Reads the files anew, so that many samples need not fit in memory. Throws a `UserError` if they do not suit. */
  readonly read: () => Values;
}

interface Source {
  /** The file or the folder, or a list of loose files. */
  readonly path: string;
  readonly name: string;
  readonly files: readonly string[];
  readonly arrays: (inputs: readonly Declaration[]) => Values;
}

const isNpy = (path: string): boolean => /\.npy$/i.test(path);
const isNpz = (path: string): boolean => /\.npz$/i.test(path);
const isTestInput = (path: string): boolean => /^input_\d+\.pb$/i.test(basename(path));
const isFolder = (path: string): boolean => explained("read", path, () => statSync(path)).isDirectory();

/**
 * Each path is an `.npz` file, an `.npy` file that is named after an input, or a folder. A folder holds `.npz` files, or
 * is one sample of `.npy` or `input_N.pb` files, or holds such folders. A sample that holds several of the batches
 * that `fix-dim` has set is cut into those.
 */
export function readSamples(paths: readonly string[], model: Model, inputs: Inputs): Sample[] {
  const declared = inputsOf(model);
  const sources = sourcesOf([...new Set(paths)]);
  const namesakes = groupBy(sources, ({ name }) => name);
  // The parts of one file are mostly read in a row, so the last file is kept.
  let last: { source: Source; arrays: Values } | undefined;
  const wholeOf = (source: Source): Values =>
    (last = last?.source === source ? last : { source, arrays: source.arrays(declared) }).arrays;

  return sources.flatMap((source) => {
    const { path, name, arrays } = source;
    const label = printable(namesakes.get(name)?.length === 1 ? name : path);
    const fitted = (values: Values): Values => fitSample(values, path, declared, inputs);
    const batches = inputs.wereFixed ? unlessUserError(() => batchesIn(wholeOf(source), inputs)) : undefined;
    if (!batches) return { label, read: () => fitted(arrays(declared)) };
    const { rows, batch } = batches;
    return Array.from({ length: rows / batch }, (_, part) => {
      const [start, end] = [part * batch, (part + 1) * batch];
      return { label: labelOfRows(label, start, end), read: () => fitted(rowsOf(wholeOf(source), start, end, rows)) };
    });
  });
}

/** The files that `readSamples` reads for these paths. */
export function sampleFiles(paths: readonly string[]): string[] {
  return sourcesOf(paths).flatMap(({ files }) => files);
}

function sourcesOf(paths: readonly string[]): Source[] {
  const isLoose = (path: string): boolean => isNpy(path) || isTestInput(path);
  const others = paths.filter((path) => !isLoose(path));
  const loose = paths.filter(isLoose);
  // Files of one name from several folders are several samples.
  const isOneSample = new Set(loose.map((path) => basename(path))).size === loose.length;
  const groups = isOneSample ? [loose] : [...groupBy(loose, dirname).values()];
  return [
    ...others.flatMap((path) => (isFolder(path) ? sourcesIn(path) : archive(path))),
    ...groups.flatMap((files) => arrayFiles(files, listed(files), listed(files.map((path) => basename(path))))),
  ];
}

function sourcesIn(folder: string): Source[] {
  const entries = entriesOf(folder);
  const own = [...entries.filter(isNpz).map(archive), ...arrayFiles(entries, folder, basename(folder))];
  const sources =
    own.length > 0
      ? own
      : entries.filter(isFolder).flatMap((inner) => arrayFiles(entriesOf(inner), inner, basename(inner)));
  if (sources.length > 0) return sources;
  throw new UserError(
    `${folder} holds no samples. It should have .npz files, .npy files named after the inputs, or test_data_set_N folders.`,
  );
}

function archive(path: string): Source {
  return { path, name: basename(path), files: [path], arrays: () => readNpz(path) };
}

/** The one sample that the files make together, if any. */
function arrayFiles(files: readonly string[], path: string, name: string): Source[] {
  const [numpy, protos] = [files.filter(isNpy), files.filter(isTestInput)];
  if (protos.length > 0) return [{ path, name, files: protos, arrays: (inputs) => readTestData(protos, inputs) }];
  return numpy.length > 0 ? [{ path, name, files: numpy, arrays: (inputs) => readNpyFiles(numpy, inputs) }] : [];
}

/** Without hidden files, such as the `._x.npz` that macOS leaves. Numbers sort by their value. */
function entriesOf(folder: string): string[] {
  return explained("read", folder, () => readdirSync(folder))
    .filter((name) => !name.startsWith("."))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => join(folder, name));
}
