import * as v from "valibot";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { noSuch } from "../../analysis/validity/spelling";
import { isFeedable } from "../../analysis/literals";
import { budgetOptions } from "../budget/options";
import { budgetPlanSchema } from "../budget/plan";
import { names, toggle } from "../options/option";
import { sharedOptions } from "../options/shared";
import type { PassRequest } from "../pass";

export const float16Options = {
  convertPorts: names({
    help: "Inputs and outputs that get the new float type too, which changes the interface. A `*` stands for any text.",
    placeholder: "names",
  }),
  weightsOnly: toggle({ help: "Store the weights in float16, and go on computing in float32." }),
  toFloat32: toggle({ help: "Convert the other way, from float16 to float32." }),
  ...budgetOptions,
  ...sharedOptions("target", "otherTargets"),
};

export type Float16Request = PassRequest<typeof float16Options>;

/** The way to float32 needs no measuring, and has `null`. */
export const float16PlanSchema = v.nullable(
  v.object({
    lowersMasks: v.boolean(),
    rescalings: v.array(
      v.object({ key: v.string(), exponent: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(100)) }),
    ),
    budget: budgetPlanSchema,
  }),
);

export type Float16Plan = v.InferOutput<typeof float16PlanSchema>;

/** The inputs and outputs that the patterns name, of those that `hasOldType`. Each pattern must name one. */
export function portsNamed(
  model: Model,
  patterns: readonly string[],
  hasOldType: (value: Value) => boolean,
): Set<Value> {
  const { inputs, outputs } = model.graph;
  const ports = [...inputs.filter(({ value }) => isFeedable(model, value)), ...outputs].map(({ value }) => value);
  return new Set(
    patterns.flatMap((pattern) => {
      const parts = pattern.split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
      const named = ports.filter(({ name }) => new RegExp(`^${parts.join(".*")}$`, "s").test(name));
      if (named.length === 0)
        throw new UserError(
          noSuch(
            "input or output",
            pattern,
            ports.map(({ name }) => name),
          ),
        );
      if (!named.some(hasOldType))
        throw new UserError(`${quoted(pattern)} does not have the float type that is converted.`);
      return named.filter(hasOldType);
    }),
  );
}
