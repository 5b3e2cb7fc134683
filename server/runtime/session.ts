import { joined, totalLength } from "../formats/binary/output";
import { encodeModel } from "../formats/binary/write-model";
import { FileContent } from "../formats/files/file-content";
import type { Attribute } from "../ir/attribute";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";
import type { Tensor } from "../ir/tensor";
import { allTensors } from "../ir/walk";
import { formatBytes } from "../ir/wording";
import type { CallName, ParameterOf, ResultOf } from "./calls";
import { inputStandIn, type OutputStandIn, outputStandIns } from "./containers";
import { inputsOf } from "./inputs";
import type { Load, ModelPaths, RunRequest, Values } from "./messages";
import { type Limits, RunFailure, type Runtime } from "./runtime";
import { stage } from "./staging";

/** Smaller tensors go into the staged model itself, since the runtime's shape inference cannot read external ones. */
const SMALLEST_EXTERNAL_BYTES = 1 << 16;
const WASM_MEMORY_BYTES = 2 ** 32;
const LARGEST_MESSAGE_BYTES = 2 ** 31 - 2 ** 20;
const TRY_NATIVE = "The native runtime has no such limit";

export interface SessionSetup {
  readonly model: Model;
  /** Where the model is saved. The runtime must load these very files, and runs them unless the model needs staging. */
  readonly paths?: ModelPaths | undefined;
  /** The outputs and inner values that a run gives. */
  readonly fetched: readonly string[];
  /** The `seed` attribute to give each random node. */
  readonly seeds?: ReadonlyMap<Node, Attribute>;
  /** Whether each run loads the model anew. Otherwise a random node goes on drawing where its last run stopped. */
  readonly reloads?: boolean;
  /** Whether the runtime's optimizer is on, as it is for users. */
  readonly optimized?: boolean;
  /** See `Load`. */
  readonly provider?: Load["provider"];
  readonly config?: Load["config"];
  readonly skipsMemoryPlan?: Load["skipsMemoryPlan"];
  /** Whether the runtime's profiler is on, until the call `endTrace`. */
  readonly isTraced?: boolean;
  readonly weight?: (tensor: Tensor) => Tensor;
}

/** A model that can be run. The runtime holds one model at a time, so alternating between two is slow. */
export class Session {
  private loadedState: { readonly overridden: string } | undefined;
  private hasLoadedFiles = false;
  private readonly standIns: ReadonlyMap<string, OutputStandIn>;
  /** What the runtime is asked for. */
  private readonly tensors: readonly string[];

  constructor(
    readonly runtime: Runtime,
    readonly limits: Limits,
    readonly setup: SessionSetup,
  ) {
    this.standIns = outputStandIns(setup.model, setup.fetched);
    this.tensors = [...new Set(setup.fetched.flatMap((name) => this.standIns.get(name)?.parts ?? name))];
  }

  with(changes: Partial<SessionSetup>): Session {
    return new Session(this.runtime, this.limits, { ...this.setup, ...changes });
  }

  /** Makes sure that the runtime holds the model, ready for the given feed. */
  async load(feed: Values = new Map()): Promise<void> {
    const { runtime, limits } = this;
    const { model, optimized = false, provider, config, skipsMemoryPlan, isTraced } = this.setup;
    const names = inputsOf(model)
      .filter(({ value }) => value.initializer && feed.has(value.name))
      .map(({ value }) => value.name);
    const overridden = JSON.stringify(names);
    if (this.loadedState?.overridden === overridden && runtime.loaded === this.loadedState) return;

    const { name } = await runtime.identify(limits.signal);
    const paths = this.setup.paths?.readableBy[name] ? this.setup.paths : undefined;
    runtime.loaded = undefined;
    if (name === "wasm") requireRoomInWasm(model);
    const { staged, isAltered, weights } = this.stage(new Set(names));
    const options = {
      optimized,
      provider,
      config,
      skipsMemoryPlan,
      traceFolder: isTraced ? runtime.files.temporary(".") : undefined,
    };
    if (paths && !(isAltered && this.hasLoadedFiles)) await this.call("load", { ...options, model: paths });
    this.hasLoadedFiles = true;
    if (!paths || isAltered) {
      const handed = name === "wasm" ? await this.sendWeights(staged, weights) : this.placeWeights(staged, weights);
      await this.call("load", { ...options, ...handed });
      if (name === "native") runtime.files.unlinkCopies();
    }
    runtime.loaded = this.loadedState = { overridden };
  }

