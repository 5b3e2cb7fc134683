// What tuning has found.
import type { Estimate } from "../../measure/profile/speedup";
import type { Conditions } from "../../measure/profile/timing";
import type { Budget } from "../../measure/verify/report";
import type { TargetProfile } from "../../targets/profile";
import type { Basis, MeasuredError } from "../budget/plan";
import type { PlanFigures } from "../partition/figures";
import type { Recipe } from "../recipes/recipe";
import type { Preference } from "./options";

/** What candidates are ranked by. */
export interface Standing {
  /** Of the model as one file. */
  readonly bytes: number;
  /** Beside the original. The original has none, and nor has any candidate where this machine cannot run the target. */
  readonly time: Estimate | undefined;
  readonly figures: PlanFigures;
  /** The width of the numbers in which it mostly computes. */
  readonly bits: number;
}

/** A candidate that meets the budget. */
export interface Row extends Standing {
  /** Programs know it by this. */
  readonly id: string;
  readonly title: string;
  /** Makes it from the original, with the plans. */
  readonly recipe: Recipe;
  /** Against the original, which has none. */
  readonly error: MeasuredError | undefined;
  /** Sentences on what was done and on what the figures prove, with names between backticks. */
  readonly notes: readonly string[];
}

export interface Dropped extends Pick<Row, "id" | "title"> {
  /** Sentences, with names between backticks. */
  readonly reason: string;
}

export interface Timing {
  readonly conditions: Conditions;
  readonly isOnGpu: boolean;
  /** Of one run of the original. */
  readonly milliseconds: number;
}

export interface Tuning {
  readonly target: TargetProfile;
  readonly prefer: Preference;
  readonly budget: Budget;
  readonly basis: Basis;
  /** Or else why nothing was timed, as a sentence. */
  readonly timing: Timing | string;
  /** The original comes first. */
  readonly rows: readonly [Row, ...Row[]];
  /** One of `rows`. It is the original if nothing helps. */
  readonly recommended: Row;
  readonly dropped: readonly Dropped[];
}
