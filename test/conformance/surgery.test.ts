import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { defaultRecipe } from "../../server/passes/recipes/recipe";
import { scratchFolder } from "../support/files";
import { filesUnder, lab, labPython } from "../support/lab";
import { optimizeFile } from "../support/passes";

test("static exports at batch 1 take any batch once it is freed, and still do without their traces and in shards", async () => {
  const at = scratchFolder();
  const exports = filesUnder(join(lab, "static"), ".onnx");
  expect(exports.length).toBeGreaterThan(0);
  const pairs: string[] = [];
  for (const path of exports) {
    const name = basename(path);
    const recipe = [
      { pass: "free-dim", options: { freeDim: { "*[0]": "batch" } } },
      ...defaultRecipe,
      { pass: "strip-metadata" },
      { pass: "merge-params", options: { shardSize: "100kB" } },
    ];
    pairs.push(path, await optimizeFile(path, at(name), recipe, { dataFile: `${name}.data` }));
    expect(readFileSync(at(name), "latin1")).not.toContain("site-packages");
  }
  const judged = spawnSync(labPython, ["-B", "test/conformance/judge_batches.py", ...pairs], {
    encoding: "utf8",
    timeout: 300_000,
  });
  expect([judged.status, judged.stdout], judged.stderr).toEqual([0, ""]);
});
