import { printProgress } from "./outcome";

const QUIET_SECONDS = 1.5;
/** A step says after a colon or between parentheses how far it is, and that is worth a line only so often. */
const REPEAT_SECONDS = 10;

/** Names each step on standard error as it begins, once the work has proved long or is known to be. */
export class Progress {
  expectsLongWork = false;
  private last: { readonly step: string; readonly seconds: number } | undefined;

  readonly step = (what: string): void => {
    const seconds = process.uptime();
    if (!this.expectsLongWork && seconds <= QUIET_SECONDS) return;
    const step = what.replace(/: .*| \(.*\)$/, "");
    if (step === this.last?.step && seconds < this.last.seconds + REPEAT_SECONDS) return;
    this.last = { step, seconds };
    printProgress(`[${seconds.toFixed(1)} s] ${what}`);
  };
}
