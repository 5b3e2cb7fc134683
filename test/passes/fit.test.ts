import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fitActions } from "../../server/ide/fit-actions";
import { defaultSettings } from "../../server/passes/options/shared";
import { measurePartitions } from "../../server/passes/partition/figures";
import { commandRecipe, defaultRecipe, fitRecipe } from "../../server/passes/recipes/recipe";
import { simplify } from "../../server/passes/simplify";
import { commandAt, scratchFolder } from "../support/files";
import { parse, withHeader } from "../support/models";
import { afterRecipe, findingsOf, runOn } from "../support/passes";
import { expectSameOutputs } from "../support/run-models";
import { guarded } from "./legalize/cases";
import { operatorsIn } from "./legalize/support";

const ATTENTION = withHeader(guarded("mask = Where (keep, zero, never)  masked = Add (scores, mask)"), 17);
const DYNAMIC = withHeader("g (float[batch,sequence] x) => (float[batch,sequence] y) { a = Abs (x) y = Relu (a) }");
const NORMALIZATION = withHeader(
  `g (float[2,4] x) => (float[2,4] y) <float two = {2}, float e = {1e-5}, float[4] s = {1,2,3,4}, float[4] b = {1,0,1,0}> {
    m = ReduceMean <axes = [-1]> (x)
    d = Sub (x, m)
    p = Pow (d, two)
    v = ReduceMean <axes = [-1]> (p)
    w = Add (v, e)
    r = Sqrt (w)
    n = Div (d, r)
    t = Mul (n, s)
    y = Add (t, b)
  }`,
  14,
);

function customTarget(definition: object) {
  const path = scratchFolder()("npu.json");
  writeFileSync(path, JSON.stringify({ title: "NPU", ...definition }));
  return path;
}

describe("Fit", () => {
  test("joins the partitions, and reports them before and after", async () => {
    const text = ATTENTION.replace("y = Where (bad, zero, p)", "g = Where (bad, zero, p)  y = Relu (g)");
    const [{ headline, left }] = (await runOn(parse(text), fitRecipe({ target: "coreml" }))).targetReports;
    expect([headline, left]).toEqual(["For Core ML: 2 partitions become 1; 90 bytes crossing becomes 0 bytes.", []]);
    await expectSameOutputs(text, (await afterRecipe(text, fitRecipe({ target: "coreml" }))).text);
  });

  test("declares a residual's proven shape only where the runtime's fusion of it pays", async () => {
    const residual = (addend: string) =>
      withHeader(`g (float[b,s,4] x, float[b,s,4] other) => (float[b,s,4] y) <float[4] gain = {1,2,3,4}> {
        t = Tanh (${addend})  sum = Add (t, x)  y = LayerNormalization (sum, gain)
      }`);
    const fitted = async (addend: string, target: string) =>
      (await afterRecipe(residual(addend), fitRecipe({ target, ownOpset: true }))).text;
    expect(await fitted("x", "cuda")).toContain("float[b,s,4] t");
    await expectSameOutputs(residual("x"), await fitted("x", "cuda"));
    expect(await fitted("x", "cpu")).not.toContain("] t");
    // Nothing makes the axes of two inputs equal, whatever their names.
    expect(await fitted("other", "cuda")).not.toContain("] t");
  });

  test("keeps the zeros of a row that is all masked", async () => {
    const text = withHeader(
      guarded("masked = Where (keep, scores, never)", "float u", ", bool[2,1,3] keep = {0,0,0,1,0,1}"),
    );
    const { text: after } = await afterRecipe(text, fitRecipe({ target: "coreml" }));
    expect(operatorsIn(after)).not.toContain("IsNaN");
    await expectSameOutputs(text, after);
  });

  test.each([
    ["a mask that the caller gives", guarded("masked = Add (scores, mask)", "float[2,1,3] mask")],
    [
      "two lowest fills, whose sum is -inf",
      guarded("m = Where (keep, zero, lowest) a = Add (scores, m) masked = Add (a, m)"),
    ],
    [
      "the lowest float16, which a score turns into -inf",
      `g (float16[3,4] q, float16[4,3] k, bool[3] keep) => (float16[3,3] y) <float16 zero = {0}, float16 low = {64511}> {
        s = MatMul (q, k)  m = Where (keep, zero, low)  a = Add (s, m)  p = Softmax (a)  bad = IsNaN (p)  y = Where (bad, zero, p)
      }`,
    ],
    ["a stored mask with an empty row", guarded("masked = Add (scores, m)", "float u", ", float[3,1] m = {0,-inf,0}")],
  ])("keeps the guard with %s", async (_, text) => {
    expect(operatorsIn((await afterRecipe(text, fitRecipe({ target: "coreml" }))).text)).toContain("IsNaN");
  });

  test("moves to the opset of a fused operator that the target runs well, which the command's default does not", async () => {
    const fitted = await afterRecipe(NORMALIZATION, fitRecipe({ target: "qnn" }));
    expect([operatorsIn(fitted.text), fitted.notes]).toEqual([
      "LayerNormalization",
      ["Moved the model from opset 14 to 17."],
    ]);
    for (const [recipe, exact] of [[commandRecipe("qnn"), false] as const, [fitRecipe(), true] as const]) {
      expect(parse((await afterRecipe(NORMALIZATION, recipe, { target: "qnn", exact })).text).opset()).toBe(14);
    }
  });

  test("moves down to an opset that the target takes", async () => {
    const target = customTarget({ opsets: { max: 15 }, operators: ["Abs", "Relu"] });
    expect(parse((await afterRecipe(DYNAMIC, fitRecipe({ target }))).text).opset()).toBe(15);
  });

  test("leaves out a fix that would only make a partition of its own", async () => {
    const text = "g (float[4] x) => (float[4] y) { a = Relu (x) b = Acosh (a) c = Neg (b) y = Acosh (c) }";
    const { text: after, notes } = await afterRecipe(text, fitRecipe({ target: "coreml" }));
    expect([operatorsIn(after), notes]).toEqual(["Relu Acosh Neg Acosh", [expect.stringContaining("`neg-to-mul`")]]);
  });

  test("cures a node that goes wrong though that joins nothing, and inlines only the function that is misread", async () => {
    const text = `<ir_version: 10, opset_import: ["" : 21, "own" : 1]>
      g (float[2,2] x) => (float[2,2] y) { t = Trilu (x) s = own.Selu (t) y = own.Twice (s) }
      <domain: "own", opset_import: ["" : 21]> Selu (a) => (b) { b = Abs (a) }
      <domain: "own", opset_import: ["" : 21]> Twice (a) => (b) { c = Sin (a) b = Add (c, c) }`;
    const model = parse(text);
    const [{ before, after }] = (await runOn(model, fitRecipe({ target: "tensorrt" }))).targetReports;
    expect([before.harmful.differs, after.harmful.differs]).toEqual([2, 0]);
    expect(model.functions.map(({ opType }) => opType)).toEqual(["Twice"]);
  });

  test("suits every target that is given", async () => {
    const model = parse("g (float[4] x) => (float[4] y) { a = Relu (x) b = Neg (a) c = Sum (a, b) y = Relu (c) }");
    const settings = { ...defaultSettings, target: "webgpu", otherTargets: ["coreml"] };
    const { targetReports } = await runOn(model, commandRecipe("webgpu"), settings);
    expect(targetReports.map(({ after }) => after.share.nodes)).toEqual([1, 1]);
    expect(measurePartitions(model, { ...settings, target: "coreml" }).partitions).toBe(1);
  });

  test("asks for sizes where dynamic shapes are the blocker", async () => {
    const actions = (target: string) => fitActions({ model: parse(DYNAMIC), settings: { ...defaultSettings, target } });
    expect(actions("qnn")[0].question).toMatchObject({ option: "fixDim", suggestion: "batch=1,sequence=128" });
    expect(actions("tensorrt")).toEqual([{ source: "fit", title: "Fit to TensorRT", fits: "tensorrt" }]);
    const [{ outcome, left }] = (await runOn(parse(DYNAMIC), fitRecipe({ target: "qnn" }), { dims: { batch: 2 } }))
      .targetReports;
    expect(outcome).toContain("It refuses 2 nodes for dynamic shapes.");
    expect(left).toEqual([expect.stringContaining("`--fix-dim batch=2,sequence=128`")]);
  });
});

