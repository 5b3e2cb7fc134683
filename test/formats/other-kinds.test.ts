import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { printModel } from "../../server/formats/text/print-model";
import { scratchFolder } from "../support/files";

const sample = (ending: string) => readFileSync(`test/formats/samples/model.${ending}`, "utf8");

function load(name: string, content: string | Buffer) {
  const path = scratchFolder()(name);
  writeFileSync(path, content);
  return loadModel(path);
}

test.each([
  ['\x80\x02\0\0\0\0\0\0{"w":', "a safetensors file"],
  ["\x80\x02\x8a\nl\xfc", "a Python pickle"],
  ["\x1c\0\0\0TFL3\0\0", "a TensorFlow Lite model"],
  ['# a graph\nnode {\n  name: "x"\n  op: "Placeholder"\n}', "a TensorFlow graph"],
  ['name: "LeNet"\nlayer {\n}', "a Caffe network"],
  ["\xff\xfe<\0", "UTF-16 text"],
])("%j is refused as %s under any ending", (start, kind) => {
  for (const ending of ["onnx", "onnxtxt", "json", "pbtxt"]) {
    expect(() => load(`m.${ending}`, Buffer.from(start, "latin1"))).toThrow(`m.${ending} is ${kind}`);
  }
});

test.each([
  ["onnxtxt", "json", ".onnxtxt"],
  ["json", "onnx", ".onnxjson"],
  ["txtpb", "onnxtxt", ".txtpb"],
])("a %s model named .%s is told to end in %s", (form, ending, advice) => {
  expect(() => load(`m.${ending}`, sample(form))).toThrow(`Give it the ending ${advice}.`);
});

test.each(["onnxtxt", "json", "txtpb"])("line ends and a byte-order mark make no difference to .%s", (ending) => {
  const expected = printModel(load(`m.${ending}`, sample(ending)));
  for (const lineEnd of ["\r", "\r\n"]) {
    const text = `\ufeff${sample(ending).replaceAll("\n", lineEnd)}`;
    expect(printModel(load(`m.${ending}`, text))).toBe(expected);
    const line =
      sample(ending)
        .split("\n")
        .findIndex((each) => each.includes("0.1")) + 1;
    expect(() => load(`m.${ending}`, text.replace("0.1", "$"))).toThrow(`m.${ending}:${line}:`);
  }
});
