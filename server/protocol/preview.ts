// What previewing an action gives.
import type { ActionRef } from "./actions";
import type { Chart } from "./charts";
import type { Comparison } from "./drawing";
import type { Member } from "./groups";
import type { LeftOutState } from "./places";
import type { Figure, Place, Table } from "./report";
import type { Scene } from "./scene";
import type { Range, TextEdit } from "./text";

export interface Preview {
  readonly title: string;
  /** Such as "Saves 3 nodes and 1.2 kB". May be empty. */
  readonly gain: string;
  readonly comparison: Comparison;
  readonly charts: readonly Chart[];
  /** Present if a pass has spent a budget. */
  readonly budget?: BudgetPreview | undefined;
  /**
   * Carries out the action on the version of the document that the `ActionRef` names. Absent where that takes new
   * tensors, which only `graphwright/edits` computes and stores.
   */
  readonly edits?: readonly TextEdit[] | undefined;
  /** The title of every place that changes, with names between backticks. `graphwright/drawPlaces` draws them. */
  readonly places: readonly string[];
  /** The places again, with like ones together and what matters most first. */
  readonly groups: readonly Member[];
  /** One for each place. */
  readonly labels: readonly PlaceLabel[];
  /** One for each of the action's `leftOut`. */
  readonly leftOut: readonly LeftOutState[];
}

/** All its texts are plain, with names between backticks. */
export interface BudgetPreview {
  readonly figures: readonly Figure[];
  /** Says that the budget cannot be met. The preview then shows the best result, and has no edits. */
  readonly miss?: string | undefined;
  /** The options that make up the budget. */
  readonly limits: readonly { readonly option: string; readonly unit: string; readonly value?: number | undefined }[];
  /** What plans again, once it has other values for those. A recipe's file has no such action. */
  readonly action?: ActionRef | undefined;
  readonly notes: readonly string[];
  /** One link for each name that is forced to a precision, which stops that. */
  readonly forced: readonly Place[];
  /** The graph, coloured by precision, and where a click on each box leads. */
  readonly overlay: {
    readonly scene: Scene;
    readonly places: readonly { readonly id: string; readonly range?: Range | undefined }[];
  };
  readonly table: Table;
}

/** What a place's row says, which leaves out what its group says already. */
export interface PlaceLabel {
  /** Plain text, with names between backticks. */
  readonly text: string;
  readonly rule?: string | undefined;
}

export type ShownPreview = Omit<Preview, "edits"> & { readonly hasEdits: boolean };
