import { CodeTable } from "../../../ir/finding";

export const codes = new CodeTable("repair-float16", {
  "float16-overflow": {
    kind: "offer",
    severity: "warning",
    summary: "On the samples, a float16 value or sum is larger than 65,504. A CPU hides that, and a GPU does not.",
  },
  "float16-spelled-out-norm": {
    kind: "offer",
    severity: "warning",
    summary: "A normalization squares its input in float16, which overflows from 256 on and then gives zeros.",
  },
  "float16-tiny-epsilon": {
    kind: "offer",
    severity: "warning",
    summary: "A float16 division relies on an epsilon so small that some devices compute with 0 instead.",
  },
  "float16-mask-fill": {
    kind: "offer",
    severity: "warning",
    summary: "An attention mask's fill becomes infinite in float16, or does so once a score is added.",
  },
  "float16-long-sum": {
    kind: "offer",
    severity: "warning",
    summary: "A reduction adds thousands of float16 numbers, which overflows or stops growing.",
  },
  "float16-long-product": {
    kind: "offer",
    severity: "info",
    summary: "A matrix product or a convolution adds thousands of float16 terms, which loses digits on some devices.",
  },
  "float16-positions": {
    kind: "offer",
    severity: "warning",
    summary: "Sizes, positions or coordinates are computed in float16, which has whole numbers only up to 2,048.",
  },
  "float16-damaged-constant": {
    kind: "fault",
    severity: "warning",
    summary: "A float16 constant looks as if a converter clamped it, or rounded it to 0 or to infinity.",
    help: "Its true value is lost. Convert the float32 model again, with the pass `float16`.",
  },
});

export type Code = keyof typeof codes.entries;
