import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import {
  hasPayload32,
  hasPayload64,
  parseFloat32,
  parseFloat64,
  printFloat32,
  printFloat64,
} from "../../server/formats/text/floats";
import { printModel } from "../../server/formats/text/print-model";
import { placeOf } from "../../server/formats/text/problems";
import { scratchFolder } from "../support/files";
import { filesUnder } from "../support/lab";
import { canonical, parse, parseLeniently, withHeader } from "../support/models";
import { base64, readModelJson, weightOf, weightsIn, writeModel, writeSumModel } from "../support/protobuf";
import { seeded } from "../support/seeded";

const tensorOf = (declaration: string) => [...parse(`g () => () <${declaration}> {}`).graph.initializers][0].tensor!;
const problemsOf = (graph: string) => {
  const { text, problems } = parseLeniently(withHeader(graph));
  return problems.map(({ start, message }) => `${placeOf(text, start)} ${message}`);
};

describe("floats", () => {
  test.each([
    [0x3f800000, "1.0"],
    [0x3dcccccd, "0.1"],
    [0x80000000, "-0.0"],
    [0x00000001, "1e-45"],
    [0x7f7fffff, "3.4028235e+38"],
    [0xff800000, "-inf"],
    [0xffc00000, "-nan"],
  ])("%i prints as %s", (bits, text) => {
    expect(printFloat32(bits)).toBe(text);
    expect(parseFloat32(text)).toBe(bits);
  });

  test("a decimal just off halfway between two floats is not rounded twice", () => {
    expect(parseFloat32("7.038531e-26")).toBe(0x15ae43fd);
    expect(parseFloat32("1.00000005960464477539062500001")).toBe(0x3f800001);
    expect(parseFloat32("1.000000059604644775390625")).toBe(0x3f800000);
  });

  test("a float that has a short spelling prints as that, however small it is", () => {
    const random = seeded(3);
    for (let round = 0; round < 5000; round++) {
      const number = Number(`${1 + random.below(10 ** (1 + random.below(6)) - 1)}e${random.below(69) - 37}`);
      expect(Number(printFloat32(parseFloat32(String(number))))).toBe(number);
    }
    expect(["1e-40", "3e-44"].map((text) => printFloat32(parseFloat32(text)))).toEqual(["1e-40", "3e-44"]);
  });

  test("random bit patterns come back", () => {
    const random = seeded(2);
    for (let round = 0; round < 20_000; round++) {
      const bits = random.below(2 ** 32);
      if (!hasPayload32(bits)) expect(parseFloat32(printFloat32(bits))).toBe(bits);
      const wide = (BigInt(bits) << 32n) | BigInt(random.below(2 ** 32));
      if (!hasPayload64(wide)) expect(parseFloat64(printFloat64(wide))).toBe(wide);
    }
  });
});

