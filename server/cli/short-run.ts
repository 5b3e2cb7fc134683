import { setFlagsFromString } from "node:v8";

/**
 * Node 20 and 22 optimize code so eagerly that a short run spends as long on that as on its work. Later ones have a
 * compiler that suits a short run. V8 complains of a flag that it does not know, so each Node has its own.
 */
const flagsByNode = new Map([
  // Node 20 also interprets a function for too long before it compiles that in the quick way.
  [20, ["--interrupt-budget=400000", "--interrupt-budget-factor-for-feedback-allocation=1"]],
  [22, ["--invocation-count-for-turbofan=10000"]],
]);

/** Call this once the command's modules are loaded: Node's own load more slowly after any flag has changed. */
export function tuneForShortRun(): void {
  for (const flag of flagsByNode.get(parseInt(process.versions.node)) ?? []) setFlagsFromString(flag);
}
