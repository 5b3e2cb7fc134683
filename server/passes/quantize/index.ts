import * as v from "valibot";
import { loadTarget } from "../../targets/load";
import { definePass } from "../pass";
import { actions, titleFor } from "./actions";
import { inspectQuantized } from "./hazards";
import { applyToProducts } from "./products/apply";
import { productsPlanSchema } from "./products/plan";
import { options, USUAL_TARGET } from "./scheme";
import { applyStatic } from "./static/apply";
import { staticPlanSchema } from "./static/plan";

const planSchema = v.variant("scheme", [productsPlanSchema, staticPlanSchema]);

export const quantize = definePass<typeof options, v.InferOutput<typeof planSchema>>({
  id: "quantize",
  title: "Quantize",
  changes: "numbers",
  options,
  planSchema,
  inspect: (model, { target }) => inspectQuantized(model, target),
  actions,
  titleFor,
  async plan(model, request, progress) {
    const [{ chooseScheme }, { withBench }] = await Promise.all([import("./choose"), import("../budget/bench")]);
    const target = loadTarget(request.target ?? USUAL_TARGET);
    const scheme = chooseScheme(model, target, request);
    return withBench(model, request, progress, async (bench) => {
      const job = { bench, target, request };
      if (scheme === "static") return (await import("./static/search")).planStatic(job);
      return (await import("./products/search")).planProducts(job, scheme);
    });
  },
  apply(editor, request, plan) {
    return plan.scheme === "static" ? applyStatic(editor, request, plan) : applyToProducts(editor, request, plan);
  },
});
