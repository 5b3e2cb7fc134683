// All that the package promises to scripts. The build ships this file as it is, and `index.ts` is checked against it.
import type { CheckSettings, PassName, PassOptions } from "./generated/options";

export type { CheckSettings, PassName, PassOptions };

/**
 * Reads a model in any format that the command reads. Weights stay on disk until something needs them, so load the model
 * again once its file has changed, as by a save in its place.
 */
export function load(path: Path, options?: LoadOptions): Promise<Model>;

/**
 * Writes the model and its data files, all or nothing, in the format that the path's ending names. A model in text keeps
 * its comments through one `edit` or `optimize`. After more, it is printed afresh, and a note says so.
 */
export function save(model: Model, path: Path): Promise<SaveResult>;

/** Lists faults, possible optimizations and the reasons against others, as `graphwright check` does. */
export function check(model: ModelOrPath, options?: CheckSettings): Promise<CheckResult>;

/**
 * Runs passes on a copy of the model, as `graphwright optimize` does, and the same options give the same bytes. It writes
 * no file and prints nothing. Most of the work is synchronous, so in a server call it from a worker thread.
 */
export function optimize(model: ModelOrPath, options?: OptimizeOptions): Promise<OptimizeResult>;

/** Finds the fastest or smallest form of the model for a target, as `graphwright tune` does. It writes no file. */
export function tune(model: ModelOrPath, options: TuneOptions): Promise<TuneResult>;

/** Runs both models on the same inputs, as `graphwright verify` does. A difference is a verdict, and no error. */
export function verify(before: ModelOrPath, after: ModelOrPath, options?: VerifyOptions): Promise<VerifyResult>;

/**
 * Gives a copy of the model with the changes that `change` makes, which must be synchronous. It throws if the copy has a
 * validity error that the model lacks. Whether the copy computes the same is for `verify` to say. Each call copies
 * the graph, so make many changes in one. To remove a node, replace its output by its input.
 */
export function edit(model: Model, change: (editor: Editor) => void): Model;

/** Bad input, a refusal, or a budget that cannot be met. Any other error is a fault of Graphwright's. */
export class UserError extends Error {}

/** A path, or a `file:` URL as an object. */
export type Path = string | { readonly href: string };

export type ModelOrPath = Model | Path;

export interface LoadOptions {
  /** Reads a data file that is a link to anywhere outside the model's folder. */
  readonly followLinks?: boolean | undefined;
}

export interface SaveResult {
  /** Of the model's file and its data files together. */
  readonly bytes: number;
  readonly notes: readonly string[];
}

export interface RunOptions {
  /** Samples: `.npz` files, folders of them, or `.npy` files. Without any, inputs are generated. */
  readonly inputs?: string | readonly string[] | undefined;
  /** The default, `auto`, is native ONNX Runtime where that is installed, and WebAssembly elsewhere. */
  readonly runtime?: "auto" | "wasm" | "native" | undefined;
  readonly onProgress?: ((message: string) => void) | undefined;
}

export interface OptimizeOptions extends PassOptions, RunOptions {
  /** The passes to run, once each and in order, in place of the default recipe. */
  readonly passes?: readonly PassName[] | undefined;
  /** What `--recipe` takes: the path of a recipe's file, or the name of a built-in recipe. */
  readonly recipe?: string | undefined;
  /** The name that the result will be saved under, after which shards are named. The default is the model's own. */
  readonly outputName?: string | undefined;
  /** Runs both models, and rejects unless they agree as the passes promise. `inputs` turn it on, unless a pass runs them. */
  readonly verify?: boolean | undefined;
}

export interface OptimizeResult {
  readonly model: Model;
  readonly before: Size;
  readonly after: Size;
  /** One for each time that a pass ran. */
  readonly passes: readonly PassReport[];
  readonly notes: readonly string[];
  /** Present if a pass has spent a budget, as `float16` and `quantize` do. */
  readonly accuracy: Accuracy | undefined;
  readonly verification: VerifyResult | undefined;
}

