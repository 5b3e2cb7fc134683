import { readdirSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { allTensors } from "../../ir/walk";
import { trainingDataFiles } from "../binary/kept-fields";
import { normalLocation } from "../files/data-folder";
import { isTemporary } from "../files/replace";
import { stampAt, versionKey } from "../files/source-file";
import { formatOf, type ModelFile, readModelFile } from "../load";

/** The model at `path`, unless there is none or it cannot be read. */
export function readIfModel(path: string): ModelFile | undefined {
  try {
    return readModelFile(path, true);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function dataFilesOf(model: Model): Set<string> {
  const locations = [...allTensors(model)].flatMap(({ external }) => external?.location ?? []);
  return new Set([...locations, ...trainingDataFiles(model)].map(normalLocation));
}

/** `model.onnx.data`, `model.onnx_data` and `model.data` are named after `model.onnx`. `model_fp16.data` is not. */
export function isNamedAfter(location: string, modelPath: string): boolean {
  const name = basename(modelPath);
  return location.startsWith(name) || location.startsWith(`${basename(name, extname(name))}.`);
}

/**
 * For each of these data files, another model in the folder that may need it.
 * A copy such as `model.onnx.bak` is a model too, so every file is tried.
 */
export function otherUsers(modelPath: string, locations: ReadonlySet<string>): Map<string, string> {
  const users = new Map<string, string>();
  if (locations.size === 0) return users;
  const folder = dirname(modelPath);
  const versionAt = (name: string): string | undefined => {
    const stamp = stampAt(resolve(folder, name));
    return stamp && versionKey(stamp);
  };
  for (const name of readdirSync(folder)) {
    if (name === basename(modelPath) || locations.has(name) || isTemporary(name)) continue;
    const path = join(folder, name);
    if (!stampAt(path)?.size) continue;
    const neighbour = readIfModel(path);
    const looksLikeModel = formatOf(name) === "text" || extname(name).toLowerCase() === ".onnx";
    const isUnreadable = neighbour?.parsed?.problems.some(({ code }) => code === "syntax-error") ?? !neighbour;
    // Files are compared, and not their names, which may differ in letter case or lead through a link.
    const needed = new Set([...(neighbour ? dataFilesOf(neighbour.model) : [])].map(versionAt));
    for (const location of locations) {
      if ((looksLikeModel && isUnreadable) || needed.has(versionAt(location))) users.set(location, name);
    }
  }
  return users;
}
