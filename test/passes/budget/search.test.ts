import { writeFileSync } from "node:fs";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { printModel } from "../../../server/formats/text/print-model";
import { Selection } from "../../../server/ir/finding";
import { ErrorSum } from "../../../server/measure/error";
import type { Bench } from "../../../server/passes/budget/bench";
import { Calibration } from "../../../server/passes/budget/calibration";
import { budgetOptions, type BudgetRequest } from "../../../server/passes/budget/options";
import { type BudgetPlan, budgetPlanSchema, pointOf } from "../../../server/passes/budget/plan";
import { outcomesOf } from "../../../server/passes/budget/reasons";
import { searchBudget } from "../../../server/passes/budget/search";
import { errorOver, withoutOutlier } from "../../../server/passes/budget/spread";
import type { Step, Unit } from "../../../server/passes/budget/units";
import { caveatsOf, describeMiss } from "../../../server/passes/budget/wording";
import { editorForPasses } from "../../../server/passes/run";
import { makeData, seededRandom } from "../../../server/runtime/data";
import { scratchFolder } from "../../support/files";
import { parse } from "../../support/models";
import { npy, npzBytes } from "../../support/numpy";
import { runtime, verifyWarm } from "../../support/run-models";
import { rounding } from "./rounding-pass";

/** The third layer has small weights, which suffer most from a grid. `tail` makes the outputs of `h4`. */
function chain(outputs = "float[batch,8] y", tail = "y = Identity (h4)") {
  const random = seededRandom("weights");
  const weights = [8, 8, 0.3, 8].map((scale, at) => {
    const numbers = Array.from({ length: 64 }, () => (scale * (random() - 0.5)).toFixed(4));
    return `float[8,8] w${at} = {${numbers.join()}}`;
  });
  const nodes = weights.map((_, at) => `["/layer.${at}/dense/MatMul"] h${at + 1} = MatMul (h${at}, w${at})`);
  return `g (float[batch,8] h0) => (${outputs}) <${weights.join()}> { ${nodes.join("\n")}\n${tail} }`;
}
const features = chain("float[batch,8] features", "features = Identity (h4)");

function requestWith(options: Partial<BudgetRequest>, inputs: string[] = []): BudgetRequest {
  const { highPrecision, lowPrecision, keep, dims } = budgetOptions;
  return {
    ...{ minSqnr: undefined, minTop1: undefined, point: undefined, dataFile: undefined, selection: Selection.all },
    ...{ highPrecision: highPrecision.default, lowPrecision: lowPrecision.default },
    ...{ keep: keep.default, dims: dims.default, runs: { runtime, inputs }, ...options },
  };
}

/** The plan goes through JSON, as it does in a recipe. */
async function planFor(text: string, options: Partial<BudgetRequest>, inputs?: string[]) {
  const plan = await rounding.plan!(parse(text), requestWith(options, inputs), () => {});
  return v.parse(budgetPlanSchema, JSON.parse(JSON.stringify(plan)));
}

function replay(text: string, plan: BudgetPlan, options: Partial<BudgetRequest> = {}) {
  const model = parse(text);
  const { accuracy, notes } = rounding.apply(editorForPasses(model), requestWith(options), plan);
  return { model, notes, accuracy: accuracy!, levels: outcomesOf(accuracy!).map(({ level }) => level.id) };
}

/** Each sample has its own scale. */
function samples(scales: number[], rows = 8) {
  const at = scratchFolder();
  for (const [index, scale] of scales.entries()) {
    const random = seededRandom(`sample ${index}`);
    const h0 = Float32Array.from({ length: 8 * rows }, () => scale * (random() - 0.5));
    writeFileSync(at(`${index}.npz`), npzBytes({ h0: npy("<f4", `(${rows}, 8)`, h0) }));
  }
  return [at()];
}

/**
 * A search for 20 dB, in which unit `i` costs `costs[i]` to raise. Two further units are never worth raising. With a
 * `base` cost for each unit, it is for a top-1 of 90% instead, which is the figure of `sqnrOf`, with a margin of 3.
 */
