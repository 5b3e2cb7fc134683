import { UserError } from "../ir/errors";
import { quoted } from "../ir/wording";
import { fit } from "../passes/fit";
import { isDefault, type Option } from "../passes/options/option";
import type { Settings } from "../passes/options/shared";
import { hasBudget, type Pass } from "../passes/pass";
import { readRecipe } from "../passes/recipes/file";
import { commandRecipe, defaultRecipe, fitRecipe, mapSteps, type Recipe, stepsOf } from "../passes/recipes/recipe";
import { passes, passNamed } from "../passes/registry";

export interface RecipeFlags {
  readonly passes?: readonly string[];
  readonly recipe?: string;
}

function isStartedBy(settings: Settings, { options }: Pass, when: Option["runsPass"]): boolean {
  return Object.entries(options).some(
    ([name, option]) => option.runsPass === when && !isDefault(option, settings[name]),
  );
}

/** A budget is a promise to the user, so one that the flags state takes the place of the recipe's. */
function underBudgetOf({ minSqnr, minTop1 }: Settings, recipe: Recipe): Recipe {
  if ((minSqnr ?? minTop1) === undefined) return recipe;
  return mapSteps(recipe, (step) =>
    hasBudget(passNamed(step.pass))
      ? { ...step, options: { ...step.options, minSqnr, minTop1, point: undefined } }
      : step,
  );
}

function namedRecipe({ recipe, passes: names }: RecipeFlags, settings: Settings): Recipe | undefined {
  const { target, opset } = settings;
  if (recipe !== undefined && recipe.toLowerCase() !== fit.id) return underBudgetOf(settings, readRecipe(recipe));
  const steps = recipe === undefined ? names?.map((name) => ({ pass: passNamed(name, passes).id })) : fitRecipe();
  return (
    steps &&
    mapSteps(steps, (step) => {
      if (step.pass !== fit.id) return step;
      if (target === undefined) throw new UserError("Fitting needs a target, as in --target qnn.");
      return opset === undefined ? step : { ...step, options: { ownOpset: true } };
    })
  );
}

/**
 * The passes that their own flags start, around `--recipe`, `--passes` or the default recipe. `flagged` are the passes
 * whose flags can have been given.
 */
export function recipeFor(flags: RecipeFlags, settings: Settings, flagged = passes): Recipe {
  const named = namedRecipe(flags, settings);
  const namedPasses = stepsOf(named ?? []).map(({ pass }) => passNamed(pass));
  // What such a pass does for a second target would undo its work for the first.
  const exclusive = namedPasses.find(({ options }) => "target" in options && !("otherTargets" in options));
  if (exclusive && settings.otherTargets.length > 0) {
    throw new UserError(`The pass ${quoted(exclusive.id)} works for one target. Run it once for each --target.`);
  }
  const started = (when: Option["runsPass"]): Pass[] =>
    flagged.filter((pass) => isStartedBy(settings, pass, when) && !flags.passes?.includes(pass.id));
  const first = started(true)
    // What blocks a move between opsets, such as axes that are computed, is often something that simplifying removes.
    // A pass that plans has run the model, and its refusal is a verdict that another try must not hide.
    .map((pass) => ({
      pass: pass.id,
      ifRefused: named || pass.changes === "interface" || pass.planSchema ? undefined : defaultRecipe,
    }));
  // A saved recipe may have such a pass already, and a model cannot be quantized twice.
  const last = started("last").filter((pass) => !hasBudget(pass) || !namedPasses.includes(pass));
  return [...first, ...(named ?? commandRecipe(settings.target)), ...last.map(({ id }) => ({ pass: id }))];
}
