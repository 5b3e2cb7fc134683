// Documents share a worker. A large or slow one gets its own, so that it never holds up typing in the others.
import type { CancellationToken } from "vscode-languageserver/node";
import type { Inspection } from "../ide/inspection";
import type { DocumentState } from "../ide/snapshot";
import type { documentApi } from "./document-api";
import { Cancelled, isLargeText, type Parcel, type ResultOf, Thread } from "./threads";

type Api = typeof documentApi;

/** Shorter texts share a worker. */
const SMALL_TEXT_LENGTH = 250_000;
/** A document that keeps the shared worker busy for this long is left alone with it, and the others get a new one. */
const SLOW_CALL_MS = 1500;
/** Past this many workers of single documents, idle ones are ended. Their documents are parsed again when needed. */
const MAX_OWN_WORKERS = 3;
const SURPLUS_ENDS_EVERY_MS = 10_000;

/** One version of a document, as its worker has to know it. */
export interface DocumentContent {
  readonly state: DocumentState;
  /** The offers for this version, once they are found. */
  readonly inspection?: Parcel<Inspection> | undefined;
}

interface Call {
  readonly content: DocumentContent;
  readonly token: CancellationToken | undefined;
  readonly send: (thread: Thread<Api>) => Promise<void>;
  readonly reject: (error: unknown) => void;
}

const uriOf = ({ content }: Call): string => content.state.uri;

/** A worker and the calls that wait for it. It is sent one at a time, so its death fails only the one that caused it. */
class Queue {
  private running: Call | undefined;
  private waiting: Call[] = [];
  private thread: Thread<Api> | undefined;
  /** What the worker has of each document. A version is sent when something is asked, and not for each keystroke. */
  private readonly sent = new Map<string, DocumentContent>();

  constructor(
    private readonly isLean: boolean,
    private readonly onSlow?: (queue: Queue, uri: string) => void,
  ) {}

  get isIdle(): boolean {
    return this.running === undefined;
  }

  holds(uri: string): boolean {
    return this.sent.has(uri);
  }

  add(call: Call): void {
    this.waiting.push(call);
    if (this.isIdle) void this.drain();
  }

  /** Makes the worker forget these documents, and gives up the calls that wait for them. */
  release(isLeaving: (uri: string) => boolean): Call[] {
    for (const uri of [...this.sent.keys()].filter(isLeaving)) {
      this.sent.delete(uri);
      // A worker that is dead holds nothing.
      this.thread?.call("close", uri).catch(() => undefined);
    }
    const leaving = this.waiting.filter((call) => isLeaving(uriOf(call)));
    this.waiting = this.waiting.filter((call) => !isLeaving(uriOf(call)));
    return leaving;
  }

  end(): void {
    this.thread?.end();
    for (const call of this.waiting.splice(0)) call.reject(new Cancelled());
  }

  private async drain(): Promise<void> {
    while ((this.running = this.waiting.shift())) await this.run(this.running).catch(this.running.reject);
  }

  private async run(call: Call): Promise<void> {
    if (call.token?.isCancellationRequested) throw new Cancelled();
    if (!this.thread?.isAlive) {
      this.thread = new Thread("document", this.isLean);
      this.sent.clear();
    }
    const [selected, answered] = [this.select(this.thread, call.content), call.send(this.thread)];
    // The clock starts once the worker is up.
    const timer = selected.then(() => setTimeout(() => this.onSlow?.(this, uriOf(call)), SLOW_CALL_MS));
    await Promise.all([timer, answered]).finally(() => timer.then(clearTimeout));
  }

  private select(thread: Thread<Api>, content: DocumentContent): Promise<unknown> {
    const { state, inspection } = content;
    const known = this.sent.get(state.uri);
    this.sent.set(state.uri, content);
    return Promise.all([
      known?.state === state ? thread.call("select", state.uri) : thread.call("update", state),
      inspection && known !== content && thread.call("setInspection", inspection),
    ]);
  }
}

/** Decides which worker answers for which document. */
export class DocumentPool {
  private shared = this.sharedQueue();
  /** By URI, the one that was last used last. */
  private readonly own = new Map<string, Queue>();

  constructor() {
    setInterval(() => this.endSurplus(), SURPLUS_ENDS_EVERY_MS).unref();
  }

  /** The worker of a document, with this version of it. A call whose `token` is cancelled before its turn is dropped. */
  threadFor(content: DocumentContent, token?: CancellationToken): DocumentThread {
    return {
      call: (method, ...parameters) =>
        new Promise((resolve, reject) => {
          const send = (thread: Thread<Api>): Promise<void> => thread.call(method, ...parameters).then(resolve);
          this.queueOf(content.state).add({ content, token, send, reject });
        }),
    };
  }

  close(uri: string): void {
    this.own.get(uri)?.end();
    this.own.delete(uri);
    for (const call of this.shared.release((each) => each === uri)) call.reject(new Cancelled());
  }

  private queueOf({ uri, text }: DocumentState): Queue {
    const known = this.own.get(uri);
    if (!known && text.length < SMALL_TEXT_LENGTH) return this.shared;
    const queue = known ?? new Queue(isLargeText(text));
    this.own.delete(uri);
    this.own.set(uri, queue);
    if (!known) for (const call of this.shared.release((each) => each === uri)) queue.add(call);
    return queue;
  }

  private sharedQueue(): Queue {
    return new Queue(false, (queue, uri) => this.leave(queue, uri));
  }

  /** Leaves the shared worker to the document that it is busy with, or ends it if that has moved or closed. */
  private leave(queue: Queue, uri: string): void {
    if (queue !== this.shared) return;
    this.shared = this.sharedQueue();
    const isWanted = queue.holds(uri);
    for (const call of queue.release((each) => !isWanted || each !== uri)) this.shared.add(call);
    if (isWanted) this.own.set(uri, queue);
    else queue.end();
  }

  private endSurplus(): void {
    for (const [uri, queue] of this.own) {
      if (this.own.size <= MAX_OWN_WORKERS) return;
      if (!queue.isIdle) continue;
      queue.end();
      this.own.delete(uri);
    }
  }
}

export interface DocumentThread {
  call<Method extends keyof Api>(
    method: Method,
    ...parameters: Parameters<Api[Method]>
  ): Promise<ResultOf<Api[Method]>>;
}