function scripted(costs: number[], sqnrOf: (raised: boolean[]) => number, base = 0) {
  const all = [...costs, 50, 50];
  const model = parse(
    `g (float x0) => (float x${all.length}) { ${all.map((_, at) => `x${at + 1} = Neg (x${at})`).join(" ")} }`,
  );
  const units = [...model.graph.nodes].map((node, at): Unit => {
    const low = { level: { id: "low", label: "low" }, time: 0, bytes: base, harm: at < costs.length ? 1 : 1e-3 };
    return {
      nodes: [node],
      steps: [low, { level: { id: "full", label: "full", isFull: true }, time: 0, bytes: base + all[at], harm: 0 }],
    };
  });
  let sqnr = 0;
  const judge = async () => ({
    outputs: [{ name: "y", sqnr, sqnrMargin: 0, top1: sqnr, top1Margin: 3 }],
    worst: { sample: "", sqnr },
  });
  const request = requestWith(base > 0 ? { minTop1: 90 } : { minSqnr: 20 });
  const bench = { model, request, scores: [], notes: [], progress() {}, judge };
  const build = (stepOf: (unit: Unit) => Step) => {
    sqnr = sqnrOf(units.map((unit) => stepOf(unit).bytes > base));
    return model;
  };
  return searchBudget(bench as unknown as Bench, { model, units, build, defaultSqnr: 20, axis: "cost" });
}

describe("the search", () => {
  test("spends care on the layer that harms most, and its result holds on other inputs", async () => {
    const plan = await planFor(features, { minSqnr: 18 });
    const { model, accuracy, levels } = replay(features, plan);
    expect(levels).toEqual(["coarse", "coarse", "fine", "coarse"]);
    expect(outcomesOf(accuracy)[2].reason?.clause).toBe("as a coarse grid it would cause nearly all of the error");
    expect(caveatsOf(accuracy).join()).toContain("Generated inputs prove less");
    expect((await verifyWarm(features, model, { minSqnr: 18, inputs: samples([1, 1]) })).verdict).toBe("same");
  });

  test("leaves a margin that follows the spread between the samples", async () => {
    const inputs = samples(Array(12).fill(1), 1);
    const [{ sqnr, sqnrMargin }] = pointOf(replay(features, await planFor(features, { minSqnr: 15 }, inputs)).accuracy)
      .error.outputs;
    expect(sqnrMargin).toBeGreaterThan(0.5);
    // The candidate that just meets this budget is not taken.
    const plan = await planFor(features, { minSqnr: sqnr - 0.1 }, inputs);
    const [better] = plan.points[plan.chosen].error.outputs;
    expect(better.sqnr - better.sqnrMargin).toBeGreaterThanOrEqual(sqnr - 0.1);
  });

  test("does not pass a model that it has left as it was for a result", async () => {
    const { accuracy, levels } = replay(features, await planFor(features, { minSqnr: 200 }));
    expect([accuracy.isMet, levels.includes("fine")]).toEqual([false, true]);
    expect(describeMiss(accuracy)).toMatch(/^The budget of 200 dB cannot be met\. The best result .* has \d\d\.\d dB/);
  });

  test("does without small upgrades once a large one has met the budget", async () => {
    // The estimates put the small ones first, though only the large one helps.
    const plan = await scripted([...Array(12).fill(1), 20], (raised) => (raised[12] ? 30 : 10));
    expect(plan.points[plan.chosen].steps).toBe("000000000000100");
  });

  test("keeps those of the small upgrades that the large one still needs", async () => {
    const plan = await scripted([...Array(12).fill(1), 20], (raised) => (raised[12] ? (raised[0] ? 30 : 19) : 10));
    expect(plan.points[plan.chosen].steps).toMatch(/^1{1,6}0+100$/);
  });

  test.each([
    ["pays a little", 2, "100"],
    ["does not pay much", 20, "000"],
  ])("%s for the margin of the top-1", async (_, cost, steps) => {
    const plan = await scripted([cost], ([isRaised]) => (isRaised ? 99 : 91), 10);
    expect(plan.points[plan.chosen].steps).toBe(steps);
  });

  test("gives one unstable sample no say in the margin, but all of its say in the figure", () => {
    const errorWith = (gaps: number[]) => {
      const data = (number: number) => makeData("float", [1], () => number);
      const sumOf = (gap: number) => new Map([["y", ErrorSum.of(data(100), data(100 + gap))]]);
      const all = gaps.map((gap, at) => ({ label: `${at}`, sums: sumOf(gap) }));
      return errorOver(["y"], all);
    };
    const unstable = errorWith([1, 1, 1, 1, 1, 1, 1, 3]);
    expect(unstable.outputs[0].sqnr).toBeCloseTo(37, 1);
    expect(unstable.outputs[0].sqnrMargin).toBeCloseTo(0, 1);
    expect(withoutOutlier(unstable).outputs[0].sqnr).toBeCloseTo(40);
    const broken = errorWith([1, 1, 1, 1, 1, 1, 1, 30]);
    expect([broken.outputs[0].sqnrMargin, withoutOutlier(broken)]).toEqual([3, broken]);
  });

  test("takes back care that the runs show to gain nothing", () => {
    const upgrades = [9, 8, 1].map((gain, unit) => ({ unit, from: 0, to: 1, gain, cost: 1 }));
    const readings = [1, 0.99, 0.1].map((noise, count) => ({ count, noise }));
    const calibration = new Calibration(upgrades, [0, 0, 0], readings);
    expect(calibration.shares.map((share) => share.toFixed(2))).toEqual(["0.01", "0.89", "0.10"]);
    expect(calibration.upgradesWithin(0.12).map(({ unit }) => unit)).toEqual([1]);
  });
});

