import { describe, expect, test } from "vitest";
import { attribute } from "../../server/ir/attribute";
import { draftNode } from "../../server/ir/draft";
import { Editor } from "../../server/ir/editor";
import { Tensor } from "../../server/ir/tensor";
import { fixIds } from "../../server/targets/fixes";
import { loadTarget, targetNames } from "../../server/targets/load";
import { describeVerdict } from "../../server/targets/verdict";
import { causesOf, judged } from "./support";

const HEADER = '<ir_version: 10, opset_import: ["" : 21, "local" : 1]>';
const FUNCTION = '<domain: "local", opset_import: ["" : 21, "local" : 1]>';
const labels = (nodes) => nodes.map(({ label }) => label);

describe("a refusal", () => {
  const gemm = `g (float[4,2] a, float[4,3] b) => (y) { y = Gemm <transA = 1, alpha = 0.5> (a, b) }`;

  test("lists every failed condition, each at its place, with the actual value and the rewrite", () => {
    expect(judged("coreml", gemm).verdictOf().failures).toMatchObject([
      {
        subject: { kind: "input", index: 1 },
        condition: "For `Gemm`, input 1 (B) and input 2 (C) must be constant.",
        actual: "`b` is a graph input.",
        fixes: [],
      },
      { subject: { kind: "attribute", name: "transA" }, actual: "`transA` is 1.", fixes: ["transpose-gemm-input"] },
      {
        condition: "For `Gemm`, attribute `alpha` must be 1.",
        actual: "`alpha` is 0.5.",
        fixes: ["fold-gemm-factors"],
      },
    ]);
  });

  test("for a default points at the node, and says so", () => {
    const text = `g (float[1,1,2,2] x) => (y) <float[4] s = {1,1,2,2}> { y = Resize (x, "", s) }`;
    expect(judged("coreml", text).verdictOf().failures[0]).toMatchObject({
      subject: { kind: "node" },
      condition: "For `Resize`, attribute `nearest_mode` must be floor when attribute `mode` is nearest.",
      actual: "`nearest_mode` is round_prefer_floor by default.",
    });
  });

  test("for a new opset names the highest that works", () => {
    const text = `<ir_version: 10, opset_import: ["" : 26]> g (float[4] x) => (y) { y = Relu (x) }`;
    const { failures } = judged("openvino", text).verdictOf();
    expect(failures).toMatchObject([{ highestOpset: 25, advice: expect.stringContaining("--opset 25") }]);
  });

  test("tells a failure at run time from a fall-back", () => {
    const text = `g (float[1,1,5] x) => (y) { y = MaxPool <kernel_shape = [2], ceil_mode = 1> (x) }`;
    expect(judged("webgpu", text).verdictOf().failures).toMatchObject([
      { effect: "fails", fixes: ["ceil-mode-to-pads"] },
    ]);
  });

  test("shares its cause with others that one change would cure", () => {
    const { verdictOf } = judged("nnapi", `g (float[N] x) => (y) { a = Relu (x) y = Tanh (a) }`);
    expect([verdictOf("a"), verdictOf("y")].map(causesOf)).toEqual([["shape:dynamic"], ["shape:dynamic"]]);
  });

  test("tells shapes that fixed inputs would not cure", () => {
    const text = `g (float[4] x) => (y) { i = NonZero (x) y = Abs (i) }`;
    expect(causesOf(judged("qnn", text).verdictOf())).toContain("shape:data-dependent");
  });

  test("can name every rewrite", () => {
    const tables = JSON.stringify(targetNames.map((name) => loadTarget(name).definition));
    expect(fixIds.filter((id) => !tables.includes(`"${id}"`))).toEqual([]);
  });
});

describe("an acceptance", () => {
  const relu = `g (float[4] x) => (y) { y = Relu (x) }`;

  test.each([
    ["qnn", "expected to be accepted by QNN"],
    ["coreml", "expected to be accepted by Core ML with `ModelFormat=MLProgram`"],
    ["webgpu", "accepted by WebGPU"],
  ])("by %s reads %j", (name, words) => {
    expect(describeVerdict(judged(name, relu).verdictOf(), loadTarget(name))).toBe(words);
  });

  test("is withheld from a node that the target computes wrongly", () => {
    const verdict = judged("tensorrt", `g (float[4,4] x) => (y) { y = Trilu (x) }`).verdictOf();
    expect(verdict).toMatchObject({
      kind: "refused",
      failures: [{ effect: "differs", fixes: ["write-default-attribute"] }],
    });
    expect(describeVerdict(verdict, loadTarget("tensorrt"))).toBe("taken by TensorRT, which computes it wrongly");
  });
});

