import { readFileSync, writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { edit, load, save } from "../../server/api";
import type { Editor, Model } from "../../server/api/graphwright";
import { scratchFolder } from "../support/files";
import { canonical, withHeader } from "../support/models";

const MODEL = `g (float[n,2] x) => (float[n,2] y) <float[2] w = {1, 2}> {
  scaled = Mul (x, w)
  active = LeakyRelu <alpha = 0.5> (scaled)
  y = Neg (active)
}`;

async function modelOf(text = MODEL) {
  const path = scratchFolder()("m.onnxtxt");
  writeFileSync(path, text.startsWith("<") ? text : withHeader(text));
  return load(path);
}

async function textOf(model: Model) {
  const path = scratchFolder()("out.onnxtxt");
  await save(model, path);
  return canonical(readFileSync(path, "utf8"));
}

const nodesOf = ({ graph }: Model) => graph.nodes.map((node) => inspect(node));

test("the graph is read with its edges, inferred shapes, attributes and tensors", async () => {
  const { graph, opsets } = await modelOf();
  const [mul, relu] = graph.nodes;
  expect(opsets[""]).toBe(21);
  expect([relu.opType, relu.attributes, relu.inputs[0].type, relu.inputs[0].shape]).toEqual([
    "LeakyRelu",
    { alpha: 0.5 },
    "float",
    ["n", 2],
  ]);
  expect(relu.inputs[0].producer).toBe(mul);
  expect(graph.inputs[0].readers[0]).toBe(mul);
  expect(graph.inputs[0].read()).toBeUndefined();
  (graph.initializers[0].read().data as Float32Array).fill(0);
  expect(graph.initializers[0].read()).toEqual({ type: "float", shape: [2], data: Float32Array.of(1, 2) });
  expect(() => Object.assign(relu, { opType: "Relu" })).toThrow(TypeError);
});

test.each<[string, (editor: Editor) => void, string[]]>([
  [
    "replacing an output by the input removes a node",
    ({ model, replace }) => replace(model.graph.nodes[1].outputs[0], model.graph.nodes[1].inputs[0]),
    ["scaled = Mul (x, w)", "y = Neg (scaled)"],
  ],
  [
    "a new node takes a value's place and name, and what only the old one needed goes",
    ({ model, addNode, replace }) =>
      replace(model.graph.nodes[1].outputs[0], addNode({ opType: "Abs", inputs: [model.graph.inputs[0]] })[0]),
    ["active = Abs (x)", "y = Neg (active)"],
  ],
  [
    "new nodes go after a value that they read",
    ({ model: { graph }, addNode, replace }) => {
      const [exp] = addNode({ opType: "Exp", inputs: [graph.inputs[0]] });
      replace(graph.inputs[0], addNode({ opType: "Sub", inputs: [exp, graph.inputs[0]] })[0]);
    },
    [
      "Exp_output_0 = Exp (x)",
      "Sub_output_0 = Sub (Exp_output_0, x)",
      "scaled = Mul (Sub_output_0, w)",
      "active = LeakyRelu (scaled)",
      "y = Neg (active)",
    ],
  ],
  [
    "an output keeps its name when a node is put behind it",
    ({ model: { graph }, addNode, replace }) =>
      replace(graph.outputs[0], addNode({ opType: "Softmax", inputs: graph.outputs })[0]),
    ["scaled = Mul (x, w)", "active = LeakyRelu (scaled)", "y_1 = Neg (active)", "y = Softmax (y_1)"],
  ],
  [
    "an output that becomes the input gets an Identity",
    ({ model: { graph }, replace }) => replace(graph.outputs[0], graph.inputs[0]),
    ["y = Identity (x)"],
  ],
])("%s", async (_, change, expected) => {
  const model = await modelOf();
  const [before, edited] = [nodesOf(model), edit(model, change)];
  expect([nodesOf(edited), nodesOf(model)]).toEqual([expected, before]);
  expect(edited.graph.initializers.length).toBe(expected.join().includes("w)") ? 1 : 0);
  expect(nodesOf(await modelOf(await textOf(edited)))).toEqual(expected);
});

test("weights and attributes are set in the kinds that the operator takes, and a vendor's domain is imported", async () => {
  const edited = edit(await modelOf(), ({ model: { graph }, addNode, replace, setAttribute, setInput }) => {
    const [, relu, neg] = graph.nodes;
    replace(graph.initializers[0], { type: "float", shape: [2], data: [3, 4] });
    setAttribute(relu, "alpha", 2);
    const inputs = [relu.outputs[0], undefined, { type: "int64", shape: [], data: [2n ** 60n + 1n] }];
    const attributes = { count: 2, gain: { float: 2 }, taps: [0.5, 1], modes: ["a"] };
    setInput(neg, 0, addNode({ opType: "Op", domain: "com.acme", opset: 3, inputs, attributes, outputs: 2 })[1]);
  });
  const text = await textOf(edited);
  for (const part of [
    "w = {3.0, 4.0}",
    "<alpha = 2.0>",
    '"com.acme" : 3',
    "{1152921504606846977}",
    '<count = 2, gain = 2.0, taps = [0.5, 1.0], modes = ["a"]> (active, "", ',
    "Neg (Op_output_1)",
  ]) {
    expect(text).toContain(part);
  }
});

test("a node goes into the branch or the function that its inputs come from, with its constant", async () => {
  const model = await modelOf(`<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
    g (float x, bool c) => (float y) {
      y = If (c) <then_branch = t () => (float a) { a = Neg (x) }, else_branch = e () => (float b) { b = local.F (x) }>
    }
    <domain: "local", opset_import: ["" : 21]>
    F (p) => (q) { q = Abs (p) }`);
  const graphsOf = ({ graph, functions }: Model) =>
    [graph.nodes[0].attributes.then_branch, functions["local.F"]] as Model["graph"][];
  const edited = edit(model, (editor) => {
    for (const { outputs } of graphsOf(editor.model)) {
      editor.replace(
        outputs[0],
        editor.addNode({ opType: "Mul", inputs: [outputs[0], { type: "float", shape: [], data: [2] }] })[0],
      );
    }
  });
  expect(
    graphsOf(edited).map(({ nodes, outputs }) => [nodes.map(({ opType }) => opType).join(), outputs[0].name]),
  ).toEqual([
    ["Neg,Constant,Mul", "a"],
    ["Abs,Constant,Mul", "q"],
  ]);
});

const settingWeight = (tensor: object) => (editor: Editor) =>
  editor.setInput(editor.model.graph.nodes[0], 1, tensor as never);

test.each<[string, (editor: Editor, original: Model) => unknown]>([
  ["of `editor.model`", (editor, { graph }) => editor.setAttribute(graph.nodes[1], "alpha", 1)],
  ["no operator `Rellu`", ({ addNode, model }) => addNode({ opType: "Rellu", inputs: model.graph.inputs })],
  ["The model was not edited", ({ setInput, model: { graph } }) => setInput(graph.nodes[0], 0, graph.outputs[0])],
  ["The model was not edited", settingWeight({ type: "int32", shape: [], data: [1] })],
  ["float[3] needs 3 elements, and the data has 2", settingWeight({ type: "float", shape: [3], data: [1, 2] })],
  ["uint8[] cannot hold `256`", settingWeight({ type: "uint8", shape: [], data: [256] })],
  ["a tensor of `float32`", settingWeight({ type: "float32", shape: [], data: [1] })],
  ["Give the attribute `alpha`", ({ setAttribute, model }) => setAttribute(model.graph.nodes[1], "alpha", null)],
  ["cannot be async", async ({ addNode }) => addNode(await Promise.resolve({ opType: "Abs", inputs: [] }))],
])("a mistake is refused with %j", async (says, change) => {
  const model = await modelOf();
  expect(() => edit(model, (editor) => change(editor, model))).toThrow(says);
});

test("an editor that has escaped cannot change the model", async () => {
  let escaped: Editor;
  const edited = edit(await modelOf(), (editor) => void (escaped = editor));
  expect(() => escaped.setAttribute(edited.graph.nodes[1], "alpha", 1)).toThrow("only until `edit` returns");
});
