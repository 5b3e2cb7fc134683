// Says where ONNX Runtime Web places each node of a model, and what it computes. It answers the probe's questions, one a
// line: see test/probe/back-end.ts.
//
//   node web_placement.mjs wasm|webgpu|webgpu-native LAB [basic|disabled|all]
//
// The last argument is the level of graph optimization. No GPU is needed: the browsers' bundles run in Node, on Dawn and
// Mesa's software Vulkan from the lab. Chromium's own software adapter lacks float16.
/* global WebAssembly, performance */
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import v8 from "node:v8";

const BUILDS = {
  wasm: ["ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"],
  webgpu: ["ort.bundle.min.mjs", "ort-wasm-simd-threaded.jsep.wasm"],
  "webgpu-native": ["ort.webgpu.bundle.min.mjs", "ort-wasm-simd-threaded.asyncify.wasm"],
};
const [name, lab, graphOptimizationLevel = "basic"] = process.argv.slice(2);
if (!Object.hasOwn(BUILDS, name) || !lab) {
  console.error("usage: node web_placement.mjs wasm|webgpu|webgpu-native LAB [basic|disabled|all]");
  process.exit(2);
}
const isGpu = name !== "wasm";

let log = [];
let dispatches = 0;
let device, shaders, kept;
for (const level of ["debug", "log", "info", "warn", "error"]) console[level] = (...words) => log.push(words.join(" "));

/** The bundles take their surroundings for a browser's. */
async function imitateBrowser() {
  globalThis.self = globalThis;
  Object.defineProperty(globalThis, "navigator", { value: { userAgent: "" } });
  if (!isGpu) return;
  process.env.VK_DRIVER_FILES = path.join(lab, "lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json");
  process.env.XDG_RUNTIME_DIR ??= os.tmpdir();
  const dawn = await import(pathToFileURL(path.join(lab, "dawn/node_modules/webgpu/index.js")));
  Object.assign(globalThis, dawn.globals);
  globalThis.navigator.gpu = dawn.create([]);
  if (!(await globalThis.navigator.gpu.requestAdapter())) throw new Error("Dawn finds no adapter. Run test/lab/setup.");

  // Dawn's binding reads no shared memory, which the runtime's heap is.
  const queue = dawn.globals.GPUQueue.prototype;
  const { writeBuffer } = queue;
  const copying = function (buffer, offset, data, start = 0, size) {
    const view = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
    return writeBuffer.call(this, buffer, offset, view.slice(start, size === undefined ? size : start + size));
  };
  Object.defineProperty(queue, "writeBuffer", { value: copying });

  const adapter = dawn.globals.GPUAdapter.prototype;
  const { requestDevice } = adapter;
  const noting = async function (descriptor) {
    // With subgroups, flash attention is wrong on this driver from 32 queries and 9 keys on. Apple's and NVIDIA's GPUs
    // take the runtime's path without them too.
    const requiredFeatures = [...descriptor.requiredFeatures].filter((feature) => !feature.includes("subgroup"));
    return (device = await requestDevice.call(this, { ...descriptor, requiredFeatures }));
  };
  Object.defineProperty(adapter, "requestDevice", { value: noting });

  const pass = dawn.globals.GPUComputePassEncoder.prototype;
  const { dispatchWorkgroups } = pass;
  const counting = function (...sizes) {
    dispatches++;
    return dispatchWorkgroups.apply(this, sizes);
  };
  Object.defineProperty(pass, "dispatchWorkgroups", { value: counting });

  // The default bundle keeps its shaders across sessions, under keys that leave out some of what they depend on. An
  // answer must not depend on earlier questions, and the bundle gives no other access to that cache.
  const { set } = Map.prototype;
  Map.prototype.set = function (key, value) {
    if (value?.computePipeline) shaders = this;
    return set.call(this, key, value);
  };
}

// The log names no nodes when they all land on one provider. So the copy that is loaded gets two unconnected nodes, one
// for the GPU and one for the CPU. Protobuf merges concatenated messages, so they can simply be appended.
const MARKERS = isGpu ? ["Sigmoid", "Hardmax"] : [];
const markerName = (opType) => `__marker_${opType}`;
function markerNode(opType) {
  const field = (number, ...parts) => {
    const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const length = body.length < 128 ? [body.length] : [(body.length & 127) | 128, body.length >> 7];
    return Buffer.concat([Buffer.from([(number << 3) | 2, ...length]), body]);
  };
  const input = markerName(opType);
  const node = field(1, field(1, input), field(2, `${input}_out`), field(3, input), field(4, opType));
  return field(7, node, field(11, field(1, input), field(2, field(1, [8, 1]))));
}

