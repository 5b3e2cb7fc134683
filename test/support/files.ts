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

/** Runs the built command. */
export function graphwright(...parameters: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [resolve("dist/graphwright.js"), ...parameters], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  return { status, stdout, stderr };
}
