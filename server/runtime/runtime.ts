import { type ChildProcess, fork } from "node:child_process";
import { Socket } from "node:net";
import { basename, join } from "node:path";
import { peerDependencies } from "../../package.json";
import { UserError } from "../ir/errors";
import { counted, printable } from "../ir/wording";
import type { CallName, ParameterOf, ResultOf } from "./calls";
import type { RuntimeChoice, RuntimeInfo, RuntimeName } from "./choice";
import type { Cause, Reply } from "./messages";
import { WeightFiles } from "./weight-files";

export const DEFAULT_TIMEOUT_SECONDS = 120;
const LONGEST_MESSAGE = 400;
/** The package's install script only downloads CUDA libraries, which no run here needs. */
export const HOW_TO_INSTALL =
  `Install it beside Graphwright with \`npm install --ignore-scripts onnxruntime-node@${peerDependencies["onnxruntime-node"].slice(1)}\`, ` +
  "adding `-g` if Graphwright is global. In VS Code, install the extension's build for your platform.";

/** Why the runtime did not load or run a model. */
export class RunFailure extends Error {
  constructor(
    override readonly cause: Cause,
    message: string,
  ) {
    super(message);
  }
}

export interface Limits {
  readonly timeoutSeconds: number;
  readonly signal: AbortSignal | undefined;
}

/** ONNX Runtime in a process of its own, which starts on demand, and again after a crash. */
export class Runtime {
  /** Identifies the model that the process holds. Whoever loads one sets this. */
  loaded: object | undefined;
  private child: ChildProcess | undefined;
  private ownFiles: WeightFiles | undefined;
  private info: RuntimeInfo | undefined;

  /** Only a caller that asks for it gets native code. Without `threads`, see `Start`. */
  constructor(
    readonly choice: RuntimeChoice = "wasm",
    private readonly threads?: number,
  ) {}

  /** They last as long as the present process. */
  get files(): WeightFiles {
    return (this.ownFiles ??= new WeightFiles());
  }

  /** Settles which runtime runs. Rejects with a `UserError` if the native one was chosen and does not load. */
  async identify(signal?: AbortSignal): Promise<RuntimeInfo> {
    const start = async (name: RuntimeName): Promise<RuntimeInfo> => {
      const limits = { timeoutSeconds: DEFAULT_TIMEOUT_SECONDS, signal };
      return { name, version: await this.send(name, "version", undefined, limits) };
    };
    if (!this.info && this.choice !== "wasm") {
      const native = await attempt(start("native"));
      if (!(native instanceof RunFailure)) this.info = native;
      else this.stop();
      if (native instanceof RunFailure && this.choice === "native") throw nativeUnavailable(native);
    }
    return (this.info ??= await start("wasm"));
  }

  /** Runs one of `calls` in the process. Rejects with a `RunFailure`, or with the signal's reason. */
  async call<Name extends CallName>(name: Name, parameter: ParameterOf<Name>, limits: Limits): Promise<ResultOf<Name>> {
    return this.send((await this.identify(limits.signal)).name, name, parameter, limits);
  }

  stop(): void {
    const { child, ownFiles } = this;
    // Windows deletes no file that a process still maps, so we stay until it is gone.
    if (child?.kill("SIGKILL") && ownFiles) child.once("exit", ownFiles.remove).ref();
    else ownFiles?.remove();
    this.child = this.ownFiles = this.loaded = undefined;
  }

  private async send<Name extends CallName>(
    runtime: RuntimeName,
    name: Name,
    parameter: ParameterOf<Name>,
    limits: Limits,
  ): Promise<ResultOf<Name>> {
    limits.signal?.throwIfAborted();
    // Loading may include the start of the process, so a short limit is for runs only.
    const isLoading = name === "load" || name === "weights";
    const timeoutSeconds = Math.max(limits.timeoutSeconds, isLoading ? DEFAULT_TIMEOUT_SECONDS : 0);
    const request = { name, parameter, start: { name: runtime, threads: this.threads } };
    const reply = await exchange<ResultOf<Name>>((this.child ??= this.start()), request, { ...limits, timeoutSeconds });
    if ("result" in reply) return reply.result;
    if (reply.cause !== "refused") this.stop();
    limits.signal?.throwIfAborted();
    throw new RunFailure(reply.cause, explain(runtime, reply.cause, reply.message));
  }

