// The messages between Graphwright and the process that runs models. Each request gets one reply.
import type { ElementType } from "../ir/element-type";
import type { RuntimeName } from "./choice";

/** The element types that the runtime's JavaScript interface can take and give. */
const portableTypes = [
  "float",
  "double",
  "float16",
  "int8",
  "int16",
  "int32",
  "int64",
  "uint8",
  "uint16",
  "uint32",
  "uint64",
  "bool",
  "string",
] as const satisfies readonly ElementType[];

export type PortableType = (typeof portableTypes)[number];

export function isPortable(type: string): type is PortableType {
  return portableTypes.some((portable) => portable === type);
}

/** What a sequence has besides its flat elements: the keys of its maps, or the shapes of its tensors. */
export interface Layout {
  readonly kind: "keys" | "item shapes";
  readonly entries: readonly string[];
}

/** An input or an output. Numbers are in ONNX's raw layout. */
export type Data = { readonly layout?: Layout } & (
  | { readonly type: "string"; readonly dims: readonly number[]; readonly strings: readonly string[] }
  | { readonly type: Exclude<PortableType, "string">; readonly dims: readonly number[]; readonly bytes: Uint8Array }
);

/** Inputs or outputs, by name. */
export type Values = ReadonlyMap<string, Data>;

/** A binary model on disk, and the path of each data file by the location that the model gives it. */
export interface ModelPaths {
  readonly path: string;
  readonly dataFiles: ReadonlyMap<string, string>;
  /** A runtime that cannot read the files gets a staged copy of the model. */
  readonly readableBy: Readonly<Record<RuntimeName, boolean>>;
}

/** What holds for as long as the process lives. */
export interface Start {
  readonly name: RuntimeName;
  /** Without a number, WebAssembly takes one thread, and the native runtime one for each core. */
  readonly threads: number | undefined;
}

export interface Load {
  readonly model: Uint8Array | ModelPaths;
  readonly optimized: boolean;
  /** For the native runtime: an execution provider that gets the nodes before the CPU does. */
  readonly provider?: "webgpu" | undefined;
  /** For the native runtime: the folder from which the locations in a staged model start. */
  readonly dataFolder?: string;
  /**
   * Spares the native runtime its search for memory to reuse, whose time is quadratic in the graph. A run then does not
   * show the faults that come of reusing, so it suits only copies that users never load.
   */
  readonly skipsMemoryPlan?: boolean | undefined;
  /** Entries of the session's configuration, without `session.` before their keys. */
  readonly config?: Readonly<Record<string, string>> | undefined;
  /** Turns the runtime's profiler on, until `endTrace`. Its files go into this folder. */
  readonly traceFolder?: string | undefined;
}

/** The paths of what the runtime has recorded of a traced session. */
export interface Recording {
  /** Its profiler's events, as JSON. */
  readonly trace: string;
  /** The model that it ran, as its optimizer left it. Its data files are not there. */
  readonly optimized: string;
}

export interface RunRequest {
  readonly feed: Values;
  /** Of these, a run gives those that are tensors of a portable type. */
  readonly outputs: readonly string[];
}

/** Only `refused` is the runtime's judgement of a model. The other causes say nothing about it. */
export type Cause = "refused" | "crash" | "memory" | "too large" | "timeout";

export type Reply<Result> = { readonly result: Result } | { readonly cause: Cause; readonly message: string };
