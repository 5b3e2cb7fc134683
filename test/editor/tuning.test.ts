import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { accept, placeExample, test } from "./support/fixtures";

test("Tune for… asks four questions, and its rows are selected, previewed and saved", async ({ editor, folder }) => {
  for (const name of ["shapes.onnx", "shapes.samples"])
    cpSync(join("media/examples", name), join(folder, name), { recursive: true });
  const { page, webview } = editor;
  const pick = (text: string) => page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
  await editor.open(join(folder, "shapes.onnx"));
  await editor.startCommand("graphwright.tune");
  await pick("tensorrt");
  await pick("Fastest");
  await page.getByPlaceholder("25 dB").fill("35");
  await page.keyboard.press("Enter");
  await pick("shapes.samples");
  const selected = webview.locator('tr[aria-current="true"]');
  await selected.waitFor({ timeout: 100_000 });
  expect(await webview.locator("h1").innerText()).toMatch(/^For TensorRT, choose “Static int8”: [\d.]+ kB in place of/);
  expect(await webview.locator(".budget-form input").first().inputValue()).toBe("35");

  await webview.getByRole("button", { name: /float16$/ }).click();
  await expect.poll(() => selected.innerText()).toContain("float16");
  await webview.locator(".plot").press("Home");
  await webview.locator(".plot").press("Enter");
  await expect.poll(() => selected.innerText()).toContain("Static int8");

  await webview.getByText("Preview and Apply…").click();
  await expect.poll(() => editor.tabs()).toContain("Preview of shapes.onnx");
  await editor.command("workbench.action.closeActiveEditor");
  await webview.getByText("Save as Recipe…").click();
  await accept(editor, "shapes.recipe.json");
  await expect.poll(() => editor.tabs()).toContain("shapes.recipe.json");
  expect(JSON.parse(readFileSync(join(folder, "shapes.recipe.json"), "utf8")).passes.at(-1).plan.scheme).toBe("static");
});

test("Tune for… sets the target only if the user has set none", async ({ editor, folder }) => {
  const { page } = editor;
  const targetAfter = async (picked: string) => {
    await editor.startCommand("graphwright.tune");
    await page.locator(".quick-input-list .label-name", { hasText: picked }).first().click();
    await page.getByPlaceholder("Which model").waitFor();
    await page.keyboard.press("Escape");
    return editor.run(({ workspace }) => workspace.getConfiguration("graphwright").get("target"));
  };
  const unset = () =>
    editor.run(({ workspace }) => workspace.getConfiguration("graphwright").update("target", undefined, true));
  await unset();
  onTestFinished(async () => void (await unset()));
  await editor.open(placeExample(folder));
  expect([await targetAfter("wasm"), await targetAfter("coreml")]).toEqual(["wasm", "wasm"]);
});
