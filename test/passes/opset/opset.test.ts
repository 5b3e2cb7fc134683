import { describe, expect, test } from "vitest";
import { inferShapes } from "../../../server/analysis/shapes";
import { checkValidity } from "../../../server/analysis/validity";
import { UserError } from "../../../server/ir/errors";
import { schemasAt, schemaVersions } from "../../../server/ops/schemas";
import { convertOpset, NEWEST_DESTINATION, OLDEST_DESTINATION, opset } from "../../../server/passes/opset";
import { revisionOf } from "../../../server/passes/opset/revisions";
import { defaultSettings } from "../../../server/passes/options/shared";
import { editorForPasses } from "../../../server/passes/run";
import { parse, withHeader } from "../../support/models";
import { applied, applyPass, edited, findingsOf } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";
import { expectAccepted, operatorsIn } from "../legalize/support";
import { blockedCases, movedCases } from "./cases";

const moved = (text: string, version: number) => edited(text, (editor) => convertOpset(editor, version));

test.each(movedCases)("from %i to %i: %s", async (from, to, graph, operators) => {
  const before = withHeader(graph, from);
  const after = moved(before, to);
  const model = parse(after);
  expect(model.opset()).toBe(to);
  expect(operatorsIn(after)).toBe(operators);
  expect(checkValidity(model, inferShapes(model)).filter(({ severity }) => severity === "error")).toEqual([]);
  await expectSameOutputs(before, after);
});

test.each(blockedCases)("not from %i to %i: %s", (from, to, graph, reason) => {
  const editor = editorForPasses(parse(withHeader(graph, from)));
  expect(() => convertOpset(editor, to)).toThrow(reason);
  expect(editor.model.revision).toBe(0);
});

test("every revision between the oldest and the newest destination is accounted for", () => {
  const revisions = schemasAt("", NEWEST_DESTINATION).flatMap(({ opType }) => schemaVersions(opType).slice(1));
  const missing = revisions.filter(
    ({ opType, sinceVersion }) =>
      sinceVersion > OLDEST_DESTINATION && sinceVersion <= NEWEST_DESTINATION && !revisionOf(opType, sinceVersion),
  );
  expect(missing.map(({ opType, sinceVersion }) => `${opType}-${sinceVersion}`)).toEqual([]);
});

test("the error names every node that cannot move, grouped by cause", () => {
  const text = `g (float[2,2] x, int64[1] axes, int32[2] i) => (float[?,?] b, float[?,?] c, int32[2] j) {
    a = Gelu (x)
    b = ReduceMax (a, axes)
    c = ReduceMax (x, axes)
    j = BitwiseNot (i)
  }`;
  expect(() => moved(text, 17)).toThrow(
    new UserError(
      [
        "3 nodes cannot move to opset 17.",
        "  `ReduceMax` nodes `b` and `c`: Its input `axes` is not a constant, and opset 17 needs one.",
        "  `BitwiseNot` node `j`: Opset 17 lacks the operator.",
      ].join("\n"),
    ),
  );
});

test.each([10, 28, 13.5])("%d is no destination", (version) => {
  expect(() => moved("g (float x) => (float y) { y = Relu (x) }", version)).toThrow("from 11 to 27");
});

const withFunction = (body: string, call = "") => `<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
  g (bool c, float[2,3] x) => (float[2,1] y) {
    y = If (c) <
      then_branch = t () => (float[2,1] a) { a = ReduceMax <axes = [1]> (x) },
      else_branch = e () => (float[2,1] b) { b = local.F ${call} (x) }>
  }
  <domain: "local", opset_import: ["" : 17]>
  F ${body}`;

test("branches and functions move too, there and back, and the IR version rises", async () => {
  const before = withFunction("(p) => (q) { q = ReduceMean <axes = [-1]> (p) }");
  const after = moved(before, 21);
  const { irVersion, functions } = parse(after);
  expect([irVersion, functions[0].opsets[0].version]).toEqual([10, 21]);
  await expectSameOutputs(before, after);
  const back = moved(after, 13);
  expect(back).not.toMatch(/Constant|int64/);
  await expectSameOutputs(before, back);
});

test("an attribute that callers set blocks a move only where the move needs its value", () => {
  const before = withFunction("<along> (p) => (q) { q = ReduceMean <axes: ints = @along> (p) }", "<along = [1]>");
  expect(() => moved(before, 18)).toThrow("Inline the function first");
  expect(moved(before, 11)).toContain("@along");
});

test("initializers that an old model lists as inputs do not become overridable", () => {
  const text = `<ir_version: 3, opset_import: ["" : 8]>
    g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add (x, w) }`;
  expect(parse(moved(text, 13)).graph.inputs.map(({ value }) => value.name)).toEqual(["x"]);
});

test("a value of unknown type moves down unless the model has a type that would be lost", () => {
  const text = (type: string) => `<ir_version: 10, opset_import: ["" : 22, "house" : 1]>
    g (${type}[2] x) => (bool[2] y) { h = house.Op (x)
      s = Sin (h)
      y = house.Op (s) }`;
  expect(parse(moved(text("float"), 21)).opset()).toBe(21);
  expect(() => moved(text("bfloat16"), 21)).toThrow("may be bfloat16");
});

const afterUnique = (body: string) => `<ir_version: 8, opset_import: ["" : 14, "com.microsoft" : 1]>
  g (float[3] x) => (float[?] y) { values, places, counts = com.microsoft.Unique (x)
    ${body} }`;

test("a value of unknown type may have any common type that its readers allow", async () => {
  expect(() => moved(afterUnique("m = Max (places, places) y = Cast <to = 1> (m)"), 11)).toThrow("not declared");
  const bound = afterUnique("r = Relu (values) m = Max (r, r) y = Add (m, x)");
  await expectSameOutputs(bound, moved(bound, 11));
});

