// The jobs that run the two models of a preview or a comparison.
import type { ActionRef, Verification } from "./actions";
import type { Chart, ValuePlace } from "./charts";
import type { ComparedFile, GraphSide } from "./graph";

/** A document before and after an action, or two files, which the graph's `session` may be drawing. */
export type ModelPair =
  { readonly action: ActionRef } | (Readonly<Record<GraphSide, ComparedFile>> & { readonly session?: string });

/** How a page learns of a job that it has started. */
export type JobState<Result> =
  | { readonly kind: "none" }
  | { readonly kind: "running"; readonly progress?: string }
  | { readonly kind: "failed"; readonly reason: string }
  | { readonly kind: "done"; readonly result: Result };

export interface SpeedupReport {
  readonly verdict: "faster" | "slower" | "same";
  /** The time before over the time after. */
  readonly speedup: number;
  readonly headline: string;
  /** Plain text. */
  readonly details: readonly string[];
}

/** What "Compare values" shows. Its texts are plain, with names between backticks. */
export interface ValuesReport {
  readonly diverges: boolean;
  readonly headline: string;
  /** Of the first real divergence. */
  readonly place?: ValuePlace | undefined;
  /** Absent if every value is identical. */
  readonly chart?: Chart | undefined;
  /** The nodes that add the most error of their own. */
  readonly sources: readonly { readonly figure: string; readonly label: string; readonly place: ValuePlace }[];
  readonly notes: readonly string[];
}

/** The updates for a page, by the name of each job. */
export interface PairJobStates {
  speedup: JobState<SpeedupReport>;
  values: JobState<ValuesReport>;
  verification: JobState<Verification>;
}

export interface PairJobCommand {
  readonly name: keyof PairJobStates;
  /** `show` asks for the present state, which a page needs when it has loaded again. */
  readonly verb: "start" | "cancel" | "show";
  /** For a verification: the budget in dB, as it was typed. */
  readonly budget?: string | undefined;
}
