import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { type MessagePort, parentPort, Worker, workerData } from "node:worker_threads";
import { messageOf, UserError } from "../ir/errors";
import { ChildProcesses } from "./child-processes";
import { collectingAfterJobs, collectingInPauses } from "./idle-memory";
import { lowerPriorityOf, systemThreadId } from "./priority";

/** Functions whose arguments and results are plain data. */
type Api = Record<string, (...parameters: never[]) => unknown>;

/** A result that goes on to another worker. As bytes, it costs the routing thread nothing however many objects it has. */
export interface Parcel<Content> {
  readonly parcel: Uint8Array;
  /** Never present. It only carries the type. */
  readonly content?: Content;
}

export type ResultOf<Method extends Api[string]> = Awaited<ReturnType<Method>>;
type OrParcels<List extends unknown[]> = { [Index in keyof List]: List[Index] | Parcel<List[Index]> };

interface Call {
  readonly id: number;
  readonly method: string;
  readonly parameters: readonly unknown[];
  readonly wantsParcel: boolean;
}

type Reply = { readonly id: number; readonly result: unknown } | { readonly id: number; readonly error: string };

interface ProgressMessage {
  readonly progress: string;
}

/** What the routing thread must know of a worker that is too busy to answer. Each is one number in shared memory. */
type SharedState = Record<"childCount" | "systemId", Int32Array>;

type Purpose = "document" | "job";

interface WorkerData {
  readonly shared: SharedState;
  readonly isLean: boolean;
  readonly purpose: Purpose;
}

const sharedNumber = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

/** Work on a large graph makes much garbage. Elsewhere a larger young generation would take memory and save no time. */
const YOUNG_MB = { usual: 12, large: { document: 24, job: 48 } };
const LARGE_TEXT_LENGTH = 4_000_000;

/** Its model takes 40 MB or more, and any work on it takes seconds. */
export const isLargeText = ({ length }: string): boolean => length > LARGE_TEXT_LENGTH;

/** How long a worker that is busy may take to end its child processes. */
const LAST_WORK_MS = 30_000;

/** The thread was ended on purpose while it had calls to answer. */
export class Cancelled extends Error {}

/** The worker's side: answers calls one at a time, in their order. `releaseMemory` drops what an idle, lean one can do without. */
export function serve(port: MessagePort, api: Api, releaseMemory: () => void): void {
  const { shared, isLean, purpose } = workerData as WorkerData;
  const children = new ChildProcesses(shared.childCount);
  const systemId = systemThreadId();
  Atomics.store(shared.systemId, 0, systemId ?? 0);
  // Any work on a large document takes seconds, so it gives way to typing in the others from the start.
  if (isLean && systemId !== undefined) lowerPriorityOf(systemId);
  const tidy = !isLean ? undefined : purpose === "job" ? collectingAfterJobs(releaseMemory) : collectingInPauses();
  const answer = async ({ id, method, parameters, wantsParcel }: Call): Promise<void> => {
    try {
      const result: unknown = await api[method]?.(...(parameters.map(unwrapped) as never[]));
      port.postMessage({ id, result: wantsParcel ? { parcel: serialize(result) } : result } satisfies Reply);
    } catch (error) {
      if (!(error instanceof UserError)) console.error(error);
      const prefix = error instanceof UserError ? "" : "Graphwright failed unexpectedly: ";
      port.postMessage({ id, error: prefix + messageOf(error) } satisfies Reply);
    }
    tidy?.();
  };
  port.on("message", (call: Call | "end") => (call === "end" ? children.endWithThread() : void answer(call)));
}

/** Tells the routing thread what this worker is doing. The message arrives even while the worker stays busy. */
export function reportProgress(progress: string): void {
  parentPort?.postMessage({ progress } satisfies ProgressMessage);
}

function unwrapped(parameter: unknown): unknown {
  const bytes = typeof parameter === "object" && parameter && "parcel" in parameter && parameter.parcel;
  return bytes instanceof Uint8Array ? deserialize(bytes) : parameter;
}

/** The routing thread's handle on a worker. */
export class Thread<Served extends Api> {
  /** Receives what the worker passes to `reportProgress`. */
  onProgress: ((message: string) => void) | undefined;
  private readonly shared: SharedState = { childCount: sharedNumber(), systemId: sharedNumber() };
  private readonly worker: Worker;
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private failure: Error | undefined;

  constructor(
    purpose: Purpose,
    /** Whether it is for a large text. */
    readonly isLean = false,
  ) {
    this.worker = new Worker(join(__dirname, "worker.js"), {
      stdout: true,
      resourceLimits: { maxYoungGenerationSizeMb: isLean ? YOUNG_MB.large[purpose] : YOUNG_MB.usual },
      workerData: { shared: this.shared, isLean, purpose } satisfies WorkerData,
    });
    // Standard output may carry the protocol.
    this.worker.stdout.on("data", (chunk: Buffer) => process.stderr.write(chunk));
    this.worker.on("message", (reply: Reply | ProgressMessage) => {
      if ("progress" in reply) return this.onProgress?.(reply.progress);
      const caller = this.pending.get(reply.id);
      this.pending.delete(reply.id);
      if ("error" in reply) caller?.reject(new UserError(reply.error));
      else caller?.resolve(reply.result);
    });
    this.worker.on("error", (error) => this.fail(new UserError(describeDeath(error))));
    this.worker.on("exit", () => this.fail(new UserError("Graphwright's worker stopped.")));
  }

  get isAlive(): boolean {
    return this.failure === undefined;
  }

  call<Method extends keyof Served & string>(
    method: Method,
    ...parameters: OrParcels<Parameters<Served[Method]>>
  ): Promise<ResultOf<Served[Method]>> {
    return this.send(method, parameters, false);
  }

  callForParcel<Method extends keyof Served & string>(
    method: Method,
    ...parameters: Parameters<Served[Method]>
  ): Promise<Parcel<ResultOf<Served[Method]>>> {
    return this.send(method, parameters, true);
  }

  lowerPriority(): void {
    const systemId = Atomics.load(this.shared.systemId, 0);
    if (this.isAlive && systemId !== 0) lowerPriorityOf(systemId);
  }

  end(): void {
    this.fail(new Cancelled());
    const terminate = (): void => void this.worker.terminate();
    if (Atomics.load(this.shared.childCount, 0) === 0) return terminate();
    this.worker.postMessage("end");
    setTimeout(terminate, LAST_WORK_MS);
  }

  private send<Result>(method: string, parameters: readonly unknown[], wantsParcel: boolean): Promise<Result> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.pending.set(id, { resolve, reject });
      this.worker.postMessage({ id, method, parameters, wantsParcel } satisfies Call);
    });
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const caller of this.pending.values()) caller.reject(this.failure);
    this.pending.clear();
  }
}

function describeDeath(error: Error): string {
  if (!("code" in error) || error.code !== "ERR_WORKER_OUT_OF_MEMORY")
    return `Graphwright's worker stopped: ${messageOf(error)}`;
  return "Graphwright's worker ran out of memory.";
}
