import { expect, test } from "vitest";
import { ParseCache } from "../../server/formats/text/parse-cache";
import { NodeSyntax, SpanTable } from "../../server/formats/text/node-syntax";
import { type ParsedText, parseModel } from "../../server/formats/text/parse-model";
import { Storage } from "../../server/formats/view/storage";
import { openView, parseView } from "../../server/formats/view/view";
import { DataFolder } from "../../server/formats/files/data-folder";
import { DenseMap } from "../../server/ir/dense-map";
import { Node } from "../../server/ir/node";
import { Tensor } from "../../server/ir/tensor";
import { Value } from "../../server/ir/value";
import { rmSync, writeFileSync } from "node:fs";
import { scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { base64, floatValue, weightOf, writeModel } from "../support/protobuf";
import { seeded } from "../support/seeded";
import { viewText } from "../support/views";

const EDITS = 160;

/** Every object that the parse leads to, field by field, with those that it has met before as their numbers. */
function dump({ model, sourceMap, problems }: ParsedText) {
  const numbers = new Map<object, number>();
  const values: Value[] = [];
  const fieldsOf = (item: object): unknown[] => {
    if (item instanceof Map || item instanceof Set || Array.isArray(item)) return [...item];
    if (item instanceof SpanTable || item instanceof DenseMap) return [];
    if (item instanceof Value) {
      values.push(item);
      return Object.entries({ ...item, serial: undefined, uses: undefined });
    }
    if (item instanceof Node) return Object.entries({ ...item, serial: undefined, uses: undefined });
    if (item instanceof Tensor) return [{ ...item, content: item.content.problem ?? item.content.read(0, 64) }];
    if (!(item instanceof NodeSyntax)) return Object.entries(item);
    const { node, start, end, broken, scope, operator, call, label, inputs, outputs, attributes } = item;
    expect(sourceMap.nodes.get(node)).toBe(item);
    return [node, start, end, broken, scope, operator, call, label, inputs, outputs, attributes];
  };
  const write = (item: unknown): string => {
    if (typeof item !== "object" || item === null || ArrayBuffer.isView(item)) return String(item);
    if (numbers.has(item)) return `#${numbers.get(item)}`;
    // Plain data and tensors may be shared or not.
    if (!Array.isArray(item) && item.constructor !== Object && !(item instanceof Tensor))
      numbers.set(item, numbers.size);
    return `(${fieldsOf(item).map(write).join()})`;
  };
  const written = write([sourceMap, model, problems]);
  const uses = values.map(({ uses }) => uses.map(({ node, index, slot }) => [numbers.get(node), index, slot]));
  return `${written} ${uses.join(";")}`;
}

const plain = withHeader(`g (
  float[2] x,
  float[N,2] unused,
  float[2] given = {1, 2},
  bool flag
) => (
  float[2] y
) <
  float[2] w = {3, 4},
  float[2] a,
  int64 one = {1}
> {
  a = Add (x, w)
  [named] b = LeakyRelu <alpha = 0.5> (a)  # a comment
  c, d = Split (b) <axis = 0, num_outputs = 2>
  k = Constant <value = int64[1] {0}> ()
  e = If (flag) <
    then_branch = t () => (float[2] o) { o = Mul (a, later) },
    else_branch = f () => (float[2] b) { }
  >
  later = Clip (e, , given)  @clip
  "two
lines" = local.F (later)
  y = Concat <axis = 0>
    (c, d)
}
<domain: "local", opset_import: ["" : 21]>
F (a) => (b) {
  b = Neg (a)
}
`);

const modular = viewText(`
  module "/enc" {
    Relu = Relu (x)
    module "/enc/fc" {
      Mul = Mul (../Relu, .weight)
      Neg = Neg (Mul)  @other
    }
    Add = Add (Relu, fc/Neg)
  }
  Abs = Abs (/enc/Add)
  y = Neg (Abs)
`);

const FRAGMENTS = [...'\n \n"#@<>(){}[],=./xab1', "<k = 1>", "\n@n", "\n= {1}", 'module "/m" {\n', "\r\n", "where <"];

function edited(text: string, { below, pick }: ReturnType<typeof seeded>) {
  const lines = text.split("\n");
  const [at, line] = [below(text.length), below(lines.length)];
  return pick([
    () => text.slice(0, at) + pick(FRAGMENTS) + text.slice(at + below(2)),
    () => text.slice(0, at) + text.slice(at + 1 + below(8)),
    () => lines.toSpliced(line, 1).join("\n"),
    () => lines.toSpliced(line, 0, pick(lines)).join("\n"),
    () => lines.toSpliced(line, 0, pick(FRAGMENTS)).join("\n"),
  ])();
}

function expectSameAsFullParse(
  original: string,
  edits: number,
  parse: (text: string, cache?: ParseCache) => ParsedText,
) {
  const [random, cache] = [seeded(original.length), new ParseCache()];
  const seen = new Set<Node>();
  let [text, nodes] = [original, 0];
  for (let count = 0; count < edits; count++) {
    const parsed = parse(text, cache);
    expect(dump(parsed), text).toBe(dump(parse(text)));
    for (const node of parsed.model.graph.nodes) seen.add(node);
    nodes += parsed.model.graph.nodeCount;
    text = random.below(3) === 0 ? original : edited(text, random);
  }
  expect(seen.size / nodes, "the share of nodes that were parsed anew").toBeLessThan(0.6);
}

test.each(Object.entries({ plain, modular }))(
  "after any edit of a %s text, the result is that of a full parse",
  (_, text) => expectSameAsFullParse(text, EDITS, (each, cache) => parseModel(each, { folder: undefined }, cache)),
);

test("so it is in a view with ids", () => {
  const at = scratchFolder();
  const storage = new Storage(at("storage"));
  const indices = [0, 1, 2, 3, 4, 5];
  const tensor = (name: string) => ({ name, dataType: 1, dims: ["600"], rawData: base64(weightOf(name.length)) });
  const node = indices.map((i) => ({
    opType: "Add",
    input: [`v${i}`, `w${i}`],
    output: [`v${i + 1}`],
    docString: `${i}`,
  }));
  const graph = {
    name: "g",
    node: [{ opType: "Constant", output: ["c"], attribute: [{ name: "value", type: 4, t: tensor("") }] }, ...node],
    initializer: indices.map((i) => tensor(`w${i}`)),
    input: [floatValue("v0", 600)],
  };
  const text = openView(writeModel(at("m.onnx"), { graph }), storage, false);
  expectSameAsFullParse(text, EDITS / 4, (each, cache) => parseView(each, at("m.onnx"), storage, {}, cache));
});

test("an unchanged line that refers to a file is read again", () => {
  const at = scratchFolder();
  writeFileSync(at("w.bin"), Float32Array.of(1));
  const data = 'float[1] w = ["location": "w.bin"]';
  const text = withHeader(`g () => (float[1] y) <\n${data},\nfloat y\n> {\ny = Constant <value = ${data}> ()\n}`);
  const cache = new ParseCache();
  const problems = () => parseModel(text, { folder: new DataFolder(at("m.onnxtxt"), false) }, cache).problems;
  expect(problems()).toEqual([]);
  rmSync(at("w.bin"));
  expect(problems()).toMatchObject([{ code: "missing-data" }, { code: "missing-data" }]);
});
