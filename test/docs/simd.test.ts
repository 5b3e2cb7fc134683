import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import compile from "watr/compile";

const folder = "server/passes/quantize/numerics";

test("the compiled loops over weights are those of their source", async () => {
  const base64 = Buffer.from(compile(readFileSync(`${folder}/simd.wat`, "utf8"))).toString("base64");
  await expect(`${JSON.stringify({ base64 })}\n`).toMatchFileSnapshot(`../../${folder}/generated/simd.json`);
});
