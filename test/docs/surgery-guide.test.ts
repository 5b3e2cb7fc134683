import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { typeText } from "../../server/runtime/inputs";
import { list, weight } from "../passes/surgery/support";
import { commandAt, scratchFolder } from "../support/files";
import { optimizeFile } from "../support/passes";

const EXPORT = `<ir_version: 8, opset_import: ["" : 17], doc_string: "/home/zoe/train.py">
g (float[1,3,4,4] "input.1") => (float[1,10] "495") <${weight("conv", 2, 3, 3, 3)}, ${weight("fc", 32, 10)}, ${list("flat", 1, -1)}> {
  c = Conv <pads = [1,1,1,1]> ("input.1", conv)  t = Tanh (c)  f = Reshape (t, flat)  "495" = MatMul (f, fc) }`;

test("the guide's commands ready a classifier for the browser", async () => {
  const at = scratchFolder();
  writeFileSync(at("model.onnxtxt"), EXPORT);
  await optimizeFile(at("model.onnxtxt"), at("model.onnx"), []);
  const [, section] = /## Readying a classifier.*([^]*?)(?:\n## |$)/.exec(readFileSync("docs/surgery.md", "utf8"));
  const outputs = Array.from(section.matchAll(/^graphwright (.*?)\r?$/gm), ([, line]) => {
    const { status, stdout, stderr } = commandAt({ cwd: at() })(...line.replaceAll('"', "").split(" "));
    expect(status, stderr + stdout).toBe(0);
    return stdout;
  });
  expect(outputs.at(-1)).toMatch(/^Same[^]*batch=3/);
  const { graph, docString } = loadModel(at("web.onnx"));
  expect([...graph.inputs, ...graph.outputs].map(({ type, value }) => `${typeText(type)} ${value.name}`)).toEqual([
    "uint8[batch,4,4,3] image",
    "float[batch,3] top_values",
    "int64[batch,3] top_indices",
  ]);
  expect(docString).toBe("");
});
