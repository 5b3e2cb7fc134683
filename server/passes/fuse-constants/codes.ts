import { CodeTable } from "../../ir/finding";

export const codes = new CodeTable("fuse-constants", {
  "duplicate-constant": {
    kind: "offer",
    severity: "info",
    summary: "Several constants have the same type, shape and bytes, and one can serve all their readers.",
  },
  "transposed-constant": {
    kind: "offer",
    severity: "info",
    summary: "An embedding table is the transpose of a product's weight, and its lookups can read that weight.",
  },
  "transposed-constant-needed": {
    kind: "refusal",
    severity: "hint",
    summary: "A matrix is the transpose of another, but one cannot serve both, or only more slowly.",
  },
  "overridable-constant": {
    kind: "refusal",
    severity: "info",
    summary: "An equal initializer is also a graph input, so a caller can override it.",
  },
  "constant-is-output": {
    kind: "refusal",
    severity: "info",
    summary: "An equal constant is an output of its graph or branch, so its name must stay.",
  },
  "constant-in-training": {
    kind: "refusal",
    severity: "info",
    summary: "An equal constant is named in the training information.",
  },
  "constant-is-annotated": {
    kind: "refusal",
    severity: "info",
    summary: "An equal constant is named by a quantization or sharding annotation.",
  },
  "constant-is-kept": {
    kind: "refusal",
    severity: "hint",
    summary: "An equal constant is on the list of names to keep.",
  },
  "constant-out-of-scope": {
    kind: "refusal",
    severity: "hint",
    summary: "Equal constants cannot see each other, such as those of two functions.",
  },
  "constant-value-unknown": {
    kind: "refusal",
    severity: "hint",
    summary: "A constant cannot be compared: a function's caller sets it, it is sparse, or its data is missing.",
  },
  "constant-shape-differs": {
    kind: "refusal",
    severity: "hint",
    summary: "Constants have the same type and bytes, but different shapes.",
  },
  "constant-type-differs": {
    kind: "refusal",
    severity: "hint",
    summary: "Constants have the same bytes or the same values, but different element types.",
  },
  "constant-zero-sign-differs": {
    kind: "refusal",
    severity: "hint",
    summary: "Constants compare equal, but one has 0.0 where the other has -0.0.",
  },
});
