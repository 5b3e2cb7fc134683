import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder that lasts for the present test. Call the result with a name to get a path in it. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "graphwright-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return (name = "") => join(folder, name);
}

/** The command names its steps once it has run for a while, which depends on the machine's load. */
const PROGRESS_LINE = /^\[[\d.]+ s\] .*\n/gm;

/** Runs the built command. */
export function graphwright(...parameters: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [resolve("dist/graphwright.js"), ...parameters], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  return { status, stdout, stderr: stderr.replace(PROGRESS_LINE, "") };
}
