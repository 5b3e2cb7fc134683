// V8 collects only while a thread allocates, so an idle worker would keep its garbage. Ending it would also throw away
// its compiled code.
import { getHeapStatistics } from "node:v8";
import { collectGarbage } from "../ir/heap";

const MAX_GARBAGE_BYTES = 20e6;
/** Collecting beside a large document's model takes 0.2 s, so it waits for a pause in typing. */
const PAUSE_MS = 1000;

/** Gives the function to call after each answer. A job leaves little alive, so collecting after it is quick. */
export function collectorFor(purpose: "document" | "job", releaseMemory: () => void): () => void {
  let needed = 0;
  const collect = (): void => {
    releaseMemory();
    if (getHeapStatistics().total_physical_size < needed + MAX_GARBAGE_BYTES) return;
    collectGarbage();
    needed = getHeapStatistics().total_physical_size;
  };
  if (purpose === "job") return collect;
  const timer = setTimeout(collect, PAUSE_MS).unref();
  return () => void timer.refresh();
}
