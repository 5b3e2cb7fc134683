import { describe, expect, test } from "vitest";
import { textOf } from "../../server/ir/attribute";
import { Tensor, UnavailableContent } from "../../server/ir/tensor";
import {
  canEvaluate,
  evaluate,
  integersOf,
  numbersOf,
  tensorOfIntegers,
  tensorOfNumbers,
} from "../../server/ops/evaluate";
import { parse, withHeader } from "../support/models";

/** The node `y = CALL`, with inputs such as `int64[2] {1, 2}` that it reads as a, b, c... */
function nodeOf(call: string, inputs: readonly string[] = [], opset = 21) {
  const initializers = inputs.map((input, index) => input.replace(" {", ` ${"abcde"[index]} = {`)).join(", ");
  const node = /^[\w, ]+ = /.test(call) ? call : `y = ${call}`;
  return parse(withHeader(`g () => () ${initializers && `<${initializers}>`} { ${node} }`, opset)).graph.nodes[0];
}

function show(tensor: Tensor) {
  const values = tensor.strings?.map(textOf) ?? tensor.integers() ?? tensor.numbers()!;
  return `${tensor.elementType}${tensor.dims.length > 0 ? `[${tensor.dims}]` : ""} {${values.join(", ")}}`;
}

function run(call: string, inputs: readonly string[], opset = 21, maxElements = 1000) {
  const node = nodeOf(call, inputs, opset);
  const tensors = node.inputs.map((input) => input?.tensor);
  return evaluate(node, tensors, opset, maxElements)?.map(show).join("; ");
}

type Case = [call: string, inputs: string[], expected: string, opset?: number];
const check = (cases: Case[]) =>
  test.each(cases)("%s of %j", (...[call, inputs, expected, opset]) => expect(run(call, inputs, opset)).toBe(expected));

describe("integers are exact", () =>
  check([
    ["Div (a, b)", ["int64[3] {-11, 13, -17}", "int64[3] {4, -5, -6}"], "int64[3] {-2, -2, 2}"],
    ["Mod (a, b)", ["int64[3] {-11, 13, -17}", "int64[3] {4, -5, -6}"], "int64[3] {1, -2, -5}"],
    ["Mod <fmod = 1> (a, b)", ["int64[3] {-11, 13, -17}", "int64[3] {4, -5, -6}"], "int64[3] {-3, 3, -5}"],
    ["Div (a, b)", ["int64 {72057594037927943}", "int64 {2}"], "int64 {36028797018963971}"],
    ["Add (a, b)", ["int64 {9223372036854775807}", "int64 {1}"], "int64 {-9223372036854775808}"],
    ["Mul (a, b)", ["int32 {2147483647}", "int32 {2147483647}"], "int32 {1}"],
    ["Sub (a, b)", ["uint8 {1}", "uint8 {2}"], "uint8 {255}"],
    ["Equal (a, b)", ["int64 {9007199254740993}", "int64 {9007199254740992}"], "bool {0}"],
    ["Pow (a, b)", ["int64[2] {3, 2}", "int64[2] {33, -1}"], "int64[2] {5559060566555523, 0}"],
    ["Cast <to = 3> (a)", ["int16 {200}"], "int8 {-56}"],
    ["Cast <to = 7> (a)", ["float[2] {-2.75, 2.75}"], "int64[2] {-2, 2}"],
    ["ReduceProd <keepdims = 0> (a)", ["int64[2] {94906267, 94906267}"], "int64 {9007199515875289}"],
  ]));

describe("reals are rounded once", () =>
  check([
    ["Cast <to = 10> (a)", ["float {4099.0}"], "float16 {4100}"],
    // Through float, these would land on a tie first, and then go down.
    ["Cast <to = 10> (a)", ["double {2049.0000001}"], "float16 {2050}"],
    ["Cast <to = 1> (a)", ["int64 {1152921573326323713}"], `float {${2 ** 60 + 2 ** 37}}`],
    ["Round (a)", ["float[3] {0.5, 1.5, 2.5}"], "float[3] {0, 2, 2}"],
    ["Sum (a, b, c)", ["float {1e8}", "float {1}", "float {-1e8}"], "float {0}"],
    ["Pow (a, b)", ["float {1}", "float {inf}"], "float {1}"],
  ]));