describe("cannot tell", () => {
  const afterUnknown = (rest: string) =>
    `${HEADER} g (float[4] x) => (y) { u = local.Mystery (x) a = Abs (u) ${rest} }`;

  test("says what is missing, and where that began", () => {
    const verdict = judged("coreml", afterUnknown("y = Relu (a)")).verdictOf();
    expect(verdict.kind).toBe("cannot-tell");
    expect(verdict.doubts[0]).toMatchObject({
      cause: "unknown:after:local.Mystery",
      subject: { kind: "input", index: 0 },
      reason:
        "The element type of `a` is not known, because it cannot be inferred past the `local.Mystery` that computes `u`.",
    });
  });

  test("yields to a certain failure", () => {
    const verdict = judged("coreml", afterUnknown("y = ArgMax <select_last_index = 1> (a)")).verdictOf();
    expect(causesOf(verdict)).toEqual(["ArgMax:select_last_index-value"]);
    expect(verdict.doubts).not.toEqual([]);
  });

  test("is not said where no condition asks", () => {
    expect(judged("cann", afterUnknown("y = Relu (a)")).verdictOf().kind).toBe("accepted");
  });

  test("is said of an unknown rank, while an input's unnamed dimension is dynamic", () => {
    const relu = (input: string) => `g (${input} x) => (y) { a = Abs (x) y = Relu (a) }`;
    expect(judged("coreml", relu("float[]")).verdictOf().doubts[0].reason).toContain("the input `x` has no full");
    expect(causesOf(judged("nnapi", relu("float[?,4]")).verdictOf())).toEqual(["shape:dynamic"]);
  });
});

describe("what the runtime removes", () => {
  const { verdictOf } = judged(
    "coreml",
    `g (float[2,6] x) => (y, noise) <int64[1] one = {1}, bool yes = {1}> {
      c = Constant <value = float[1] {2}> ()
      sine = Sin (c)
      shape = Shape (x)
      ones = ConstantOfShape (shape)
      same = Identity (x)
      kept = Dropout (same)
      cast = Cast <to = 1> (kept)
      unused = Cos (x)
      moved = Add (cast, ones)
      y = Reshape (moved, shape)
      noise = Dropout (sine, "", yes)
    }`,
  );

  test.each(
    Object.entries({
      c: "constant",
      sine: "folded",
      shape: "folded",
      ones: "folded",
      same: "no-op",
      kept: "no-op",
      cast: "no-op",
      unused: "dead",
    }),
  )("%s is free: %s", (name, removal) => expect(verdictOf(name)).toEqual({ kind: "free", removal }));

  test("leaves constants behind", () => expect(verdictOf("y").kind).toBe("accepted"));
  test("is never random", () => expect(causesOf(verdictOf("noise"))).toEqual(["Dropout:operator"]));

  test("does not include an initializer that can be overridden, which only TensorRT takes for constant", () => {
    const text = `g (float[2,3] x, int64[1] axes) => (float[] y) <int64[1] axes = {1}> { y = ReduceSum (x, axes) }`;
    expect(judged("coreml", text).verdictOf().failures[0].actual).toContain("a caller can override");
    expect(judged("tensorrt", text).verdictOf().kind).toBe("accepted");
  });
});

