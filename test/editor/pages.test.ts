import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { longWait, unsupportedInTheMiddle } from "../support/page-models";
import { withHeader } from "../support/models";
import { accept, placeExample, python, test } from "./support/fixtures";

const SCALED = withHeader(`g (float[batch,2] x) => (float[batch,2] y) <float k = {2}> {
  s = Mul (x, k)
  y = Relu (s)
}`);

async function openText(editor, folder: string, text: string) {
  writeFileSync(join(folder, "model.onnxtxt"), text);
  await editor.open(join(folder, "model.onnxtxt"));
}

/** Diagnostics that arrive make the editor ask for its actions anew, so this waits for the last of them. */
async function chooseAction(editor, command: string, text: string) {
  await expect.poll(async () => JSON.stringify(await editor.diagnostics())).toContain("partition-summary");
  await editor.chooseAction(command, text);
}

const cursorLine = (editor) =>
  editor.run(({ window }) => {
    const [{ document, selection }] = window.visibleTextEditors;
    return document.lineAt(selection.active.line).text;
  });

const press = (editor, name: string) => editor.webview.getByText(name, { exact: true }).click();

/** `null` takes the setting out. */
const setSetting = (editor, name: string, value: string | null) =>
  editor.run(
    ({ workspace }, name, value) => workspace.getConfiguration("graphwright").update(name, value ?? undefined, true),
    name,
    value,
  );

async function pick(editor, text: string) {
  await editor.page.locator(".quick-input-widget").waitFor();
  await editor.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
}

test("the default pipeline comes first, and Verify can be cancelled and run again", async ({ editor, folder }) => {
  await editor.open(placeExample(folder));
  await editor.startCommand("graphwright.optimize");
  const first = editor.page.locator(".quick-input-list .monaco-list-row").first();
  await expect.poll(() => first.innerText()).toContain("Optimize with");
  await first.click();

  await press(editor, "Verify");
  await press(editor, "Cancel");
  expect(await editor.webview.locator(".verification.unchecked").innerText()).toMatch(/Could not check[^]*Cancelled/);
  await editor.webview.locator(".verification:visible").evaluate((section) => {
    const record = () => (section.dataset.seen += section.textContent);
    new section.ownerDocument.defaultView.MutationObserver(record).observe(section, { childList: true, subtree: true });
  });
  await press(editor, "Verify");
  expect(await editor.webview.locator(".verification.same h2").innerText()).toMatch(/✓\s*Same/);
  expect(await editor.webview.locator(".verification:visible").getAttribute("data-seen")).toContain(
    "Running the original",
  );
});

test("an edit is verified against the saved file, also on the user's inputs", async ({ editor, folder }) => {
  const inputs = join(folder, "zeros.npz");
  python("import numpy; numpy.savez(sys.argv[1], x=numpy.zeros((1, 2), 'f'))", inputs);
  await openText(editor, folder, SCALED);
  await editor.replace("{2}", "{3}");
  await editor.startCommand("graphwright.verify");
  expect(await editor.webview.locator(".verification.different").innerText()).toMatch(/✕\s*Different[^]*diverge is s/);

  await press(editor, "Verify on .npz…");
  await pick(editor, "zeros.npz");
  await editor.webview.locator(".verification.same").waitFor();
});

test("Compare values in a preview runs on the chosen samples, and leaves hints", async ({ editor, folder }) => {
  python("import numpy; numpy.savez(sys.argv[1], x=numpy.ones((1, 2), 'i'))", join(folder, "ones.npz"));
  await openText(editor, folder, SCALED.replace("y = Relu (s)", "t = Identity (s)\n  y = Relu (t)"));
  await editor.startCommand("graphwright.pickSamples");
  await editor.page.locator(".quick-input-list").getByText("ones.npz").click();
  await editor.page.locator(".statusbar").getByText("ones.npz").waitFor();
  await editor.preview("simplify");
  await press(editor, "Compare values");
  expect(await editor.webview.locator(".verification.values").innerText()).toMatch(
    /identical[^]*\(native\): ones\.npz/,
  );
  await editor.page.locator(".view-line", { hasText: "identical" }).first().waitFor();
});

