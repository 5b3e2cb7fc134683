import * as v from "valibot";
import { loadTarget } from "../../targets/load";
import { definePass } from "../pass";
import { applyToProducts } from "./products/apply";
import { productsPlanSchema } from "./products/plan";
import { options } from "./scheme";

const planSchema = v.variant("scheme", [productsPlanSchema]);

export const quantize = definePass<typeof options, v.InferOutput<typeof planSchema>>({
  id: "quantize",
  title: "Quantize",
  changes: "numbers",
  options,
  planSchema,
  async plan(model, request, progress) {
    const [{ chooseScheme }, { withBench }] = await Promise.all([import("./choose"), import("../budget/bench")]);
    const target = loadTarget(request.target ?? "cpu");
    const scheme = chooseScheme(model, target, request);
    return withBench(model, request, progress, async (bench) => {
      const job = { bench, target, request };
      if (scheme === "static") throw new Error("Internal error: the scheme `static` is missing.");
      return (await import("./products/search")).planProducts(job, scheme);
    });
  },
  apply(editor, request, plan) {
    return applyToProducts(editor, request, plan);
  },
});
