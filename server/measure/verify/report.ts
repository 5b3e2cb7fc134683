// What a verification found. It is plain data, so it can cross threads and be written as JSON.
import type { RuntimeName } from "../../runtime/choice";
import type { ErrorFigures } from "../error";

/** `unchecked` is never a pass: something could not be run or compared, and nothing else differed. */
export type Verdict = "same" | "different" | "unchecked";

/** The least accuracy that every output must keep. */
export interface Budget {
  /** In dB, for floats. */
  readonly minSqnr?: number | undefined;
  /** In percent: of the rows whose largest entry stays, or for integers of the elements that stay. */
  readonly minTop1?: number | undefined;
  /** The float outputs that `minTop1` holds for. Without this, it holds for all. */
  readonly scores?: readonly string[] | undefined;
}

/** It has the fields of `ValueReport` if the values were asked for. */
export interface Report extends Partial<ValueReport> {
  readonly verdict: Verdict;
  /** Why the verdict is not `same`, as whole sentences. */
  readonly reasons: readonly string[];
  /** What deserves a look, but does not bear on the verdict. */
  readonly warnings: readonly string[];
  /** Each set of inputs that the original accepted, such as "batch=2, sequence=3". */
  readonly runs: readonly string[];
  /** The changes of interface through which the models were compared, if there are any. */
  readonly changes?: readonly string[];
  /** Absent, like the runtime, if the interfaces differ, since nothing runs then. */
  readonly inputs?: "samples" | "generated";
  readonly runtime?: RuntimeName;
  readonly runtimeVersion?: string;
  readonly budget?: Budget;
  readonly outputs: readonly OutputReport[];
  /** Where the outputs begin to go wrong, if that could be found. */
  readonly divergence?: Divergence;
}

/** Its figures are over all runs. An output that could not be compared has none. */
export interface OutputReport extends Partial<ErrorFigures> {
  readonly name: string;
  readonly verdict: Verdict;
  /** The largest absolute difference between two finite elements, in any run. */
  readonly absoluteError: number;
  /** The largest such difference, relative to the original's element plus the output's typical magnitude. */
  readonly error: number;
  /** The limit on `error`. Zero demands equality. */
  readonly tolerance: number;
  readonly mismatch?: Mismatch;
}

export type Mismatch =
  | { readonly kind: "type" | "shape" | "keys" | "item shapes"; readonly before: string; readonly after: string }
  | {
      readonly kind: "elements";
      /** The first element that differs, and its two values. */
      readonly index: readonly number[];
      readonly before: string;
      readonly after: string;
      /** How many elements differ, of how many. */
      readonly count: number;
      readonly total: number;
    };

/** A value that both models share. */
export interface Divergence {
  readonly value: string;
  /** The operators that compute it in the original and in the result. */
  readonly operators: readonly [before: string, after: string];
  readonly mismatch: Mismatch;
}

export interface ValueError {
  /** In the first model. Inside a function, it follows the result of each call that leads there: `y > scores`. */
  readonly name: string;
  /** The value of the second model that it was compared with, if that has another name. */
  readonly counterpart?: string;
  /** Of the node that computes it in the first model. */
  readonly operator: string;
  /** See `ErrorFigures`. */
  readonly sqnr: number;
  readonly equal?: number;
  /** The least `sqnr` that rounding at the models' precision explains, or that the budget allows. */
  readonly limit: number;
  /** The figure if the second model's node is given the first model's inputs, in the first of the runs. */
  readonly ownSqnr?: number;
}

export interface ValueReport {
  /** In the order of the first model's nodes. */
  readonly values: readonly ValueError[];
  readonly firstDiverging: string | null;
  /** The values whose nodes add the most error of their own, the worst first. */
  readonly errorSources: readonly string[];
  /** The runs that the figures are of. */
  readonly valueRuns: readonly string[];
}
