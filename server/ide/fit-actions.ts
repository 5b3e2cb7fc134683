// The editor's entries for the built-in recipe Fit.
import { shapesAtDefaultSizes } from "../analysis/default-sizes";
import { UserError } from "../ir/errors";
import { printable } from "../ir/wording";
import { FIT_SOURCE } from "../protocol";
import { fixDim } from "../passes/interface/fix-dim";
import { objectionsOf } from "../passes/partition/objections";
import { planPartitions } from "../passes/partition/plan";
import { sizesToFix, typedSizes } from "../passes/partition/remedies";
import { DYNAMIC_SHAPES } from "../targets/verdict";
import { type OfferedAction, offeredAction } from "./pass-actions";
import type { Snapshot } from "./snapshot";

const SIZES_HELP = "A size for each open dimension of the inputs. The model will take no others.";

/** The sizes that the first entry would propose, if it asks for any. */
export function sizesForFit({ model, settings }: Snapshot, target: string): string | null {
  return fitActions({ model, settings: { ...settings, target } })[0]?.question?.suggestion ?? null;
}

/** The entry that suits the model comes first. If dynamic shapes are what the target refuses, that one asks for sizes. */
export function fitActions({ model, settings }: Pick<Snapshot, "model" | "settings">): OfferedAction[] {
  if (settings.target === undefined) return [];
  try {
    const plan = planPartitions(model, settings);
    const title = `Fit to ${printable(plan.target.title)}`;
    const plain = { source: FIT_SOURCE, title, fits: settings.target };
    const { failures } = objectionsOf(plan);
    if (failures.length === 0) return [plain];
    const sizes = sizesToFix(shapesAtDefaultSizes(plan.expansion.model, settings.dims).sizes, settings.dims);
    if (sizes.length === 0) return [plain];
    const asks = { option: "fixDim", help: SIZES_HELP, suggestion: typedSizes(sizes) };
    const fixed = {
      ...offeredAction(fixDim, { title, asks }),
      title: `${title} at fixed sizes…`,
      fits: settings.target,
    };
    const dynamic = { ...plain, title: `${title}, and keep the sizes open` };
    return failures.some(([{ cause }]) => cause === DYNAMIC_SHAPES) ? [fixed, dynamic] : [dynamic, fixed];
  } catch (error) {
    // The passes that need the target report what is wrong with it.
    if (error instanceof UserError) return [];
    throw error;
  }
}
