import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { lab, labPython, newestOnnxPython, runPython } from "../support/lab";

interface Judgement {
  sqnr: number;
  /** The operators that the runtime's optimizer leaves. */
  operators: string[];
  largestPair: number;
}

test.each([
  ["vit_functions", "--scheme dynamic --min-sqnr 30", 30, 0.5, "DynamicQuantizeMatMul"],
  ["gpt2", "--bits 4 --min-sqnr 20", 20, 0.3, "MatMulNBits"],
])(
  "%s with %s meets its budget on other inputs in the oldest and the newest runtime",
  (name, flags, budget, share, kernel) => {
    const at = scratchFolder();
    const [model, result] = [join(lab, "models", `${name}.onnx`), at("result.onnx")];
    const [samples, unseen] = ["inputs", "inputs2"].map((kind) => join(lab, "models", `${name}.${kind}.npz`));
    const words = ["--passes", "quantize", "--target", "cpu", "--inputs", samples, ...flags.split(" ")];
    const { status, stderr } = graphwright("optimize", model, "-o", result, ...words);
    expect(status, stderr).toBe(0);
    expect(statSync(result).size).toBeLessThan(share * statSync(model).size);
    for (const python of [labPython, newestOnnxPython]) {
      const { sqnr, operators, largestPair } = runPython<Judgement>(python, "quantized.py", [model, result, unseen]);
      expect(sqnr).toBeGreaterThan(budget - 2);
      expect(operators).toContain(kernel);
      expect(operators).not.toContain("MatMulInteger");
      expect(largestPair).toBeLessThanOrEqual(128);
    }
  },
);
