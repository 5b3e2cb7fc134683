const QUIET_FOR_MS = 1500;

/** Names each step on standard error as it begins, once the work has proved long or is known to be. */
export class Progress {
  expectsLongWork = false;

  readonly step = (what: string): void => {
    const elapsed = performance.now();
    if (this.expectsLongWork || elapsed > QUIET_FOR_MS)
      process.stderr.write(`[${(elapsed / 1000).toFixed(1)} s] ${what}\n`);
  };
}
