import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { withHeader } from "../support/models";
import { overflowing } from "../support/lossy-models";
import { initializer, numbers, weight } from "../passes/quantize/support";
import { npy, npzBytes } from "../support/numpy";
import { test } from "./support/fixtures";

const pick = (editor, text: string) =>
  editor.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
const figure = (editor, label: string) =>
  editor.webview.locator(".figure", { hasText: label }).locator(".value").innerText();
const reasons = async (editor) =>
  (await editor.diagnostics())
    .flatMap(({ code, message }) => (code.startsWith("precision-") ? message : []))
    .join("\n");

test("float16 explains what it keeps, and a quick fix after Apply forces a module", async ({ editor, folder }) => {
  writeFileSync(join(folder, "model.onnxtxt"), overflowing());
  await editor.open(join(folder, "model.onnxtxt"));
  await editor.startCommand("graphwright.pass.float16");
  await pick(editor, "Convert to float16 (");
  const { webview } = editor;
  await webview.locator(".overlay .box", { hasText: "float32" }).first().waitFor();
  expect(await webview.locator(".budget").innerText()).toContain("Generated inputs prove less");

  const kept = Number(await figure(editor, "Kept in float32"));
  await webview.locator(".plot").press("End");
  await webview.locator(".plot").press("Enter");
  await expect.poll(async () => Number(await figure(editor, "Kept in float32"))).toBeGreaterThan(kept);
  await editor.apply();
  await expect.poll(() => reasons(editor)).toContain("`Exp` stays float32: it reaches");

  await editor.moveTo("Exp (");
  await editor.chooseAction("editor.action.quickFix", "Force the module wild to float32");
  await webview.getByRole("button", { name: "Stop forcing wild" }).waitFor();
  await editor.apply();
  await expect.poll(() => reasons(editor)).toContain("`Sub` stays float32: it is forced to");
});

test("quantize asks for samples, meets a typed budget, and is verified by it", async ({ editor, folder }) => {
  const model = `g (float[batch,128] x) => (float[batch,128] features)
  <${weight("a", 128, 128, 1)}, ${initializer("c", [128], numbers(128, 2))}, ${weight("b", 128, 128, 3)}> {
    [up] h = MatMul (x, a)
    biased = Add (h, c)
    [down] features = MatMul (biased, b)
  }`;
  writeFileSync(join(folder, "model.onnxtxt"), withHeader(model));
  const x = npy("<f4", "(96, 128)", Float32Array.from(numbers(96 * 128, 4)));
  writeFileSync(join(folder, "batch.npz"), npzBytes({ x }));
  await editor.open(join(folder, "model.onnxtxt"));
  await editor.startCommand("graphwright.pass.quantize");
  await pick(editor, "CPU");
  await pick(editor, "batch.npz");
  const { webview } = editor;
  await expect.poll(() => webview.locator(".budget").innerText()).toContain("on 4 of 12 samples");
  expect((await webview.locator(".layers tbody th > .link").allInnerTexts()).sort()).toEqual([
    "down (MatMul)",
    "up (MatMul)",
  ]);

  const budget = webview.locator(".budget-form input");
  await budget.fill("150");
  await budget.press("Enter");
  await webview.locator(".budget .failure", { hasText: "The budget of 150 dB cannot be met" }).waitFor();
  expect(await webview.locator("vscode-button", { hasText: "Apply" }).getAttribute("disabled")).not.toBeNull();
  await budget.fill("20");
  await budget.press("Enter");
  await webview.locator(".budget .failure").waitFor({ state: "detached" });
  await editor.apply();

  await editor.startCommand("graphwright.verify");
  const verdict = () => webview.locator(".verification h2").innerText();
  await expect.poll(verdict).toContain("Same within the budget of 20 dB");
  await webview.locator(".budget-field input").fill("90");
  await webview.locator(".budget-field input").press("Enter");
  await expect.poll(verdict).toContain("Different");
});
