import { expect, test } from "vitest";
import { legalize } from "../../../server/passes/legalize";
import { applied } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { seeded } from "../../support/seeded";
import { operatorsIn } from "./support";

const { next, below } = seeded(5);

function shuffled<Item>(items: readonly Item[]) {
  const keyed = items.map((item) => ({ item, key: next() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

/** Many independent cases in one graph, so that the runtime starts only once. */
function graphOf(count: number, make: (id: number) => { inputs: string; output: string; nodes: string }) {
  const cases = Array.from({ length: count }, (_, id) => make(id));
  const all = (part: "inputs" | "output" | "nodes", separator: string) =>
    cases.map((each) => each[part]).join(separator);
  return `g (${all("inputs", ", ")}) => (${all("output", ", ")}) {\n${all("nodes", "\n")}\n}`;
}

test("random Einsum equations keep their outputs as MatMul", async () => {
  const sizes = { a: 2, b: 3, c: 4, d: 2, e: 3 };
  const dims = (letters: string[]) => (letters.length > 0 ? `[${letters.map((letter) => sizes[letter]).join()}]` : "");
  const before = graphOf(60, (id) => {
    const [left, right] = [0, 1].map(() => shuffled(Object.keys(sizes)).slice(0, 1 + below(4)));
    const output = shuffled([...new Set([...left, ...right])]).slice(0, below(5));
    return {
      inputs: `float${dims(left)} l${id}, float${dims(right)} r${id}`,
      output: `float${dims(output)} y${id}`,
      nodes: `y${id} = Einsum <equation = "${left.join("")},${right.join("")}->${output.join("")}"> (l${id}, r${id})`,
    };
  });
  const after = applied(legalize, before, { target: "cann" });
  expect(operatorsIn(after)).not.toContain("Einsum");
  await expectSameOutputs(before, after);
});

test("random transposes and broadcasts of rank 6 keep their outputs at a lower rank", async () => {
  const before = graphOf(60, (id) => {
    const shape = Array.from({ length: 6 }, () => 1 + below(3));
    const other = shape.map((size) => (below(2) ? size : 1)).slice(below(3));
    const raised = (name: string, dims: number[]) => `${name}_shape${id} = Constant <value_ints = [${dims.join()}]> ()
      ${name}_high${id} = Reshape (${name}${id}, ${name}_shape${id})`;
    const count = (dims: number[]) => dims.reduce((product, size) => product * size, 1);
    const perm = shuffled([0, 1, 2, 3, 4, 5]);
    const call = id % 2 ? `Transpose <perm = [${perm.join()}]> (a_high${id})` : `Sub (b_high${id}, a_high${id})`;
    return {
      inputs: `float[${count(shape)}] a${id}, float[${count(other)}] b${id}`,
      output: `float[${count(shape)}] y${id}`,
      nodes: `${raised("a", shape)}\n${raised("b", other)}
        high${id} = ${call}
        flat${id} = Constant <value_ints = [-1]> ()
        y${id} = Reshape (high${id}, flat${id})`,
    };
  });
  const after = applied(legalize, before, { target: "coreml" });
  expect(after.match(/\bhigh\d+ = /g)?.length ?? 0).toBeLessThan(10);
  await expectSameOutputs(before, after);
});

test("random poolings keep their outputs without ceil_mode", async () => {
  const before = graphOf(60, (id) => {
    const kernel = 2 + below(3);
    const window = `kernel_shape = [${kernel}], strides = [${1 + below(3)}], pads = [${below(2)}, ${below(2)}]`;
    return {
      inputs: `float[1,2,${4 + below(6)}] x${id}`,
      output: `float[1,2,?] y${id}`,
      nodes: `y${id} = ${id % 2 ? "Max" : "Average"}Pool <${window}, ceil_mode = 1> (x${id})`,
    };
  });
  const after = applied(legalize, before, { target: "nnapi" });
  expect(after.match(/ceil_mode/g)?.length ?? 0).toBeLessThan(10);
  await expectSameOutputs(before, after);
});
