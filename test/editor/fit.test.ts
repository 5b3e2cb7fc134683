import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { withHeader } from "../support/models";
import { test } from "./support/fixtures";

const DYNAMIC = withHeader(
  "g (float[batch,sequence] x) => (float[batch,sequence] y) {\n  a = Abs (x)\n  y = Relu (a)\n}",
);

const setTarget = (editor, name: string | null) =>
  editor.run(
    ({ workspace }, name) => workspace.getConfiguration("graphwright").update("target", name ?? undefined, true),
    name,
  );

test("Fit asks for sizes, and its preview leads with the partitions", async ({ editor, folder }) => {
  onTestFinished(() => setTarget(editor, null));
  await setTarget(editor, "qnn");
  writeFileSync(join(folder, "model.onnxtxt"), DYNAMIC);
  await editor.open(join(folder, "model.onnxtxt"));
  await expect.poll(async () => JSON.stringify(await editor.diagnostics())).toContain("QNN");
  await editor.startCommand("graphwright.fit");
  const input = editor.page.locator(".quick-input-widget input:visible");
  await expect.poll(() => input.inputValue()).toBe("batch=1,sequence=128");
  await input.press("Enter");
  await editor.webview.locator(".gain", { hasText: "For QNN: 0 partitions become 1" }).waitFor();
  await editor.apply();
  expect(await editor.text()).toContain("float[1,128] x");
});
