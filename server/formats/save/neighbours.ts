import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { allTensors } from "../../ir/walk";
import { trainingDataFiles } from "../binary/kept-fields";
import { ModelTag } from "../binary/tags";
import { asLocation, normalLocation } from "../files/data-folder";
import { isTemporary } from "../files/replace";
import { SourceFile, stampAt, versionAt } from "../files/source-file";
import { formatOf } from "../format";
import { type ModelFile, readModelFile } from "../load";

/** The model at `path`, unless there is none or it cannot be read. */
export function readIfModel(path: string): ModelFile | undefined {
  try {
    return readModelFile(path, true);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function isReadable(file: ModelFile | undefined): boolean {
  return file !== undefined && !file.parsed?.problems.some(({ code }) => code === "syntax-error");
}

export function dataFilesOf(model: Model): Set<string> {
  const locations = allTensors(model).flatMap(({ external }) => external?.location ?? []);
  return new Set([...locations, ...trainingDataFiles(model)].map(normalLocation));
}

/** `model.onnx.data`, `model.onnx_data` and `model.data` are named after `model.onnx`. `model_fp16.data` is not. */
export function isNamedAfter(location: string, modelPath: string): boolean {
  const name = asLocation(modelPath);
  return location.startsWith(name) || location.startsWith(`${basename(name, extname(name))}.`);
}

/** The versions of the data files that the model at `modelPath` refers to. */
function dataVersionsOf(model: Model, modelPath: string): Set<string | undefined> {
  // Files are compared, and not their names, which may differ in letter case or lead through a link.
  return new Set([...dataFilesOf(model)].map((location) => versionAt(resolve(dirname(modelPath), location))));
}

export function hasModelEnding(path: string): boolean {
  return formatOf(path) === "text" || [".onnx", ".onnxjson"].includes(extname(path).toLowerCase());
}

/** Protobuf writes fields in order. Without this test, a long list of labels can parse for a minute. */
function beginsLikeModel(path: string): boolean {
  try {
    return SourceFile.open(path).read(0, 1)[0] === ModelTag.irVersion;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

/**
 * For each of these data files, another model that may need it: one in the folder, or the one at `originPath`, which
 * the save was made from. A copy such as `model.onnx.bak` is a model too, whatever its ending. A model that cannot be
 * read may need any of them, unless `isCertain` is asked for.
 */
export function otherUsers(
  modelPath: string,
  locations: ReadonlySet<string>,
  originPath: string | undefined,
  { isCertain = false } = {},
): Map<string, string> {
  const users = new Map<string, string>();
  if (locations.size === 0) return users;
  const folder = dirname(modelPath);
  const names = readdirSync(folder).filter(
    (name) => name !== basename(modelPath) && !locations.has(name) && !isTemporary(name),
  );
  if (originPath !== undefined && realpathSync(dirname(originPath)) !== realpathSync(folder)) names.push(originPath);
  for (const name of names) {
    const path = resolve(folder, name);
    if (!stampAt(path)?.size || !(hasModelEnding(name) || formatOf(name) !== "binary" || beginsLikeModel(path)))
      continue;
    const neighbour = readIfModel(path);
    // Most JSON and textproto files are something else, and those have no IR version.
    const isMeantAsModel = hasModelEnding(name) || (neighbour?.model.irVersion ?? 0) > 0;
    const needed = neighbour && dataVersionsOf(neighbour.model, path);
    for (const location of locations) {
      const isNeeded = needed?.has(versionAt(resolve(folder, location))) ?? false;
      if (isNeeded || (!isCertain && isMeantAsModel && !isReadable(neighbour))) users.set(location, name);
    }
  }
  return users;
}
