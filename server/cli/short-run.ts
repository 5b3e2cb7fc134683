import { setFlagsFromString } from "node:v8";

/**
 * Node 20 optimizes code so eagerly that a short run spends as long on that as on its work. Later versions have no such
 * flag. Call this once the command's modules are loaded: Node's own load more slowly after any flag has changed.
 */
export function tuneForShortRun(): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=400000");
}
