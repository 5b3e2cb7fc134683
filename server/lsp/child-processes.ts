// Only the thread that started a process can collect its exit status. If that thread ends first, a zombie is left.
import { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";

/** The processes that this worker has started, such as the one that runs models. */
export class ChildProcesses {
  private readonly running = new Set<ChildProcess>();
  private isEnding = false;

  /** `count` is shared with the routing thread, which must know it while this one is busy. */
  constructor(private readonly count: Int32Array) {
    subscribe("child_process", (message) => {
      const child = typeof message === "object" && message && "process" in message && message.process;
      if (child instanceof ChildProcess) this.add(child);
    });
  }

  /** Kills them, and ends this thread once they are gone. */
  endWithThread(): void {
    this.isEnding = true;
    for (const child of this.running) child.kill("SIGKILL");
    this.update();
  }

  private add(child: ChildProcess): void {
    const forget = (): void => {
      this.running.delete(child);
      this.update();
    };
    this.running.add(child.once("exit", forget).once("close", forget));
    this.update();
  }

  private update(): void {
    Atomics.store(this.count, 0, this.running.size);
    if (this.isEnding && this.running.size === 0) process.exit();
  }
}
