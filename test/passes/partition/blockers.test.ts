import { expect, test } from "vitest";
import { describeSummary } from "../../../server/cli/target-report";
import { acceleratorReport } from "../../../server/ide/accelerator";
import { summarizePartitions } from "../../../server/passes/partition";
import { analyzePartitions } from "../../../server/passes/partition/summary";
import { defaultSettings } from "../../../server/passes/options/shared";
import type { RunSettings } from "../../../server/passes/run";
import { parse, withHeader } from "../../support/models";
import { runOn } from "../../support/passes";
import { stateOf } from "../../support/page-models";
import { toy } from "./support";

/** The blockers, after a check that running each fix gives the outcome that is stated for it. */
async function provenBlockers(text: string, settings: RunSettings) {
  const { blockers, supposed } = summarizePartitions(parse(text), settings);
  for (const { fix, ifFixed } of blockers) {
    if (!fix) continue;
    const model = parse(text);
    await runOn(model, [{ pass: fix.pass, options: fix.options }], settings);
    expect(summarizePartitions(model, { ...settings, dims: supposed })).toMatchObject(ifFixed ?? { isStated: true });
  }
  return blockers;
}

const DYNAMIC = `g (float[batch, length, 4] x) => (float[batch, length, 4] y) {
  a = Relu (x)
  size = Shape (a)
  b = Reshape (a, size)
  c = Abs (b)
  d = Neg (c)
  y = Relu (d)
}`;
const staticReshape = () => toy({ operators: { Reshape: { conditions: [{ input: 1, constant: true }] } } });

test("fixing the sizes is priced whole, and the causes that it cures follow each other", async () => {
  const blockers = await provenBlockers(DYNAMIC, staticReshape());
  const bySizes = blockers.filter(({ fix }) => fix?.pass === "fix-dim");
  expect(bySizes.map(({ nodes }) => nodes).sort()).toEqual([["b"], ["size"]]);
  expect(blockers.slice(0, 2)).toEqual(bySizes);
  expect(bySizes[0]).toMatchObject({ ifFixed: { partitions: 2 }, fixedWith: undefined });
  expect(bySizes[0].fix?.flags.join(" ")).toBe("--passes fix-dim --fix-dim batch=1,length=128");
  expect(bySizes[1].fixedWith).toBe(bySizes[0].cause);
  expect(blockers[2]).toMatchObject({ nodes: ["d"], fix: { pass: "legalize" }, ifFixed: { partitions: 2 } });
});

test("each cause gets only its own rules", async () => {
  const text = `g (float[2, 2] x) => (float[2, 2] y) {
    a = Relu (x)  b = Neg (a)  c = Relu (b)  d = Sum (c, x)  e = Relu (d)  f = Concat <axis = 0> (e)  y = Relu (f)
  }`;
  const blockers = await provenBlockers(text, toy({ operators: { Concat: { conditions: [{ input: 0, rank: 4 }] } } }));
  expect(blockers.map(({ fix }) => fix?.pass).sort()).toEqual(["legalize", "legalize", "simplify"]);
  expect(blockers.find(({ cause }) => cause === "Neg:operator")?.fix?.flags.slice(-2)).toEqual([
    "--only",
    "neg-to-mul",
  ]);
  expect(blockers.map(({ ifFixed }) => ifFixed?.partitions)).toEqual([3, 3, 3]);
});

test("an opset is moved, and an input with a default is frozen", async () => {
  const text = `g (float[4] x, float[4] w) => (float[4] y) <float[4] w = {1, 2, 3, 4}> { a = Add (x, w)  y = Relu (a) }`;
  const operators = { Relu: { opsets: { max: 18 } }, Add: { conditions: [{ input: 1, constant: true }] } };
  const blockers = await provenBlockers(text, toy({ operators }));
  expect(blockers.map(({ fix }) => fix?.flags.join(" ")).sort()).toEqual([
    "--passes freeze --freeze w",
    "--passes opset --opset 18",
  ]);
});

test("a rule that the settings skip is no fix", async () => {
  const blockers = await provenBlockers(DYNAMIC, { ...staticReshape(), skip: ["neg-to-mul"] });
  expect(blockers.find(({ cause }) => cause === "Neg:operator")?.fix).toBeUndefined();
});

test("a fix that would add partitions comes last, and says so", () => {
  const text = `g (float[4] x) => (float[4] y) {
    a = Relu (x)  b = Sin (a)  c = Cos (b)  d = Sin (c)  e = Relu (d)  f = Abs (e)  g = Abs (f)  h = Abs (g)  y = Tan (h)
  }`;
  const summary = summarizePartitions(parse(text), toy());
  expect(summary.blockers.at(-1)?.cause).toBe("Cos:operator");
  expect(describeSummary(summary, "m.onnx")).toContain("Not worth fixing alone: 2 partitions become 3");
});

test("new partitions are no loss where they bring many nodes", () => {
  const chain = Array.from({ length: 30 }, (_, index) => `v${index + 1} = ${index === 15 ? "Sin" : "Cos"} (v${index})`);
  const summary = summarizePartitions(parse(`g (float[4] v0) => (float[4] v30) { ${chain.join("  ")} }`), toy());
  expect(summary.blockers[0]).toMatchObject({ cause: "Cos:operator", ifFixed: { partitions: 2 } });
  expect(describeSummary(summary, "m.onnx")).not.toContain("Not worth");
});

test("the terminal has each fix as a command, and the editor as a button", () => {
  const settings = staticReshape();
  expect(describeSummary(summarizePartitions(parse(DYNAMIC), settings), "m.onnx")).toContain(
    "graphwright optimize m.onnx -o m.opt.onnx --passes fix-dim --fix-dim",
  );
  const [sizes, neg] = acceleratorReport(stateOf(withHeader(DYNAMIC), { target: settings.target })).rankings[0].entries;
  expect(sizes.fixes.map(({ action }) => action)).toMatchObject([
    { source: "fix-dim", options: { fixDim: { batch: 1, length: 128 } } },
    { source: "fix-dim", question: { option: "fixDim" } },
  ]);
  expect(sizes.related).toHaveLength(1);
  expect(neg).toMatchObject({ places: [{ label: "d" }], fixes: [{ action: { source: "legalize" } }] });
});

test("where trials would take too long, a fix's gain is worked out from its offers", () => {
  const model = parse(
    "g (float[4] x) => (float[4] y) { a = Relu (x) b = Neg (a) c = Relu (b) d = Acosh (c) y = Relu (d) }",
  );
  const [tried, estimated] = [1, 0].map((effort) =>
    analyzePartitions(model, { ...defaultSettings, target: "coreml" }, effort),
  );
  expect(estimated.summary.blockers[0]).toMatchObject({ fix: { pass: "legalize" }, ifFixed: { partitions: 2 } });
  expect(estimated.summary).toEqual(tried.summary);
});
