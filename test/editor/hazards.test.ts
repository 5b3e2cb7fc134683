import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { withHeader } from "../support/models";
import { test } from "./support/fixtures";

// The text syntax writes a float16 by its bits, and these are those of 1,000.
const MODEL = withHeader(`g (float16[4] x) => (float16[4] y) <float16 k = {25552}> {
  shifted = Add (x, k)
  big = Mul (shifted, k)
  root = Sqrt (big)
  y = Neg (root)
}`);

test("a run shows an overflow of float16, and its quick fix moves the nodes back", async ({ editor, folder }) => {
  writeFileSync(join(folder, "model.onnxtxt"), MODEL);
  await editor.open(join(folder, "model.onnxtxt"));
  await editor.command("graphwright.run");
  await expect.poll(async () => JSON.stringify(await editor.diagnostics())).toContain("`big` reaches 1e6");
  await editor.moveTo("Mul (");
  await editor.chooseAction("editor.action.quickFix", "Move 2 nodes back to float32");
  await editor.webview.getByText("Moved 2 nodes back to float32").waitFor();
  await editor.apply();
  await expect.poll(() => editor.text()).toContain("Cast <to = 1> (shifted)");
});