test("optimize --target legalizes and replays, and the editor's plain Optimize does not legalize", async () => {
  const at = scratchFolder();
  writeFileSync(at("in.onnxtxt"), ATTENTION);
  const optimize = (...flags: string[]) => commandAt({ cwd: at() })("optimize", "in.onnxtxt", "-o", "o.onnx", ...flags);
  const first = JSON.parse(optimize("--target", "coreml", "--format", "json", "--save-recipe", "r.json").stdout);
  expect(first.targets).toMatchObject([{ before: { verdicts: { refused: 1 } }, after: { verdicts: { refused: 0 } } }]);
  expect(JSON.parse(optimize("--recipe", "r.json", "--format", "json").stdout).after).toEqual(first.after);
  expect(optimize("--recipe", "fit").stderr).toContain("Fitting needs a target");
  expect((await afterRecipe(ATTENTION, defaultRecipe, { target: "coreml" })).text).toContain("IsNaN");
});

describe("a newer opset", () => {
  const operators = ["ReduceMean", "Sub", "Pow", "Add", "Sqrt", "Div", "Mul"];
  const adviceFor = (target?: string) =>
    findingsOf(simplify, NORMALIZATION, { target }).find(({ code }) => code === "simplify-opset-lacks-operator").advice;

  test("is advised with its version and flag, unless the target would be worse off", () => {
    for (const target of [undefined, "qnn"])
      expect(adviceFor(target)).toBe("Move the model to opset 17 (`--opset 17`).");
    expect(adviceFor(customTarget({ operators }))).toContain("NPU takes no `LayerNormalization`");
    const old = customTarget({ opsets: { max: 16 }, operators: [...operators, "LayerNormalization"] });
    expect(adviceFor(old)).toMatch(/^Stay at this opset. Opset 17 would suit NPU worse: 1 partition becomes 0/);
  });

  test("is not taken in silence if it suits the target worse", async () => {
    const target = customTarget({ opsets: { max: 16 }, operators });
    const notesAt = async (opset: number) =>
      (await afterRecipe(NORMALIZATION, [{ pass: "opset", options: { opset } }], { target })).notes;
    expect(await notesAt(16)).toEqual([]);
    expect(await notesAt(17)).toEqual([expect.stringMatching(/^The result suits NPU worse: .* Newly in the way: /)]);
  });
});

test("inlining a function that the target took for an operator is not done in silence", async () => {
  const text = `<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
    g (float[2,4] x) => (float[2,4] y) { y = local.Gelu (x) }
    <domain: "local", opset_import: ["" : 17]>
    Gelu (x) => (y) { a = Relu (x) b = Sin (a) c = Relu (b) d = Sin (c) y = Relu (d) }`;
  const operators = { Relu: {}, Gelu: {}, Sin: { conditions: [{ input: 0, rank: 1, effect: "fails" }] } };
  const target = customTarget({ shadowsFunctions: true, operators });
  const { notes } = await afterRecipe(text, [{ pass: "inline" }], { target });
  expect(notes).toContainEqual(expect.stringMatching(/^The result suits NPU worse: .* Newly in the way: .*Sin/));
});
