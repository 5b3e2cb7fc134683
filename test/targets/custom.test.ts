import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { UserError } from "../../server/ir/errors";
import { DEFAULT_TARGET, loadTarget, targetNames } from "../../server/targets/load";
import { describeChecks, describeStrengths, sessionSnippets, summarizeChecks } from "../../server/targets/profile";
import { scratchFolder } from "../support/files";
import { causesOf, judged } from "./support";

function custom(content: string | Buffer | object) {
  const path = scratchFolder()("npu.json");
  writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return loadTarget(path);
}

const causes = (target, call: string, input = "float[1,3,8,8]") =>
  causesOf(judged(target, `g (${input} x) => (y) { y = ${call} }`).verdictOf());

test("a blank title gives way to the base's", () => {
  expect(custom({ title: " ", extends: "nnapi" }).title).toBe("NNAPI");
});

describe("built-in targets", () => {
  test("are these, each with a version", () => {
    expect(targetNames).toEqual([
      "tensorrt",
      "coreml",
      "qnn",
      "nnapi",
      "webgpu",
      "webgpu-native",
      "cann",
      "cuda",
      "openvino",
      "cpu",
      "wasm",
    ]);
    expect(loadTarget(DEFAULT_TARGET).version).toBe("TensorRT 11.4");
    for (const name of targetNames.slice(1)) expect(loadTarget(name).version).toMatch(/ONNX Runtime.* 1\.\d\d/);
  });

  test("are named in any letter case", () => expect(loadTarget("CoreML").name).toBe("coreml"));

  test.each(["tensorrrt", "", "constructor", "missing/npu.json"])("%j is refused, with the choices", (name) => {
    expect(() => loadTarget(name)).toThrow(UserError);
    expect(() => loadTarget(name)).toThrow(
      "tensorrt, coreml, qnn, nnapi, webgpu, webgpu-native, cann, cuda, openvino, cpu or wasm",
    );
  });

  test("a slip gets a suggestion", () => expect(() => loadTarget("tensorrrt")).toThrow("Did you mean `tensorrt`?"));

  test.each(targetNames)("%s says nothing that a user's file could not", (name) => {
    const { definition } = loadTarget(name);
    const operators = Object.entries(definition.operators).map(([key, entry]) => [key, { ...entry, custom: true }]);
    const copy = custom({ ...definition, operators: Object.fromEntries(operators) });
    expect(copy.definition).toMatchObject(JSON.parse(JSON.stringify(definition)));
  });
});

