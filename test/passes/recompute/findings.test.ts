import { expect, test } from "vitest";
import { describeFinding } from "../../../server/ir/wording";
import { defaultSettings } from "../../../server/passes/options/shared";
import { recompute, reorder } from "../../../server/passes/recompute";
import { parse, withHeader } from "../../support/models";
import { applied, findingsOf } from "../../support/passes";
import { training } from "./graphs";

const codesOf = (text: string, settings = {}) => findingsOf(recompute, text, settings).map(({ code }) => code);
const withHouse = (text: string) => `<ir_version: 10, opset_import: ["" : 21, "house" : 1]>\n${text}`;
const layers = Array.from({ length: 12 }, (_, index) => index + 1);
const declarations = layers.map((i) => `float[256,4] h${i}`);
const chain = "g (float[64] x) => (float[64] y) { a = Neg (x)\n b = Abs (a)\n y = Exp (b) }";

test("the peak is marked when a plan would lower it, with the sizes that were supposed", () => {
  const [finding, ...others] = findingsOf(recompute, training(24, { batch: "N" }));
  expect(others).toEqual([]);
  expect(finding).toMatchObject({ code: "memory-peak", severity: "info" });
  expect(describeFinding(finding)).toMatch(/at an estimated .* This supposes `N` = 32\.$/);
  expect(findingsOf(recompute, training(24, { batch: "N" }), { dims: { N: 256 } })[0].message).not.toMatch(/supposes/);
  expect(applied(recompute, training(24), { choose: () => true })).toContain("gw_recompute_");
});

test("there is silence where nothing waits, the budget is met, or a plan is in place", () => {
  expect(codesOf(chain)).toEqual([]);
  expect(reorder.actions?.(parse(chain), defaultSettings)).toEqual([]);
  expect(codesOf(training(12), { budget: 1e9 })).toEqual([]);
  expect(codesOf(applied(recompute, training(12)))).toEqual([]);
});

const branch = (name: string, z: string) => `${name} () => (float[256,4] ${name}) { ${name} = Tanh (${z}) }`;

test.each([
  ["recompute-random", "RandomNormalLike", training(12, { activation: (z) => `RandomNormalLike (${z})` })],
  [
    "recompute-stateful",
    "BatchNormalization",
    training(12, {
      activation: (z) => `BatchNormalization <training_mode = 1> (${z}, k, k, k, k)`,
      declarations: ["float[4] k = {1, 1, 1, 1}"],
    }).replaceAll(/h(\d+) = Batch/g, "h$1, mean$1, variance$1 = Batch"),
  ],
  [
    "recompute-unknown-operator",
    "Act",
    withHouse(training(12, { activation: (z) => `house.Act (${z})`, declarations })),
  ],
  [
    "recompute-value-bound",
    "If",
    training(12, {
      activation: (z, i) => `If <then_branch = ${branch(`t${i}`, z)}, else_branch = ${branch(`e${i}`, z)}> (c)`,
      declarations: ["bool c = {1}"],
    }),
  ],
  [
    "recompute-value-bound",
    "DequantizeLinear",
    training(12, { declarations: ["float scale = {0.5}"] }).replaceAll(
      /h(\d+) = Tanh.*/g,
      "q$1 = QuantizeLinear (z$1, scale)\n h$1 = DequantizeLinear (q$1, scale)",
    ),
  ],
])("%s: %s is never duplicated", (code, opType, text) => {
  expect(codesOf(text)).toContain(code);
  const { nodes } = parse(applied(recompute, text, { budget: 0 })).graph;
  expect(nodes.filter((node) => node.opType === opType)).toHaveLength(12);
});

test("a call is duplicated only if its body could be", () => {
  const calling = (opType: string) =>
    withHouse(`${training(12, { activation: (z) => `house.Act (${z})` })}
      <domain: "house", opset_import: ["" : 21]>
      Act (z) => (h) { h = ${opType} (z) }`);
  expect(applied(recompute, calling("Tanh"))).toMatch(/gw_recompute_h\d+ = house.Act/);
  expect(codesOf(calling("RandomNormalLike"))).toContain("recompute-random");
});

test("unknown sizes, an old opset and a budget out of reach are each explained", () => {
  expect(codesOf(withHouse(training(12, { activation: (z) => `house.Act (${z})` })))).toContain(
    "recompute-unknown-size",
  );
  expect(codesOf(withHeader(training(12), 13))).toContain("recompute-opset-too-old");
  expect(codesOf(chain, { budget: 100 })).toEqual(["recompute-nothing-to-gain"]);
});

test("a hover says how long a value lives", () => {
  expect([...(recompute.remarks?.(parse(chain), defaultSettings) ?? [])].map(({ text }) => text)).toEqual([
    "Lives for 2 of 3 steps, until `b`. It holds 256 bytes of an estimated peak of 512 bytes in the file's order.",
    "Lives for 2 of 3 steps, until `y`. It holds 256 bytes of an estimated peak of 512 bytes in the file's order.",
    "Lives for 1 of 3 steps, to the end.",
  ]);
});
