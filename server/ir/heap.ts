import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** A model of this many nodes takes about 30 MB, and its analyses three times as much. */
export const NODES_OF_LARGE_MODEL = 30_000;

/**
 * V8 lets the heap grow to four times what is in use before it collects. That is quickest for a small model, and wastes
 * a gigabyte on a large one. The setting holds for every thread, until the process ends.
 */
export function collectGarbageSooner(): void {
  setFlagsFromString("--heap-growing-percent=20");
}

/** Collects this thread's garbage now. V8 has `gc` only in the contexts that are made after its flag is set. */
export function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc()");
}
