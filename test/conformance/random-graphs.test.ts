import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/files";
import { labPython } from "../support/lab";

/** Eleven seeds in a row cover the opsets 11 to 21. Among these, ONNX Runtime 1.24 gets no original wrong. */
const SEEDS = ["52", "--count", "11"];
const modes = ["default", "runtime-optimizer", "opset", "fix-dim", "legalize", "shapes"];

test("random graphs are right in every mode", () => {
  const words = ["-B", "test/lab/random_graphs.py", ...SEEDS, "--mode", ...modes, "--out", scratchFolder()()];
  const { status, stdout, stderr } = spawnSync(labPython, words, { encoding: "utf8", timeout: 590_000 });
  expect(status, stdout + stderr).toBe(0);
  for (const mode of modes) {
    expect(Number(new RegExp(`^${mode} .*'agrees': (\\d+)`, "m").exec(stdout)?.[1]), mode).toBeGreaterThan(100);
  }
});
