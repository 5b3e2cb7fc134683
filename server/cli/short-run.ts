import { setFlagsFromString } from "node:v8";

/** Call this once the command's modules are loaded: Node's own load more slowly after any flag has changed. */
export function tuneForShortRun(): void {
  // V8 complains of a flag that it does not know, and later ones have a compiler that suits a short run.
  if (parseInt(process.versions.node) !== 20) return;
  // Node 20 optimizes code so eagerly that a short run spends as long on that as on its work.
  setFlagsFromString("--interrupt-budget=400000");
  // It also interprets a function for too long before it compiles that in the quick way.
  setFlagsFromString("--interrupt-budget-factor-for-feedback-allocation=1");
}
