// What tuning a document asks, and what it gives.
import type { ActionRef } from "./actions";
import type { Chart } from "./charts";
import type { BudgetPreview } from "./preview";
import type { Table } from "./report";

/** A budget that is no number is as it was typed, and the request then fails with what to give. */
export interface TuneGoal {
  readonly target: string;
  readonly prefer: "speed" | "size";
  readonly minSqnr?: number | string | undefined;
  readonly minTop1?: number | string | undefined;
  /** Sizes to write into the model, as in `batch=1,sequence=128`. */
  readonly fixDim?: string | undefined;
}

/** Its texts are plain, with names between backticks. */
export interface TuningReport {
  readonly goal: TuneGoal;
  /** The options that make up the budget, with the values that have held. */
  readonly limits: BudgetPreview["limits"];
  readonly headline: string;
  /** Each row's `id` is that of a candidate, and so is each point's. */
  readonly table: Table;
  readonly charts: readonly Chart[];
  readonly candidates: readonly TunedCandidate[];
  readonly recommended: string;
  readonly dropped: readonly { readonly title: string; readonly reason: string }[];
  readonly method: readonly string[];
  readonly markdown: string;
}

export interface TunedCandidate {
  readonly id: string;
  readonly title: string;
  readonly notes: readonly string[];
  /** Makes it, from the plans that tuning has left with the document. The original needs none. */
  readonly action: ActionRef | undefined;
}
