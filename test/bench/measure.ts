import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const machine = () => `${cpus().length} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`;

/** A folder that is removed when the benchmark ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "graphwright-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The peak resident memory, in MB, of a running process with all its threads. Linux only. */
export function peakMemoryOf(pid: number) {
  return (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) * 1024) / 1e6;
}

const REPORT_PEAK = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;

/** The wall time and peak memory of the command as a whole process. */
export function timeCommand(...parameters: string[]) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ["--import", REPORT_PEAK, "dist/graphwright.js", ...parameters],
    { encoding: "utf8" },
  );
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(stderr);
  return { seconds, megabytes: (Number(/peak (\d+)/.exec(stderr)![1]) * 1024) / 1e6, stdout };
}
