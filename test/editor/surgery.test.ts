import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { list, weight } from "../passes/surgery/support";
import { withHeader } from "../support/models";
import { test } from "./support/fixtures";

const FEATURES =
  withHeader(`g (float[1,3,2,2] image) => (float[1,2] features) <${weight("w", 2, 3, 2, 2)}, ${list("flat", 1, 2)}> {
  c = Conv (image, w)
  features = Reshape (c, flat)
}`);

test("an input is normalized after two questions, and a second model is appended from a dialog", async ({
  editor,
  folder,
}) => {
  writeFileSync(join(folder, "model.onnxtxt"), FEATURES);
  writeFileSync(join(folder, "head.onnxtxt"), withHeader("h (float[N,2] x) => (float[N,2] y) { y = Sigmoid (x) }"));
  await editor.open(join(folder, "model.onnxtxt"));
  const input = editor.page.locator(".quick-input-widget input:visible").last();
  const accept = async (question: string) => {
    await editor.page.getByText(question).first().waitFor();
    await input.press("Enter");
  };

  await editor.moveTo("image");
  await editor.chooseAction("editor.action.refactor", "Bake a mean and a scale");
  await accept("What to subtract first");
  await accept("What to divide by then");
  await editor.webview.getByText("Folded the mean and scale").first().waitFor();
  await editor.apply();
  expect(await editor.text()).toContain("graphwright.interface");

  await editor.startCommand("graphwright.optimize");
  await editor.page.getByPlaceholder("Choose an optimization").fill("Append another");
  await input.press("Enter");
  await editor.page.locator(".quick-input-list .monaco-list-row", { hasText: "head.onnxtxt" }).click();
  await accept("Which outputs feed");
  await editor.webview.getByText("run in turn").first().waitFor();
  await editor.apply();
  expect(await editor.text()).toContain("y = Sigmoid (features)");
});
