import { mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { describe, expect, test } from "vitest";
import { readBinaryModel } from "../../server/formats/binary/read-model";
import { encodeModel } from "../../server/formats/binary/write-model";
import { DataFolder } from "../../server/formats/files/data-folder";
import { SourceFile } from "../../server/formats/files/source-file";
import { loadModel, loadModelFile, readModelFile } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { UserError } from "../../server/ir/errors";
import { MemoryContent } from "../../server/ir/tensor";
import { makesLinks, scratchFolder } from "../support/files";
import { base64, modelBytes, readModelJson, weightOf, writeModel, writeSumModel } from "../support/protobuf";
import { seeded } from "../support/seeded";
import { modelWithEverything } from "./everything";

describe("reading and writing", () => {
  test("every field of the format comes back from the encoder", () => {
    const at = scratchFolder();
    const original = writeModel(at("a.onnx"), modelWithEverything);
    saveModel(loadModel(original), at("b.onnx"));
    expect(readModelJson(at("b.onnx"))).toEqual(readModelJson(original));
  });

  test("an unedited model keeps its bytes, even in an order that no encoder would choose", () => {
    const at = scratchFolder();
    const late = new BinaryWriter().tag(2, WireType.LengthDelimited).string("a producer named last").finish();
    writeFileSync(at("a.onnx"), Buffer.concat([modelBytes(modelWithEverything), late]));
    const origin = loadModelFile(at("a.onnx"));
    saveModel(origin.model, at("b.onnx"), { origin });
    expect(readFileSync(at("b.onnx"))).toEqual(readFileSync(at("a.onnx")));
  });

  test("a large tensor stays on disk, and a read after the file changed fails", () => {
    const at = scratchFolder();
    const [weight] = loadModel(writeSumModel(at("a.onnx"), { w: weightOf(1) })).graph.initializers;
    expect(weight.tensor!.content).not.toBeInstanceOf(MemoryContent);
    expect(weight.tensor!.numbers()).toEqual([...weightOf(1)]);
    writeSumModel(at("a.onnx"), { other: weightOf(2) });
    expect(() => weight.tensor!.numbers()).toThrow("a.onnx has changed on disk");
  });

  test("a save whose source has changed, at the same size, writes nothing", () => {
    const at = scratchFolder();
    const model = loadModel(writeSumModel(at("a.onnx"), { w: weightOf(1) }));
    writeSumModel(at("a.onnx"), { w: weightOf(2) });
    utimesSync(at("a.onnx"), 1, 1);
    expect(() => saveModel(model, at("b.onnx"))).toThrow("a.onnx has changed on disk");
    expect(readdirSync(at(""))).toEqual(["a.onnx"]);
  });

  test("a file that changes before its graph has been read is refused", () => {
    const file = SourceFile.open(writeSumModel(scratchFolder()("a.onnx"), { w: weightOf(1) }));
    utimesSync(file.path, 1, 1);
    expect(() => readBinaryModel(file, new DataFolder(file.path, false))).toThrow("a.onnx has changed on disk");
  });

  test.each([
    ["int8", 3, "int32Data", [-128, 127, -1, 0]],
    ["uint16", 4, "int32Data", [65535, 1, 300, 0]],
    ["int32", 6, "int32Data", [-2147483648, 2147483647, -1, 5]],
    ["int64", 7, "int64Data", ["-9223372036854775808", "9223372036854775807", "72057594037927939", "-3"]],
    ["uint32", 12, "uint64Data", ["4294967295", "1", "268435456", "0"]],
    ["uint64", 13, "uint64Data", ["18446744073709551615", "1", "34359738368", "0"]],
  ])("%s kept as varints reads exactly, small or across many chunks", (_, dataType, field, values) => {
    const at = scratchFolder();
    for (const repeats of [1, 60_000]) {
      const data = Array.from({ length: repeats }, () => values).flat();
      const initializer = [{ name: "w", dataType, dims: [String(data.length)], [field]: data }];
      const [{ tensor }] = loadModel(writeModel(at("a.onnx"), { graph: { name: "g", initializer } })).graph
        .initializers;
      expect(tensor!.integers()!.join()).toBe(data.join());
      expect(Buffer.from(tensor!.content.read(tensor!.byteLength - 3, 3))).toEqual(
        Buffer.from(tensor!.bytes().subarray(-3)),
      );
    }
  });

  test("6-bit floats, which take a varint each, are packed", () => {
    const initializer = [{ name: "w", dataType: 27, dims: ["5"], int32Data: [8, 9, 31, 40, 1] }];
    const [{ tensor }] = loadModel(writeModel(scratchFolder()("a.onnx"), { graph: { name: "g", initializer } })).graph
      .initializers;
    expect(tensor!.byteLength).toBe(4);
    expect(tensor!.numbers()).toEqual([1, 1.125, 7.5, -1, 0.125]);
  });
});

describe("files that are no model", () => {
  test.each([
    ["", "is empty"],
    ["version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "is a Git LFS pointer"],
    ["<!DOCTYPE html><html>", "is a web page"],
    ['<ir_version: 10, opset_import: ["" : 21]> g () => () {}', "Give it the ending .onnxtxt"],
    ["PK\x03\x04archive/data.pkl", "is a ZIP archive"],
    ["\x1c\0\0\0TFL3", "is a TensorFlow Lite model"],
    ['\x20\0\0\0\0\0\0\0{"weight":{}}', "is a safetensors file"],
  ])("%j %s", (content, message) => {
    const path = scratchFolder()("model.onnx");
    writeFileSync(path, content, "latin1");
    expect(() => loadModel(path)).toThrow(message);
  });

  test("a file cut anywhere before its operator sets is said to be truncated", () => {
    const path = writeSumModel(scratchFolder()("a.onnx"), { w: weightOf(1) });
    for (let size = readFileSync(path).length - 1; size > 0; size -= size > 2450 || size < 60 ? 1 : 97) {
      truncateSync(path, size);
      expect(() => loadModel(path), `at ${size}`).toThrow("is truncated");
    }
  });

  test("graphs nested past the limit are refused", () => {
    const wrap = (field: number, inner: Uint8Array) =>
      new BinaryWriter().tag(field, WireType.LengthDelimited).bytes(inner).finish();
    let graph: Uint8Array = new Uint8Array();
    for (let depth = 0; depth < 500; depth++) graph = wrap(1, wrap(5, wrap(6, graph)));
    const path = scratchFolder()("deep.onnx");
    writeFileSync(path, wrap(7, graph));
    expect(() => loadModel(path)).toThrow("nests graphs more than 64 deep");
  });

  test("damaged bytes give a model that can be written, or a message, and nothing else", () => {
    const path = scratchFolder()("fuzzed.onnx");
    const [original, random] = [modelBytes(modelWithEverything), seeded(1)];
    const outcomes = new Set<string>();
    for (let round = 0; round < 600; round++) {
      const bytes = original.slice();
      for (let flips = 1 + random.below(3); flips > 0; flips--) bytes[random.below(bytes.length)] = random.below(256);
      writeFileSync(path, bytes);
      try {
        encodeModel(loadModel(path), () => undefined);
        outcomes.add("read");
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
        outcomes.add("refused");
      }
    }
    expect(outcomes.size).toBe(2);
  });
});

describe("external data", () => {
  const withLocation = (path: string, location: string, more: Record<string, string> = {}) => {
    const externalData = Object.entries({ location, ...more }).map(([key, value]) => ({ key, value }));
    return writeModel(path, {
      graph: {
        name: "g",
        initializer: [{ name: "w", dataType: 1, dims: ["2"], dataLocation: "EXTERNAL", externalData }],
      },
    });
  };
  const data = Buffer.from(base64(Float32Array.of(1, 2)), "base64");

  test.each([
    ["gone.data", {}, "The data file `gone.data` is missing"],
    ["../w.data", {}, "lies outside the model's folder"],
    ["sub\\..\\..\\w.data", {}, "lies outside the model's folder"],
    ["/w.data", {}, "lies outside the model's folder"],
    ["C:\\w.data", {}, "lies outside the model's folder"],
    ["w.data", { offset: "4" }, "is too short: it has 8 bytes"],
    ["w.data", { offset: "-4" }, "is not a number of bytes"],
  ])("%s %j is refused", (location, more, message) => {
    const at = scratchFolder();
    mkdirSync(at("model"));
    for (const name of ["w.data", "model/w.data"]) writeFileSync(at(name), data);
    expect(() => loadModel(withLocation(at("model/a.onnx"), location, more))).toThrow(message);
  });

  test.runIf(makesLinks)("a link out of the folder needs the user's word", () => {
    const at = scratchFolder();
    mkdirSync(at("snapshot"));
    writeFileSync(at("blob"), data);
    symlinkSync(at("blob"), at("snapshot/w.data"));
    const tensorOf = (trusted: boolean) =>
      [...readModelFile(withLocation(at("snapshot/a.onnx"), "w.data"), trusted).model.graph.initializers][0].tensor!;
    expect(tensorOf(false).problem).toContain("with --follow-links");
    expect(tensorOf(true).numbers()).toEqual([1, 2]);
  });
});
