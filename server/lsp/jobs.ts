import type { CancellationToken, Connection, WorkDoneProgressReporter } from "vscode-languageserver/node";
import type { jobApi } from "./job-api";
import { JobProgress } from "./job-progress";
import { Cancelled, Thread } from "./threads";
import { Turns } from "./turns";

export type JobThread = Thread<typeof jobApi>;

type JobKind = "request" | "search";

/** A job that runs longer gives way to typing and hovers where cores are short. */
const FULL_PRIORITY_MS = 3000;
const IDLE_WORKER_KEPT_MS = 120_000;

/** Gives each long job a worker of its own. One is kept warm between jobs, and cancelling a job ends its worker. */
export class Jobs {
  private idle: { thread: JobThread; timer: NodeJS.Timeout } | undefined;
  /** The searches for offers, of which each open document starts one, never keep the user's own requests waiting. */
  private readonly turns = { request: new Turns(2), search: new Turns(1) };
  private running = 0;

  constructor(
    private readonly connection: Connection,
    private readonly hasLargeText: () => boolean,
  ) {}

  /** Whether a job that started now might need one more worker. */
  get isBusy(): boolean {
    return this.running > 0;
  }

  /** Starts a worker ahead of the first job. */
  warmUp(): void {
    this.release(this.acquire(), "request");
  }

  /**
   * A job without a token cannot be cancelled, as a save must not be. `reporter` is for a request whose client shows
   * the progress itself.
   */
  run<Result>(
    title: string,
    token: CancellationToken | undefined,
    work: (thread: JobThread) => Promise<Result>,
    reporter?: WorkDoneProgressReporter,
  ): Promise<Result> {
    return this.turns.request.take(token, () => this.start("request", title, token, work, reporter));
  }

  /** As `run`, for a job that the user has not asked for. */
  search<Result>(
    title: string,
    token: CancellationToken,
    work: (thread: JobThread) => Promise<Result>,
  ): Promise<Result> {
    return this.turns.search.take(token, () => this.start("search", title, token, work));
  }

  private async start<Result>(
    kind: JobKind,
    title: string,
    token: CancellationToken | undefined,
    work: (thread: JobThread) => Promise<Result>,
    reporter?: WorkDoneProgressReporter,
  ): Promise<Result> {
    if (token?.isCancellationRequested) throw new Cancelled();
    const thread = this.acquire();
    let isRunning = true;
    const cancel = (): void => {
      if (isRunning) thread.end();
    };
    const subscription = token?.onCancellationRequested(cancel);
    const progress = new JobProgress(this.connection, title, token && cancel, reporter);
    thread.onProgress = (message) => progress.report(message);
    // Repeated, because on a busy machine the worker may not have started yet.
    const demotion = setInterval(() => thread.lowerPriority(), FULL_PRIORITY_MS);
    this.running++;
    try {
      return await work(thread);
    } finally {
      this.running--;
      isRunning = false;
      clearInterval(demotion);
      subscription?.dispose();
      thread.onProgress = undefined;
      progress.end();
      this.release(thread, kind);
    }
  }

  private acquire(): JobThread {
    const { idle } = this;
    this.idle = undefined;
    clearTimeout(idle?.timer);
    const isLean = this.hasLargeText();
    if (idle?.thread.isAlive && idle.thread.isLean === isLean) return idle.thread;
    idle?.thread.end();
    return new Thread("job", isLean);
  }

  /** Of two workers, that of the user's last request is kept, since it may hold the run of a preview. */
  private release(thread: JobThread, kind: JobKind): void {
    if (!thread.isAlive || (this.idle && kind === "search")) return thread.end();
    clearTimeout(this.idle?.timer);
    this.idle?.thread.end();
    this.idle = { thread, timer: setTimeout(() => thread.end(), IDLE_WORKER_KEPT_MS) };
  }
}
