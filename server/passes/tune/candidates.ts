// Makes candidates from one another, and measures each against the original.
import { totalLength } from "../../formats/binary/output";
import { encodeModel } from "../../formats/binary/write-model";
import { cloneModel } from "../../ir/clone";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { counted } from "../../ir/wording";
import type { Budget } from "../../measure/verify/report";
import { attempt, RunFailure } from "../../runtime/runtime";
import type { Bench } from "../budget/bench";
import { type MeasuredError, pointOf } from "../budget/plan";
import { levelCounts, outcomesOf } from "../budget/reasons";
import { shortfallOf } from "../budget/shortfall";
import { caveatsOf, describeFigures, describeMiss, describeNeed } from "../budget/wording";
import { measurePartitions } from "../partition/figures";
import { mapSteps, type Recipe } from "../recipes/recipe";
import { passNamed } from "../registry";
import type { Accuracy } from "../result";
import { editorForPasses, type RunOptions, runRecipe } from "../run";
import type { Row, Standing } from "./result";
import type { Stopwatch } from "./stopwatch";

export interface Candidate extends Pick<Row, "recipe" | "notes"> {
  readonly model: Model;
  /** What the last pass with a budget has measured. */
  readonly accuracy?: Accuracy | undefined;
}

export type Workshop = Pick<RunOptions, "settings" | "name" | "interruptibly" | "onProgress">;

/** A copy of `from` after the steps, or `from` itself if they change nothing. Rejects with a `UserError` if they refuse. */
export async function derive(from: Candidate, steps: Recipe, workshop: Workshop): Promise<Candidate> {
  const { model } = cloneModel(from.model);
  const { revision } = model;
  const { target } = workshop.settings;
  // The recipe names the target, so that it gives the same bytes whatever the settings are then.
  const targeted = mapSteps(steps, (step) =>
    "target" in passNamed(step.pass).options ? { ...step, options: { ...step.options, target } } : step,
  );
  const run = await runRecipe(editorForPasses(model), targeted, {
    ...workshop,
    original: () => from.model,
    refusal: "It cannot be made.",
    isUnreported: true,
    allowsMiss: true,
  });
  const accuracy = run.measured?.accuracy;
  if (accuracy?.isMet === false) throw new UserError(describeMiss(accuracy));
  if (model.revision === revision) return from;
  const notes = [...from.notes, ...run.notes, ...(accuracy ? notesOn(accuracy) : [])];
  return { model, recipe: [...from.recipe, ...run.replay], notes: [...new Set(notes)], accuracy };
}

function notesOn(accuracy: Accuracy): string[] {
  const counts = levelCounts(accuracy, outcomesOf(accuracy)).map(
    ({ level, nodes }) => `${level.label} for ${counted(nodes, "node")}`,
  );
  const need = describeNeed(accuracy);
  return [`It has ${counts.join("; ")}.`, ...(need ? [need] : []), ...accuracy.plan.notes, ...caveatsOf(accuracy)];
}

export class Measurer {
  constructor(
    private readonly bench: Bench,
    readonly budget: Budget,
    private readonly stopwatch: Stopwatch | undefined,
    private readonly settings: Workshop["settings"],
  ) {}

  /** All but the time. */
  standing(model: Model, bits: number): Standing {
    const bytes = totalLength(encodeModel(model, () => undefined));
    return { bytes, bits, figures: measurePartitions(model, this.settings), time: undefined };
  }

  async timed(model: Model, bits: number, onProgress: (message: string) => void): Promise<Standing> {
    return { ...this.standing(model, bits), time: await this.stopwatch?.time(model, onProgress) };
  }

  /** Rejects with a `UserError` if the candidate misses the budget. */
  async errorWithinBudget({ model, accuracy }: Candidate, title: string): Promise<MeasuredError> {
    const meets = (error: MeasuredError): boolean => shortfallOf(error, this.budget) <= 0;
    let error = accuracy ? pointOf(accuracy).error : await this.errorOf(model, title);
    // The runtime's optimizer gives a quantized original other results, and that is no fault of the candidate's.
    if (!accuracy && !meets(error) && !meets(await this.errorOf(this.bench.model, title)))
      error = await this.errorOf(model, title, false);
    if (!meets(error)) throw new UserError(`It misses the budget, with ${describeFigures(error, this.budget)}.`);
    return error;
  }

  async errorOf(model: Model, title: string, optimized = true): Promise<MeasuredError> {
    const error = await attempt(this.bench.judge(model, { optimized }, `${title}: measuring the error`));
    if (error instanceof RunFailure) throw new UserError(`It does not run: ${error.message}.`);
    return error;
  }
}
