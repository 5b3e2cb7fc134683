// What longer runs of the fuzzer have found.
import { expect, test } from "vitest";
import { loadModel, loadModelFile } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { printView } from "../../server/formats/view/print-view";
import { simplify } from "../../server/passes/simplify";
import { scratchFolder } from "../support/files";
import { parse } from "../support/models";
import { applied } from "../support/passes";
import { readModelJson, writeModel } from "../support/protobuf";

test("the largest int64 is written again as a size", () => {
  const at = scratchFolder();
  const initializer = [{ name: "w", dataType: 1, dims: ["0", "9223372036854775807"] }];
  saveModel(loadModel(writeModel(at("m.onnx"), { graph: { initializer } })), at("out.onnx"));
  expect(readModelJson(at("out.onnx")).graph).toEqual({ initializer });
});

test("a negative element type is printed so that it reads again", () => {
  const input = [{ name: "x", type: { tensorType: { elemType: -1 } } }];
  const loaded = loadModelFile(writeModel(scratchFolder()("m.onnx"), { graph: { name: "g", input } }));
  expect(parse(printView(loaded)).graph.inputs[0].type).toMatchObject({ elementType: "elem_type_4294967295" });
});

test("a Pad whose amounts are fractions stays", () => {
  const text = `g (float[1,1,4,4] x, float[1,1,1,1] w) => (y) <float[8] pads = {0, 0, 0.5, 0.5, 0, 0, 0.5, 0.5}> {
    p = Pad (x, pads)
    y = Conv (p, w)
  }`;
  expect(applied(simplify, text)).toContain("p = Pad (x, pads)");
});
