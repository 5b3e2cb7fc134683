// The core is synchronous, so a signal's listener runs only when the work is over, or waits for the runtime.
import { accessSync, constants, existsSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { runInThisContext } from "node:vm";
import { explained, ignoringFileErrors } from "../formats/files/file-errors";
import { checkWritable } from "../formats/files/permissions";
import { onCleanUp } from "../formats/files/replace";
import { ExitStatus } from "./outcome";

const STANDARD_ERROR = 2;

/** Runs `work` up to its first wait, so that Ctrl+C breaks into it and ends the process. */
export type Interruptibly = <Result>(work: () => Result) => Result;

type Command = (interruptibly: Interruptibly) => number | Promise<number>;

/**
 * Runs a command that writes `output`, or only temporary files, so that a signal leaves none of those. Ctrl+C breaks into
 * the work. SIGTERM cannot, so it stays fatal while there is nothing to tidy, and waits for a write that has begun.
 *
 * @command graphwright
 * ### Stopping a command
 *
 * Ctrl+C stops a command at once, removes its temporary files, and says whether the output was written. SIGTERM does
 * the same, except that a command that has begun to write finishes first. The shell's status is then 130 or 143.
 *
 * After SIGKILL or a power cut, hidden `*.graphwright-tmp` files may be left, and the next save of the same file
 * removes them. A command whose reader leaves, as `head` does, finishes with its usual status. A command whose standard
 * output goes to a full disk exits with 2, and a model that it has saved by then stays.
 */
export async function writing(output: string | undefined, command: Command): Promise<number> {
  if (output !== undefined) requireWritable(output);
  const original = identityOf(output);
  const cleanUps: (() => void)[] = [];
  const stop = (signal: NodeJS.Signals): never => {
    for (const cleanUp of cleanUps) cleanUp();
    const fate = identityOf(output) === original ? "Nothing was written." : `${output} had been written, and is whole.`;
    ignoringFileErrors(() => writeSync(STANDARD_ERROR, `Stopped by ${signal}. ${fate}\n`));
    // A shell leaves its loop only if the command has died of the signal.
    process.removeAllListeners(signal).kill(process.pid, signal);
    // The first process of a container ignores a signal for which it has no handler, so it has to exit by itself.
    return process.exit(ExitStatus.failed);
  };
  const listenFor = (signal: NodeJS.Signals): void => {
    if (process.listenerCount(signal) === 0) process.on(signal, stop);
  };
  onCleanUp((cleanUp) => {
    cleanUps.push(cleanUp);
    listenFor("SIGTERM");
  });

  const listen = (): void => {
    listenFor("SIGINT");
    listenFor("SIGTERM");
  };
  const interruptibly: Interruptibly = (work) => {
    if (cleanUps.length === 0) process.off("SIGTERM", stop);
    const { result } = untilCtrlC(work) ?? stop("SIGINT");
    // One pass follows another without a turn of the event loop, and a listener would hold a signal back until the last.
    if (cleanUps.length === 0) setImmediate(listen);
    else listen();
    return result;
  };
  const status = await interruptibly(() => command(interruptibly));
  // Signals are read once in each turn of the event loop, and the present turn may be past that point.
  await nextTurn();
  await nextTurn();
  return status;
}

/** Checks ahead that `path` can be written, since the write itself would fail only after all the work. */
export function requireWritable(path: string): void {
  const folder = dirname(path);
  explained("write", path, () => {
    checkWritable(path);
    if (existsSync(folder)) accessSync(folder, constants.W_OK);
  });
}

/** Ctrl+C ends `work` without running its `finally` blocks, and yields nothing. */
function untilCtrlC<Result>(work: () => Result): { result: Result } | undefined {
  let outcome: { result: Result } | undefined;
  // Only a script can be broken into, and a script sees nothing but globals.
  Object.assign(globalThis, { graphwrightCommand: () => (outcome = { result: work() }) });
  try {
    runInThisContext("graphwrightCommand()", { breakOnSigint: true, displayErrors: false });
    return outcome;
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ERR_SCRIPT_EXECUTION_INTERRUPTED")
      return undefined;
    throw error;
  }
}

/** Every write ends in a rename, which gives the path another file. */
function identityOf(path: string | undefined): bigint | undefined {
  return path !== undefined && existsSync(path) ? statSync(path, { bigint: true }).ino : undefined;
}