describe("a custom target", () => {
  test("states its checks, its strengths and its session", () => {
    const { profile } = custom({
      title: "Ours",
      operators: { "our.Norm": true, Conv: true },
      needs: "fast=1",
      checked: { method: "Back-End", against: "board 2", nodes: { agreeing: 1998, compared: 2000 } },
      precisions: { floats: ["float16"], static: { activations: ["int8"], weights: ["int8"], perChannel: ["conv"] } },
      fusedOperators: ["our.norm"],
      session: { python: ['load("model.onnx")'], javascript: false },
    });
    expect(describeChecks(profile)).toBe(
      "Verdicts were checked on board 2, and agree on 1,998 of 2,000 nodes. They need the provider option `fast=1`.",
    );
    expect(summarizeChecks(profile)).toBe("99.9% of 2,000 nodes");
    expect(profile.precisions.static.perChannel).toEqual(["Conv"]);
    expect(describeStrengths(profile)).toEqual([
      ["Precisions", "float16; static QDQ, with int8 activations"],
      ["Fused operators", "`our.Norm`"],
    ]);
    expect(sessionSnippets(profile, 'C:\\$&"é.onnx')).toEqual([
      { language: "Python", code: String.raw`load("C:\\$&\"é.onnx")`, note: "" },
      { language: "JavaScript", code: "", note: "There is no Ours provider for JavaScript." },
    ]);
  });

  test("inherits all but the base's checks, and the fused operators that it removes", () => {
    const [{ profile }, base] = [
      custom({ extends: "coreml", operators: { Gelu: false } }),
      loadTarget("coreml").profile,
    ];
    expect(profile).toMatchObject({
      checked: null,
      needs: base.needs,
      precisions: base.precisions,
      session: base.session,
    });
    expect(profile.fusedOperators).toEqual(base.fusedOperators.filter((name) => name !== "Gelu"));
  });

  test("keeps the base's kernels, unless it gives types of its own", () => {
    const abs = (entry: object) => causes(custom({ extends: "cuda", operators: { Abs: entry } }), "Abs (x)", "bool[1]");
    expect([abs({ conditions: [] }), abs({ types: ["bool"] })]).toEqual([["type:bool"], []]);
  });

  test("can be a list of names", () => {
    const target = custom({ operators: ["Relu", "ai.onnx.Abs", "acme.Fused"] });
    expect([target.title, target.version]).toEqual(["npu", "custom"]);
    expect(["Relu (x)", "Abs (x)", "acme.Fused (x)", "Neg (x)"].map((call) => causes(target, call))).toEqual([
      [],
      [],
      [],
      ["Neg:operator"],
    ]);
  });

  test("tolerates a BOM, CRLF, comments, trailing commas and any letter case", () => {
    const target = custom(
      `\uFEFF{ // ours\r\n "Operators": { "softmax": { "TYPES": ["Float16"], /* why */\r\n` +
        `"conditions": [{ "attribute": "AXIS", "Value": 1, "fixes": ["Merge-Axes"] },] } },\r\n}`,
    );
    expect(causes(target, "Softmax (x)")).toEqual(["type:float", "Softmax:axis-value"]);
    expect(causes(target, "Softmax <axis = 1> (x)", "float16[2,3]")).toEqual([]);
  });

  test("works as the manual's example says", () => {
    const target = custom(/```jsonc\n(.*?)```/s.exec(readFileSync("docs/reference/custom-targets.md", "utf8"))[1]);
    expect(causes(target, "Erf (x)")).toEqual([]);
    expect(causes(target, "Conv <strides = [3, 1]> (x, x)")).toContain("Conv:strides-value");
  });

  test.each([
    [{ max: 0.2 }, "0.2", true],
    [{ max: 0.2 }, "0.2000001", false],
    [{ min: 0.7 }, "0.7", true],
    [{ min: 0.7 }, "0.6999999", false],
    [{ above: 0.2 }, "0.2", false],
    [{ above: 0.2 }, "0.2000001", true],
  ])("rounds the bound %j as a float attribute is: %s is taken: %s", (value, alpha, isTaken) => {
    const target = custom({ operators: { Elu: { conditions: [{ attribute: "alpha", value }] } } });
    expect(causes(target, `Elu <alpha = ${alpha}> (x)`)).toEqual(isTaken ? [] : ["Elu:alpha-value"]);
  });

  test.each([{ above: 21 }, { above: 21, max: 23 }, { above: 21, min: 5 }])("calls 21 too old for %j", (opset) => {
    const target = custom({ operators: { Relu: { conditions: [{ opset }] } } });
    const verdict = judged(target, "g (float[2] x) => (y) { y = Relu (x) }", 21).verdictOf();
    expect(verdict).toMatchObject({ failures: [{ cause: "opset:too-old", advice: "Move to opset 22 or later." }] });
  });

  test("keeps the order of a condition's facts, and an operator that is named like a member of every object", () => {
    const conditions = [{ input: 0, rank: 2, type: "int8" }];
    const { operators } = custom({ operators: { constructor: { custom: true, conditions } } }).definition;
    expect(JSON.stringify(operators.constructor["conditions"])).toBe(JSON.stringify(conditions));
  });

  test("may be in UTF-16", () => {
    expect(causes(custom(Buffer.from('\uFEFF{"operators": ["Relu"]}', "utf16le")), "Relu (x)")).toEqual([]);
  });

  test("adds to its base, takes away from it, and leaves it as it was", () => {
    const target = custom({
      extends: "CoreML",
      grouping: { mixesClasses: false },
      operators: {
        Neg: true,
        Relu: false,
        Tanh: { types: ["double"] },
        ArgMax: { conditions: [{ attribute: "keepdims", value: 0 }] },
        GlobalMaxPool: { inherit: false },
        MyPlugin: { custom: true },
      },
    });
    expect(target.grouping).toMatchObject({ mixesClasses: false, minimumSize: 1 });
    expect(causes(target, "Neg (x)")).toEqual([]);
    expect(causes(target, "MyPlugin (x)")).toEqual([]);
    expect(causes(target, "Relu (x)")).toEqual(["Relu:operator"]);
    expect(causes(target, "Tanh (x)")).toEqual(["type:float"]);
    expect(causes(target, "ArgMax <select_last_index = 1> (x)")).toHaveLength(2);
    expect(causes(target, "GlobalMaxPool (x)", "float[1,3,8]")).toEqual([]);
    expect(causes(target, "Exp (x)", "float[1,1,1,1,1,1]")).toEqual(["any:input-all-rank"]);
    expect(causes("coreml", "Relu (x)")).toEqual([]);
  });

  test("can drop its base's general conditions", () => {
    expect(causes(custom({ extends: "nnapi", inherit: false }), "Relu (x)", "float[N]")).toEqual([]);
  });

  test("extends a file relative to itself, but not in a circle", () => {
    const at = scratchFolder();
    mkdirSync(at("sub"));
    writeFileSync(at("base.json"), '{"title": "Base", "operators": ["Relu"]}');
    writeFileSync(at("sub/next.json"), '{"extends": "../base.json", "operators": ["Abs"]}');
    const { title, definition } = loadTarget("sub/next.json", at());
    expect([title, Object.keys(definition.operators)]).toEqual(["Base", ["Relu", "Abs"]]);
    writeFileSync(at("base.json"), '{"extends": "sub/next.json"}');
    expect(() => loadTarget(at("sub/next.json"))).toThrow(/base\.json:1:13: .* extends this very file/);
  });

  test("is no folder", () => expect(() => loadTarget(scratchFolder()())).toThrow("is no target"));
  test("may not nest without end", () => expect(() => custom("[".repeat(200_000))).toThrow(UserError));
});

