import { setFlagsFromString } from "node:v8";
import { isMainThread } from "node:worker_threads";

/** A model of this many nodes takes about 30 MB, and its analyses three times as much. */
export const NODES_OF_LARGE_MODEL = 30_000;

/**
 * V8 lets the heap grow to four times what is in use before it collects. That is quickest for a small model, and wastes
 * a gigabyte on a large one. The setting holds for every thread, until the process ends.
 */
export function collectGarbageSooner(): void {
  // The language server holds a model in two workers at once, so it has less to spare.
  setFlagsFromString(`--heap-growing-percent=${isMainThread ? 20 : 10}`);
}
