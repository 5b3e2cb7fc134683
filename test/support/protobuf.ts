// Builds and reads binary models with protobuf-es's general codec, which shares no code with our reader and writer.
import { readFileSync, writeFileSync } from "node:fs";
import { createFileRegistry, fromBinary, fromJson, type JsonObject, toBinary, toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { loadModel } from "../../server/formats/load";
import { onnxDescriptor } from "./generated/onnx-descriptor";

const file = fromBinary(FileDescriptorProtoSchema, Buffer.from(onnxDescriptor, "base64"));
const ModelProto = createFileRegistry(file, () => undefined).getMessage("onnx.ModelProto")!;

export const bytesOfJson = (json: JsonObject) => toBinary(ModelProto, fromJson(ModelProto, json));
export const jsonOfBytes = (bytes: Uint8Array) => toJson(ModelProto, fromBinary(ModelProto, bytes)) as JsonObject;

export function modelBytes(json: JsonObject) {
  return bytesOfJson({ irVersion: "10", opsetImport: [{ domain: "", version: "21" }], ...json });
}

export function writeModel(path: string, json: JsonObject) {
  writeFileSync(path, modelBytes(json));
  return path;
}

export function readModelJson(path: string) {
  return jsonOfBytes(readFileSync(path));
}

export const base64 = (data: ArrayBufferView | string) =>
  (typeof data === "string" ? Buffer.from(data) : Buffer.from(data.buffer, data.byteOffset, data.byteLength)).toString(
    "base64",
  );

export const floatValue = (name: string, ...dims: number[]) => ({
  name,
  type: { tensorType: { elemType: 1, shape: { dim: dims.map((dim) => ({ dimValue: String(dim) })) } } },
});

/** Distinct for each seed, and large enough to stay on disk. */
export const weightOf = (seed: number, length = 600) =>
  Float32Array.from({ length }, (_, index) => seed + index / 1024);

/** `y = Sum (x, ...weights)`. With `dataFile`, a path and the name by which the model knows it, they are external. */
export function writeSumModel(
  path: string,
  weights: Record<string, Float32Array>,
  dataFile?: [path: string, location: string],
) {
  let offset = 0;
  const initializer = Object.entries(weights).map(([name, data]): JsonObject => {
    const head = { name, dataType: 1, dims: [String(data.length)] };
    if (!dataFile) return { ...head, rawData: base64(data) };
    const entries = { location: dataFile[1], offset, length: data.byteLength };
    offset += data.byteLength;
    const externalData = Object.entries(entries).map(([key, value]) => ({ key, value: String(value) }));
    return { ...head, dataLocation: "EXTERNAL", externalData };
  });
  if (dataFile)
    writeFileSync(dataFile[0], Buffer.concat(Object.values(weights).map(({ buffer }) => Buffer.from(buffer))));
  const node = [{ opType: "Sum", input: ["x", ...Object.keys(weights)], output: ["y"] }];
  return writeModel(path, {
    graph: { name: "g", node, initializer, input: [floatValue("x", 600)], output: [floatValue("y", 600)] },
  });
}

export function weightsIn(path: string) {
  const entries = [...loadModel(path).graph.initializers].map(({ name, tensor }) => [
    name,
    Float32Array.from(tensor!.numbers()!),
  ]);
  return Object.fromEntries(entries) as Record<string, Float32Array>;
}
