// The options of every pass that trades accuracy for size or speed.
import type { Budget } from "../../measure/verify/report";
import { amount, names, wholeNumber } from "../options/option";
import { sharedOptions } from "../options/shared";
import type { PassRequest } from "../pass";

export const minSqnr = amount({
  help: "The least signal-to-noise ratio that each float output must have.",
  placeholder: "dB",
  unit: "dB",
  range: [-100, 300],
});

export const minTop1 = amount({
  help: "The least share of top-1 answers, or of integers, that must stay.",
  placeholder: "percent",
  unit: "%",
  range: [0, 100],
});

export const budgetOptions = {
  minSqnr,
  minTop1,
  highPrecision: names({
    help: "Nodes, modules or operators that keep their precision, whatever was measured.",
    placeholder: "names",
  }),
  lowPrecision: names({
    help: "Nodes, modules or operators that get the lowest precision, whatever was measured.",
    placeholder: "names",
  }),
  point: wholeNumber({
    help: "Picks one of the measured candidates in the preview's chart, counted from 0.",
    placeholder: "number",
    flag: false,
  }),
  ...sharedOptions("keep", "dims"),
};

export type BudgetRequest = PassRequest<typeof budgetOptions>;

/** A stated top-1 holds for the scores, and for every output of a model that has none. */
export function statedBudget(request: BudgetRequest, scores: readonly string[]): Budget | undefined {
  const budget = { minSqnr: request.minSqnr, minTop1: request.minTop1 };
  if (budget.minSqnr === undefined && budget.minTop1 === undefined) return undefined;
  return scores.length > 0 ? { ...budget, scores } : budget;
}
