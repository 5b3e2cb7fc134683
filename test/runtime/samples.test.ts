import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { serialize } from "../../server/formats/binary/output";
import { writeTensor } from "../../server/formats/binary/write-tensor";
import { Editor } from "../../server/ir/editor";
import { Tensor } from "../../server/ir/tensor";
import { portsOf } from "../../server/measure/verify/inputs/ports";
import { recordChange } from "../../server/rewrite/interface/record";
import { elementOf } from "../../server/runtime/data";
import type { Inputs } from "../../server/runtime/samples/fit";
import { readSamples } from "../../server/runtime/samples/read";
import { scratchFolder } from "../support/files";
import { parse } from "../support/models";
import { npy, npzBytes } from "../support/numpy";

const model = parse(`g (int64[N] ids, float[N] "/Größe:0") => (float[N] y) { y = Identity ("/Größe:0") }`);
const ids = (id: number) => npy("<i8", "(1,)", BigInt64Array.of(BigInt(id)));
const size = npy("<f4", "(1,)", Float32Array.of(0.5));
const archive = (id: Uint8Array, other = size) => npzBytes({ ids: id, "/Größe:0": other });
const proto = (tensor: Tensor, name = "") => serialize((output) => writeTensor(output, tensor, undefined, name));
const [idsProto, sizeProto] = [
  Tensor.of("int64", [1], BigInt64Array.of(7n)),
  Tensor.of("float", [1], Float32Array.of(0.5)),
];

/** The label and the first elements of each sample. */
function read(files: Record<string, Uint8Array>, ...paths: string[]) {
  const at = scratchFolder();
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), bytes);
  }
  return readSamples(
    paths.map((path) => at(path)),
    model,
    portsOf(model, model) as Inputs,
  ).map(({ label, read }) => [label, ...Array.from(read().values(), (data) => elementOf(data)(0))]);
}

test("a folder of archives is read in the order of their numbers, without hidden or other files", () => {
  const files = { "s/10.npz": archive(ids(10)), "s/9.NPZ": archive(ids(9)), "s/._9.npz": size, "s/notes.txt": size };
  expect(read(files, "s")).toEqual([
    ["9.NPZ", 9n, 0.5],
    ["10.npz", 10n, 0.5],
  ]);
});

test("files are named after their inputs, as far as a file system allows", () => {
  const odd = "_größe_0.npy".normalize("NFD");
  const files = { "s/ids.npy": ids(3), [`s/${odd}`]: size };
  expect(read(files, "s")).toEqual([["s", 3n, 0.5]]);
  expect(read(files, "s/ids.npy", `s/${odd}`)).toEqual([[expect.stringContaining("ids.npy and"), 3n, 0.5]]);
});

test("ONNX's test data goes by position, or by name", () => {
  const files = {
    "t/test_data_set_0/input_0.pb": proto(idsProto),
    "t/test_data_set_0/input_1.pb": proto(sizeProto),
    "t/test_data_set_0/output_0.pb": proto(sizeProto),
    "t/test_data_set_1/input_0.pb": proto(sizeProto, "/Größe:0"),
    "t/test_data_set_1/input_1.pb": proto(idsProto, "ids"),
  };
  expect(read(files, "t")).toEqual([0, 1].map((index) => [`test_data_set_${index}`, 7n, 0.5]));
  expect(read(files, "t/test_data_set_1")).toHaveLength(1);
});

test("another type is converted where every element keeps its value", () => {
  const file = archive(npy("<i4", "(1,)", Int32Array.of(-5)), npy("<f8", "(1,)", Float64Array.of(0.25)));
  expect(read({ "a.npz": file }, "a.npz")).toEqual([["a.npz", -5n, 0.25]]);
});

test("a sample is cut into the batches that fix-dim has set, and into no others", () => {
  const at = scratchFolder();
  const arrays = { x: npy("<f4", "(4,1)", Float32Array.of(1, 2, 3, 4)), gain: npy("<f4", "(1,)", Float32Array.of(9)) };
  writeFileSync(at("a.npz"), npzBytes(arrays));
  const samplesAt = (batch: number, isRecorded = true) => {
    const fixed = parse(`g (float[${batch},1] x, float[1] gain) => (float[${batch},1] y) { y = Mul (x, gain) }`);
    if (isRecorded) recordChange(new Editor(fixed, new Set()), { kind: "fix" });
    return readSamples([at("a.npz")], fixed, portsOf(fixed, fixed) as Inputs).map(({ label, read }) =>
      [label, ...Array.from(read().values(), (data) => `${data.dims.join("x")}:${elementOf(data)(0)}`)].join(" "),
    );
  };
  expect(samplesAt(1)).toEqual([0, 1, 2, 3].map((row) => `a.npz[${row}] 1x1:${row + 1} 1:9`));
  expect(samplesAt(2)).toEqual(["a.npz[0:2] 2x1:1 1:9", "a.npz[2:4] 2x1:3 1:9"]);
  expect(samplesAt(4)).toEqual(["a.npz 4x1:1 1:9"]);
  expect(() => samplesAt(3)).toThrow("is float[4,1], but the input is float[3,1]");
  expect(() => samplesAt(1, false)).toThrow("is float[4,1], but the input is float[1,1]");
});

test.each([
  [/has no array for `\/Größe:0` \(float\[N\]\)/, { "s/ids.npy": ids(1) }],
  [/has `label`, which the model does not take/, { "s/ids.npy": ids(1), "s/_Größe_0.npy": size, "s/label.npy": size }],
  [/`ids` is float\[1\], but the input is int64\[N\], which cannot hold its element 0.5/, { "s/a.npz": archive(size) }],
  [/cannot hold its element 18446744073709551615/, { "s/a.npz": archive(npy("<u8", "(1,)", BigInt64Array.of(-1n))) }],
  [/has input_2.pb, but the model takes 2 inputs/, { "s/input_2.pb": proto(idsProto) }],
  [/input_0.pb is not a tensor in ONNX's format/, { "s/input_0.pb": Buffer.from("1, 2, 3") }],
  [/holds no samples/, { "s/notes.txt": size }],
])("a mistake is named: %s", (message, files) => {
  expect(() => read(files, "s")).toThrow(message);
});
