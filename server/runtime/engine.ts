// ONNX Runtime itself, native or as WebAssembly. Only the runner's process imports this file.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { sep } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Ort from "onnxruntime-web";
import { bytesOf } from "../ir/elements";
import { required } from "../ir/errors";
import { type Data, isPortable, type Load, type Recording, type RunRequest, type Start, type Values } from "./messages";
import { nativeTracer, type Options, type Tracer, wasmTracer } from "./tracing";
import { WasmOutput } from "./wasm-output";

const FATAL_ONLY = 4;

const arrayTypes = {
  float: Float32Array,
  double: Float64Array,
  float16: Uint16Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

type Weights = { path: string; data: Uint8Array }[];

export class Engine {
  private loaded: Ort.InferenceSession | undefined;
  private weights: Weights = [];
  private tracer: Tracer | undefined;
  private readonly wasmOutput = new WasmOutput();

  private constructor(
    private readonly ort: typeof Ort,
    private readonly setup: Start,
  ) {}

  static async start(setup: Start): Promise<Engine> {
    // The search for the package starts at this bundle, so it never depends on the working folder.
    const ort =
      setup.name === "native"
        ? (createRequire(__filename)("onnxruntime-node") as typeof Ort)
        : await import("onnxruntime-web");
    ort.env.wasm.wasmPaths = pathToFileURL(__dirname + sep).href;
    ort.env.wasm.numThreads = setup.threads ?? 1;
    ort.env.logLevel = "fatal";
    return new Engine(ort, setup);
  }

  get version(): string {
    return this.ort.env.versions.common;
  }

  get session(): Ort.InferenceSession {
    return required(this.loaded, "the session");
  }

  addWeights(path: string, data: Uint8Array): void {
    this.weights.push({ path, data });
  }

  async load({ model, optimized, provider, dataFolder, config, skipsMemoryPlan, traceFolder }: Load): Promise<void> {
    const { loaded: previous, weights, setup, wasmOutput } = this;
    this.loaded = this.tracer = undefined;
    this.weights = [];
    await previous?.release();
    if (traceFolder)
      this.tracer = setup.name === "wasm" ? wasmTracer(traceFolder, wasmOutput) : nativeTracer(traceFolder);
    const options: Options = {
      graphOptimizationLevel: optimized ? "all" : "disabled",
      logSeverityLevel: FATAL_ONLY,
      ...(provider && { executionProviders: [provider] }),
      // The parallel mode plans no reuse, and needs a second thread to be chosen. A CPU's nodes still run in turn.
      ...(skipsMemoryPlan && setup.name === "native" && { executionMode: "parallel", interOpNumThreads: 2 }),
      extra: {
        // Threads that spin while they wait slow a busy machine down, and only a timed run gains by them.
        session: {
          ...(!optimized && { "intra_op.allow_spinning": "0", "inter_op.allow_spinning": "0" }),
          ...config,
          ...(dataFolder && { model_external_initializers_file_folder_path: dataFolder }),
        },
      },
    };
    const create = (final: Options): Promise<Ort.InferenceSession> => this.create(model, weights, final);
    this.loaded = await (this.tracer?.start(options, create) ?? create(options));
  }

  async run(request: RunRequest): Promise<Values> {
    const results = await this.prepare(request)();
    return new Map(Object.entries(results).map(([name, tensor]) => [name, fromRuntime(tensor)]));
  }

  async endTrace(): Promise<Recording> {
    return required(this.tracer, "the tracer").finish(this.session);
  }

  /** Converts the inputs once. The function that it returns does nothing but run the model. */
  prepare({ feed, outputs }: RunRequest): () => Promise<Ort.InferenceSession.ReturnType> {
    const { session } = this;
    const wanted = new Set(outputs);
    const fetched = session.outputMetadata
      .filter((output) => wanted.has(output.name) && output.isTensor && isPortable(onnxName(output.type)))
      .map(({ name }) => name);
    if (fetched.length === 0) return () => Promise.resolve({});
    const tensors = Object.fromEntries([...feed].map(([name, data]) => [name, this.toRuntime(data)]));
    return () => session.run(tensors, fetched, { logSeverityLevel: FATAL_ONLY });
  }

  private async create(model: Load["model"], weights: Weights, options: Options): Promise<Ort.InferenceSession> {
    const { ort, setup } = this;
    if (setup.name === "wasm") {
      const externalData = "path" in model ? Array.from(model.dataFiles, ([path, data]) => ({ path, data })) : weights;
      const bytes = "path" in model ? await readFile(model.path) : model;
      return ort.InferenceSession.create(bytes, { ...options, externalData });
    }
    options.intraOpNumThreads = setup.threads ?? 0;
    return "path" in model
      ? ort.InferenceSession.create(model.path, options)
      : ort.InferenceSession.create(model, options);
  }

  private toRuntime(data: Data): Ort.Tensor {
    if (data.type === "string") return new this.ort.Tensor("string", [...data.strings], data.dims);
    const type = data.type === "float" ? "float32" : data.type === "double" ? "float64" : data.type;
    // The copy aligns the elements.
    return new this.ort.Tensor(type, new arrayTypes[data.type](new Uint8Array(data.bytes).buffer), data.dims);
  }
}

function onnxName(type: Ort.Tensor.Type): string {
  return type === "float32" ? "float" : type === "float64" ? "double" : type;
}

function fromRuntime({ type: runtimeType, dims, data }: Ort.Tensor): Data {
  if (Array.isArray(data)) return { type: "string", dims, strings: data };
  const type = onnxName(runtimeType);
  if (!isPortable(type) || type === "string") throw new Error(`An output has the type ${type}.`);
  return { type, dims, bytes: bytesOf(data) };
}
