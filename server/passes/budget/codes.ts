import { CodeTable } from "../../ir/finding";

const FORCE = "To overrule it, name the node or its module in --low-precision. The budget still has to be met.";

/** Each finding takes the name of the pass that has measured it as its source. */
export const budgetCodes = new CodeTable("budget", {
  "precision-for-budget": {
    kind: "refusal",
    severity: "info",
    summary: "A node keeps more precision, because the model would miss its budget otherwise.",
    help: `A lower budget keeps less. ${FORCE}`,
  },
  "precision-for-range": {
    kind: "refusal",
    severity: "info",
    summary: "A node keeps more precision, because of the values that it has on the samples.",
    help: FORCE,
  },
  "precision-required": {
    kind: "refusal",
    severity: "info",
    summary: "A node keeps its precision, because its schema, its role or the target demands that.",
    help: "No option overrules this. A newer opset or another target may.",
  },
  "precision-forced": {
    kind: "refusal",
    severity: "info",
    summary: "A node has the precision that the user has forced on it.",
    help: "Take its name out of --high-precision, --low-precision or --keep, and the search decides.",
  },
});

export type BudgetCode = keyof typeof budgetCodes.entries;
