import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, parse } from "node:path";
import { likelyMeant, noSuch } from "../analysis/validity/spelling";
import { Mistake, withJsonFile } from "../formats/json-file";
import { UserError } from "../ir/errors";
import { printable, quoted } from "../ir/wording";
import { readDefinition } from "./custom/read";
import type { TargetDefinition } from "./definition";
import { cann } from "./tables/cann";
import { coreml } from "./tables/coreml";
import { cpu, wasm } from "./tables/cpu";
import { cuda } from "./tables/cuda";
import { nnapi } from "./tables/nnapi";
import { openvino } from "./tables/openvino";
import { qnn } from "./tables/qnn";
import { tensorrt } from "./tables/tensorrt";
import { webgpu, webgpuNative } from "./tables/webgpu";
import { Target } from "./target";

/** Each table is a function, so that it costs nothing until it is used. */
const tables = new Map(
  Object.entries({
    tensorrt,
    coreml,
    qnn,
    nnapi,
    webgpu,
    "webgpu-native": webgpuNative,
    cann,
    cuda,
    openvino,
    cpu,
    wasm,
  }),
);
const loaded = new Map<string, Target>();

/** The limit on a custom target's file, which is many times the size of any built-in table. */
const MAX_TARGET_BYTES = 4 << 20;

/** The target of the editor, and of the passes that need one, until the user chooses another. */
export const DEFAULT_TARGET = "tensorrt";
export const targetNames: readonly string[] = [...tables.keys()];

function builtIn(spelling: string): Target | undefined {
  const name = spelling.trim().toLowerCase();
  const table = tables.get(name);
  if (!table) return undefined;
  const target = loaded.get(name) ?? new Target(name, table());
  loaded.set(name, target);
  return target;
}

const within = (folder: string, path: string): string => (isAbsolute(path) ? path : join(folder, path));

function describeMissing(nameOrPath: string, path: string): string {
  const isPath = /[/\\.]/.test(nameOrPath);
  const missing = isPath ? `The file ${quoted(path)} does not exist. ` : "";
  const custom = likelyMeant(nameOrPath, targetNames) ? "" : " A custom target goes by the path of its JSON file.";
  return missing + noSuch("target", nameOrPath, targetNames) + custom;
}

/** `extenders` are the real paths of the files that led here. */
function readCustom(path: string, extenders: readonly string[]): TargetDefinition {
  return withJsonFile(path, "target", MAX_TARGET_BYTES, (json) =>
    readDefinition(json, printable(parse(path).name), (name, at) => {
      const base = builtIn(name);
      if (base) return base.definition;
      const basePath = within(dirname(path), name);
      if (name === "" || !existsSync(basePath)) throw new Mistake(at, describeMissing(name, basePath));
      const chain = [...extenders, realpathSync(path)];
      if (chain.includes(realpathSync(basePath))) throw new Mistake(at, `${quoted(name)} extends this very file.`);
      return readCustom(basePath, chain);
    }),
  );
}

/**
 * A built-in target by its name in any letter case, or a custom one by the path of its JSON file, which is read anew
 * each time. A relative path starts from `folder`.
 */
export function loadTarget(nameOrPath: string, folder = "."): Target {
  const target = builtIn(nameOrPath);
  if (target) return target;
  const path = within(folder, nameOrPath);
  if (nameOrPath === "" || !existsSync(path)) throw new UserError(describeMissing(nameOrPath, path));
  return new Target(nameOrPath, readCustom(path, []));
}
