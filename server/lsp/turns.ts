import { setTimeout as delay } from "node:timers/promises";
import type { CancellationToken } from "vscode-languageserver/node";
import { Cancelled } from "./threads";

/** A turn ends by itself after this long, so a long job or one that hangs delays the next by no more. */
const LONGEST_TURN_MS = 2000;

/** Lets a few jobs start at a time, so that a burst of short ones shares warm workers and does not start one each. */
export class Turns {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  async take<Result>(token: CancellationToken | undefined, work: () => Promise<Result>): Promise<Result> {
    if (token?.isCancellationRequested) throw new Cancelled();
    if (this.free > 0) this.free--;
    else await this.wait(token);
    const result = work();
    void Promise.race([result.catch(() => undefined), delay(LONGEST_TURN_MS)]).then(() => this.passOn());
    return result;
  }

  private passOn(): void {
    const [next] = this.waiting;
    if (next) next();
    else this.free++;
  }

  private wait(token: CancellationToken | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const start = (): void => {
        this.waiting.delete(start);
        resolve();
      };
      this.waiting.add(start);
      token?.onCancellationRequested(() => this.waiting.delete(start) && reject(new Cancelled()));
    });
  }
}
