// What a search has decided, as plain data. A recipe holds it, and replays it without a runtime or samples.
import * as v from "valibot";
import { required } from "../../ir/errors";

/** A point has one digit for each unit, in this base. */
export const MAX_STEPS = 36;

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const strings = v.array(v.string());

/** Why the search was not free to choose a unit's level. */
const causes = ["demanded", "measured", "forced-high", "forced-low"] as const;
export type Cause = (typeof causes)[number];

const unitSchema = v.object({
  /** By `keyOfNode`. */
  keys: v.pipe(strings, v.minLength(1)),
  name: v.string(),
  operator: v.string(),
  /** Its lowest and its highest level. */
  range: v.tuple([v.string(), v.string()]),
  /** The levels that the search could choose from, by rising care. */
  levels: v.pipe(strings, v.minLength(1)),
  /** Its share of the error while every unit has the first of those: an estimate, which the runs have corrected. */
  harm: v.number(),
  cause: v.optional(v.picklist(causes)),
  /** A clause that explains the cause, or else the harm. */
  reason: v.optional(v.string()),
});

const outputSchema = v.object({
  name: v.string(),
  sqnr: v.number(),
  cosine: v.optional(v.number()),
  top1: v.optional(v.number()),
  equal: v.optional(v.number()),
  /** By how much the figures may be lower on other samples, to judge by the spread between these. */
  sqnrMargin: v.number(),
  top1Margin: v.number(),
  /** The dB by which the worst sample alone lowers `sqnr`, where that may be chance. */
  swing: v.optional(v.number()),
});

const errorSchema = v.object({
  outputs: v.array(outputSchema),
  /** Outputs that others stand in for, when they are given the original's indices. They only have to stay finite. */
  behind: v.optional(v.array(v.object({ name: v.string(), sqnr: v.number() }))),
  worst: v.object({ sample: v.string(), sqnr: v.number() }),
});

const pointSchema = v.object({
  /** For each unit, the index into its `levels`. */
  steps: v.pipe(v.string(), v.regex(/^[0-9a-z]*$/)),
  /** The bytes of the units' weights. */
  bytes: v.number(),
  /** Estimates, as shares of what the units take at their highest levels. The cost weighs time and bytes together. */
  time: v.number(),
  cost: v.number(),
  /** The share of the units' nodes that have the full precision. */
  kept: v.number(),
  error: errorSchema,
});

const basisSchema = v.object({
  runtime: v.object({ name: v.picklist(["native", "wasm"]), version: v.string() }),
  isGenerated: v.boolean(),
  /** How many samples were there to fit on, and how many judged. */
  fitted: count,
  judged: count,
  /** False if the one sample had to serve for both. */
  isHeldOut: v.boolean(),
});

const fields = v.object({
  version: v.literal(1),
  budget: v.object({ minSqnr: v.optional(v.number()), minTop1: v.optional(v.number()), scores: v.optional(strings) }),
  /** The outputs that are scores. */
  scores: strings,
  basis: basisSchema,
  /** Tells whether a model has the weights that were measured. */
  weights: v.string(),
  axis: v.picklist(["kept", "cost"]),
  notes: strings,
  /** By rising care. */
  levels: v.array(v.object({ id: v.string(), label: v.string(), isFull: v.optional(v.boolean()) })),
  /** The measured candidates, by rising cost. */
  points: v.array(pointSchema),
  chosen: count,
  units: v.array(unitSchema),
});

export type BudgetPlan = v.InferOutput<typeof fields>;
export type PlannedUnit = v.InferOutput<typeof unitSchema>;
export type PlannedPoint = v.InferOutput<typeof pointSchema>;
export type OutputError = v.InferOutput<typeof outputSchema>;
export type MeasuredError = v.InferOutput<typeof errorSchema>;
export type Basis = v.InferOutput<typeof basisSchema>;

export const stepAt = ({ steps }: PlannedPoint, unit: number): number => parseInt(steps.charAt(unit), MAX_STEPS);

export function pointOf({ plan, point }: { readonly plan: BudgetPlan; readonly point: number }): PlannedPoint {
  return required(plan.points[point], "a plan's point");
}

function isConsistent({ levels, points, chosen, units }: BudgetPlan): boolean {
  const ids = new Set(levels.map(({ id }) => id));
  return (
    chosen < points.length &&
    units.every(
      (unit, index) =>
        unit.levels.every((id) => ids.has(id)) && points.every((point) => stepAt(point, index) < unit.levels.length),
    )
  );
}

export const budgetPlanSchema: v.GenericSchema<unknown, BudgetPlan> = v.pipe(
  fields,
  v.check(isConsistent, "The plan's points do not match its units. Delete the plan, and it is made again."),
);

/** The levels that the unit at this index has in any point. A pass must be able to apply each of them. */
export function levelsInUse({ points, units }: BudgetPlan, unit: number): string[] {
  return [...new Set(points.flatMap((point) => units[unit]?.levels[stepAt(point, unit)] ?? []))];
}

export function chosenLevel(plan: BudgetPlan, unit: number): string | undefined {
  return plan.units[unit]?.levels[stepAt(pointOf({ plan, point: plan.chosen }), unit)];
}