describe("the syntax", () => {
  test("narrow types are bit patterns, and 4-bit types are packed", () => {
    expect(tensorOf("float16[2] w = {15360, 49152}").numbers()).toEqual([1, -2]);
    expect(tensorOf("int4[3] w = {241, 7}").numbers()).toEqual([1, -1, 7]);
    expect(tensorOf("int4[2] w = {-15}").numbers()).toEqual([1, -1]);
    expect(tensorOf("uint64 w = {18446744073709551615}").integers()).toEqual([2n ** 64n - 1n]);
  });

  test("all the spellings of a node mean the same", () => {
    const expected = canonical('g (x) => (y) { [n] y = Clip <a = 1.0, b = [1.0, 2.5]> (x, "", x) }');
    for (const node of [
      '["n"] y = Clip (x, , x) <a: float = 1, b: floats = [1, 2.5]>',
      'y = Clip <a = 1e0, b = [1, 2.5]> ("x", "", x) @"n" # a comment',
    ]) {
      expect(canonical(`g (x) => (y) { ${node}\n}`)).toBe(expected);
    }
  });

  test("symbols that ONNX's older printer left without quotes are read", () => {
    const symbols = ["past + 1", "2*s0", "Max(1, floor(h/2))", "input:0", "批", "N"];
    const { type } = parse(`g (float[${symbols},,-1] x) => () {}`).graph.inputs[0];
    expect(type).toMatchObject({ shape: [...symbols, undefined, -1] });
  });

  test("inner graphs capture outer values, unless they define the name", () => {
    const { graph } = parse(`g (float a, float b) => (y) {
      y = Loop (late) <body = l (float a) => (o) { o = Sum (a, b, late) }>
      late = Neg (b)
    }`);
    const [loop] = graph.nodes;
    const [sum] = loop.subgraphs[0].nodes;
    expect(sum.inputs.map((input) => input!.graph === graph)).toEqual([false, true, true]);
    expect(loop.inputs[0]!.readers).toEqual(expect.arrayContaining([loop, sum]));
    expect(loop.inputs[0]!.producer!.opType).toBe("Neg");
  });

  const withoutDataFiles = filesUnder("test/cases", ".onnxtxt").filter(
    (path) => !readFileSync(path, "utf8").includes('"location"'),
  );

  test.each(withoutDataFiles)("%s prints to a fixed point, however it was saved", (path) => {
    const text = readFileSync(path, "utf8");
    const printed = canonical(text);
    expect(canonical(printed)).toBe(printed);
    const resaved = scratchFolder()("MODEL.ONNXTXT");
    writeFileSync(resaved, `\ufeff${text.replaceAll("\n", "\r\n")}`);
    expect(printModel(loadModel(resaved))).toBe(printed);
  });

  test("a line break in a string does not depend on the file's line ending", () => {
    const text = '<ir_version: 10, opset_import: ["" : 21], doc_string: "a\nb"> g () => () {}';
    expect(parse(text.replaceAll("\n", "\r\n")).docString).toBe("a\nb");
  });
});

describe("errors", () => {
  test.each([
    ["g (x) => (y) {\n y = Relu (x\n z = Neg (y)\n}", "3:12 Expected `,` or `)`, but found `z`."],
    ["g (x) => (y) {\n y = Relu (x,\n z = Neg (y)\n}", "3:13 Expected an input or `)`, but found `z`."],
    ['g (x) => (y) {\n y = Relu ("x)\n}', "3:12 This string has no closing quote."],
    ["g (flaot[2] x) => (y) {}", "2:4 This is not a type."],
    ["g () => () <float16[1] w = {1.0}> {}", "2:29 ONNX writes float16 elements as their bit patterns"],
    ["g () => () <uint8 w = {256}> {}", "2:24 This number is outside the range 0 to 255."],
    ["g () => () <float[N] w = {1}> {}", "2:13 A tensor with data needs"],
    ["g () => () <int8[2] w = ...> {}", "2:25 ONNX's printer left out this tensor's data"],
    ["g () => () <float16[2] w = > {}", "2:28 ONNX's printer left out this tensor's data"],
    ["g (float[N 3] x) => () {}", "2:12 Expected `,` or `]`, but found `3`."],
    ["g () => () <float[2] w = @abcd.1> {}", "2:26 Ids belong to the view of a binary model"],
    ["g (x) => (y) { y = F <axes = []> (x) }", "2:30 An empty list needs its kind"],
    ["g (x) => (y) { y = F <k: int = 1.5> (x) }", "2:32 The attribute is declared as int, but this value is float."],
    ["g (x) => (y) { y = Relu (x)", "2:27 Expected `}` to close the graph, but the text ends."],
    ["<ir_version: 10> g () => () {}", "1:1 A model starts with its IR version and operator sets"],
    ["<irversion: 10> g () => () {}", "1:2 `irversion` is no key here."],
  ])("%j has one, at its place", (text, expected) => {
    expect(problemsOf(text)).toEqual([expect.stringContaining(expected)]);
  });

  test("the items around an error are still read", () => {
    const { model, problems } = parseLeniently(
      withHeader(`g (float x) => (float y) <
        float[2 a = {1, 2},
        float b = {3}
      > {
        p = If (x) <then_branch = t () => (o) {
          o = Neg (x
        }, else_branch = e () => (q) { q = Neg (x) }>
        r = = Relu (p)
        y = Add (r, b)
      }`),
    );
    expect(problems).toHaveLength(3);
    expect(model.graph.nodes.map(({ opType }) => opType)).toEqual(["If", "", "Add"]);
    expect(model.graph.last!.inputs.map((input) => input!.isDefined)).toEqual([true, true]);
  });

  test("an error after a subgraph does not make its nodes count twice", () => {
    const text = "g (x) => (y) {\n y = If (x) <\n a = t () => (o) {\n o = Neg (x)\n },\n b = ,\n >\n}";
    const { sourceMap } = parseLeniently(withHeader(text));
    expect(sourceMap.allNodes.filter(({ node }) => node.opType === "Neg")).toHaveLength(1);
  });

  test("deep nesting is refused", () => {
    expect(problemsOf(`g (${"seq(".repeat(9999)}) => () {}`)[0]).toContain("nest more than 64 deep");
    expect(problemsOf("g () => () { y = If <a = ".repeat(9999))[0]).toContain("nest more than 64 deep");
  });

  test("any mangled text ends, with positions inside it", () => {
    const texts = filesUnder("test/cases", ".onnxtxt").map((path) => readFileSync(path, "utf8"));
    const random = seeded(3);
    for (let round = 0; round < 4000; round++) {
      let text = random.pick(texts);
      for (let edits = 1 + random.below(3); edits > 0; edits--) {
        const at = random.below(text.length);
        text = text.slice(0, at) + random.pick([...'<>(){}[],="@#.:-\\\n9é', ""]) + text.slice(at + random.below(8));
      }
      for (const { start, end } of parseLeniently(text).problems)
        expect(0 <= start && start <= end && end <= text.length).toBe(true);
    }
  });
});

