import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder that lasts for the present test. Call the result with a name to get a path in it. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "graphwright-test-")));
  // Windows keeps a folder while a server that outlives the test has a file in it open.
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  return (name = "") => join(folder, name);
}

/** The command names its steps once it has run for a while, which depends on the machine's load. */
export const PROGRESS_LINE = /^\[[\d.]+ s\] .*\n/gm;

const EXECUTABLE = resolve("dist/graphwright.js");

function runCommand(nodeOptions: string[], parameters: string[], env = {}, executable = EXECUTABLE, cwd?: string) {
  const words = [...nodeOptions, executable, ...parameters];
  const options = { encoding: "utf8", maxBuffer: 1 << 28, cwd, env: { ...process.env, ...env } } as const;
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, words, options);
  return { status, signal, stdout, stderr: stderr.replace(PROGRESS_LINE, "") };
}

/** What runs another build of the command, or runs it in another folder. */
export const commandAt =
  ({ executable = EXECUTABLE, cwd = process.cwd() }) =>
  (...parameters: string[]) => {
    const { status, stdout, stderr } = runCommand([], parameters, {}, executable, cwd);
    return { status, stdout, stderr };
  };

/** Runs the built command. */
export const graphwright = commandAt({});

/** Runs the built command with one of the faults of inject-fault.cjs. */
export function withFault(fault: Record<string, string>, parameters: string[]) {
  return runCommand(["--require", resolve("test/formats/inject-fault.cjs")], parameters, { FAULT_STEP: "1", ...fault });
}

/** Windows lets only administrators and developers make symbolic links. */
export const makesLinks = process.platform !== "win32";
