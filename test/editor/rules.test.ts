import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { swishModel } from "../passes/rules/support";
import { accept, test } from "./support/fixtures";

test("a rule is made from the selection, edited, and applied to the model", async ({ editor, folder }) => {
  onTestFinished(() =>
    editor.run(({ workspace }) => workspace.getConfiguration("graphwright").update("rules", undefined, false)),
  );
  const model = join(folder, "model.onnxtxt");
  writeFileSync(model, swishModel);
  await editor.open(model);
  await editor.moveTo("gate =");
  for (const move of ["cursorDownSelect", "cursorEndSelect"]) await editor.command(move);
  await editor.startCommand("graphwright.makeRule");
  await accept(editor, "model.onnxrules");
  await editor.notifications.getByText("Added model.onnxrules").waitFor();
  expect(await editor.document()).toMatchObject({ languageId: "onnx-rules", isDirty: false });
  expect(await editor.run(({ window: { activeTextEditor: it } }) => it.document.getText(it.selection))).toBe(
    "custom.FusedSigmoidMul",
  );

  await editor.replace("custom.FusedSigmoidMul", "acme.Swish");
  await expect.poll(async () => JSON.stringify(await editor.diagnostics())).toContain("does not import");
  await editor.replace('"custom"', '"acme"');
  expect(await editor.save()).toBe(true);

  await editor.command("workbench.action.focusFirstEditorGroup");
  await expect.poll(async () => JSON.stringify(await editor.diagnostics())).toContain("rule-applies");
  await editor.preview("rules");
  await editor.apply();
  expect(await editor.save()).toBe(true);
  expect(readFileSync(model, "utf8")).toContain("act = acme.Swish (x)");
});