test("a dimension is fixed at the size that the user types", async ({ editor, folder }) => {
  await openText(editor, folder, SCALED);
  await editor.moveTo("batch");
  await chooseAction(editor, "editor.action.refactor", "at another size");
  const input = editor.page.locator(".quick-input-widget input:visible");
  await input.fill("many");
  await editor.page.getByText("Give a whole number").first().waitFor();
  await input.fill("8");
  await input.press("Enter");
  await editor.webview.locator(".before .box", { hasText: "float[batch,2]" }).first().waitFor();
  await press(editor, "Next");
  await editor.webview.locator(".objection", { hasText: "whole or not at all" }).waitFor();
  await editor.webview.locator("vscode-button[disabled]", { hasText: "Leave out" }).waitFor();
  await editor.apply();
  expect(await editor.text()).toContain("float[8,2] x");
});

test("an applied action is saved as a recipe, which has completion and is previewed on the original", async ({
  editor,
  folder,
}) => {
  await openText(editor, folder, SCALED);
  await editor.startCommand("graphwright.optimize");
  await pick(editor, "another opset");
  const input = editor.page.locator(".quick-input-widget input:visible");
  await editor.page.getByText("The opset to move the model to").first().waitFor();
  await input.fill("14");
  await input.press("Enter");
  await editor.webview.locator("h1", { hasText: "opset 14" }).waitFor();
  await editor.apply();
  await editor.startCommand("graphwright.saveRecipe");
  await accept(editor, "model.recipe.json");
  await expect.poll(async () => (await editor.document())?.path).toContain("model.recipe.json");
  expect(JSON.parse(await editor.text()).passes).toMatchObject([{ pass: "opset", options: { opset: 14 } }]);

  const completionsAt = (snippet: string) =>
    editor.run(async ({ commands, window }, snippet) => {
      const { document } = window.activeTextEditor;
      const position = document.positionAt(document.getText().indexOf(snippet) + snippet.length);
      const { items } = await commands.executeCommand("vscode.executeCompletionItemProvider", document.uri, position);
      return items.map(({ label }) => label.label ?? label);
    }, snippet);
  await expect.poll(() => completionsAt('"options": {')).toEqual(["keep", "skip"]);
  await editor.replace('"passes": [', '"passes": [{ "pass": "" },');
  await expect.poll(() => completionsAt('"pass": "')).toContain('"fuse-constants"');
  await editor.reset();

  await editor.open(join(folder, "model.onnxtxt"));
  await editor.startCommand("graphwright.applyRecipe");
  await pick(editor, "model.recipe.json");
  await editor.webview.locator("h1", { hasText: "model.recipe.json" }).waitFor();
  await editor.apply();
  expect(await editor.text()).toContain('"" : 14');
});

test("the selection is extracted, and opens", async ({ editor, folder }) => {
  await openText(editor, folder, SCALED);
  await editor.moveTo("s = Mul");
  await editor.command("cursorEndSelect");
  await chooseAction(editor, "editor.action.refactor", "Extract 1 node");
  await accept(editor, "model.part.onnx");
  await expect.poll(async () => (await editor.document())?.path).toContain("part.onnx");
  expect(await editor.text()).toMatch(/^(?![^]*Relu)[^]*Mul/);
});

test("a blocker's button previews its fix", async ({ editor, folder }) => {
  onTestFinished(() => setSetting(editor, "target", null));
  await setSetting(editor, "target", "qnn");
  await openText(editor, folder, SCALED);
  await editor.startCommand("graphwright.showAcceleratorSummary");
  await press(editor, "Fix the sizes at batch = 1");
  await expect.poll(() => editor.tabs()).toContain("Preview of model.onnxtxt");
});