  private start(): ChildProcess {
    const child = fork(runnerPath(), {
      execArgv: [],
      env: { ...process.env, ELECTRON_RUN_AS_NODE: "1", ORT_DISABLE_TELEMETRY: "1" },
      serialization: "advanced",
      stdio: ["pipe", "ignore", "ignore", "ipc"],
    });
    const forget = (): void => {
      if (this.child === child) this.stop();
    };
    child.on("exit", forget).on("error", forget);
    // An idle runtime does not keep us alive. During a request, its timer does.
    child.unref();
    child.channel?.unref();
    if (child.stdin instanceof Socket) child.stdin.unref();
    return child;
  }
}

/** Gives `work` a runtime, and ends its process afterwards. A runtime that is passed in is left running. */
export async function withRuntime<Result>(
  given: Runtime | RuntimeChoice | undefined,
  work: (runtime: Runtime) => Promise<Result>,
): Promise<Result> {
  const runtime = given instanceof Runtime ? given : new Runtime(given);
  try {
    return await work(runtime);
  } finally {
    if (runtime !== given) runtime.stop();
  }
}

/** The result of `work`, or the runtime's failure. Any other error goes on. */
export async function attempt<T>(work: Promise<T>): Promise<T | RunFailure> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof RunFailure) return error;
    throw error;
  }
}

function nativeUnavailable({ message }: RunFailure): UserError {
  if (message.startsWith("Cannot find module 'onnxruntime-node'")) {
    return new UserError(`Native ONNX Runtime is not installed. ${HOW_TO_INSTALL}`);
  }
  const platform = `${process.platform}-${process.arch}`;
  const why = message.startsWith("Cannot find module") ? `It has no build for ${platform}` : message;
  return new UserError(`Native ONNX Runtime is installed, but does not load. ${why}. Choose the runtime \`wasm\`.`);
}

/** The runner lies beside the bundle that this file is part of. Tests run this file from its source. */
function runnerPath(): string {
  const isSource = basename(__filename) === "runtime.ts";
  return join(__dirname, isSource ? "../../dist" : "", "runner.js");
}

function exchange<Result>(
  child: ChildProcess,
  request: object,
  { timeoutSeconds, signal }: Limits,
): Promise<Reply<Result>> {
  return new Promise((resolve) => {
    const settle = (reply: Reply<Result>): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
      child.off("message", settle).off("exit", exited).off("error", failed);
      resolve(reply);
    };
    const giveUp = (): void => settle({ cause: "timeout", message: counted(timeoutSeconds, "second") });
    const failed = ({ message }: Error): void => settle({ cause: "crash", message });
    const exited = (code: number | null, signalName: string | null): void =>
      settle({ cause: "crash", message: `its process ended with ${signalName ?? `status ${code ?? 0}`}` });
    const timer = setTimeout(giveUp, 1000 * timeoutSeconds);
    signal?.addEventListener("abort", giveUp);
    child.on("message", settle).on("exit", exited).on("error", failed);
    child.send(request);
  });
}

function explain(runtime: RuntimeName, cause: Cause, message: string): string {
  switch (cause) {
    case "timeout":
      return `it did not finish in ${message}`;
    case "memory":
      return `the runtime ran out of memory${runtime === "wasm" ? ", of which it has 4 GB in WebAssembly" : ""}`;
    case "too large":
      return "its results take more than 2 GB, which the runtime cannot hand back at once";
    case "crash":
      return `the ${runtime === "native" ? "native " : ""}runtime crashed (${tidy(message)})`;
    case "refused":
      return tidy(message);
  }
}

/** The runtime's message, without its error code and the places in its own source. */
function tidy(message: string): string {
  const text = message
    .replace(/^.*?ERROR_MESSAGE: |^Load model from .*? failed:/s, "")
    .replace(
      /\S+\.(?:cc|h|cpp):\d+ (?:[^()]{0,200}::[^()]{1,200}\((?:[^()]|\([^()]*\))*\)(?: const)?(?: \[[^\]]*\])? )?/g,
      "",
    )
    .replace("Non-zero status code returned while running", "in the")
    .replace(/\. Name:'(.*?)' Status Message:/g, (_, name: string) => (name ? ` ${name},` : ","))
    .replace(/\s+/g, " ")
    .replace(/[. ]+$/, "");
  return printable(text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text);
}
