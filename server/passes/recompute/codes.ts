import { CodeTable } from "../../ir/finding";

export const codes = new CodeTable("recompute", {
  "memory-peak": {
    kind: "offer",
    severity: "info",
    summary: "Memory peaks at this node, and another order or computing some values twice would lower the peak.",
  },
  "recompute-random": {
    kind: "refusal",
    severity: "hint",
    summary: "A value that is held at the peak comes from a random operator, so a second run would differ.",
  },
  "recompute-stateful": {
    kind: "refusal",
    severity: "hint",
    summary: "A value that is held at the peak comes from an operator that runtimes let update its state in place.",
  },
  "recompute-unknown-operator": {
    kind: "refusal",
    severity: "hint",
    summary: "A value that is held at the peak comes from an operator that is not known to be safe to run twice.",
  },
  "recompute-value-bound": {
    kind: "refusal",
    severity: "hint",
    summary: "A value that is held at the peak is tied to control flow, to quantization or to an annotation.",
  },
  "recompute-unknown-size": {
    kind: "refusal",
    severity: "hint",
    summary: "Values are held for long, but their sizes are not known, so the memory plan leaves them out.",
  },
  "recompute-opset-too-old": {
    kind: "refusal",
    severity: "hint",
    summary: "The fences that hold a memory plan in ONNX Runtime need opset 14.",
  },
  "recompute-nothing-to-gain": {
    kind: "refusal",
    severity: "hint",
    summary: "The peak is over the budget, and no order or recomputation was found to lower it noticeably.",
  },
});
