import { expect } from "vitest";
import { placeExample, test } from "./support/fixtures";

test("a finding's code opens its entry in the manual, and a command opens the contents", async ({ editor, folder }) => {
  const { page } = editor;
  const manual = page.frameLocator('iframe.webview.ready[src*="markdown"]:visible').frameLocator("#active-frame");
  await editor.open(placeExample(folder));
  await editor.command("workbench.actions.view.problems");
  // The panel draws only the rows in view.
  const filter = page.locator(".viewpane-filter input:visible");
  await filter.fill("overridable-constant");
  await page.locator(".markers-panel a", { hasText: "overridable-constant" }).first().click();
  await filter.fill("");
  const entry = manual.locator("h3#overridable-constant");
  await expect.poll(() => entry.evaluate((heading) => Math.abs(heading.getBoundingClientRect().top))).toBeLessThan(100);
  await editor.command("workbench.action.closePanel");

  await editor.command("workbench.action.closeAllEditors");
  await editor.command("graphwright.openManual");
  await manual.getByText("the ten-minute tutorial").click();
  await manual.locator("h1", { hasText: "Tutorial" }).waitFor();
});
