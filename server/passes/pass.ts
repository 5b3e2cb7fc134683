import type { GenericSchema } from "valibot";
import type { Editor } from "../ir/editor";
import type { CodeTable, Finding, Selection, Subject } from "../ir/finding";
import type { Model } from "../ir/model";
import type { Value } from "../ir/value";
import type { Measurements } from "../measure/measurements";
import type { Budget } from "../measure/verify/report";
import type { RuntimeChoice } from "../runtime/choice";
import type { Runtime } from "../runtime/runtime";
import type { Options, ValuesOf } from "./options/option";
import type { PassResult } from "./result";

/** What a pass may change about a model's behaviour, from the least to the most. */
export const changeLevels = ["nothing", "rounding", "numbers", "interface"] as const;
export type Changes = (typeof changeLevels)[number];

/** What only the front end knows. */
export interface FrontEndContext {
  /** The name for a new data file. Absent where the model has no file that could ask for one. */
  readonly dataFile: string | undefined;
  /** What the user has measured on the document. It describes the model as it was before any pass ran. */
  readonly measurements?: Measurements | undefined;
  /** How `plan` may run the model. It is no option, since a recipe must not choose native code or name samples. */
  readonly runs?: Runs | undefined;
}

export interface Runs {
  /** Which runtime to start, or one to use and leave running. */
  readonly runtime: Runtime | RuntimeChoice;
  /** The paths of the samples. Without any, inputs are generated. */
  readonly inputs: readonly string[];
  /** Whether the user will see charts, which are worth some runs that no decision needs. */
  readonly drawsCharts?: boolean | undefined;
  /** The model before an earlier pass of the run spent a budget on it. Errors add up, so they count against this one. */
  readonly earlier?: { readonly model: Model; readonly budget: Budget } | undefined;
}

/** The values of a pass's options, and what only the front end knows. */
export type PassContext<Declared extends Options = Options> = ValuesOf<Declared> & FrontEndContext;

export type PassRequest<Declared extends Options = Options> = PassContext<Declared> & { readonly selection: Selection };

/** What a pass knows about one node or value, for its hover alone. The text is as in a finding's message. */
export interface Remark {
  readonly subject: Subject;
  readonly text: string;
}

/** A run of a pass that a user may ask for, though no finding recommends it. */
export interface PassAction {
  readonly title: string;
  readonly options?: Readonly<Record<string, unknown>>;
  /** For an action at the cursor: whether it changes the model far beyond that place. */
  readonly isWholeModel?: boolean;
  /** The option that the user is asked for first. The answer follows `prefix`, and is read as a flag's value is. */
  readonly asks?: PassQuestion;
}

export interface PassQuestion {
  readonly option: string;
  readonly prefix?: string;
  readonly help?: string;
  readonly suggestion?: string;
  /** Whether the answer is the path of a model. */
  readonly isModelFile?: boolean;
  readonly next?: PassQuestion;
}

/** What the cursor is on. */
export interface Cursor {
  readonly value: Value | undefined;
  /** The symbolic dimensions there, and the places of an input's unnamed ones. */
  readonly symbols: readonly string[];
}

/**
 * How a preview divides the pass's work into places that the user can leave out: groups of connected changes, calls,
 * parameters, partitions, or the duplicates of a memory plan. Work that cannot be divided says why.
 */
export type Places = "rewrites" | "calls" | "parameters" | "partitions" | "memory" | { readonly indivisible: string };

/** Everything that changes a model is a pass. `run.ts` is the one way to run it. */
export interface Pass<Declared extends Options = Options, Plan = unknown> {
  /** Its name on the command line and in recipes, and the source of its findings. */
  readonly id: string;
  /** The title of the action that takes up every offer. */
  readonly title: string;
  readonly changes: Changes;
  readonly options: Declared;
  readonly codes?: CodeTable;
  readonly places?: Places;
  /** Whether it works on a model with errors, and may reveal further ones. */
  readonly mendsFaults?: boolean;
  /** Whether a run with it reports how the target takes the model before and after, and not only a loss. */
  readonly reportsTarget?: boolean;
  /** Whether a runtime, which inlines calls, sees the same nodes afterwards. Then no target can take the result worse. */
  readonly keepsPlacement?: boolean;

  /** Only reads. */
  inspect?(model: Model, context: PassContext<Declared>): Iterable<Finding>;
  remarks?(model: Model, context: PassContext<Declared>): Iterable<Remark>;
  /** On the whole model. A pass that has neither this, `actionsAt` nor `inspect` is always offered, by its title. */
  actions?(model: Model, context: PassContext<Declared>): readonly PassAction[];
  /** It runs at each move of the cursor, so it must be quick. */
  actionsAt?(model: Model, cursor: Cursor, context: PassContext<Declared>): readonly PassAction[];
  /** The title of a run with these options, once the user has answered a question. */
  titleFor?(context: PassContext<Declared>): string;

  /**
   * Decides what to do, and may take long or run models. It leaves the model as it is, and gives JSON, which is kept
   * for later runs on the same text and saved in recipes. `planSchema` reads that again. Bulky numbers that it has
   * measured go into the JSON as a `Tensor`, which `tensorSchema` reads. New weights do not, since a preview stores a
   * plan's tensors: `apply` derives those.
   */
  plan?(model: Model, request: PassRequest<Declared>, progress: (message: string) => void): Promise<Plan>;
  readonly planSchema?: GenericSchema<unknown, Plan>;
  /**
   * Synchronous and deterministic. The selection's keys and the plan may come from a copy of the model, or from an
   * earlier export of it, and the result's notes say which parts of the plan no longer apply.
   */
  apply(editor: Editor, request: PassRequest<Declared>, plan: Plan): PassResult;
}

export function definePass<Declared extends Options, Plan = undefined>(
  pass: Pass<Declared, Plan>,
): Pass<Declared, Plan> {
  return pass;
}

/** Such a pass runs the model many times, so nothing starts it before the user has chosen it. */
export const hasBudget = ({ options }: Pick<Pass, "options">): boolean => "minSqnr" in options;

/** Only such a pass may be a preferred quick fix, or run by default. */
export const keepsBehaviour = ({ changes }: Pick<Pass, "changes">): boolean =>
  changes === "nothing" || changes === "rounding";

/** The title of one of the pass's actions, which says so if the pass changes what the model does. */
export function titleWithChanges(pass: Pick<Pass, "changes">, title: string): string {
  if (keepsBehaviour(pass) || title.includes("(changes ")) return title;
  return `${title} (changes the ${pass.changes === "numbers" ? "results" : "model's interface"})`;
}
