import { Rejection } from "../../ir/errors";
import type { Accuracy } from "../result";
import { describeMiss } from "./wording";

/** No candidate meets the budget. */
export class BudgetMissed extends Rejection {
  constructor(refusal: string, accuracy: Accuracy) {
    super(`${refusal} ${describeMiss(accuracy)}`);
  }
}
