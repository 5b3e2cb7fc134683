import * as v from "valibot";
import { expect, test } from "vitest";
import { Selection } from "../../../server/ir/finding";
import { budgetPlanSchema } from "../../../server/passes/budget/plan";
import { defaultSettings } from "../../../server/passes/options/shared";
import { contextFor, editorForPasses } from "../../../server/passes/run";
import { seededRandom } from "../../../server/runtime/data";
import { parse } from "../../support/models";
import { verifyWarm } from "../../support/run-models";
import { rounding } from "./rounding-pass";

/** Small weights suffer most from one grid. */
function chain(scales = [8, 8, 0.3, 8]) {
  const random = seededRandom("weights");
  const weights = scales.map(
    (scale, at) =>
      `float[8,8] w${at} = {${Array.from({ length: 64 }, () => (scale * (random() - 0.5)).toFixed(4)).join()}}`,
  );
  const nodes = scales.map((_, at) => `["/layer.${at}/MatMul"] h${at + 1} = MatMul (h${at}, w${at})`);
  return `g (float[batch,8] h0) => (float[batch,8] h${scales.length}) <${weights.join()}> { ${nodes.join("\n")} }`;
}

const requestWith = (options: object): never =>
  ({ ...contextFor(rounding, defaultSettings, { ...options }), selection: Selection.all }) as never;

test("care goes to the layer that harms most, and the result meets the budget on other inputs", async () => {
  const model = parse(chain());
  const request = requestWith({ minSqnr: 18 });
  const plan = v.parse(budgetPlanSchema, JSON.parse(JSON.stringify(await rounding.plan!(model, request, () => {}))));
  const { accuracy } = rounding.apply(editorForPasses(model), request, plan);
  expect(accuracy?.isMet).toBe(true);
  expect(plan.points[plan.chosen].steps).toBe("0010");
  expect(plan.basis).toMatchObject({ isGenerated: true, fitted: 4, judged: 4 });
  expect((await verifyWarm(chain(), model, { minSqnr: 18 })).verdict).toBe("same");
});
