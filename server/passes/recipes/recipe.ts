/** A `Selection` as JSON. Without either field it is every offer. */
export interface SelectionJson {
  /** The keys of the chosen findings. */
  readonly findings?: readonly string[] | undefined;
  /** The places that stay as they are: nodes and values by their names, and whatever else the pass knows by its keys. */
  readonly except?: { readonly names: readonly string[]; readonly keys: readonly string[] } | undefined;
}

export interface PassStep {
  readonly pass: string;
  readonly options?: Readonly<Record<string, unknown>> | undefined;
  readonly selection?: SelectionJson | undefined;
  /** Whether a chosen finding changes the interface, though the pass as a whole does not. */
  readonly changesInterface?: boolean | undefined;
  /** What the pass has planned. With it, the pass does not plan again. */
  readonly plan?: unknown;
  /** If the pass refuses the model, these steps run, and it tries once more. A saved recipe holds what did run instead. */
  readonly ifRefused?: Recipe | undefined;
}

/** Runs its passes again and again until they change nothing. */
export interface Repetition {
  /** The most rounds. */
  readonly repeat: number;
  /** Stops after a round that leaves the model without functions. */
  readonly whileFunctions?: boolean | undefined;
  readonly passes: readonly PassStep[];
}

export type Recipe = readonly (PassStep | Repetition)[];

/**
 * What `optimize` runs when no pass is named. Simplifying can make a call's argument constant, which lets the call be
 * specialized, so a model with functions goes round again.
 */
export const defaultRecipe: Recipe = [
  {
    repeat: 8,
    whileFunctions: true,
    passes: [{ pass: "specialize", options: { sparing: true } }, { pass: "simplify" }, { pass: "fuse-constants" }],
  },
];

/** "Fit to the target". `options` are those of the pass `fit`, such as `target`, and the settings give the others. */
export function fitRecipe(options: PassStep["options"] = {}): Recipe {
  const { target } = options;
  const simplifying = mapSteps(defaultRecipe, (step) =>
    step.pass === "simplify" && target !== undefined ? { ...step, options: { target } } : step,
  );
  return [...simplifying, { pass: "fit", options }];
}

/** On the command line a target is the user's own choice, so `optimize` fits the model to it. The editor always has one. */
export function commandRecipe(target: string | undefined): Recipe {
  return target === undefined ? defaultRecipe : fitRecipe({ ownOpset: true });
}

export const stepsOf = (recipe: Recipe): PassStep[] => recipe.flatMap((step) => ("pass" in step ? step : step.passes));

export function mapSteps(recipe: Recipe, change: (step: PassStep) => PassStep): Recipe {
  return recipe.map((step) => ("pass" in step ? change(step) : { ...step, passes: step.passes.map(change) }));
}
