// V8 collects only while a thread allocates, so an idle worker would keep its garbage. Ending it would also throw away
// its compiled code. Each function here gives the one that a large text's worker calls after every answer.
import { getHeapStatistics } from "node:v8";
import { collectGarbage } from "../ir/heap";

const MAX_GARBAGE_BYTES = 20e6;
/** Collecting beside a large model takes 0.2 s, so it waits for a pause in typing. */
const PAUSE_MS = 1000;
/** Room for what one keystroke allocates. */
const KEYSTROKE_PERCENT = 50;
/** The next job needs about this much, and would be collected five times on its way there. */
const JOB_HEAP_BYTES = 180e6;

export function collectingInPauses(): () => void {
  const timer = setTimeout(
    ifGrown(() => collectGarbage(KEYSTROKE_PERCENT)),
    PAUSE_MS,
  ).unref();
  return () => void timer.refresh();
}

/** A job leaves little alive, so collecting after it is quick. `release` drops what the worker can do without. */
export function collectingAfterJobs(release: () => void): () => void {
  return ifGrown(() => {
    release();
    collectGarbage();
    const growth = JOB_HEAP_BYTES / getHeapStatistics().used_heap_size - 1;
    if (growth > 1) collectGarbage(100 * growth);
  });
}

function ifGrown(collect: () => void): () => void {
  let needed = 0;
  return () => {
    if (getHeapStatistics().total_physical_size < needed + MAX_GARBAGE_BYTES) return;
    collect();
    needed = getHeapStatistics().total_physical_size;
  };
}
