import { join } from "node:path";
import { type MessagePort, Worker } from "node:worker_threads";
import { messageOf, UserError } from "../ir/errors";

/** Functions whose arguments and results are plain data. */
type Api = Record<string, (...parameters: never[]) => unknown>;

interface Call {
  readonly id: number;
  readonly method: string;
  readonly parameters: never[];
}

type Reply = { readonly id: number; readonly result: unknown } | { readonly id: number; readonly error: string };

/** Room for a whole snapshot, which can then die young at the next edit and not be copied to the old generation. */
const resourceLimits = { maxYoungGenerationSizeMb: 192 };

/** The thread was ended on purpose while it had calls to answer. */
export class Cancelled extends Error {}

/** The worker's side: answers calls one at a time, in their order. */
export function serve(port: MessagePort, api: Api): void {
  const answer = async ({ id, method, parameters }: Call): Promise<void> => {
    try {
      port.postMessage({ id, result: await api[method]?.(...parameters) } satisfies Reply);
    } catch (error) {
      if (!(error instanceof UserError)) console.error(error);
      const prefix = error instanceof UserError ? "" : "Graphwright failed unexpectedly: ";
      port.postMessage({ id, error: prefix + messageOf(error) } satisfies Reply);
    }
  };
  port.on("message", (call: Call) => void answer(call));
}

/** The routing thread's handle on a worker. */
export class Thread<Served extends Api> {
  private readonly worker = new Worker(join(__dirname, "worker.js"), { stdout: true, resourceLimits });
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private failure: Error | undefined;

  constructor() {
    // Standard output may carry the protocol.
    this.worker.stdout.on("data", (chunk: Buffer) => process.stderr.write(chunk));
    this.worker.on("message", (reply: Reply) => {
      const caller = this.pending.get(reply.id);
      this.pending.delete(reply.id);
      if ("error" in reply) caller?.reject(new UserError(reply.error));
      else caller?.resolve(reply.result);
    });
    this.worker.on("error", (error) => this.fail(new UserError(`Graphwright's worker stopped: ${messageOf(error)}`)));
    this.worker.on("exit", () => this.fail(new UserError("Graphwright's worker stopped.")));
  }

  get isAlive(): boolean {
    return this.failure === undefined;
  }

  call<Method extends keyof Served & string>(
    method: Method,
    ...parameters: Parameters<Served[Method]>
  ): Promise<Awaited<ReturnType<Served[Method]>>> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.pending.set(id, { resolve, reject });
      this.worker.postMessage({ id, method, parameters } satisfies Call);
    });
  }

  end(): void {
    this.fail(new Cancelled());
    void this.worker.terminate();
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const caller of this.pending.values()) caller.reject(this.failure);
    this.pending.clear();
  }
}
