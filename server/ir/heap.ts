import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { tuneForLongRun } from "./short-run";

/** A model of this many nodes takes about 30 MB, and its analyses three times as much. */
const NODES_OF_LARGE_MODEL = 30_000;

const GROWTH_PERCENT = 20;

/** A reader calls this for each node, with the count so far. */
export function tuneIfLarge(nodeCount: number): void {
  if (nodeCount !== NODES_OF_LARGE_MODEL) return;
  collectGarbageSooner();
  tuneForLongRun();
}

/**
 * V8 lets the heap grow to four times what is in use before it collects. That is quickest for a small model, and wastes
 * a gigabyte on a large one. The setting holds for every thread, until the process ends.
 */
function collectGarbageSooner(): void {
  setGrowth(GROWTH_PERCENT);
}

/**
 * Collects this thread's garbage now, and next when its heap has grown by this share. From then on,
 * `collectGarbageSooner` holds. V8 has `gc` only in the contexts that are made after its flag is set.
 */
export function collectGarbage(growthPercent = GROWTH_PERCENT): void {
  setFlagsFromString("--expose-gc");
  setGrowth(growthPercent);
  runInNewContext("gc()");
  collectGarbageSooner();
}

function setGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${Math.round(percent)}`);
}
