import { expect, test } from "vitest";
import { Editor } from "../../server/ir/editor";
import { parse } from "../support/models";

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
