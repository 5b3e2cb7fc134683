import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { diffModels } from "../../server/analysis/diff";
import { Editor } from "../../server/ir/editor";
import { Tensor } from "../../server/ir/tensor";
import { disguise } from "../support/disguise";
import { graphwright, scratchFolder } from "../support/files";
import { filesUnder } from "../support/lab";
import { parse, withHeader } from "../support/models";
import { weightOf, writeSumModel } from "../support/protobuf";

const base = `g (float[N,2] x, bool c) => (float[N,2] y) <float[2] w = {1, 2}> {
  a = Mul (x, w)
  b = LeakyRelu <alpha = 0.5> (a)
  d = If (c) <then_branch = t () => (o) { o = Neg (b) }, else_branch = e () => (p) { p = Abs (b) }>
  y = Sub (d, a)
}`;

const changesAfter = (from: string, to: string, text = base) =>
  diffModels(parse(text), parse(withHeader(text).replaceAll(from, to))).changes.map(
    ({ aspect, kind, message }) => `${aspect} ${kind}: ${message}`,
  );

test.each(filesUnder("test/cases", ".onnxtxt"))("%s is the same under other names, in another order", (path) => {
  const text = readFileSync(path, "utf8");
  expect(diffModels(parse(text), disguise(parse(text)).model).changes).toEqual([]);
});

test.each([
  ["Mul (", "Div (", ["structure changed: `Mul` `a` is now `Div` `a`."]],
  ["Neg (", "Exp (", ["structure changed: `Neg` `o` is now `Exp` `o`."]],
  ["0.5", "0.25", ["attributes changed: `LeakyRelu` `b` has `alpha = 0.25`, and had `alpha = 0.5`."]],
  [" <alpha = 0.5>", "", ["attributes changed: `LeakyRelu` `b` loses `alpha = 0.5`."]],
  ["{1, 2}", "{1, 2.5}", ["weights changed: initializer `w` differs in 1 of 2 elements, by up to 0.5."]],
  ["float[2] w", "float[1,2] w", ["shapes changed: initializer `w` is `float[1,2]`, and was `float[2]`."]],
  ["float[N,2] x", "float[1,2] x", ["shapes changed: input `x` is `float[1,2]`, and was `float[N,2]`."]],
  ["[N,", "[batch,", []],
  ["(d, a)", "(a, d)", ["structure changed: `Sub` `y` reads `a` in place of `d`, and `d` in place of `a`."]],
  [
    "y = Sub (d, a)",
    "r = Relu (a)  y = Sub (d, r)",
    ["structure changed: `Sub` `y` reads `r` in place of `a`.", "structure added: `Relu` `r`"],
  ],
  ["float[N,2] y)", "float[N,2] y, float[N,2] b)", ["structure added: output `b`"]],
  ["bool c)", "bool c, float[2] w)", ["structure changed: initializer `w` can now be fed."]],
  ['"" : 21', '"" : 20', ["model changed: The opset of `ai.onnx` is `20`, and was `21`."]],
])("%s to %s", (from, to, expected) => {
  expect(changesAfter(from, to)).toEqual(expected);
});

test.each(["initializer", "attribute"])(
  "a sparse %s with another shape differs, though its entries do not",
  (place) => {
    const modelWith = (size: number) => {
      const model = parse("g () => (y) <float w = {0}> { y = Constant <value_int = 0> () }");
      const value = { dims: [size], values: Tensor.ofInt64([1], [7]), indices: Tensor.ofInt64([1], [2]) };
      const editor = new Editor(model);
      if (place === "initializer") editor.setInitializer([...model.graph.initializers][0], value);
      else editor.setAttributes(model.graph.nodes[0], [{ name: "sparse_value", kind: "sparse_tensor", value }]);
      return model;
    };
    expect(diffModels(modelWith(4), modelWith(4)).changes).toEqual([]);
    expect(diffModels(modelWith(4), modelWith(8)).changes).not.toEqual([]);
  },
);

test("a renamed function is the same function, and a change in it is found", () => {
  const text = `<ir_version: 10, opset_import: ["" : 21, "l" : 1]> g (x) => (y) { y = l.Old (x) }
    <domain: "l", opset_import: ["" : 21]> Old (v) => (r) { r = Neg (v) }`;
  expect(changesAfter("Old", "New", text)).toEqual([]);
  expect(diffModels(parse(text), parse(text.replaceAll("Old", "New").replace("Neg", "Abs"))).changes).toHaveLength(1);
});

test("a change inside a function names the function", () => {
  const text = `<ir_version: 10, opset_import: ["" : 21, "l" : 1]> g (x) => (y) { y = l.F (x) }
    <domain: "l", opset_import: ["" : 21]> F (v) => (r) { r = Neg (v) }`;
  expect(changesAfter("Neg", "Abs", text)).toEqual([
    "structure changed: `Neg` `r` in function `l.F` is now `Abs` `r`.",
  ]);
});

test("nodes that were folded away, along with every weight, leave their neighbours paired", () => {
  const modelOf = (isFolded: boolean) => {
    const layers = [0, 1, 2, 3];
    const weights = layers.map((index) => `float[1] w${index} = {${index + (isFolded ? 0.5 : 0)}}`);
    const lines = layers.map((index) =>
      isFolded
        ? `n${index} = Mul (v${index}, w${index})  v${index + 1} = Relu (n${index})`
        : `m${index} = Mul (v${index}, w${index})  n${index} = Neg (m${index})  v${index + 1} = Relu (n${index})`,
    );
    return parse(`g (float[1] v0) => (float[1] v4) <${weights.join()}> { ${lines.join("\n")} }`);
  };
  const { changes } = diffModels(modelOf(false), modelOf(true));
  expect(changes.filter(({ kind }) => kind !== "changed").map(({ kind, message }) => `${kind} ${message}`)).toEqual(
    [0, 1, 2, 3].map((index) => `removed \`Neg\` \`n${index}\``),
  );
  expect(changes[1].message).toBe("`Relu` `v1` reads `n0` from `Mul` `n0` in place of `Neg` `n0`.");
  expect(changes.filter(({ aspect }) => aspect === "weights")).toHaveLength(4);
});

test("the command exits with 1 on a difference, and names it", () => {
  const at = scratchFolder();
  const first = writeSumModel(at("a.onnx"), { w: weightOf(1), v: weightOf(2) });
  expect(
    graphwright("diff", first, writeSumModel(at("b.onnx"), { p: weightOf(1), q: weightOf(2) }, [at("d"), "d"])).status,
  ).toBe(0);
  const { status, stdout } = graphwright(
    "diff",
    first,
    writeSumModel(at("c.onnx"), { p: weightOf(1), q: weightOf(2).with(7, 0) }),
    "--format",
    "json",
  );
  expect(status).toBe(1);
  expect(JSON.parse(stdout).changes).toEqual([
    expect.objectContaining({ aspect: "weights", kind: "changed", before: "v", after: "q" }),
  ]);
});
