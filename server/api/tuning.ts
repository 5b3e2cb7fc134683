// What the command `tune` and the API's function share.
import type { Editor } from "../ir/editor";
import { type RunOptions, runRecipe } from "../passes/run";
import type { Row, Tuning } from "../passes/tune/result";
import { describeMethod, figuresOf, headlineOf, helps, millisecondsOf } from "../passes/tune/wording";
import type * as Api from "./graphwright";

export function tuningJson(tuning: Tuning): Api.Tuning {
  const { target, prefer, budget, basis, timing, rows, recommended, dropped } = tuning;
  return {
    target: target.name,
    prefer,
    budget,
    headline: headlineOf(tuning),
    helps: helps(tuning),
    recommended: recommended.id,
    timed: typeof timing !== "string",
    inputs: basis.isGenerated ? "generated" : "samples",
    method: describeMethod(tuning),
    candidates: rows.map((row) => {
      const { id, title, bytes, time, figures, notes } = row;
      const { sqnr = null, top1 = null } = figuresOf(tuning, row);
      const milliseconds = millisecondsOf(tuning, row) ?? null;
      const speedup = milliseconds === null ? null : (time?.speedup ?? 1);
      return { id, title, bytes, milliseconds, speedup, partitions: figures.partitions, sqnr, top1, notes };
    }),
    dropped,
  };
}

/** Makes the row's model from the original, as its saved recipe would. */
export async function applyRow(
  editor: Editor,
  { recipe }: Row,
  options: Pick<RunOptions, "settings" | "name" | "original" | "refusal" | "interruptibly">,
): Promise<void> {
  await runRecipe(editor, recipe, { ...options, ownsPlans: true, isUnreported: true });
}
