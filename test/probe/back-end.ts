// A back end is a program that reads one `Question` a line, as JSON, and prints one `Answer` a line.
import { type ChildProcess, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { lab } from "../support/lab";

export interface Data {
  type: string;
  dims: readonly number[];
  /** Booleans are 0 and 1, and what is not finite is `null`. */
  values: readonly (number | null)[];
}

export interface Question {
  /** The model's file. */
  path: string;
  /** The model is run only if these are given. */
  feeds?: Record<string, Data>;
}

export interface Answer {
  /** The names of the nodes that the back end took. They may be decorated, or be those of nodes that the runtime made. */
  accepted?: string[];
  refused?: { name: string; reason?: string }[];
  /** The nodes for which a WebGPU provider has no kernel. It is given even if loading then fails. */
  lacking?: string[];
  /** It is absent for a back end that places node by node. */
  partitions?: number;
  /** How many shaders a WebGPU provider ran. */
  dispatches?: number;
  /** In the order of the graph's outputs. */
  outputs?: Data[];
  /** Why loading or running failed. The placement is given too, if only running did. */
  error?: string;
}

export interface BackEnd {
  /** The program and its arguments. */
  command: string[];
  env?: Record<string, string>;
  /** Answers are cached under this name, so it must change with the back end's version and options. */
  release: string;
  /** How many unrelated nodes each case needs beside it. */
  filler?: number;
  /** Whether it places node by node, and meets most faults only when it runs them. */
  isOfKernels?: boolean;
  /** Cases that are tried beside the generated ones. */
  cases?: readonly string[];
}

export const probeFolder = join(lab, "probe");

interface Pending {
  question: Question;
  seconds: number;
  resolve: (answer: Answer) => void;
  reject: (error: Error) => void;
}

/**
 * Asks a back end, which is started only when the cache lacks an answer, and again after it crashes. Questions may be
 * asked before earlier ones are answered, so that the back end never waits.
 */
export class Oracle {
  private readonly answers = new Map<string, Answer | Promise<Answer>>();
  private readonly file: string;
  private readonly pending: Pending[] = [];
  private child: ChildProcess | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly backEnd: BackEnd,
    private readonly useCache = true,
  ) {
    mkdirSync(probeFolder, { recursive: true });
    this.file = join(probeFolder, `${backEnd.release}.jsonl`);
    const lines = useCache && existsSync(this.file) ? readFileSync(this.file, "utf8").split("\n") : [];
    for (const line of lines.filter((each) => each.endsWith("}]"))) {
      this.answers.set(...(JSON.parse(line) as [string, Answer]));
    }
  }

  /** `content` is the model's bytes, and `pathOf` gives its file when that is needed. */
  async ask(content: Uint8Array, pathOf: () => string, feeds: Question["feeds"], seconds: number): Promise<Answer> {
    const hash = createHash("sha1").update(content);
    const key = hash.update(JSON.stringify(feeds ?? null)).digest("hex");
    if (this.answers.has(key)) return this.answers.get(key);
    const asked = new Promise<Answer>((resolve, reject) => {
      this.pending.push({ question: { path: pathOf(), feeds }, seconds, resolve, reject });
      if (this.child) this.send(this.pending.at(-1));
      else this.start();
      if (this.pending.length === 1) this.watch();
    });
    this.answers.set(key, asked);
    const answer = await asked;
    // A question that timed out may only have met a busy machine.
    const isLasting = !answer.error?.includes("SIGKILL");
    if (this.useCache && isLasting) appendFileSync(this.file, `${JSON.stringify([key, answer])}\n`);
    return answer;
  }

  close() {
    this.pending.length = 0;
    clearTimeout(this.timer);
    this.child?.kill("SIGKILL");
  }

  private start() {
    const [program, ...parameters] = this.backEnd.command;
    const env = { ...process.env, ORT_DISABLE_TELEMETRY: "1", ...this.backEnd.env };
    const child = (this.child = spawn(program, parameters, { env }));
    let log = "";
    child.on("error", ({ message }) => (log += `${message}. Run test/lab/setup.`));
    child.stdin.on("error", ({ message }) => (log += message));
    child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-2000)));
    createInterface(child.stdout).on("line", (line) => this.settle(JSON.parse(line)));
    child.on("close", (_, signal) => {
      this.child = undefined;
      // A crash is the back end's answer to the model, but an ordinary exit is a fault of the adapter.
      if (signal) this.settle({ error: `The process ended with ${signal}.` });
      else for (const { reject } of this.pending.splice(0)) reject(new Error(`${program} ended: ${log}`));
      if (this.pending.length > 0) this.start();
    });
    for (const each of this.pending) this.send(each);
  }

  private send({ question }: Pending) {
    this.child.stdin.write(`${JSON.stringify(question)}\n`);
  }

  private settle(answer: Answer) {
    this.pending.shift()?.resolve(answer);
    this.watch();
  }

  private watch() {
    clearTimeout(this.timer);
    const [first] = this.pending;
    if (first) this.timer = setTimeout(() => this.child?.kill("SIGKILL"), 1000 * first.seconds);
  }
}
