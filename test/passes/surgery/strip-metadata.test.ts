import { expect, test } from "vitest";
import { loadModel } from "../../../server/formats/load";
import { applyTextChanges, textChanges } from "../../../server/formats/text/text-changes";
import { Storage } from "../../../server/formats/view/storage";
import { openView, parseView, saveView } from "../../../server/formats/view/view";
import { Editor } from "../../../server/ir/editor";
import { stripMetadata } from "../../../server/passes/strip-metadata";
import { firstPathIn, withoutPaths } from "../../../server/passes/strip-metadata/paths";
import { scratchFolder } from "../../support/files";
import { applyPass, optimizeFile } from "../../support/passes";
import { base64, floatValue, readModelJson, writeModel } from "../../support/protobuf";

const TRACE = 'File "/home/zoë/nets/model.py", line 12, in forward\n    return self.fc(x)';

/** A model with what only its exporter needs, or without. */
function model(hasTraces: boolean) {
  const doc = hasTraces ? { docString: "Exported from C:\\Users\\Zoe Smith\\net.pt" } : {};
  const entries = hasTraces ? [{ key: "pkg.torch.onnx.stack_trace", value: TRACE }] : [];
  const traced = { ...doc, ...(hasTraces && { metadataProps: entries }) };
  const tensor = { dataType: 1, dims: ["2"], rawData: base64(Float32Array.of(1, 2)), ...traced };
  const constant = { name: "value", type: "TENSOR", t: tensor, ...doc };
  return {
    ...doc,
    opsetImport: [
      { domain: "", version: "21" },
      { domain: "local", version: "1" },
    ],
    metadataProps: [
      { key: "labels", value: "cat/kitten, dog" },
      { key: "data", value: `On ${hasTraces ? "/mnt/sets/" : ""}coco.yaml` },
    ],
    graph: {
      name: "g",
      ...traced,
      input: [{ ...floatValue("x", 2), ...traced }],
      output: [{ ...floatValue("y", 2), ...traced }],
      initializer: [{ name: "w", ...tensor }],
      node: [
        { opType: "Constant", output: ["c"], attribute: [constant] },
        { opType: "Sum", name: "/sum/Sum", input: ["x", "w", "c"], output: ["s"], ...traced },
        {
          opType: "F",
          domain: "local",
          input: ["s"],
          output: ["y"],
          ...doc,
          metadataProps: [...entries, { key: "vendor.tile", value: "é" }],
        },
      ],
    },
    functions: [
      {
        name: "F",
        domain: "local",
        input: ["i"],
        output: ["o"],
        opsetImport: [{ domain: "", version: "21" }],
        ...traced,
        node: [{ opType: "Neg", input: ["i"], output: ["o"], ...traced }],
      },
    ],
  };
}

const findingsIn = (path: string) => [
  ...stripMetadata.inspect(loadModel(path), { stripMetadata: false, dataFile: undefined }),
];

test("all that only the exporter needs goes, in a file and in a view, and the rest stays", async () => {
  const at = scratchFolder();
  const [path, clean] = [writeModel(at("m.onnx"), model(true)), writeModel(at("clean.onnx"), model(false))];
  expect(findingsIn(path)).toMatchObject([{ code: "exporter-paths", message: expect.stringContaining("Zoe Smith") }]);
  expect(findingsIn(clean)).toEqual([]);
  const expected = readModelJson(await optimizeFile(clean, at("expected.onnx"), [{ pass: "strip-metadata" }]));
  expect(expected).toEqual(readModelJson(clean));
  expect(readModelJson(await optimizeFile(path, at("out.onnx"), [{ pass: "strip-metadata" }]))).toEqual(expected);

  const storage = new Storage(scratchFolder()());
  const view = parseView(openView(path, storage, false), path, storage);
  const editor = new Editor(view.model);
  applyPass(stripMetadata, editor);
  saveView(applyTextChanges(view.text, textChanges(view, editor.log, view.dialect)), path, storage);
  expect(readModelJson(path)).toEqual(expected);
});

test.each([
  [TRACE, TRACE.replace("/home/zoë/nets/", "")],
  ["/opt/conda/lib/torch/nn/modules/linear.py(114): forward", "linear.py(114): forward"],
  ["converted from /Users/zoe/saved_model", "converted from (a folder)"],
  ['{"weights": "D:\\\\runs\\\\best.pt"}', '{"weights": "best.pt"}'],
  ["\\\\lab\\share\\zoe\\net.h5", "net.h5"],
  ['File "src/zoe/net.py", line 1', 'File "net.py", line 1'],
  ["/data/zoe/net.ckpt and ~/runs/3", "net.ckpt and (a folder)"],
])("%s loses its paths", (text, expected) => {
  expect([firstPathIn(text) !== undefined, withoutPaths(text)]).toEqual([true, expected]);
});

test.each([
  "/encoder/layer.0/Add",
  "https://example.com/home/model.onnx",
  "org/model.onnx",
  "1/255 and/or a:b",
  'File "net.py", line 3',
])("%s is no path", (text) => {
  expect(firstPathIn(text)).toBeUndefined();
});