describe("each opset has its own form", () =>
  check([
    ["Unsqueeze <axes = [0, -1]> (a)", ["float[2] {1, 2}"], "float[1,2,1] {1, 2}", 11],
    ["Unsqueeze (a, b)", ["float[2] {1, 2}", "int64[1] {1}"], "float[2,1] {1, 2}", 13],
    ["Slice <starts = [1], ends = [9]> (a)", ["float[3] {1, 2, 3}"], "float[2] {2, 3}", 9],
    ["Clip <max = 2.0> (a)", ["float[2] {1, 3}"], "float[2] {1, 2}", 6],
    ['Clip (a, "", b)', ["int32[2] {1, 3}", "int32 {2}"], "int32[2] {1, 2}"],
    ["Pad <pads = [1, 0], value = 7.0> (a)", ["float[1] {1}"], "float[2] {7, 1}", 10],
    ["Softmax <axis = 0> (a)", ["float[2,2] {0, 0, 0, 0}"], "float[2,2] {0.25, 0.25, 0.25, 0.25}", 11],
    ["Softmax <axis = 0> (a)", ["float[2,2] {0, 0, 0, 0}"], "float[2,2] {0.5, 0.5, 0.5, 0.5}", 13],
    [
      "Add <broadcast = 1, axis = 0> (a, b)",
      ["float[2,2] {0, 0, 0, 0}", "float[2] {1, 2}"],
      "float[2,2] {1, 1, 2, 2}",
      6,
    ],
    ["y, z = Split <num_outputs = 2> (a)", ["float[3] {1, 2, 3}"], "float[2] {1, 2}; float[1] {3}"],
  ]));

describe("data of any type moves", () =>
  check([
    ["Transpose (a)", ["int64[2,3] {1, 2, 3, 4, 5, 6}"], "int64[3,2] {1, 4, 2, 5, 3, 6}"],
    ["Concat <axis = 1> (a, b)", ['string[2,1] {"p", "q"}', 'string[2,1] {"r", "s"}'], "string[2,2] {p, r, q, s}"],
    ["Gather (a, b)", ["bool[3] {1, 0, 0}", "int32[2] {-3, 1}"], "bool[2] {1, 0}"],
    [
      "Slice (a, b, c, d, e)",
      ["int8[3] {1, 2, 3}", "int64[1] {-1}", "int64[1] {-9}", "int64[1] {0}", "int64[1] {-2}"],
      "int8[2] {3, 1}",
    ],
    ["Where (a, b, c)", ["bool[2] {1, 0}", "double {5}", "double[2,1] {1, 2}"], "double[2,2] {5, 1, 5, 2}"],
    ["y, z = TopK (a, b)", ["int32[4] {1, 7, 3, 7}", "int64[1] {2}"], "int32[2] {7, 7}; int64[2] {1, 3}"],
    ["MatMul (a, b)", ["float[2] {1, 2}", "float[2,2] {1, 2, 3, 4}"], "float[2] {7, 10}"],
  ]));

test("packed elements and unaligned data move too", () => {
  const transpose = (tensor: Tensor) => show(evaluate(nodeOf("Transpose (a)"), [tensor], 21, 100)![0]);
  expect(transpose(tensorOfNumbers("int4", [2, 3], [1, -2, 3, -4, 5, -6])!)).toBe("int4[3,2] {1, -4, -2, 5, 3, -6}");
  const unaligned = Buffer.concat([Buffer.of(0), Buffer.from(Float32Array.of(1, 2, 3, 4).buffer)]).subarray(1);
  expect(transpose(Tensor.of("float", [2, 2], unaligned))).toBe("float[2,2] {1, 3, 2, 4}");
});

test("a sparse constant becomes dense", () => {
  const node = nodeOf("Constant ()");
  const values = tensorOfNumbers("float", [2], [5, 6])!;
  for (const indices of [Tensor.ofInt64([2], [1, 2]), Tensor.ofInt64([2, 2], [0, 1, 1, 0])]) {
    node.attributes = [{ name: "sparse_value", kind: "sparse_tensor", value: { dims: [2, 2], values, indices } }];
    expect(show(evaluate(node, [], 21, 100)![0])).toBe("float[2,2] {0, 5, 6, 0}");
  }
});