/** The lowest figures among the outputs. */
export interface Accuracy {
  /** The signal-to-noise ratio in dB. */
  readonly sqnr?: number | undefined;
  /** The percentage of answers that stay the same, where the budget covers them. */
  readonly top1?: number | undefined;
  readonly inputs: "samples" | "generated";
}

export interface Size {
  readonly nodes: number;
  readonly initializers: number;
  readonly tensorBytes: number;
  /** How many nodes each operator has. */
  readonly operators: Readonly<Record<string, number>>;
}

export interface PassReport {
  readonly pass: string;
  /** The most that it may have changed. */
  readonly changes: "nothing" | "rounding" | "numbers" | "interface";
  readonly notes: readonly string[];
  readonly figures: Readonly<Record<string, number>>;
}

export interface TuneOptions
  extends
    RunOptions,
    Pick<PassOptions, "minSqnr" | "minTop1" | "fixDim" | "highPrecision" | "lowPrecision" | "dims" | "keep" | "skip"> {
  readonly target: string;
  /** What the recommended model is best at, within the budget. The default is `speed`. */
  readonly prefer?: "speed" | "size" | undefined;
  /** Threads to time the models with, in place of one for each core, or one in WebAssembly. */
  readonly threads?: number | undefined;
}

export interface Tuning {
  readonly target: string;
  readonly prefer: "speed" | "size";
  readonly budget: Pick<PassOptions, "minSqnr" | "minTop1">;
  readonly headline: string;
  /** If nothing helps, the recommended candidate is the original. */
  readonly helps: boolean;
  /** The `id` of a candidate. */
  readonly recommended: string;
  /** Whether this machine runs the target. */
  readonly timed: boolean;
  readonly inputs: "samples" | "generated";
  /** Sentences on what the figures rest on. */
  readonly method: readonly string[];
  /** Each meets the budget. The original comes first. */
  readonly candidates: readonly TunedCandidate[];
  readonly dropped: readonly { readonly id: string; readonly title: string; readonly reason: string }[];
}

export interface TunedCandidate {
  readonly id: string;
  readonly title: string;
  readonly bytes: number;
  /** Of one run, and the original's time over that. Both are `null` where nothing was timed. */
  readonly milliseconds: number | null;
  readonly speedup: number | null;
  readonly partitions: number;
  /** Of the worst output. The original has neither, and `top1` is there only if the budget bears on it. */
  readonly sqnr: number | null;
  readonly top1: number | null;
  readonly notes: readonly string[];
}

export interface TuneResult extends Tuning {
  /** The recommended one. */
  readonly model: Model;
  /** The report for a pull request. */
  readonly markdown: string;
}

