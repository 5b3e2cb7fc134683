import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { perceptron } from "../support/tunable";

const EXAMPLE = ["media/examples/shapes.onnx", "--inputs", "media/examples/shapes.samples"];

test("for a device that is not here, it ranks without times, and its recipe gives the same bytes", () => {
  const at = scratchFolder();
  const flags = ["--target", "qnn", "--fix-dim", "batch=16", "--save-recipe", at("r.json"), "--format", "json"];
  const report = JSON.parse(graphwright("tune", ...EXAMPLE, "-o", at("npu.onnx"), ...flags).stdout);
  expect(report).toMatchObject({ timed: false, helps: true, recommended: "static", inputs: "samples" });
  expect(report.candidates.map(({ milliseconds }) => milliseconds)).toEqual(report.candidates.map(() => null));
  const [original, chosen] = ["original", "static"].map((id) => report.candidates.find((each) => each.id === id));
  expect(chosen).toMatchObject({ partitions: 1, bytes: statSync(at("npu.onnx")).size });
  expect(chosen.bytes / original.bytes).toBeLessThan(0.32);
  expect(chosen.sqnr).toBeGreaterThan(25);

  const markdown = readFileSync(at("npu.tune.md"), "utf8");
  expect(markdown).toMatch(/\| Original, at fixed sizes \|[^]*\| \*\*Static int8\*\* \(recommended\) \|/);
  expect(markdown).toContain("nothing was timed");
  graphwright("optimize", EXAMPLE[0], "-o", at("again.onnx"), "--recipe", at("r.json"));
  expect(readFileSync(at("again.onnx"))).toEqual(readFileSync(at("npu.onnx")));
});

test("weights in 4 bits and float16 share one budget, and a form that cannot meet it is dropped", () => {
  const at = scratchFolder();
  writeFileSync(at("m.onnxtxt"), perceptron());
  const tune = (...flags: string[]) =>
    graphwright("tune", at("m.onnxtxt"), "-o", at("out.onnx"), "--target", "cuda", "--prefer", "size", ...flags);
  const small = JSON.parse(tune("--min-sqnr", "12", "--format", "json").stdout);
  expect(small.recommended).toBe("weights-4-float16");
  expect(graphwright("verify", at("m.onnxtxt"), at("out.onnx"), "--min-sqnr", "12").status).toBe(0);

  const { stdout, status } = tune("--min-sqnr", "100");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Nothing helps on CUDA: .* 100 dB /);
  expect(stdout).toMatch(/\n {2}float16: The budget of 100 dB cannot be met/);
  expect(stdout).toContain("(the original, unchanged)");
  expect(graphwright("diff", at("m.onnxtxt"), at("out.onnx")).status).toBe(0);
});

test("mistakes show before any work, and nothing is written", () => {
  const at = scratchFolder();
  writeFileSync(at("m.onnxtxt"), withHeader("g (float[4] x) => (float[4] y) { y = Relu (x) }"));
  const errorOf = (...flags: string[]) => {
    const { status, stderr } = graphwright("tune", at("m.onnxtxt"), "-o", at("out.onnx"), ...flags);
    expect([status, existsSync(at("out.onnx"))]).toEqual([2, false]);
    return stderr;
  };
  expect(errorOf()).toContain("Tuning needs a target");
  expect(errorOf("--target", "cpu", "--report", at("m.onnxtxt"))).toContain("which is one of the model's files");
  expect(errorOf("--target", "cpu", "--report", at("r"), "--save-recipe", at("r"))).toContain("the recipe's file");
});