test("Shape needs no data, but arithmetic does", () => {
  const absent = new Tensor({ elementType: "float", dims: [2, 3], content: new UnavailableContent(24, "Gone.") });
  expect(show(evaluate(nodeOf("Shape <start = -1> (a)"), [absent], 21, 1)![0])).toBe("int64[1] {3}");
  expect(evaluate(nodeOf("Neg (a)"), [absent], 21, 100)).toBeUndefined();
});

test.each<[why: string, call: string, inputs: string[], opset?: number]>([
  ["division by zero", "Div (a, b)", ["int32 {1}", "int32 {0}"]],
  ["a quotient that overflows", "Div (a, b)", ["int32 {-2147483648}", "int32 {-1}"]],
  ["a float out of range", "Cast <to = 6> (a)", ["float {3e9}"]],
  ["NaN as an integer", "Cast <to = 7> (a)", ["float {nan}"]],
  ["a remainder that the runtime rounds", "Mod <fmod = 1> (a, b)", ["int64 {72057594037927939}", "int64 {10}"]],
  ["an index out of range", "Gather (a, b)", ["float[2] {1, 2}", "int64 {2}"]],
  ["two writes to one place", "ScatterND (a, b, c)", ["float[2] {1, 2}", "int64[2,1] {0, 0}", "float[2] {3, 4}"]],
  ["NaN in an ordering", "ArgMax (a)", ["float[2] {nan, 1}"]],
  ["mixed types", "Add (a, b)", ["float {1}", "double {1}"]],
  ["shapes that do not broadcast", "Add (a, b)", ["float[2] {1, 2}", "float[3] {1, 2, 3}"]],
  ["a wrong element count", "Reshape (a, b)", ["float[3] {1, 2, 3}", "int64[2] {2, -1}"]],
  ["an input that is not known", "Add (a, b)", ["float {1}"]],
  ["an optional input that is not known", "Clip (a, b)", ["float {1}"]],
  ["an extra input", "Neg (a, a)", ["float {1}"]],
  ["an extra output", "y, z = Neg (a)", ["float {1}"]],
  ["a foreign attribute", "Neg <twice = 1> (a)", ["float {1}"]],
  ["an attribute of another opset", "ReduceSum <axes = [0]> (a)", ["float[1] {1}"]],
  ["an attribute of the wrong kind", "Flatten <axis = 1.0> (a)", ["float[1] {1}"]],
  ["a reference", "Elu <alpha: float = @slope> (a)", ["float {1}"]],
  ["a namesake in another domain", "house.Neg (a)", ["float {1}"]],
  ["an operator from a later opset", "Gelu (a)", ["float {1}"], 18],
  ["an opset newer than known", "Neg (a)", ["float {1}"], 99],
  ["a huge fill", "ConstantOfShape (a)", ["int64[2] {1000000, 1000000}"]],
  ["a huge range", "Range (a, b, c)", ["int64 {0}", "int64 {1000000000000}", "int64 {1}"]],
  ["a huge expansion", "Expand (a, b)", ["float {1}", "int64[1] {1001}"]],
])("declines %s", (...[, call, inputs, opset]) => expect(run(call, inputs, opset)).toBeUndefined());

test("canEvaluate goes by the operator and the opset", () => {
  expect(["Neg (a)", "Conv (a, b)", "constructor (a)"].map((call) => canEvaluate(nodeOf(call), 21))).toEqual([
    true,
    false,
    false,
  ]);
  expect(canEvaluate(nodeOf("Neg (a)"), undefined)).toBe(false);
});

test("tensors and numbers convert both ways", () => {
  expect([...numbersOf(tensorOfNumbers("bfloat16", [2], [1.001, -3])!)!]).toEqual([1, -3]);
  expect(integersOf(tensorOfIntegers("uint64", [], [-1n])!)![0]).toBe(2n ** 64n - 1n);
  expect(tensorOfNumbers("uint8", [], [256])).toBeUndefined();
  expect(numbersOf(Tensor.ofStrings([], [Buffer.from("1")]))).toBeUndefined();
});
