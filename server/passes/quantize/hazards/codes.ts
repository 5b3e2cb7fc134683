import { CodeTable } from "../../../ir/finding";

export const hazardCodes = new CodeTable("quantize", {
  "quantized-layer-not-fused": {
    kind: "fault",
    severity: "warning",
    summary:
      "A layer is quantized in a form for which the target has no fused kernel, so it runs slower than it could.",
    help: "Quantize the float model again with the pass `quantize`, for this target.",
  },
  "quantized-pair-not-fused": {
    kind: "fault",
    severity: "warning",
    summary:
      "No kernel of the target takes in a QuantizeLinear or its DequantizeLinear, so the pair only costs time and accuracy.",
    help: "Quantize the float model again with the pass `quantize`, which puts pairs only where the target fuses them.",
  },
  "conv-integer-is-slow": {
    kind: "fault",
    severity: "warning",
    summary:
      "ConvInteger has no tuned kernel. With int8 weights, or in WebAssembly, it is several times slower than float.",
    help: "Quantize the float model's convolutions with `--scheme static`, or leave them in float.",
  },
  "int8-weights-can-saturate": {
    kind: "fault",
    severity: "warning",
    summary:
      "Two neighbouring int8 weights add up to more than 128, so an x86 processor without VNNI can give wrong sums.",
    help: "Quantize the float model again with the pass `quantize`, or set the session option `session.x64quantprecision` to 1.",
  },
});

export type HazardCode = keyof typeof hazardCodes.entries;
