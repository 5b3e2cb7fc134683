import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "./support/fixtures";

test("a model in JSON is recognized, drawn, and edited as ONNX text; other JSON is left alone", async ({
  editor,
  folder,
}) => {
  const [config, model] = [join(folder, "config.json"), join(folder, "model.json")];
  writeFileSync(config, '{ "model_type": "bert", "graph": {} }');
  copyFileSync("test/formats/samples/model.json", model);
  const active = () =>
    editor.run(({ window, languages }) => {
      const { document } = window.activeTextEditor;
      return [document.languageId, ...languages.getDiagnostics(document.uri).map(({ code }) => code.value)].join(" ");
    });

  await editor.open(config);
  await editor.open(model);
  await expect.poll(active).toMatch(/^onnx-json .*drop-identity/);
  const languagesOfConfig = await editor.run(({ workspace }) =>
    workspace.textDocuments
      .filter(({ fileName }) => fileName.endsWith("config.json"))
      .map(({ languageId }) => languageId),
  );
  expect(languagesOfConfig).toEqual(["json"]);

  await editor.command("graphwright.showGraph");
  await editor.webview.locator(".box", { hasText: "LeakyRelu" }).waitFor();

  await editor.command("workbench.action.focusFirstEditorGroup");
  await editor.command("graphwright.openAsText");
  await expect.poll(active).toMatch(/^onnx .*drop-identity/);
  await editor.replace("Add", "Mul");
  await editor.save();
  await expect.poll(() => JSON.parse(readFileSync(model, "utf8")).graph.node[0].op_type).toBe("Mul");
});