const inConv = (condition: string) => `{"operators": {"Conv": {"conditions": [\r\n  ${condition}]}}}`;

test.each([
  ["«", "The file is empty"],
  ['{"title": «NaN}', "`NaN` is neither a value nor a string"],
  ['{"operators": [] «"title": "x"}', "not valid JSON: comma expected"],
  ["«[]", "Expected an object, but found a list"],
  ["«{}", "needs `operators`"],
  ['{"extends": «"cormel"}', "Did you mean `coreml`? The choices are tensorrt, coreml"],
  ['{"extends": «7}', "Expected a string, but found 7"],
  ['{\n«"operator": []}', "Did you mean `operators`? The choices are $schema, extends"],
  ['{"operators": [], «"Operators": []}', "`operators` is given twice"],
  ['{"operators": {"Relu": true, «"ai.onnx.relu": false}}', "`Relu` is given twice"],
  ['{"Operators": {"relu": {"TYPES": [«7]}}}', "Expected a string, one of float"],
  ['{"operators": [], "grouping": «[]}', "Expected an object, but found a list"],
  ['{"operators": [«"Rellu"]}', "Did you mean `Relu`?"],
  ['{"operators": {«"__proto__": true}}', "There is no operator `__proto__`"],
  ['{"operators": {"Relu": «null}}', "Expected an object or true or false, but found null"],
  ['{"operators": {"Relu": {"types": [«"float32"]}}}', "The choices are float, uint8"],
  ['{"operators": {"Relu": {"types": «[]}}}', "must not be empty"],
  ['{"operators": [], "opsets": «{"min": 13, "max": 9}}', "`min` is above `max`"],
  ['{"operators": [], "grouping": {"minimumSize": «0}}', "a whole number from 1 up"],
  ['{"operators": [], "checked": «{"method": "source"}}', "The property `against` is missing"],
  ['{"operators": [], "session": {"python": «true}}', "or false if the language has no such provider"],
  ['{"operators": [], "precisions": {"floats": [«"int8"]}}', "The choices are float, float16 or bfloat16"],
  ['{"operators": ["Relu"], "fusedOperators": [«"gelu"]}', "`Gelu` is not among the target's `operators`"],
  [inConv('{"attribute": «"stride", "value": 1}'), "Did you mean `strides`? The choices are auto_pad, dilations"],
  [inConv('{"attribute": "group", "value": «"1"}'), "holds numbers, so no string can match"],
  [inConv('{"attribute": "auto_pad", "value": «{"max": 1}}'), "holds strings"],
  [inConv('{"input": «3, "rank": 1}'), "at most 3 inputs"],
  [inConv('{"input": «"any", "rank": 1}'), "The choices are all"],
  [inConv('{"rank": «4}'), "Is `input`, `output` or `attribute` missing? The choices are opset"],
  [inConv('«{"input": 0}'), "states no fact about an input or output"],
  [inConv('{"input": 0, "attribute": «"group", "size": 1}'), "but not both"],
  [inConv('{"input": 0, "axis": «1, "rank": 1}'), "`axis` goes with"],
  [inConv('{"input": 0, "rank": «{"not": [1], "max": 3}}'), "Give one of these"],
  [inConv('{"input": 0, "type": «{"max": 3}}'), "A type has no bounds"],
  [inConv('{"check": «"size-is-od"}'), "Did you mean `size-is-odd`?"],
  [inConv('{"opset": 1, "fixes": [«"magic"]}'), "The choices are remove-unused-output"],
  [inConv('{"opset": 1, "when": [«{}]}'), "states no fact"],
])("the mistake in %j is named, at its place", (marked, message) => {
  const lines = marked.slice(0, marked.indexOf("«")).split("\n");
  const load = () => custom(`\uFEFF${marked.replace("«", "")}`);
  expect(load).toThrow(UserError);
  expect(load).toThrow(`npu.json:${lines.length}:${lines.at(-1).length + 1}: `);
  expect(load).toThrow(message);
});
