// Only Linux lets Node give one thread a priority of its own. Elsewhere, the call would slow the whole server.
import { readlinkSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import { ignoringFileErrors } from "../formats/files/file-errors";

/** Gives a thread about a third of the share of the others, so that it still gets on where the machine is busy. */
const NICENESS_STEP = 5;

/** The id by which Linux knows the calling thread. */
export function systemThreadId(): number | undefined {
  let link = "";
  ignoringFileErrors(() => void (link = readlinkSync("/proc/thread-self")));
  const [processId, , threadId] = link.split("/").map(Number);
  // In a sandbox, /proc may count in another namespace than we do.
  return processId === process.pid ? threadId : undefined;
}

/** This is for good, since raising a priority takes privileges. */
export function lowerPriorityOf(threadId: number): void {
  const priority = Math.min(getPriority() + NICENESS_STEP, constants.priority.PRIORITY_LOW);
  ignoringFileErrors(() => setPriority(threadId, priority));
}