describe("converting to text", () => {
  test("large tensors, and those that text cannot spell, become external data", () => {
    const at = scratchFolder();
    const payload = new Float32Array(Uint32Array.of(0x7fc00001).buffer);
    saveModel(
      loadModel(writeSumModel(at("a.onnx"), { large: weightOf(1), small: Float32Array.of(0.1), payload })),
      at("a.onnxtxt"),
    );
    const text = readFileSync(at("a.onnxtxt"), "utf8");
    expect(text).toContain('float[600] large = ["location": "a.onnxtxt.data", "offset": "0", "length": "2400"]');
    expect(text).toContain("float[1] small = {0.1}");
    expect(weightsIn(at("a.onnxtxt")).large).toEqual(weightOf(1));
    expect(base64([...loadModel(at("a.onnxtxt")).graph.initializers][2].tensor!.bytes())).toBe(base64(payload));
  });

  test("it says what it drops, and what only we can read", () => {
    const at = scratchFolder();
    const node = [
      { opType: "aten::relu", input: ["x"], output: ["a"], docString: "one" },
      {
        opType: "If",
        input: ["a"],
        output: ["b"],
        docString: "two",
        attribute: [{ name: "g", type: "GRAPH", g: { name: "torch-jit" } }],
      },
    ];
    const { notes } = saveModel(loadModel(writeModel(at("a.onnx"), { graph: { name: "g", node } })), at("a.onnxtxt"));
    expect(notes).toEqual([
      "Text cannot hold doc strings or metadata of nodes: dropped in 2 places.",
      "Text cannot hold the subgraph name `torch-jit`, which is now `graph_torch_jit`: dropped in 1 place.",
      "ONNX's syntax cannot say the operator `aten::relu`, so only Graphwright can read this text.",
    ]);
    saveModel(loadModel(at("a.onnxtxt")), at("b.onnx"));
    expect(readModelJson(at("b.onnx"))).toMatchObject({
      graph: { node: [{ opType: "aten::relu" }, { opType: "If" }] },
    });
  });
});
