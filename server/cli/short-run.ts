import { setFlagsFromString } from "node:v8";

/** V8 complains of a flag that it does not know, so a newer Node gets none. */
const NEWEST_NODE_TRIED = 26;

/** Call this once the command's modules are loaded: Node's own load more slowly after any flag has changed. */
export function tuneForShortRun(): void {
  const major = parseInt(process.versions.node);
  // Node 20 optimizes code so eagerly that a short run spends as long on that as on its work.
  if (major === 20) setFlagsFromString("--interrupt-budget=400000");
  // The young generation reaches its usual limit in one step, and not after ten collections of a model that stays alive.
  if (major <= NEWEST_NODE_TRIED) setFlagsFromString("--semi-space-growth-factor=16");
}