test("a node that never had a kernel moves, and so does any on request", () => {
  const normalize = (type: string) => withHeader(`g (${type}[2] x) => (${type}[2] y) { y = LpNormalization (x) }`, 17);
  expect(parse(moved(withHeader("g (int16[2] x) => (int16[2] y) { y = Relu (x) }", 14), 22)).opset()).toBe(22);
  const forced = edited(normalize("float"), (editor) => convertOpset(editor, 27, { skip: ["runtime-checks"] }));
  expect(parse(forced).opset()).toBe(27);
});

test.each([
  [13, 18, "g (float[n] x) => (float[?] a, float[?] b) { a, b = Split (x) }"],
  [11, 13, "g (float[2,n,n] x) => (float[?,?,?] y) { y = Softmax (x) }"],
  [12, 11, 'g (float[2,3] w, float[n,3,4] x) => (float[?,2,4] y) { y = Einsum <equation = "ij,bjk->bik"> (w, x) }'],
  [12, 11, 'g (float[1,2,3] w, float[n,3,4] x) => (float[?,2,4] y) { y = Einsum <equation = "bij,bjk->bik"> (w, x) }'],
])("from %i to %i, an empty input still runs: %s", async (from, to, graph) => {
  const before = withHeader(graph, from);
  for (const n of [0, 4]) await expectSameOutputs(before, moved(before, to), { dims: { n } });
});

test("a -1 gives way to a size that the move brings into sight", () => {
  const text =
    "g (float[2] x) => (float[-1,1] y) <int32[1] a = {1}> { axes = Cast <to = 7> (a) y = Unsqueeze (x, axes) }";
  expect(moved(withHeader(text, 13), 11)).toContain("float[2,1] y");
});

test("a Pad is kept from the MaxPool that the runtime would merge it into at the new opset", () => {
  const text = `g (float[1,1,4] x) => (float[1,1,4] y) <int64[6] p = {0,0,1,0,0,0}> {
    wide = Pad (x, p)
    y = MaxPool <kernel_shape = [2]> (wide)
  }`;
  expect(operatorsIn(moved(withHeader(text, 21), 17))).toBe("Pad Expand MaxPool");
});

describe("a Scan of opset 8", () => {
  const scan = (lengths: string, attributes = "") => `<ir_version: 4, opset_import: ["" : 8]>
    g (float[n,3] first, float[n,4,3] xs, float[3] bias) => (float[n,3] last, float[n,4,3] ys, int64[3] sizes) ${lengths} {
      last, ys = Scan <num_scan_inputs = 1, ${attributes} body = step (float[3] p, float[3] e) => (float[3] q, float[3] o) {
        s = Add (p, e)
        q = Clip <min = -0.5> (s)
        o = Mul (q, bias)
      }> (${lengths ? "lengths" : '""'}, first, xs)
      sizes = Shape (ys)
    }`;
  const withLengths = (attributes = "") => scan("<int64[2] lengths = {2, 4}>", attributes).replaceAll("[n,", "[2,");

  test.each([
    ["plain", scan(""), 11],
    ["backward", scan("", "directions = [1],"), 13],
    ["with lengths", withLengths(), 11],
    ["backward with lengths", withLengths("directions = [1],"), 21],
  ])("becomes a Scan in a Scan: %s", async (_, before, version) => {
    const after = moved(before, version);
    expect(after.match(/= Scan/g)).toHaveLength(2);
    await expectSameOutputs(before, after);
  });

  test("still takes an empty sequence", async () => {
    const before = `<ir_version: 4, opset_import: ["" : 8]> g (float[2,t,3] xs) => (float[2,t,3] ys) {
      ys = Scan <num_scan_inputs = 1, body = step (float[3] e) => (float[3] o) { o = Neg (e) }> ("", xs)
    }`;
    for (const t of [0, 2]) await expectSameOutputs(before, moved(before, 13), { dims: { t } });
  });
});

const POOL = withHeader("g (float[1,1,4,4] x) => (float[1,1,3,3] y) { y = MaxPool <kernel_shape = [2, 2]> (x) }", 22);

test("nodes that are refused for their opset get a hint that moves the model", () => {
  const target = "webgpu";
  expect(findingsOf(opset, POOL)).toEqual([]);
  expect(findingsOf(opset, POOL, { target })).toMatchObject([
    { code: "move-to-opset", severity: "hint", action: { title: "Move the model to opset 21" } },
  ]);
  expectAccepted(target, applied(opset, POOL, { target, choose: () => true }));
  expectAccepted(target, applied(opset, POOL, { target }));
});

test("a node that blocks that move is told why", () => {
  const text = POOL.replace("[2, 2]", "[1, 1], strides = [2, 2], ceil_mode = 1").replace("3,3", "2,2");
  expect(findingsOf(opset, text, { target: "webgpu" })).toMatchObject([
    { code: "opset-move-blocked", message: expect.stringContaining("last window") },
  ]);
  expect(applied(opset, text, { target: "webgpu" })).toBe(text);
});

test("the usual opsets, and the target's highest, are there on request", () => {
  const text = withHeader(
    "g (float[1,1,4,4] x, float[1,2,2,2] at) => (float[1,1,2,2] y) { y = GridSample (x, at) }",
    21,
  );
  const settings = { ...defaultSettings, target: "webgpu-native" };
  const actions = opset.actions(parse(text), settings);
  expect(actions.map(({ title, asks }) => asks?.option ?? title.split(" ").at(-1))).toEqual([
    "13",
    "17",
    "19",
    "opset",
  ]);
  expect(
    parse(edited(text, (editor) => applyPass(opset, editor, { ...settings, ...actions[1].options }))).opset(),
  ).toBe(17);
});
