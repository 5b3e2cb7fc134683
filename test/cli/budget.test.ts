import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { overflowing } from "../support/lossy-models";

test("a run with a budget leads with size and error, and its recipe replays or says why not", () => {
  const at = scratchFolder();
  writeFileSync(at("m.onnxtxt"), overflowing());
  const optimize = (input: string, output: string, ...flags: string[]) =>
    graphwright("optimize", at(input), "-o", at(output), ...flags);
  const first = optimize("m.onnxtxt", "a.onnx", "--passes", "float16", "--save-recipe", at("r.json"), "--verify");
  expect(first.stdout).toMatch(
    /^Wrote .*a\.onnx: from .* kB to .* kB \(\d+%\), with \d\d\.\d dB\. The budget is 30 dB\./,
  );
  expect(first.stdout).toMatch(/`Exp` stays float32: it reaches .*\n {2}--> \/wild\/Exp\n/);
  expect(first.stdout).toMatch(
    /Same within the budget of 30 dB[^]*On a device that computes in float16, the result meets/,
  );

  const again = optimize("m.onnxtxt", "b.onnx", "--recipe", at("r.json"), "--format", "json");
  expect(JSON.parse(again.stdout).accuracy).toMatchObject({
    met: true,
    measured: "by the recipe",
    inputs: "generated",
  });
  expect(readFileSync(at("b.onnx"))).toEqual(readFileSync(at("a.onnx")));

  const missed = optimize("m.onnxtxt", "c.onnx", "--recipe", at("r.json"), "--min-sqnr", "120");
  expect([missed.status, existsSync(at("c.onnx"))]).toEqual([1, false]);
  expect(missed.stderr).toMatch(/c\.onnx was not written\. The budget of 120 dB cannot be met\. The best result/);

  writeFileSync(at("retrained.onnxtxt"), overflowing().replace(/ a = \{[^,]+/, " a = {0.9"));
  const retrained = optimize("retrained.onnxtxt", "d.onnx", "--recipe", at("r.json"));
  expect(retrained.stderr).toContain("The weights are not those that the plan was measured on.");
  expect(retrained.stdout).toContain("with an error that has not been measured");
});
