import { budgetOptions } from "../budget/options";
import { fixDim } from "../interface/fix-dim";
import { choice, type Option, readJson, type ValuesOf, wholeNumber } from "../options/option";
import { type Settings, sharedOptions } from "../options/shared";

const { minSqnr, minTop1, highPrecision, lowPrecision } = budgetOptions;

export const tuneOptions = {
  ...sharedOptions("target"),
  prefer: choice(["speed", "size"], {
    help: "What the recommended model is best at, within the budget.",
    placeholder: "goal",
  }),
  minSqnr,
  minTop1,
  fixDim: fixDim.options.fixDim,
  threads: wholeNumber({
    help: "Threads to time the models with, in place of one for each core, or one in WebAssembly.",
    placeholder: "count",
  }),
  highPrecision,
  lowPrecision,
  ...sharedOptions("dims", "keep", "skip"),
};

export type TuneChoices = ValuesOf<typeof tuneOptions>;
export type Preference = TuneChoices["prefer"];

/** Each option has the value that the settings give it, or else its default. */
export function choicesIn(settings: Settings): TuneChoices {
  const valueOf = <Value>(name: string, option: Option<Value>): Value =>
    settings[name] === undefined ? option.default : readJson(option, settings[name]);
  return {
    ...settings,
    prefer: valueOf("prefer", tuneOptions.prefer),
    minSqnr: valueOf("minSqnr", minSqnr),
    minTop1: valueOf("minTop1", minTop1),
    fixDim: valueOf("fixDim", tuneOptions.fixDim),
    threads: valueOf("threads", tuneOptions.threads),
    highPrecision: valueOf("highPrecision", highPrecision),
    lowPrecision: valueOf("lowPrecision", lowPrecision),
  };
}
