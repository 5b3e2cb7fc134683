import { CodeTable } from "../../ir/finding";

export const codes = new CodeTable("partition", {
  "target-refuses": {
    kind: "refusal",
    severity: "warning",
    summary: "The target does not take these operators, all for one cause, so they fall back to the CPU.",
  },
  "target-refuses-others": {
    kind: "refusal",
    severity: "warning",
    summary: "The target refuses these operators for further causes, too many to list one by one.",
  },
  "target-cannot-tell": {
    kind: "refusal",
    severity: "info",
    summary:
      "A condition of the target needs a shape or a value that is not known, so these operators stay on the CPU.",
  },
  "target-computes-differently": {
    kind: "refusal",
    severity: "info",
    summary: "The target takes these operators, but its results differ from those that ONNX defines.",
  },
  "partition-too-small": {
    kind: "refusal",
    severity: "info",
    summary: "Accepted operators go back to the CPU, because their partition is under the minimum size.",
  },
  "partition-lone-operator": {
    kind: "refusal",
    severity: "info",
    summary: "An accepted operator goes back to the CPU, because the target drops a partition of it alone.",
  },
  "partition-all-constant": {
    kind: "refusal",
    severity: "info",
    summary: "Accepted operators go back to the CPU, because their partition reads nothing but constants.",
  },
  "partition-summary": {
    kind: "offer",
    severity: "info",
    summary: "How much of the model the target takes, in how many partitions, and how many bytes cross.",
  },
});
