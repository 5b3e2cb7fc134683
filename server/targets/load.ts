import { UserError } from "../ir/errors";
import { cann } from "./tables/cann";
import { coreml } from "./tables/coreml";
import { nnapi } from "./tables/nnapi";
import { qnn } from "./tables/qnn";
import { tensorrt } from "./tables/tensorrt";
import { webgpu, webgpuNative } from "./tables/webgpu";
import { Target } from "./target";

const tables = new Map([
  ["tensorrt", tensorrt],
  ["coreml", coreml],
  ["qnn", qnn],
  ["nnapi", nnapi],
  ["webgpu", webgpu],
  ["webgpu-native", webgpuNative],
  ["cann", cann],
]);

export const DEFAULT_TARGET = "tensorrt";
export const targetNames: readonly string[] = [...tables.keys()];

/** A built-in target by its name, or a custom one by the path of its JSON file. */
export function loadTarget(nameOrPath: string): Target {
  const table = tables.get(nameOrPath.toLowerCase());
  if (!table) throw new UserError(`There is no target ${nameOrPath}.`);
  return new Target(nameOrPath.toLowerCase(), table());
}
