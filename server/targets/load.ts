import { UserError } from "../ir/errors";
import { webgpu, webgpuNative } from "./tables/webgpu";
import { Target } from "./target";

const tables = new Map([
  ["webgpu", webgpu],
  ["webgpu-native", webgpuNative],
]);

export const DEFAULT_TARGET = "tensorrt";
export const targetNames: readonly string[] = [...tables.keys()];

/** A built-in target by its name, or a custom one by the path of its JSON file. */
export function loadTarget(nameOrPath: string): Target {
  const table = tables.get(nameOrPath.toLowerCase());
  if (!table) throw new UserError(`There is no target ${nameOrPath}.`);
  return new Target(nameOrPath.toLowerCase(), table());
}