describe("samples", () => {
  test("that judge are apart from those that fit, and the worst is named", async () => {
    // Beside this offset, the error of a larger input weighs more.
    const text = chain("float[batch,8] sum", "c = Constant <value = float {1e5}> ()  sum = Add (h4, c)");
    const plan = await planFor(text, { minSqnr: 10 }, samples([1, 1, 900, 1, 1, 30, 1, 1]));
    expect(plan.basis).toMatchObject({ isGenerated: false, isHeldOut: true, fitted: 4, judged: 4 });
    expect(plan.points[plan.chosen].error.worst.sample).toBe("5.npz");
  });

  test("are cut along their batch if they are few, and one row serves twice with a warning", async () => {
    const batch = await planFor(features, { minSqnr: 10 }, samples([1], 24));
    expect([batch.basis.judged, batch.points[0].error.worst.sample]).toEqual([4, expect.stringMatching(/npz\[\d+:/)]);
    const { accuracy } = replay(features, await planFor(features, { minSqnr: 10 }, samples([1], 1)));
    expect(caveatsOf(accuracy).join()).toContain("The same data served both to fit and to judge");
  });
});

describe("outputs", () => {
  test("have a default top-1 only if they are scores or integers", async () => {
    const tail = "logits = Identity (h4)  hidden = Identity (h3)  best = ArgMax <axis = 1> (h4)";
    const plan = await planFor(chain("float[batch,8] logits, float[batch,8] hidden, int64[batch,1] best", tail), {});
    expect(plan.budget).toEqual({ minSqnr: 25, minTop1: 90, scores: ["logits"] });
    expect(plan.points[plan.chosen].error.outputs[2].equal).toBeGreaterThanOrEqual(90);
  });

  test("whose shape depends on data are judged by the floats before them, in verifying too", async () => {
    const tail = `z = Constant <value = float {0}> ()  p = Greater (h3, z)  at = NonZero (p)
      places = Transpose (at)  found = GatherND (h3, places)`;
    const text = chain("float[?] found", tail);
    const plan = await planFor(text, { minSqnr: 18 });
    expect(plan.points[0].error.outputs.map(({ name }) => name)).toEqual(["h3"]);
    expect(caveatsOf(replay(text, plan).accuracy).join()).toMatch(/indices and counts, `found` has [12]\d\.\d dB/);
    expect(plan.notes[0]).toContain("The shape of `found` depends on the data");
    const report = await verifyWarm(text, replay(text, plan).model, { minSqnr: 18, inputs: samples([1], 64) });
    expect([report.verdict, report.warnings]).toEqual(["same", plan.notes]);
  });
});

describe("a plan", () => {
  test("obeys the narrowest name that is forced", async () => {
    const forced = { highPrecision: ["/layer.0/", "h2", "nowhere"], lowPrecision: ["MatMul"] };
    const { levels, notes, accuracy } = replay(features, await planFor(features, { minSqnr: 18, ...forced }), forced);
    expect(levels).toEqual(["full", "full", "coarse", "coarse"]);
    expect(notes).toEqual(["No node, module or operator is named `nowhere`, so none was forced."]);
    expect(describeMiss(accuracy)).toContain("cannot be met with the nodes that are forced low");
  });

  test("serves other points and budgets, and says what no longer applies", async () => {
    const plan = await planFor(features, { minSqnr: 18 });
    const picked = replay(features, plan, { point: 0 });
    expect([picked.accuracy.isMet, picked.accuracy.budget.minSqnr! < 18]).toEqual([true, true]);
    expect(printModel(replay(features, plan, { minSqnr: -20 }).model)).toBe(printModel(picked.model));
    expect(replay(features, plan, { minSqnr: 90 }).accuracy.isMet).toBe(false);

    const { notes, accuracy } = replay(features.replaceAll("h3", "renamed"), plan);
    expect([accuracy.isOutdated, notes]).toEqual([
      true,
      [
        "The plan names `/layer.2/dense/MatMul`, which this model does not have.",
        "The plan knows nothing of `/layer.2/dense/MatMul`, so 1 node stayed as before.",
      ],
    ]);
    expect(v.is(budgetPlanSchema, { ...plan, units: [...plan.units, plan.units[0]] })).toBe(false);
  });
});
