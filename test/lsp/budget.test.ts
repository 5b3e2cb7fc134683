import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import type { CodeAction, Diagnostic } from "vscode-languageserver/node";
import type { ActionRef, Preview, Verification } from "../../server/protocol";
import { scratchFolder } from "../support/files";
import { overflowing } from "../support/lossy-models";
import { startServer } from "../support/server";

const reasonsIn = (diagnostics: Diagnostic[]) =>
  diagnostics.filter(({ code }) => String(code).startsWith("precision-")).map(({ code, message }) => [code, message]);
const actionOf = ({ command }: CodeAction): ActionRef => command!.arguments![0];

test("a pass with a budget explains itself through a click in its chart, Apply, a quick fix and undo", async () => {
  const server = await startServer({ preview: true, trusted: true });
  onTestFinished(() => server.stop());
  const document = server.open("untitled:budget", overflowing());
  const { uri, text: original } = document;
  const request = <Result>(name: string, params: object) =>
    server.connection.sendRequest<Result>(`graphwright/${name}`, params);
  const progress: string[] = [];
  server.connection.onUnhandledProgress(({ value }) => progress.push(value.message));
  const preview = (action: ActionRef) => request<Preview>("preview", { ...action, workDoneToken: "budget" });
  const reasons = async (wanted: string) =>
    reasonsIn(await document.diagnostics((all) => reasonsIn(all).join().includes(wanted)));

  const action = (await request<ActionRef[]>("passActions", { uri })).find(({ source }) => source === "float16")!;
  const first = await preview(action);
  expect(first.gain).toMatch(/^From 2\.05 kB to 1\.\d+ kB, with \d\d\.\d dB$/);
  expect(first.budget!.notes[0]).toContain("Generated inputs prove less");
  expect(first.budget!.table.rows[0].heading).toBe("/wild/Exp");
  expect(first.budget!.overlay.scene.legend.map(({ label }) => label)).toEqual(["float16", "float32"]);
  const overflow = ["precision-for-range", expect.stringMatching(/^`Exp` stays float32: it reaches .*65,504/)];
  expect(await reasons("`Exp`")).toContainEqual(overflow);

  // A point of the chart is applied as it was measured.
  expect(progress.splice(0).join()).toContain("Measuring candidate 1");
  const point = first.charts[0].series[0].points.at(-1)!;
  const picked = await preview(point.action!);
  expect(progress.join()).not.toContain("Measuring");
  expect(point.label).toContain(picked.budget!.figures[1].value);

  document.edit(await request("edits", point.action!));
  expect(await reasons("`Exp`")).toContainEqual(overflow);
  expect((await reasons("`Exp`")).map(([code]) => code)).toContain("precision-for-budget");

  // The quick fix starts from the text before Apply, and the recipe has it in the place of the first run.
  const fixes = await document.actions("Exp (", ["quickfix"]);
  const fix = (title: string) => actionOf(fixes.find((each) => each.title === title)!);
  const broken = await preview(fix("Force this Exp to float16"));
  expect([broken.edits, broken.budget!.miss]).toEqual([[], expect.stringContaining("cannot be met")]);
  await expect(request("edits", fix("Force this Exp to float16"))).rejects.toThrow("The action was not applied.");
  const forced = fix("Force the module wild to float32");
  expect((await request<Verification>("verify", { uri, action: forced })).report).toMatch(/^Same within .* 30 dB/);
  document.edit(await request("edits", forced));
  expect(await reasons("forced")).toContainEqual(["precision-forced", "`Sub` stays float32: it is forced to."]);
  const path = scratchFolder()("half.recipe.json");
  await request("saveRecipe", { uri, path });
  expect(JSON.parse(readFileSync(path, "utf8")).passes).toMatchObject([{ options: { highPrecision: ["wild"] } }]);

  document.replace(document.text, original);
  expect(await document.hover("Tanh (")).toContain("the model would have");
});
