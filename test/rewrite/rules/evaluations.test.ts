import { expect, test } from "vitest";
import { attribute } from "../../../server/ir/attribute";
import { Editor } from "../../../server/ir/editor";
import { Tensor } from "../../../server/ir/tensor";
import { Evaluations } from "../../../server/rewrite/rules/evaluations";
import { parse } from "../../support/models";

test("a node is run again only when its inputs, its attributes or the limit differ", () => {
  const model = parse(`g (int64[2,2] x) => (y) { y = ReduceSum <keepdims = 0> (x) }`);
  const [node] = model.graph.nodes;
  const [ones, twos] = [1, 2].map((each) => Tensor.ofInt64([2, 2], Array(4).fill(each)));
  const run = (input: Tensor, limit = 4) => Evaluations.of(model).run(node, [input], 21, limit)?.[0];

  expect(run(ones)).toBe(run(ones));
  expect([ones, twos].map((input) => run(input)?.numbers())).toEqual([[4], [8]]);
  new Editor(model).setAttribute(node, attribute.int("keepdims", 1));
  expect(run(twos)?.dims).toEqual([1, 1]);
  expect(run(twos, 0)).toBeUndefined();
});

test("a large result is not kept", () => {
  const model = parse(`g (float[N] x) => (y) { y = Neg (x) }`);
  const large = Tensor.of("float", [2 ** 21], new Float32Array(2 ** 21));
  const evaluations = Evaluations.of(model);
  expect(evaluations.run(model.graph.nodes[0], [large], 21, 2 ** 21)?.[0].dims).toEqual([2 ** 21]);
  expect([evaluations["results"].size, evaluations["ids"].size]).toEqual([0, 0]);
});

test("like nodes share a result, and those of another operator or with an input left out do not", () => {
  const model = parse(
    `g (float x, float b) => (y) { y = Clip (x, b) z = Clip (x, b) u = Clip (x, , b) v = Add (x, b) }`,
  );
  const [five, two] = [5, 2].map((each) => Tensor.of("float", [], Float32Array.of(each)));
  const [y, z, u, v] = model.graph.nodes.map((node) => {
    const inputs = node.inputs.map((input) => input && (input.name === "x" ? five : two));
    return Evaluations.of(model).run(node, inputs, 21, 1)![0];
  });
  expect(z).toBe(y);
  expect([y, u, v].map((result) => result.numbers())).toEqual([[5], [2], [7]]);
});
