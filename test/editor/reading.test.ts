import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { loadModel } from "../../server/formats/load";
import { publishedModel } from "../support/lab";
import { withHeader } from "../support/models";
import { floatValue, writeModel } from "../support/protobuf";
import { placeExample, test } from "./support/fixtures";

const TEXT = `<ir_version: 10, opset_import: ["" : 21]>
g (float[N,2] x) => (float[N,3] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}> {
  hidden = MatMul (x, w)
  y = Relu (hidden)
}
`;

async function openText(editor, folder: string) {
  const path = join(folder, "small.onnxtxt");
  writeFileSync(path, TEXT);
  await editor.open(path);
}

const shownText = async (editor) => (await editor.page.locator(".view-lines").first().innerText()).replace(/\s/g, " ");

test("hints and the status bar follow the `dims` setting", async ({ editor, folder }) => {
  const setDims = (dims: object) =>
    editor.run((vscode, dims) => vscode.workspace.getConfiguration("graphwright").update("dims", dims, true), dims);
  const status = () => editor.page.locator(".statusbar").innerText();
  onTestFinished(() => setDims({}));
  await openText(editor, folder);
  await expect.poll(() => shownText(editor)).toContain("hidden: float[N,3]");
  await expect.poll(status).toContain("2 nodes · 6 params · 24 bytes · 6 MACs × N");

  await setDims({ N: 5 });
  await expect.poll(status).toContain("30 MACs");
  await expect.poll(() => shownText(editor)).toContain("hidden: float[5,3]");
  await editor.reset();
  await expect.poll(status).not.toContain("MACs");
});

test("a value is renamed in a binary model's view, and the model saves", async ({ editor, folder }) => {
  await editor.open(placeExample(folder));
  await editor.moveTo("temperature =");
  await editor.startCommand("editor.action.rename");
  const box = editor.page.locator(".rename-box input");
  await box.fill("soft/max");
  await box.press("Enter");
  await expect.poll(() => editor.text()).toContain('"soft/max" =');
  expect(await editor.text()).not.toMatch(/[ (]temperature[,) ]/);
  expect(await editor.save()).toBe(true);
});

test("in a real export, a name from a log leads to its node, and a typed node is saved", async ({ editor, folder }) => {
  const { keyboard } = editor.page;
  const [path, module] = [join(folder, "minilm.onnx"), "/encoder/layer.3/attention/self"];
  copyFileSync(publishedModel, path);
  await editor.open(path);
  await editor.command("workbench.action.quickOpen", `@${module}/Softmax`);
  await editor.page.locator(".quick-input-list .monaco-list-row.focused", { hasText: `${module}/Softmax` }).waitFor();
  await keyboard.press("Enter");
  await expect.poll(() => shownText(editor)).toContain("= Div (MatMul, Constant_12 {≈5.657})");

  await editor.command("editor.action.insertLineAfter");
  await keyboard.type("probe = Neg (query/A");
  await editor.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "query/Add" }).waitFor();
  await keyboard.press("Tab");
  await expect.poll(() => editor.text()).toContain("probe = Neg (query/Add)\n");
  expect(await editor.save()).toBe(true);
  const probe = loadModel(path).graph.nodes.find(({ opType }) => opType === "Neg")!;
  expect([probe.previous?.name, probe.outputs[0]?.name, probe.inputs[0]?.name]).toEqual([
    `${module}/Softmax`,
    "probe",
    `${module}/query/Add_output_0`,
  ]);
});

test("a node is typed with completion and signature help, and then formatted", async ({ editor, folder }) => {
  const { keyboard } = editor.page;
  await openText(editor, folder);
  await editor.moveTo("Relu");
  await editor.command("editor.action.insertLineAfter");
  await keyboard.type("z=Conca");
  await editor.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "Concat" }).waitFor();
  await keyboard.press("Tab");
  await keyboard.type("0");
  await keyboard.press("Tab");
  await keyboard.type("y,");
  await expect.poll(() => editor.page.locator(".parameter-hints-widget").innerText()).toContain("Concat (inputs…)");
  await keyboard.type("x");
  await editor.command("editor.action.formatDocument");
  await expect.poll(() => editor.text()).toContain("  z = Concat <axis = 0> (y, x)\n");
});

test("a hint's reason is in the hover once, at the start of a name and at its end", async ({ editor, folder }) => {
  const path = join(folder, "defaults.onnxtxt");
  const inputs = "float[2] first = {1, 2}, float[2] second_default = {1, 2}";
  writeFileSync(
    path,
    withHeader(`g (${inputs}) => (float[2] y) <float[2] w = {1, 2}> { y = Sum (first, second_default, w) }`),
  );
  await editor.open(path);
  await expect
    .poll(() => editor.diagnostics())
    .toContainEqual(expect.objectContaining({ code: "overridable-constant", severity: "hint" }));
  for (const snippet of ["second_default", "econd_default", "nd_default", "ault ="]) {
    await editor.page.keyboard.press("Escape");
    const hover = await editor.hover(snippet);
    await expect.poll(() => hover.innerText()).toContain("float[2]");
    expect((await hover.innerText()).match(/overridable-constant/g)).toHaveLength(1);
  }
});

test("a hover's link opens the line of Python that made the node", async ({ editor, folder }) => {
  const source = join(folder, "net.py");
  writeFileSync(source, "import torch\n\ny = torch.relu(x)\n");
  const node = [{ opType: "Relu", input: ["x"], output: ["y"], docString: `${source}(3): forward\n` }];
  const graph = { name: "g", node, input: [floatValue("x", 2)], output: [floatValue("y", 2)] };
  await editor.open(writeModel(join(folder, "traced.onnx"), { graph }));
  const hover = await editor.hover("Relu");
  await hover.locator("a", { hasText: "net.py:3" }).click();
  const place = () =>
    editor.run(({ window: { activeTextEditor: shown } }) => [shown?.document.uri.fsPath, shown?.selection.start.line]);
  await expect.poll(place).toEqual([source, 2]);
});

test("a finding's gain follows its headline, and a link at the end leads to its other place", async ({
  editor,
  folder,
}) => {
  const node = [
    { opType: "Identity", input: ["x"], output: ["a"] },
    { opType: "Identity", input: ["a"], output: ["b"] },
    { opType: "Relu", input: ["b"], output: ["y"] },
  ];
  const graph = { name: "g", node, input: [floatValue("x", 2)], output: [floatValue("y", 2)] };
  await editor.open(writeModel(join(folder, "copies.onnx"), { graph }));
  await expect.poll(() => editor.diagnostics()).toContainEqual(expect.objectContaining({ code: "drop-identity" }));
  const hover = await editor.hover("Identity (x)");
  await expect.poll(() => hover.innerText()).toMatch(/drop-identity\s+Gain: Saves[^]*Also on line/);
  await hover.locator("p", { hasText: "Also on line" }).locator("a").click();
  const line = () =>
    editor.run(({ window: { activeTextEditor: shown } }) => shown?.document.lineAt(shown.selection.start.line).text);
  await expect.poll(line).toContain("Identity (a)");
});