  /** Loads the model, and gives what a call that runs it needs. Values in `feed` that are no input are ignored. */
  async prepare(feed: Values): Promise<RunRequest> {
    const { model, reloads } = this.setup;
    await this.load(feed);
    if (reloads) this.loadedState = undefined;
    const fed = inputsOf(model).flatMap((input) => {
      const data = feed.get(input.value.name);
      return data ? [[inputStandIn(input)?.name ?? input.value.name, data] as const] : [];
    });
    return { feed: new Map(fed), outputs: this.tensors };
  }

  async run(feed: Values): Promise<Values> {
    return this.join(await this.call("run", await this.prepare(feed)));
  }

  /** The fetched values, from the tensors that the runtime has given for them. */
  join(values: Values): Values {
    return new Map(
      this.setup.fetched.flatMap((name) => {
        const data = this.standIns.get(name)?.join(values) ?? values.get(name);
        return data ? [[name, data] as const] : [];
      }),
    );
  }

  call<Name extends CallName>(name: Name, parameter: ParameterOf<Name>): Promise<ResultOf<Name>> {
    return this.runtime.call(name, parameter, this.limits);
  }

  /** The large `weights` stay out of the staged model's message, so that it does not come near protobuf's 2 GB. */
  private stage(overridden: ReadonlySet<string>): { staged: Model; isAltered: boolean; weights: Set<Tensor> } {
    const { model, seeds = new Map<Node, Attribute>(), optimized } = this.setup;
    const weights = new Set<Tensor>();
    const weight = (source: Tensor): Tensor => {
      const tensor = this.setup.weight?.(source) ?? source;
      if (tensor.byteLength >= SMALLEST_EXTERNAL_BYTES && !tensor.strings) weights.add(tensor);
      return tensor;
    };
    const standIns = [...this.standIns.values()];
    const { staged, isAltered } = stage(model, {
      exposed: this.tensors,
      standIns,
      overridden,
      seeds,
      separatesCasts: !optimized,
      weight,
    });
    return { staged, isAltered: isAltered || this.setup.weight !== undefined, weights };
  }

  /** WebAssembly reads no files, so each weight is handed over as a data file of its own, which the runner reads. */
  private async sendWeights(staged: Model, weights: ReadonlySet<Tensor>): Promise<Pick<Load, "model">> {
    if ([...weights].some(({ byteLength }) => byteLength > LARGEST_MESSAGE_BYTES)) {
      throw new RunFailure("memory", `it has a tensor of more than 2 GB, which WebAssembly cannot take. ${TRY_NATIVE}`);
    }
    const places = new Map(
      Array.from(weights, (tensor, index) => [
        tensor,
        { location: `${index}.data`, length: String(tensor.byteLength) },
      ]),
    );
    const model = encode(staged, places);
    for (const [tensor, { location }] of places) {
      const range = tensor.content instanceof FileContent ? tensor.content.range : undefined;
      // A file that has changed must fail here, where that is no crash of the runtime.
      range?.file.requireUnchanged();
      await this.call("weights", { path: location, data: range ?? tensor.bytes() });
    }
    return { model };
  }

  private placeWeights(staged: Model, weights: ReadonlySet<Tensor>): Pick<Load, "model" | "dataFolder"> {
    const { files } = this.runtime;
    // ONNX's checker sees the tensors of subgraphs and attributes, and refuses a file that has a hard link.
    const mapped = new Set(Array.from(staged.graph.initializers, ({ tensor }) => tensor));
    const places = new Map(
      Array.from(weights, (tensor) => [
        tensor,
        mapped.has(tensor) ? files.placeOf(tensor.content) : files.copyOf(tensor.content),
      ]),
    );
    return { model: encode(staged, places), dataFolder: files.root };
  }
}

function requireRoomInWasm(model: Model): void {
  const total = allTensors(model).reduce((sum, { byteLength }) => sum + byteLength, 0);
  if (total <= WASM_MEMORY_BYTES) return;
  const why = `its weights take ${formatBytes(total)}, and the runtime has 4 GB of memory in WebAssembly`;
  throw new RunFailure("memory", `${why}. ${TRY_NATIVE}`);
}

function encode(staged: Model, places: ReadonlyMap<Tensor, Readonly<Record<string, string>>>): Uint8Array {
  const pieces = encodeModel(staged, (tensor) => {
    const place = places.get(tensor);
    return place && Object.entries(place);
  });
  if (totalLength(pieces) > LARGEST_MESSAGE_BYTES) {
    throw new RunFailure("memory", "it has more than 2 GB of tensors that cannot go into a data file");
  }
  return joined(pieces);
}
