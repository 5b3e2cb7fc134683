import { expect, test } from "vitest";
import { Editor } from "../../server/ir/editor";
import { simplify } from "../../server/passes/simplify";
import { parse } from "../support/models";
import { applyPass } from "../support/passes";

test.each([3, 1000])("rewiring a node with %i inputs changes neither a node made from them, nor the log", (count) => {
  const model = parse(`g (float[1] a, float[1] b) => (y) { y = Sum (${Array(count).fill("a")}) }`);
  const [[sum], [a, b]] = [model.graph.nodes, model.graph.inputs.map(({ value }) => value)];
  const editor = new Editor(model);
  const outputs = [editor.newValue(model.graph, "z")];
  const twin = editor.addNode({ opType: "Sum", inputs: sum.inputs, outputs }, { after: sum });
  editor.setInput(sum, 0, b);
  editor.setInput(sum, 2, b);

  const placesOfB = ({ inputs }) => inputs.flatMap((input, index) => (input === b ? index : []));
  expect([sum, twin, editor.log.nodeBefore(sum)].map(placesOfB)).toEqual([[0, 2], [], []]);
  expect([a.uses.length, b.uses.length]).toEqual([2 * count - 2, 2]);
  editor.replaceUses(a, b);
  expect([a.uses.length, placesOfB(sum).length, placesOfB(twin).length]).toEqual([0, count, count]);
  expect(placesOfB(editor.log.nodeBefore(sum))).toEqual([]);
});

test.each([3, 300])("each of a Split's %i outputs takes the name of the graph output that copies it", (count) => {
  const names = (prefix: string) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
  const head = `g (float[${count}] x) => (${names("float[1] y")})`;
  const split = (prefix: string) => `${names(prefix)} = Split <num_outputs = ${count}> (x)`;
  const copies = names("").map((index) => `y${index} = Identity (s${index})`);
  const model = parse(`${head} { ${split("s")} ${copies.join(" ")} }`);
  const editor = new Editor(model);
  applyPass(simplify, editor);

  const [node, ...others] = model.graph.nodes;
  expect([node.outputs.map((output) => output?.name), others]).toEqual([names("y"), []]);
  expect(node.outputs.every((output) => output?.producer === node)).toBe(true);
  expect(editor.log.nodeBefore(node).outputs.map((output) => output?.name)).toEqual(names("s"));
});