/** The final listing decides. A load that fails before it still tells which nodes have no kernel. */
function placement() {
  const [lacking, accepted, onCpu] = [new Set(), [], []];
  let list, match;
  for (const line of log) {
    if ((match = /kernel not found in registries for Op type: \S+ node name: (.*)/.exec(line))) lacking.add(match[1]);
    else if ((match = /Node\(s\) placed on \[(\w+)\]/.exec(line))) list = /^CPU/.test(match[1]) ? onCpu : accepted;
    else if ((match = /VerifyEachNodeIsAssignedToAnEp\] {3}(\S+) \((.*)\)$/.exec(line))) {
      // The runtime adds copies and casts, and an expanded `CastLike` may leave an `Identity` behind.
      if (!/^Memcpy|^Identity $|^\S+ InsertedPrecisionFreeCast/.test(`${match[1]} ${match[2]}`)) list.push(match[2]);
    }
  }
  const isOwn = (node) => !node.startsWith(markerName(""));
  return {
    accepted: accepted.filter(isOwn),
    refused: onCpu.filter(isOwn).map((node) => ({ name: node, reason: lacking.has(node) ? "No kernel." : undefined })),
    lacking: lacking.has(markerName("Hardmax")) ? [...lacking].filter(isOwn) : undefined,
  };
}

// Node 20 has no Float16Array. The probe's inputs are exact in float16, and none is subnormal.
function halfBits(value) {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  return value === 0 ? 0 : ((bits >>> 16) & 0x8000) | (((bits & 0x7fffffff) >>> 13) - (112 << 10));
}
function halfValue(bits) {
  const [sign, exponent, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  return exponent === 31 ? NaN : sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

function tensorOf({ type, dims, values }) {
  if (type === "float16") return new ort.Tensor(type, Uint16Array.from(values, halfBits), dims);
  const elements = /int64/.test(type) ? values.map((value) => BigInt(Math.trunc(value))) : values;
  return new ort.Tensor({ float: "float32", double: "float64" }[type] ?? type, elements, dims);
}

function dataOf({ type, dims, data }) {
  const numbers = Array.from(data, type === "float16" && data instanceof Uint16Array ? halfValue : Number);
  return { type, dims, values: numbers.map((value) => (Number.isFinite(value) ? Number(value.toPrecision(6)) : null)) };
}

/** The files in the model's folder that its tensors name as their `location`. */
function externalData(bytes, folder) {
  const isNamed = (file) => bytes.includes(`\x08location\x12${String.fromCharCode(Buffer.byteLength(file))}${file}`);
  const files = bytes.includes("\x08location\x12") ? fs.readdirSync(folder).filter(isNamed) : [];
  return files.map((file) => ({ path: file, data: fs.readFileSync(path.join(folder, file)) }));
}

/** A shader that does not compile leaves zeros behind, and only the device complains. */
async function runChecked(session, feeds) {
  shaders?.clear();
  device?.pushErrorScope("validation");
  const [run] = await Promise.allSettled([session.run(feeds)]);
  const fault = await device?.popErrorScope();
  if (run.status === "rejected") throw run.reason;
  if (fault) throw new Error(fault.message);
  return run.value;
}

async function answer({ path: file, feeds }) {
  log = [];
  const bytes = fs.readFileSync(file);
  let session;
  try {
    session = await ort.InferenceSession.create(Buffer.concat([bytes, ...MARKERS.map(markerNode)]), {
      executionProviders: [isGpu ? "webgpu" : "wasm"],
      graphOptimizationLevel,
      logSeverityLevel: isGpu ? 0 : 3,
      externalData: externalData(bytes, path.dirname(file)),
    });
    if (!feeds) return placement();
    const markers = MARKERS.map((opType) => [markerName(opType), { type: "float", dims: [1, 1], values: [1] }]);
    const tensors = [...Object.entries(feeds), ...markers].map(([input, given]) => [input, tensorOf(given)]);
    dispatches = 0;
    const results = await runChecked(session, Object.fromEntries(tensors));
    return { ...placement(), dispatches, outputs: session.outputNames.map((output) => dataOf(results[output])) };
  } catch (error) {
    // A trap leaves the runtime unusable. Whoever asks takes the signal for a crash, and starts us again.
    if (error instanceof WebAssembly.RuntimeError) process.kill(process.pid, "SIGTERM");
    return { ...placement(), error: String(error?.message ?? error).slice(0, 1000) };
  } finally {
    // While one session lives, the native bundle keeps its device, which takes long to create.
    if (kept || name !== "webgpu-native") await session?.release();
    else kept = session;
  }
}

/** Each call gives a runtime of its own. */
async function loadBundle() {
  const dist = path.dirname(createRequire(import.meta.url).resolve("onnxruntime-web"));
  const [bundle, binary] = BUILDS[name].map((file) => path.join(dist, file));
  const runtime = await import(`${pathToFileURL(bundle)}?${performance.now()}`);
  runtime.env.logLevel = isGpu ? "verbose" : "error";
  Object.assign(runtime.env.wasm, { numThreads: 1, wasmBinary: fs.readFileSync(binary) });
  return runtime;
}

// Optimizing the runtime's largest functions would take V8 a minute.
v8.setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
await imitateBrowser();
let ort = await loadBundle();
for await (const line of createInterface(process.stdin)) {
  let found = await answer(JSON.parse(line));
  // A kernel that rejects its attributes leaves the default bundle stuck, which the next model finds out.
  if (found.error?.includes("called recursively")) {
    ort = await loadBundle();
    found = await answer(JSON.parse(line));
  }
  process.stdout.write(`${JSON.stringify(found)}\n`);
}
process.exit();
