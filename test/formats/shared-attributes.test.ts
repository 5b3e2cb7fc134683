import { describe, expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { attribute } from "../../server/ir/attribute";
import { Editor } from "../../server/ir/editor";
import { scratchFolder } from "../support/files";
import { parse, parseWithPositions } from "../support/models";

const TEXT = `g (float[2,2] x, bool c) => (y) {
  a = Softmax <axis = 0> (x)
  b = Softmax <axis = 0> (a)
  d = Softmax <axis = 1> (b)
  e = house.F <s = ">", n = 1> (d)
  f = house.F <s = ">", n = 2> (e)
  p = house.G <body = t () => (x) {}> (c)
  y = house.G <body = t () => (x) {}> (c)
}`;

function throughBinary(text: string) {
  const path = scratchFolder()("m.onnx");
  saveModel(parse(text), path);
  return loadModel(path);
}

describe.each([
  ["text", parse],
  ["a binary file", throughBinary],
])("in %s", (_, read) => {
  test("equal attributes are one object, and an edit of one node leaves the other as it is", () => {
    const model = read(TEXT);
    const [a, b, d] = model.graph.nodes;
    expect(b.attribute("axis")).toBe(a.attribute("axis"));
    new Editor(model).setAttribute(b, attribute.int("axis", -1));
    expect([a, b, d].map((node) => node.int("axis"))).toEqual([0, -1, 1]);
  });

  test("attributes that start alike stay apart, and each node owns its graph", () => {
    const [e, f, p, y] = read(TEXT).graph.nodes.slice(3);
    expect([e.int("n"), f.int("n")]).toEqual([1, 2]);
    expect([p, y].map((node) => node.subgraphs[0].owner === node)).toEqual([true, true]);
  });
});

test("a repeated list of attributes has spans of its own", () => {
  const { text, model, sourceMap } = parseWithPositions(TEXT);
  const { start, end, name } = sourceMap.nodes.get(model.graph.nodes[1])!.attributes[0];
  const at = text.lastIndexOf("axis = 0");
  expect([start, end, name]).toEqual([at, at + 8, { start: at, end: at + 4 }]);
});
