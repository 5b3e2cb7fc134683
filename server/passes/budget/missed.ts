import { UserError } from "../../ir/errors";
import type { Accuracy } from "../result";
import { describeMiss } from "./wording";

/** No candidate meets the budget. Unlike other errors, this one is a verdict, so the command exits with 1. */
export class BudgetMissed extends UserError {
  constructor(refusal: string, accuracy: Accuracy) {
    super(`${refusal} ${describeMiss(accuracy)}`);
  }
}
