import { UserError } from "../../ir/errors";
import type { Accuracy } from "../result";
import { describeBudget, describeOutputs } from "./wording";

/** No candidate meets the budget. Unlike other errors, this one is a verdict, so the command exits with 1. */
export class BudgetMissed extends UserError {
  constructor(
    readonly pass: string,
    readonly accuracy: Accuracy,
    refusal: string,
  ) {
    super(
      `${refusal} The budget of ${describeBudget(accuracy)} cannot be met. The best result has ${describeOutputs(accuracy)}.`,
    );
  }
}
