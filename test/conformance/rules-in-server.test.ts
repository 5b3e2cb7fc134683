import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { CodeAction, CompletionList, Diagnostic, DocumentSymbol, TextEdit } from "vscode-languageserver/node";
import { MAKE_RULE_COMMAND, type Preview } from "../../server/protocol";
import { header, pair, rulesFile, SWISH, swishModel } from "../passes/rules/support";
import { startServer } from "../support/server";

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => void (server = await startServer({ preview: true })));
afterAll(() => server.stop());

function open(uri: string, text: string) {
  const document = server.open(uri, text);
  onTestFinished(() => document.close());
  return document;
}

const has = (code: string) => (diagnostics: Diagnostic[]) => diagnostics.some((each) => each.code === code);

test("a rule that is made from a selection is offered and previewed, and the model follows the file", async () => {
  const document = open("untitled:model", swishModel);
  const range = { start: document.positionOf("gate ="), end: document.positionOf("y = Neg") };
  const actions = await document.request<CodeAction[]>("textDocument/codeAction", {
    range,
    context: { diagnostics: [] },
  });
  const [selection] = actions.find(({ command }) => command?.command === MAKE_RULE_COMMAND).command.arguments;
  const { text } = await server.connection.sendRequest<{ text: string }>("graphwright/makeRule", {
    ...selection,
    existing: "",
  });
  const path = rulesFile(text);
  const settings = { graphwright: { rules: [path], target: "none" } };
  await server.connection.sendNotification("workspace/didChangeConfiguration", { settings });
  await document.diagnostics(has("rule-applies"));

  writeFileSync(
    path,
    header() + pair("(float16[] x) => (y) { y = Neg (x) }", "(x) => (y) { y = com.acme.Neg (x) }", "half") + SWISH,
  );
  await document.diagnostics(has("rule-type-differs"));
  expect(await document.hover("Neg")).toContain("does not apply");
  const offer = (await document.actions("Mul", ["quickfix"])).find(
    ({ title }) => title === "Preview: Apply the rule `r`",
  );
  const { comparison, edits } = await server.connection.sendRequest<Preview>(
    "graphwright/preview",
    offer.command.arguments[0],
  );
  expect(comparison.notes.join()).toContain("could not be checked by running");
  document.edit(edits);
  expect(document.text).toContain("act = com.acme.Swish (x)");

  writeFileSync(path, "<rules_version: 9>");
  const [failure] = await document.diagnostics(has("pass-could-not-run"));
  expect(failure.message).toContain("house.onnxrules:1:17: This Graphwright reads rules of version 1.");
});

test("a rules file has its own errors, fixes and completions, and none of a model's actions", async () => {
  const text = header() + SWISH;
  const document = open(pathToFileURL(rulesFile(text, "House.ONNXRULES")).href, text);
  expect(await document.diagnostics()).toEqual([]);
  expect([await document.actions("Sigmoid"), await document.request("textDocument/codeLens")]).toEqual([[], []]);
  expect(await document.hover("Sigmoid")).toContain("onnx.ai");
  expect((await document.request<DocumentSymbol[]>("textDocument/documentSymbol")).map(({ name }) => name)).toEqual(
    expect.arrayContaining(["pattern.r", "replacement.r"]),
  );
  const labelsAt = async (needle: string) =>
    (
      await document.request<CompletionList>("textDocument/completion", { position: document.positionOf(needle) })
    ).items.map(({ label }) => label);
  expect(await labelsAt('domain: "replacement"')).toContain("min_sqnr");
  expect((await labelsAt("Sigmoid")).filter((label) => /^(Relu|replacement.*)$/.test(label))).toEqual(["Relu"]);
  document.edit(
    await document.request<TextEdit[]>("textDocument/formatting", { options: { tabSize: 2, insertSpaces: true } }),
  );
  expect(document.text.replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));

  document.replace("Sigmoid", "Sigmod");
  expect((await document.diagnostics(has("unknown-operator")))[0].severity).toBe(1);
  await document.apply((await document.actions("Sigmod", ["quickfix"]))[0]);
  document.replace('"replacement"', '"replacment"');
  const [fault] = await document.diagnostics(has("invalid-rule"));
  expect([document.textAt(fault.range), document.text.includes("Sigmoid")]).toEqual(["r", true]);
});
