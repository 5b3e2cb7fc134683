import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModel } from "../../../server/formats/load";
import { graphwright, scratchFolder } from "../../support/files";
import { optimizeFile } from "../../support/passes";
import { weightOf, weightsIn, writeSumModel } from "../../support/protobuf";
import { expectSameOutputs } from "../../support/run-models";

const weights = { a: weightOf(1), b: weightOf(2), c: weightOf(3) };

function setUp() {
  const at = scratchFolder();
  writeSumModel(at("in.onnx"), weights);
  const shard = (from: string, options: object) =>
    optimizeFile(at(from), at("m.onnx"), [{ pass: "merge-params", options: { ...options } }], {
      dataFile: "m.onnx.data",
    });
  const sizes = () =>
    Object.fromEntries(
      readdirSync(at())
        .filter((name) => name.includes(".data"))
        .map((name) => [name, statSync(at(name)).size]),
    );
  return { at, shard, sizes };
}

test("no shard is larger than the size, padding included, and sharding again leaves no old one behind", async () => {
  const { at, shard, sizes } = setUp();
  await shard("in.onnx", { shardSize: 4831 });
  expect(sizes()).toEqual({ "m.onnx.data": 2400, "m.onnx.data_1": 2400, "m.onnx.data_2": 2400 });
  await shard("m.onnx", { shardSize: 4832 });
  expect(sizes()).toEqual({ "m.onnx.data": 4832, "m.onnx.data_1": 2400 });
  expect(weightsIn(at("m.onnx"))).toEqual(weights);
});

test("a tensor that no shard can hold is cut, after the default recipe has run", async () => {
  const { at, sizes } = setUp();
  const { status, stderr } = graphwright("optimize", at("in.onnx"), "-o", at("m.onnx"), "--shard-size", "2kB");
  expect([status, stderr]).toEqual([0, expect.stringContaining("`Concat`")]);
  expect(Math.max(...Object.values(sizes()))).toBe(2000);
  await expectSameOutputs(loadModel(at("in.onnx")), loadModel(at("m.onnx")), { exact: true });
});

test.each([
  [{ shardSize: 3 }, "It cannot be cut, because one position of its axis 0 has 4 bytes."],
  [{ shardSize: 0 }, "Give a size with its unit"],
  [{ shardSize: "1MB", holder: "node" }, "Only the store has shards"],
])("%o is refused", async (options, reason) => {
  await expect(setUp().shard("in.onnx", options)).rejects.toThrow(reason);
});
