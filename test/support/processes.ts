import { readdirSync, readFileSync } from "node:fs";

/** Processes are read from /proc, so tests that look at them run only on Linux. */
export const seesProcesses = process.platform === "linux";

function describeProcess(pid: number) {
  try {
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]);
    return [{ pid, parent, command: readFileSync(`/proc/${pid}/cmdline`, "utf8") }];
  } catch {
    // It has ended in the meantime.
    return [];
  }
}

/** Zombies are among them, and have no command. */
export function childrenOf(parent: number) {
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger).flatMap(describeProcess);
  return all.filter((each) => each.parent === parent);
}