test("a target is picked, summarized, previewed and exported", async ({ editor, folder }) => {
  onTestFinished(() => setSetting(editor, "target", null));
  await openText(editor, folder, unsupportedInTheMiddle);
  const item = editor.page.locator("[id='graphwright.graphwright.graphwright.target']");
  await expect.poll(() => item.innerText()).toContain("tensorrt");
  await item.click();
  await pick(editor, "nnapi");
  await expect.poll(() => item.innerText()).toContain("nnapi");

  await editor.startCommand("graphwright.showAcceleratorSummary");
  await editor.webview.locator("h1", { hasText: "NNAPI" }).waitFor();
  await editor.webview.locator(".entries dd", { hasText: "There is no NNAPI provider for Python." }).waitFor();
  await editor.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await editor.webview.getByText("Copy", { exact: true }).click();
  await expect.poll(() => editor.run(({ env }) => env.clipboard.readText())).toContain('["nnapi", "cpu"]');
  await press(editor, "webgpu");
  await editor.webview.locator("h1", { hasText: "WebGPU" }).waitFor();
  expect(await item.innerText()).toContain("webgpu");
  await editor.webview.locator(".ranking .link", { hasText: "odd" }).click();
  await expect.poll(() => cursorLine(editor)).toContain("odd = ");
  await editor.command("workbench.action.closeActiveEditor");

  await editor.preview("partition");
  expect(await editor.webview.locator(".before .box.problem").textContent()).toContain("CPU:");
  expect(await editor.webview.locator(".after .box.accented.added").count()).toBe(2);

  // With no target, the export asks for one. It takes a folder that exists and is empty.
  await setSetting(editor, "target", "none");
  mkdirSync(join(folder, "model.parts"));
  await editor.startCommand("graphwright.exportPartitions");
  await editor.page.getByPlaceholder("Choose the accelerator").fill("webgpu");
  await editor.page.locator(".quick-input-list .monaco-list-row.focused", { hasText: "webgpu" }).waitFor();
  await editor.page.keyboard.press("Enter");
  await editor.page.getByText("A new or empty folder").first().waitFor();
  await editor.page.keyboard.press("Enter");
  await expect.poll(() => editor.tabs()).toContain("manifest.json");
  const { parts, target } = JSON.parse(readFileSync(join(folder, "model.parts/manifest.json"), "utf8"));
  expect(parts.map(({ file }) => existsSync(join(folder, "model.parts", file)))).toEqual([true, true, true]);
  expect(target.name).toBe("webgpu");
});

test("a source action is previewed first, with its pass's notes", async ({ editor, folder }) => {
  await openText(editor, folder, unsupportedInTheMiddle);
  await chooseAction(editor, "editor.action.sourceAction", "Partition for");
  await editor.webview.locator(".notes", { hasText: "in 2 partitions" }).waitFor();
  expect(await editor.run(({ workspace }) => workspace.textDocuments.some(({ isDirty }) => isDirty))).toBe(false);
  await editor.apply();
  expect(await editor.text()).toContain("partition_2");
});

test("a function's lens lists its calls, and previews its clones", async ({ editor, folder }) => {
  copyFileSync("test/cases/functions/constant_attribute.onnxtxt", join(folder, "model.onnxtxt"));
  await editor.open(join(folder, "model.onnxtxt"));
  const lens = (text: string) => editor.page.locator(".codelens-decoration a", { hasText: text }).first();
  await lens("calls").click();
  await editor.page.locator(".peekview-widget").waitFor();
  await editor.command("closeReferenceSearch");
  await lens("Specialize").click();
  await editor.webview.locator(".excerpt h3", { hasText: "of its clone" }).first().waitFor();
  await editor.apply();
  await editor.command("cursorBottom");
  await editor.page.locator(".codelens-decoration", { hasText: "Clone of" }).first().waitFor();
});

test("the memory chart reveals a step's node, and the curve picks the plan", async ({ editor, folder }) => {
  onTestFinished(() => setSetting(editor, "budget", null));
  await openText(editor, folder, longWait(16));
  await editor.preview("recompute");
  await editor.webview.locator(".after .box", { hasText: "duplicate" }).first().waitFor();

  const steps = editor.webview.locator(".chart.steps .plot");
  for (const key of ["Home", "ArrowRight", "Enter"]) await steps.press(key);
  await expect.poll(() => cursorLine(editor)).toContain("a2 = ");

  // Apply, pressed before the chosen plan has come, must not apply the one that it replaces.
  await editor.webview.locator("body").evaluate((body) => {
    const plot = body.querySelector(".chart.curve .plot");
    for (const key of ["Home", "Enter"]) plot.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    [...body.querySelectorAll("vscode-button")].find(({ textContent }) => textContent === "Apply").click();
  });
  await editor.webview.locator(".notes", { hasText: "Nothing is recomputed" }).waitFor();
  expect(await editor.webview.locator(".banner:visible").count()).toBe(0);

  await setSetting(editor, "budget", "48MB");
  await press(editor, "Refresh");
  await editor.webview.locator(".after .box", { hasText: "duplicate" }).first().waitFor();

  await editor.webview.locator("vscode-button:not([disabled])", { hasText: "Apply" }).evaluate((apply) => {
    apply.click();
    apply.click();
  });
  await expect.poll(() => editor.text()).toContain("gw_recompute_");
  expect(await editor.page.locator(".notifications-toasts .codicon-error").count()).toBe(0);
});
