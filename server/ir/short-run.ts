// The V8 of Node 20 and 22 optimizes code so eagerly that this takes as long as the work on a usual model does. Later
// ones have a compiler that suits a short run. The flags hold for every thread, until they are set again.
import { setFlagsFromString } from "node:v8";

interface Flags {
  readonly forShortRun: readonly string[];
  /** These bring V8's own thresholds for optimizing back. */
  readonly forLongRun: readonly string[];
}

/** V8 complains of a flag that it does not know, so each version has its own. */
const flagsByV8 = new Map<string, Flags>([
  [
    "11.3",
    {
      // It also interprets a function for too long before it compiles that in the quick way.
      forShortRun: ["--interrupt-budget=400000", "--interrupt-budget-factor-for-feedback-allocation=1"],
      forLongRun: ["--interrupt-budget=67584"],
    },
  ],
  [
    "12.4",
    { forShortRun: ["--invocation-count-for-turbofan=10000"], forLongRun: ["--invocation-count-for-turbofan=3000"] },
  ],
]);

/** Absent until a command has tuned V8, so the server and a script that uses the API keep their own flags. */
let flags: Flags | undefined;

/** Call this once the modules are loaded: Node's own load more slowly after any flag has changed. */
export function tuneForShortRun(): void {
  flags = flagsByV8.get(process.versions.v8.split(".", 2).join("."));
  for (const flag of flags?.forShortRun ?? []) setFlagsFromString(flag);
}

export function tuneForLongRun(): void {
  for (const flag of flags?.forLongRun ?? []) setFlagsFromString(flag);
}
