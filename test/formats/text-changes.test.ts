import { expect, test } from "vitest";
import { attribute } from "../../server/ir/attribute";
import type { Editor } from "../../server/ir/editor";
import { Tensor } from "../../server/ir/tensor";
import { tensorType } from "../../server/ir/type";
import { allGraphs, valuesDefinedIn } from "../../server/ir/walk";
import { withHeader } from "../support/models";
import { edited } from "../support/passes";
import { seeded } from "../support/seeded";

const valueOf = ({ model }: Editor, name: string) =>
  allGraphs(model)
    .flatMap(valuesDefinedIn)
    .find((value) => value.name === name)!;
const two = Tensor.of("float", [], Float32Array.of(2));

const text = `g (float x) => (float y) <
  # Scales
  float a = {1.00},  # first
  float b = {1.00}   # second
> {
  # Step one
  p   = Mul (x,a)  # keep me
  q   = Neg (p)
  y   = Add (q,   b)
}`;

test("only the tokens and lines of the change are touched", () => {
  const after = edited(text, (editor) => {
    editor.replaceUses(valueOf(editor, "b"), valueOf(editor, "a"));
    editor.removeInitializer(valueOf(editor, "b"));
    editor.replaceUses(valueOf(editor, "q"), valueOf(editor, "p"));
    editor.eraseNode(valueOf(editor, "q").producer!);
  });
  expect(after).toBe(
    withHeader(`g (float x) => (float y) <
  # Scales
  float a = {1.00}  # first
  # second
> {
  # Step one
  p   = Mul (x,a)  # keep me
  y   = Add (p,   a)
}`),
  );
});

test("a new node takes the place of the one it replaces, and new items get lines of their own", () => {
  const after = edited(text.replaceAll("\n", "\r\n").replace("g (", `${withHeader("").trim()}\r\ng (`), (editor) => {
    const [p, scale] = [valueOf(editor, "p"), editor.newValue(editor.model.graph, "a")];
    const mul = p.producer!;
    const { next } = mul;
    editor.setInitializer(scale, two);
    editor.removeNode(mul);
    editor.addNode({ opType: "Div", inputs: [mul.inputs[0], scale], outputs: [p] }, { before: next! });
  });
  expect(after).toContain("  float b = {1.00},   # second\r\n  float a_1 = {2.0}\r\n>");
  expect(after).toContain("  # Step one\r\n  p = Div (x, a_1)  # keep me\r\n  q   = Neg (p)");
});

test("an input with a default becomes a plain initializer", () => {
  const after = edited("g (float x, float a = {2}) => (float y) { y = Add (x, a) }", (editor) => {
    editor.removeDeclaration(valueOf(editor, "a").declarations[0]);
  });
  expect(after).toBe(withHeader("g (float x) => (float y) <\n  float a = {2.0}\n> { y = Add (x, a) }"));
});

test("random edits to oddly laid out text give the edited model", () => {
  const random = seeded(5);
  const template = `g (~float x~,~float d = {3}~)~=>~(~float y~)~<~float a = {1}~,~float p~,~float b = {2}~>~{~p = Mul (x, a)~ q = If (p)
    <then_branch = t ()~=>~(o)~{~o = Neg (b)~}, else_branch = e () => (r) <float c = {4}> {~r = Abs (c)~}>~ y = Sum (q, , d)~}~`;
  for (let round = 0; round < 400; round++) {
    const laidOut = template.replaceAll("~", () => random.pick(["", " ", "\n  ", " # note\n"]));
    const after = edited(laidOut, (editor) => {
      for (let count = 1 + random.below(5); count > 0; count--) {
        const graph = random.pick(allGraphs(editor.model));
        const [node, value] = [random.pick(graph.nodes), random.pick(valuesDefinedIn(graph))];
        const x = editor.model.graph.inputs[0].value;
        const fresh = editor.newValue(graph, "new value");
        const removable = [...graph.initializers].filter(({ isInput }) => !isInput);
        random.pick([
          () => editor.rename(value, fresh.name),
          () => editor.setInitializer(fresh, two),
          () =>
            editor.addNode(
              { opType: "Exp", inputs: [x], outputs: [fresh] },
              random.pick([{ before: node }, { after: node }]),
            ),
          () => editor.setInputs(node, random.pick([[x], [x, x, undefined, x]])),
          () => editor.moveNode(node, { endOf: graph }),
          () => editor.setOperator(node, { opType: node.subgraphs.length ? "If" : "Other", domain: "my.ops" }),
          () => node.subgraphs.length || editor.setAttribute(node, attribute.int("k", round)),
          () => editor.addDeclaration(random.pick(["output", "info"]), graph, value, tensorType("float", ["N"])),
          () => graph.valueInfos.forEach((info) => editor.removeDeclaration(info)),
          () => removable.forEach((initializer) => editor.removeInitializer(initializer)),
          () => removable.forEach((initializer) => editor.setInitializer(initializer, two, editor.model.graph)),
          () => editor.setOpset(editor.model, "my.ops", 1),
        ])();
      }
    });
    // A comment goes only with a node that is written out again, so those before the body must all be there.
    const commentsBeforeBody = (source: string) => source.split(/\{(?!\d)/)[0].split("# note").length;
    expect(commentsBeforeBody(after)).toBeGreaterThanOrEqual(commentsBeforeBody(laidOut));
  }
});
