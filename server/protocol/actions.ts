// Actions on a model, and what verifying them gives.

/** A run of one pass or of a recipe, in one version of a document. */
export interface ActionRef {
  readonly uri: string;
  readonly version: number;
  readonly title: string;
  /** The pass's name; or `pipeline` for the default recipe, `recipe` for a file's, and `view` for a fix of the text. */
  readonly source: string;
  /** For the source `recipe`: the path of its file. */
  readonly recipe?: string | undefined;
  /** The target for which the recipe Fit runs: alone if the source is `fit`, and otherwise after the source's pass. */
  readonly fits?: string | undefined;
  /** Steps that run first, as in a recipe's file. With the source `steps`, they are all that runs. */
  readonly steps?: readonly unknown[] | undefined;
  /** Values for the pass's options, as in a recipe. The settings give the others. */
  readonly options?: Readonly<Record<string, unknown>> | undefined;
  /** Further options, which only choose among what the plan holds, so that the plan is not made again. */
  readonly picks?: Readonly<Record<string, unknown>> | undefined;
  /** Whether it runs on the text before the last action, and takes the place of that action's result. */
  readonly redoes?: boolean | undefined;
  /** Whether it runs the model on the samples, which may take minutes. */
  readonly measures?: boolean | undefined;
  /** What the user has to answer before it can run. `graphwright/answer` then completes it. */
  readonly question?: Question | undefined;
  /** With `leftOut`, the selection: the chosen finding's key, or none for every offer. */
  readonly key?: string;
  /** The places of its preview that the user has taken out. */
  readonly leftOut?: readonly LeftOut[];
  /** The chosen finding changes the model's inputs or outputs, so verifying compares only what both sides have. */
  readonly changesInterface?: boolean | undefined;
}

/** A place that the user has taken out of an action. */
export interface LeftOut {
  /** Plain text, with names between backticks. */
  readonly title: string;
  /** Nodes and values, by their names. */
  readonly names: readonly string[];
  /** Nodes, parameters or partitions, as the pass knows them. */
  readonly keys?: readonly string[] | undefined;
}

export interface Question {
  readonly option: string;
  /** Plain text. */
  readonly help: string;
  /** Stands before the answer, as `batch=` does before a size. */
  readonly prefix: string;
  /** What the input box holds at first. */
  readonly suggestion?: string | undefined;
  /** If there are any, the answer is one of them. */
  readonly choices: readonly string[];
  /** Whether the answer is the path of a model. */
  readonly isModelFile?: boolean | undefined;
  /** The question of the action that `graphwright/answer` gives back. */
  readonly next?: Question | undefined;
}

/** The sources of actions that are no pass's. */
export const PIPELINE_SOURCE = "pipeline";
export const FIT_SOURCE = "fit";
export const RECIPE_SOURCE = "recipe";
export const STEPS_SOURCE = "steps";

export interface Verification {
  /** `unchecked` is never a pass. */
  readonly verdict: "same" | "different" | "unchecked";
  /** Plain text whose first line is the verdict, with names between backticks. */
  readonly report: string;
}
