import { CodeTable } from "../../ir/finding";

export const codes = new CodeTable("merge-params", {
  "many-data-files": {
    kind: "offer",
    severity: "info",
    summary: "The parameters are spread over many data files, and could share one.",
  },
  "parameters-in-nodes": {
    kind: "offer",
    severity: "info",
    summary: "Many parameters are `Constant` nodes, and could be initializers in one data file.",
  },
  "near-protobuf-limit": {
    kind: "offer",
    severity: "info",
    summary: "The model file is near protobuf's limit of 2 GiB, and its parameters could move to a data file.",
  },
  "parameter-gives-shape": {
    kind: "refusal",
    severity: "hint",
    summary: "Shape inference reads the tensor, so it has to stay in the model file and in its graph.",
  },
  "parameter-is-not-raw": {
    kind: "refusal",
    severity: "hint",
    summary: "The tensor is sparse or holds strings, or its data is not known, so no holder takes it.",
  },
  "parameter-is-pinned": {
    kind: "refusal",
    severity: "hint",
    summary: "The tensor has to stay an initializer: it is an input or an output, or something names it.",
  },
  "parameter-type-too-new": {
    kind: "refusal",
    severity: "hint",
    summary: "At the model's opset a `Constant` cannot have the tensor's type, so a holder node cannot hold it.",
  },
});