describe("DQ-op-Q units", () => {
  const quantized = (nodes: string, outputs = "z") => `g (uint8[1,1,4,4] x) => (${outputs})
    <float s = {0.5}, uint8 o = {0}, uint8[1,1,1,1] w = {3}> { dx = DequantizeLinear (x, s, o) ${nodes} }`;
  const conv = quantized("dw = DequantizeLinear (w, s, o) y = Conv (dx, dw) z = QuantizeLinear (y, s, o)");

  test("are int8, with one verdict for all members", () => {
    const { verdictOf } = judged("nnapi", conv);
    for (const name of ["dx", "dw", "y", "z"]) {
      expect(verdictOf(name)).toMatchObject({ kind: "accepted", class: "int8" });
      expect(labels(verdictOf(name).unit)).toEqual(["dx", "dw", "y", "z"]);
    }
  });

  test("are refused whole", () => {
    const { verdictOf } = judged("nnapi", quantized("y = Tanh (dx) z = QuantizeLinear (y, s, o)"));
    expect(["dx", "y", "z"].flatMap((name) => causesOf(verdictOf(name)))).toEqual(Array(3).fill("Tanh:inUnit"));
  });

  test("are judged node by node where the target knows of none", () => {
    const { verdictOf } = judged("webgpu-native", conv);
    expect([verdictOf("y").class, verdictOf("z").kind]).toEqual(["int8", "refused"]);
  });

  test("do not form when a float result is read elsewhere", () => {
    const verdict = judged("nnapi", quantized("y = Tanh (dx) z = QuantizeLinear (y, s, o)", "z, y")).verdictOf();
    expect([verdict.class, labels(verdict.unit)]).toEqual(["float", ["y"]]);
  });

  test("each get a copy of a shared DequantizeLinear", () => {
    const text = quantized(
      "y = Tanh (dx) z = QuantizeLinear (y, s, o) t = Transpose (dx) q = QuantizeLinear (t, s, o)",
      "z, q",
    );
    const { verdictOf } = judged("nnapi", text);
    expect(labels(verdictOf("t").unit)).toEqual(["t", "q"]);
    expect(["dx", "t", "y"].map((name) => verdictOf(name).kind)).toEqual(["accepted", "accepted", "refused"]);
  });
});

describe("control flow", () => {
  const branching = (condition: string) => `g (bool c, float[2,2] x) => (y) <bool no = {0}> {
    y = If (${condition}) <then_branch = a () => (p) { d = Det (x) p = Mul (x, d) }, else_branch = b () => (q) { q = Abs (x) }> }`;

  test("is taken only if its bodies are", () => {
    const { verdictOf, nodeOf } = judged("tensorrt", branching("c"));
    expect(causesOf(verdictOf())).toEqual(["Det:operator"]);
    expect(verdictOf().failures[0].subject.node).toBe(nodeOf("d"));
  });

  test("has one branch when its condition is constant", () => {
    const { verdictOf } = judged("tensorrt", branching("no"));
    expect([verdictOf("y").kind, verdictOf("d").removal]).toEqual(["accepted", "dead"]);
  });

  test("is placed apart from its bodies by WebGPU", () => {
    const { verdictOf } = judged("webgpu", branching("c"));
    expect(["y", "d", "q"].map((name) => verdictOf(name).kind)).toEqual(["accepted", "refused", "accepted"]);
  });
});

describe("a call of a local function", () => {
  const text = `${HEADER} g (float[2,2] x) => (good, scaled, computed) <float[2,2] w = {1,2,3,4}> {
      good = local.Dense <factor = 1.0> (x, w)
      scaled = local.Dense <factor = 2.0> (x, w)
      computed = local.Dense (x, x)
    }
    ${FUNCTION} Dense <factor> (a, b, c) => (r) { m = Gemm <alpha: float = @factor> (a, b, c) r = Mish (m) }
    ${FUNCTION} Unused (a) => (n) { n = Neg (a) }`;

  test("is judged by its body, with its own attributes and arguments", () => {
    const { verdictOf } = judged("coreml", text);
    expect(["good", "scaled", "computed"].map((name) => causesOf(verdictOf(name)))).toEqual([
      [],
      ["Gemm:alpha-value"],
      ["Gemm:input-1-2-constant"],
    ]);
  });

  test("gives each node of the body its gravest verdict", () => {
    const { verdictOf } = judged("coreml", text);
    expect(["m", "r", "n"].map((name) => verdictOf(name).kind)).toEqual(["refused", "accepted", "free"]);
  });

  test("folds, if it only holds constants", () => {
    const { verdictOf } = judged(
      "coreml",
      `${HEADER} g (float[1,1] x) => (y) { w = local.Weights () y = Gemm (x, w) }
      ${FUNCTION} Weights () => (c) { c = Constant <value = float[1,1] {2}> () }`,
    );
    expect([verdictOf("w").removal, verdictOf("y").kind]).toEqual(["folded", "accepted"]);
  });

  test("cannot be told when it recurs, or branches without end", () => {
    const level = (n: number) => `${FUNCTION} F${n} (a) => (c) { b = local.F${n + 1} (a) c = local.F${n + 1} (b) }`;
    const main = `${HEADER} g (float[2] x) => (y) { y = local.F0 (x) }`;
    const tree = `${main} ${Array.from({ length: 40 }, (_, n) => level(n)).join("\n")} ${FUNCTION} F40 (a) => (b) { b = Relu (a) }`;
    expect(judged("cann", tree).verdictOf().kind).toBe("cannot-tell");
    expect(judged("cann", `${main} ${FUNCTION} F0 (a) => (b) { b = local.F0 (a) }`).verdictOf().kind).toBe(
      "cannot-tell",
    );
  });
});

