import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { npy, npzBytes } from "../support/numpy";

test("check finds an overflow on the samples, and its command repairs that", () => {
  const at = scratchFolder();
  const nodes = "h = Cast <to = 10> (x)  square = Mul (h, h)  root = Sqrt (square)  y = Cast <to = 1> (root)";
  writeFileSync(at("m.onnxtxt"), withHeader(`g (float[2] x) => (float[2] y) { ${nodes} }`));
  writeFileSync(at("in.npz"), npzBytes({ x: npy("<f4", "(2,)", Float32Array.of(1, 300)) }));
  const samples = ["--inputs", at("in.npz")];
  const { status, stdout } = graphwright("check", at("m.onnxtxt"), ...samples, "--fail-on", "warning");
  expect([status, stdout]).toEqual([1, expect.stringContaining("`square` reaches 90,000 on in.npz")]);
  expect(stdout).toContain("--passes repair-float16 --inputs");

  const repair = graphwright(
    "optimize",
    at("m.onnxtxt"),
    "-o",
    at("out.onnxtxt"),
    "--passes",
    "repair-float16",
    ...samples,
  );
  expect([repair.status, repair.stderr]).toEqual([0, expect.stringContaining("Moved 2 nodes back to float32.")]);
});
