// What static quantization has measured, as plain data. Values go by their names, and nodes by `keyOfNode`.
import * as v from "valibot";
import type { KnownElementType } from "../../../ir/element-type";
import type { Tensor } from "../../../ir/tensor";
import { budgetPlanSchema } from "../../budget/plan";
import { tensorSchema } from "../../recipes/plan-tensors";

const tensorOf = (type: KnownElementType): v.GenericSchema<unknown, Tensor> =>
  v.pipe(
    tensorSchema,
    v.check(({ elementType }) => elementType === type, `Give a tensor of ${type}.`),
  );

const range = v.optional(v.tuple([v.pipe(v.number(), v.maxValue(0)), v.pipe(v.number(), v.minValue(0))]));

const calibrationSchema = v.object({
  /** By the width of the activations. */
  ranges: v.array(v.object({ value: v.string(), 8: range, 16: range })),
  weights: v.array(
    v.object({
      /** Of the floats that the codes stand for. */
      fingerprint: v.string(),
      codes: tensorOf("int8"),
      scales: tensorOf("float"),
      readers: v.array(v.object({ node: v.string(), correction: v.optional(tensorOf("float")) })),
    }),
  ),
});

/** Each channel of the value, and of those that share its channels, is divided by its factor. */
const equalizationSchema = v.array(v.object({ value: v.string(), factors: tensorOf("float") }));

export const staticPlanSchema = v.object({
  scheme: v.literal("static"),
  /** The pairs follow this target's rules, whichever the settings name when the plan is replayed. */
  target: v.string(),
  search: budgetPlanSchema,
  equalization: equalizationSchema,
  calibration: calibrationSchema,
});

export type StaticPlan = v.InferOutput<typeof staticPlanSchema>;
export type Calibration = v.InferOutput<typeof calibrationSchema>;
export type Equalization = v.InferOutput<typeof equalizationSchema>;
