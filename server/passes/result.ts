import type { Gain } from "../ir/finding";
import type { Node } from "../ir/node";
import type { Verdict } from "../measure/verify/report";
import type { Budget } from "../measure/verify/report";
import type { BudgetPlan } from "./budget/plan";

export interface PassResult {
  /** Sentences for the user, with names between backticks. */
  readonly notes?: readonly string[];
  /** What the pass has counted or estimated, for programs. */
  readonly figures?: Readonly<Record<string, number>>;
  /** What it saves besides nodes and bytes, which the front ends count themselves. */
  readonly gain?: Gain;
  /** Whether its options made it change the interface, which the pass does not always do. */
  readonly changesInterface?: boolean;
  /** The sizes of symbolic dimensions, if narrowing the inputs to them is all that it changes of the interface. */
  readonly inputSizes?: Readonly<Record<string, number>>;
  /** Whether this run has made approximations, though the pass as a whole does not. */
  readonly changesNumbers?: boolean;
  /** What the pass has found by running, where the model as it was has no counterpart of the result. */
  readonly verification?: { readonly verdict: Verdict; readonly report: string };
  /** What the preview draws beside the changes. */
  readonly memory?: MemoryCharts;
  /** What a pass with a budget has measured and decided. */
  readonly accuracy?: Accuracy;
}

/** Plain data. */
export interface Accuracy {
  readonly plan: BudgetPlan;
  /** The index of the plan's point that was carried out. */
  readonly point: number;
  readonly budget: Budget;
  readonly isMet: boolean;
  /** Whether the plan comes from a recipe's file, so that nothing has been measured now. The runner adds this. */
  readonly isReplayed?: boolean | undefined;
  /** Whether the result differs from the candidate that was measured, as on another export of the model. */
  readonly isOutdated: boolean;
  readonly units: readonly UnitDecision[];
}

export interface UnitDecision {
  /** Indices into the plan's units, and into that unit's levels. */
  readonly unit: number;
  readonly step: number;
  /** The keys of its nodes in the result. */
  readonly keysAfter: readonly string[];
}

export interface MemoryStep {
  /** In the model as it was before the pass. For a duplicate, the node that it repeats. */
  readonly node: Node;
  readonly bytes: number;
  readonly isDuplicate: boolean;
}

export interface TradeoffPoint {
  /** The options with which the pass carries out this plan. */
  readonly options: Readonly<Record<string, unknown>>;
  readonly peak: number;
  /** A share of the model's compute: 0.25 is 25% more. */
  readonly extraCompute: number;
  readonly isChosen: boolean;
}

/** All figures are estimates, in bytes. */
export interface MemoryCharts {
  /** In the order in which they run, without the fences. */
  readonly before: readonly MemoryStep[];
  readonly after: readonly MemoryStep[];
  /** By rising compute and falling peak. The first point only changes the order, and `reorder` has no other. */
  readonly curve: readonly TradeoffPoint[];
}
