import { expect, test } from "vitest";
import { printModel } from "../../../server/formats/text/print-model";
import type { Model } from "../../../server/ir/model";
import { allNodes } from "../../../server/ir/walk";
import { extractModel, extractTitle } from "../../../server/rewrite/interface/extract";
import { canonical, parse } from "../../support/models";
import { expectSameOutputs } from "../../support/run-models";

const nodesOf = (model: Model, ...labels: string[]) => allNodes(model).filter(({ label }) => labels.includes(label));

const header = `<ir_version: 10, opset_import: ["" : 18, "l" : 1], producer_name: "graphwright">`;
const functions = `
  <domain: "l", opset_import: ["" : 18, "l" : 1]> Outer <k: float = 0.5> (v) => (r) { r = l.Inner <k: float = @k> (v) }
  <domain: "l", opset_import: ["" : 18]> Inner <k> (v) => (r) { r = LeakyRelu <alpha: float = @k> (v) }`;
const choice = `d = If (flag) <
  then_branch = p () => (float[N,2] t) { t = Mul (c, two) },
  else_branch = q () => (float[N,2] e) { e = Sub (c, a) }>`;
const source = `${header}
  g (float[N,2] x, bool flag, float[2] bias) => (float[N,2] y) <float[2] w = {1, 2}, float[2] bias = {3, 4}, float other = {5}> {
    two = Constant <value_float = 2.0> ()
    a = Relu (x)
    b = Sum (a, w, bias)
    c = l.Outer (b)
    ${choice}
    y = Sum (d, b, other)
  } ${functions}
  <domain: "l", opset_import: ["" : 18]> Unused (v) => (r) { r = Neg (v) }`;

test("initializers, constants, captures and called functions come along, and the source is untouched", () => {
  const model = parse(source);
  const part = extractModel(model, nodesOf(model, "d", "t", "c", "b"));
  expect(printModel(part)).toBe(
    canonical(`${header}
      g_part (float[N,2] a, float[2] bias, bool flag) => (float[N,2] b, float[N,2] d) <float[2] w = {1, 2}, float[2] bias = {3, 4}> {
        two = Constant <value_float = 2.0> ()
        b = Sum (a, w, bias)
        c = l.Outer (b)
        ${choice}
      } ${functions}`),
  );
  expect([...part.graph.initializers][0]?.tensor).toBe([...model.graph.initializers][0]?.tensor);
  expect([model.revision, printModel(model)]).toEqual([0, canonical(source)]);
  expect(nodesOf(model, "a")[0]?.outputs[0]?.uses).toHaveLength(2);
});

test("all nodes together compute what the model does", async () => {
  const model = parse(source);
  await expectSameOutputs(model, extractModel(model, model.graph.nodes), { allowInterfaceChange: true, exact: true });
});

test("the caller can name the outputs", () => {
  const model = parse(source);
  const nodes = nodesOf(model, "a", "b");
  expect(extractModel(model, nodes, { outputs: [nodes[1]!.outputs[0]!] }).graph.outputs).toHaveLength(1);
  expect(() => extractModel(model, nodes, { outputs: [model.graph.outputs[0]!.value] })).toThrow("computes `y`");
  expect(extractTitle(nodes)).toContain("2 nodes");
});

test("nodes of a branch can be extracted", () => {
  const model = parse(source);
  const { inputs, outputs } = extractModel(model, nodesOf(model, "e")).graph;
  expect([...inputs, ...outputs].map(({ value }) => value.name)).toEqual(["c", "a", "e"]);
});

test("before IR 4, initializers are listed as inputs", () => {
  const model = parse(`<ir_version: 3, opset_import: ["" : 8]>
    g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add (x, w) }`);
  expect(extractModel(model, model.graph.nodes).graph.inputs.map(({ value }) => value.name)).toEqual(["x", "w"]);
});

test("a selection that makes no model says why", () => {
  const model = parse(source);
  expect(() => extractModel(model, [])).toThrow("Select the nodes");
  expect(() => extractModel(model, nodesOf(model, "a", "t"))).toThrow("different graphs");
  expect(() => extractModel(model, model.functions[1]!.body.nodes)).toThrow("from its function's caller");
  const custom = parse(`g (float[2] x) => (float[2] y) { a = house.Op (x) y = Relu (a) }`);
  expect(() => extractModel(custom, nodesOf(custom, "y"))).toThrow("The type of `a` cannot be inferred");
});