test("an operator that the runtime expands is refused for its parts, with its own rewrite", () => {
  const { verdictOf, nodeOf } = judged("nnapi", `g (float[4] x) => (y) { y = HardSwish (x) }`);
  const [failure] = verdictOf().failures;
  expect(failure.condition).toContain("The runtime expands `HardSwish` into HardSigmoid and Mul.");
  expect(failure.fixes).toEqual(["expand-hard-sigmoid"]);
  expect(failure.subject.node).toBe(nodeOf("y"));
});

describe("replacements", () => {
  const text = `g (float[2,3] x) => (y) { y = Flatten (x) }`;

  test("can be judged as drafts, which leave the model alone", () => {
    const { model, judge, nodeOf } = judged("coreml", text);
    const [x] = nodeOf("y").inputs;
    const reshaped = (...dims: number[]) =>
      draftNode(model.graph, { opType: "Reshape", inputs: [x, Tensor.ofInt64([dims.length], dims)] });
    const pooled = (source) =>
      judge.assess(
        draftNode(model.graph, {
          opType: "MaxPool",
          inputs: source.outputs,
          attributes: [attribute.ints("kernel_shape", [1, 1])],
        }),
      );
    expect(judge.assess(reshaped(6)).kind).toBe("accepted");
    expect([pooled(reshaped(1, 1, 2, 3)), pooled(reshaped(1, 2, 3))].map(causesOf)).toEqual([
      [],
      ["MaxPool:input-0-rank"],
    ]);
    expect([model.revision, model.graph.nodeCount, x.uses.length]).toEqual([0, 1, 1]);
  });

  test("can be judged after an edit, by the same judge", () => {
    const { model, judge, nodeOf, verdictOf } = judged("coreml", text);
    const [editor, node] = [new Editor(model), nodeOf("y")];
    expect(verdictOf().kind).toBe("refused");
    const spec = { opType: "Relu", inputs: node.inputs, outputs: [editor.newValue(model.graph, "r")] };
    expect(judge.assess(editor.addNode(spec, { before: node })).kind).toBe("accepted");
    editor.setOperator(node, { opType: "Tanh" });
    expect(verdictOf().kind).toBe("accepted");
  });
});

test("a long chain needs no deep stack, even from its end", () => {
  const chain = Array.from({ length: 20_000 }, (_, n) => `v${n + 1} = Relu (v${n})`).join("\n");
  expect(judged("coreml", `g (float[] v0) => (v20000) { ${chain} }`).verdictOf("v20000").kind).toBe("cannot-tell");
});

test("the runtime removes neither a Size nor a copy from an input to an output", () => {
  const { verdictOf } = judged(
    "nnapi",
    `g (float[2,3] x) => (float n, float[2,3] same, float[2,3] kept, float[2,3] y) {
      size = Size (x)  n = Cast <to = 1> (size)  same = Identity (x)  kept = Dropout (x)  r = Relu (x)  y = Identity (r)
    }`,
  );
  expect(["size", "n", "same", "kept", "y"].filter((name) => verdictOf(name).kind === "free")).toEqual(["y"]);
});