export interface CheckResult {
  /** The gravest first. */
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

export interface Finding {
  readonly file: string;
  /** A pass's name, or `validity`. */
  readonly source: string;
  readonly code: string;
  readonly severity: "error" | "warning" | "info" | "hint";
  readonly message: string;
  readonly nodes: readonly string[];
  readonly values: readonly string[];
  /** In a text file that has not been changed, both from 1. */
  readonly line?: number | undefined;
  readonly column?: number | undefined;
}

export interface VerifyOptions extends RunOptions, Pick<PassOptions, "dims" | "minSqnr" | "minTop1"> {
  /** Allows no rounding difference. */
  readonly exact?: boolean | undefined;
  /** The result's names for inputs and outputs that another tool has renamed, by their names in the original. */
  readonly rename?: Readonly<Record<string, string>> | undefined;
  /** Also compares every inner value that the models share. */
  readonly values?: boolean | undefined;
}

/** `unchecked` is never a pass: something could not be run or compared, and nothing else differed. */
export type Verdict = "same" | "different" | "unchecked";

export interface VerifyResult {
  readonly verdict: Verdict;
  /** Why the verdict is not `same`. */
  readonly reasons: readonly string[];
  readonly warnings: readonly string[];
  readonly outputs: readonly OutputResult[];
  /** With the option `values`. */
  readonly values?: readonly { readonly name: string; readonly sqnr: number }[];
  readonly firstDiverging?: string | null;
  /** The report as the command prints it. */
  readonly text: string;
}

export interface OutputResult {
  readonly name: string;
  readonly verdict: Verdict;
  /** The largest difference between two elements. */
  readonly absoluteError: number;
  /** The signal-to-noise ratio in dB. */
  readonly sqnr?: number | undefined;
}

/** A model never changes: `optimize` and `edit` give new ones, which share its weights. */
export interface Model {
  readonly irVersion: number;
  /** The version of each imported domain. The standard one is `""`. */
  readonly opsets: Readonly<Record<string, number>>;
  readonly metadata: Readonly<Record<string, string>>;
  readonly graph: Graph;
  /** The bodies of its local functions, by names such as `local.Block`. */
  readonly functions: Readonly<Record<string, Graph>>;
}

/** Each list is a copy, so it is safe to edit while going through one. */
export interface Graph {
  readonly name: string;
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  readonly initializers: readonly Value[];
  /** Without those of its subgraphs, which are attributes of these. */
  readonly nodes: readonly Node[];
}

export interface Node {
  readonly name: string;
  readonly opType: string;
  /** Empty for the standard domain. */
  readonly domain: string;
  /** An omitted optional input or output is `undefined`. */
  readonly inputs: readonly (Value | undefined)[];
  readonly outputs: readonly (Value | undefined)[];
  /** Those that the node sets to numbers, strings, tensors or a graph. Integers beyond 2^53 are rounded. */
  readonly attributes: Readonly<Record<string, Attribute | Graph | undefined>>;
}

export interface Value {
  readonly name: string;
  /** A tensor's inferred element type, spelled as in ONNX's text syntax: `float`, `float16`, `int64`. */
  readonly type: string | undefined;
  /** Each size is a number, a symbol or unknown. */
  readonly shape: readonly (number | string | undefined)[] | undefined;
  readonly producer: Node | undefined;
  readonly readers: readonly Node[];
  /** Reads a copy of what an initializer or a `Constant` node holds. Any other value gives `undefined`. */
  read(): Tensor | undefined;
}

export interface Tensor {
  readonly type: string;
  readonly shape: readonly number[];
  /** In row-major order. Reading gives bigints for 64-bit integers, and 0 and 1 for `bool`. */
  readonly data: Elements<number> | Elements<bigint> | Elements<string>;
}

/** An array, or a typed array. */
export type Elements<Element> = ArrayLike<Element> & Iterable<Element>;

export type Attribute = number | string | readonly number[] | readonly string[] | Tensor;

/**
 * The operator's schema, or else the attribute that is there, says whether numbers are floats. Without either, whole
 * numbers are integers, unless they are given as `{ float: 1 }` or `{ floats: [1, 2] }`.
 */
export type NewAttribute = Attribute | { readonly float: number } | { readonly floats: readonly number[] };

/** A tensor becomes a new constant, and `undefined` omits an optional input. */
export type NewInput = Value | Tensor | undefined;

export interface NewNode {
  readonly opType: string;
  readonly domain?: string;
  /** The version at which to import the domain, if the model does not import it yet. */
  readonly opset?: number;
  readonly name?: string;
  readonly inputs: readonly NewInput[];
  readonly attributes?: Readonly<Record<string, NewAttribute>>;
  /** How many outputs it has. The default is 1. */
  readonly outputs?: number;
}

/** It takes only the nodes and values of its own `model`, and works only until `edit` returns. */
export interface Editor {
  /** The copy, which shows each change at once. */
  readonly model: Model;
  /** Adds a node to the innermost graph that its inputs come from, and gives its outputs. */
  addNode(node: NewNode): [Value, ...Value[]];
  /**
   * Makes all that reads `value` read `by`, except the new nodes that `by` is computed from. An output of the model keeps
   * its name. The nodes and constants that are then no longer needed go.
   */
  replace(value: Value, by: Value | Tensor): void;
  setInput(node: Node, index: number, input: NewInput): void;
  /** With `undefined`, the attribute is removed. */
  setAttribute(node: Node, name: string, value: NewAttribute | undefined): void;
}
