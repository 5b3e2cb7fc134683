// Node 20 and 22 optimize code so eagerly that the work on a usual model takes no longer than optimizing its code does.
// Later ones have a compiler that suits a short run. The settings hold for every thread.
import { setFlagsFromString } from "node:v8";

type Setting = readonly [flag: string, forShortRun: number, forLongRun: number];

/** V8 complains of a flag that it does not know, so each Node has its own. */
const settingsByNode = new Map<number, readonly Setting[]>([
  [
    20,
    [
      ["--interrupt-budget", 400_000, 67_584],
      // It also interprets a function for too long before it compiles that in the quick way.
      ["--interrupt-budget-factor-for-feedback-allocation", 1, 1],
    ],
  ],
  [22, [["--invocation-count-for-turbofan", 10_000, 3000]]],
]);
const settings = settingsByNode.get(parseInt(process.versions.node)) ?? [];

/** Call this once the modules are loaded: Node's own load more slowly after any flag has changed. */
export function tuneForShortRun(): void {
  for (const [flag, value] of settings) setFlagsFromString(`${flag}=${value}`);
}

export function tuneForLongRun(): void {
  for (const [flag, , value] of settings) setFlagsFromString(`${flag}=${value}`);
}
