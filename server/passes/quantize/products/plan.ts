// The plan of the schemes `dynamic` and `weights`: the search's decisions, and what was fitted on the samples.
import * as v from "valibot";
import { budgetPlanSchema } from "../../budget/plan";
import { tensorSchema } from "../../recipes/plan-tensors";

const tunedWeightSchema = v.object({
  codes: tensorSchema,
  scales: tensorSchema,
  zeroPoints: v.optional(tensorSchema),
  /** What to add to the bias of the weight's one product. */
  correction: v.optional(tensorSchema),
});

const fitSchema = v.object({
  /** Of the layer's first node, by `keyOfNode`. */
  key: v.string(),
  smoothing: v.optional(tensorSchema),
  /** GPTQ's codes, for the treatments with this `storage`, and the weights with this `fingerprint`. */
  tuned: v.optional(v.object({ storage: v.string(), fingerprint: v.string(), weights: v.array(tunedWeightSchema) })),
});

/** What the target decides, besides the forms. */
const dialectSchema = v.object({
  leastOpset: v.pipe(v.number(), v.integer()),
  tiesTables: v.boolean(),
  isSymmetric: v.boolean(),
  /** Whether `MatMulNBits` may round its activations to int8, which makes it three times faster on a CPU. */
  roundsActivations: v.boolean(),
});

export const productsPlanSchema = v.object({
  scheme: v.picklist(["dynamic", "weights"]),
  dialect: dialectSchema,
  search: budgetPlanSchema,
  fits: v.array(fitSchema),
});

export type ProductsPlan = v.InferOutput<typeof productsPlanSchema>;
export type Dialect = v.InferOutput<typeof dialectSchema>;
export type Fit = v.InferOutput<typeof fitSchema>;
export type TunedWeight = v.InferOutput<typeof tunedWeightSchema>;
