// A sample of `npm run bench:targets`, which compares the tables with the real back ends. Nothing here is cached.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { saveModel } from "../../server/formats/save/save-model";
import { loadTarget } from "../../server/targets/load";
import { backEnds } from "../probe/back-ends";
import { generateCases } from "../probe/generate";
import { patterns } from "../probe/patterns";
import { Prober } from "../probe/probe";
import { parse } from "../support/models";

describe.each(Object.keys(backEnds))("%s", (target) => {
  const prober = new Prober(target, false);
  afterAll(() => prober.close());

  test("agrees with its back end on 95 percent of a sample of the generated cases", async () => {
    // The WebGPU bundles compile a shader for each node.
    const sample = generateCases(1).filter((_, index) => index % (target.startsWith("webgpu") ? 50 : 25) === 0);
    const judged = [];
    for await (const result of prober.compareCases(sample)) if (result.real) judged.push(result);
    expect(judged.filter(({ areNumbersCompared }) => areNumbersCompared).length).toBeGreaterThan(sample.length / 4);
    const disagreements = judged.filter(({ agrees }) => !agrees);
    expect(disagreements.length, JSON.stringify(disagreements, null, 2)).toBeLessThanOrEqual(judged.length / 20);
  });

  test.each(Object.entries(patterns))("places every node and counts the partitions: %s", async (name, text) => {
    const { error, isFailureExpected, nodes, partitions, realPartitions } = await prober.comparePattern(name, text);
    if (error) return expect(isFailureExpected, error).toBe(true);
    expect(nodes.filter(({ agrees }) => !agrees)).toEqual([]);
    expect(partitions).toBe(realPartitions ?? partitions);
  });

  test.runIf(backEnds[target].command[0].endsWith("python"))(
    "has a Python snippet that creates a session with its provider",
    () => {
      const folder = mkdtempSync(join(tmpdir(), "graphwright-session-"));
      onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
      saveModel(parse("g (float[4] x) => (float[4] y) { y = Abs (x) }"), join(folder, "model.onnx"));
      const lines = loadTarget(target).definition.session.python as string[];
      writeFileSync(join(folder, "snippet.py"), [...lines, "print(session.get_providers()[0])"].join("\n"));
      const options = { cwd: folder, timeout: 120_000, env: { ...process.env, ORT_DISABLE_TELEMETRY: "1" } };
      const printed = String(execFileSync(backEnds[target].command[0], ["snippet.py"], { ...options, stdio: "pipe" }));
      expect(printed.toLowerCase()).toContain(`${target}executionprovider`);
    },
  );
});
