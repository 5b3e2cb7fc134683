import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import type { Preview, TuningReport } from "../../server/protocol";
import { scratchFolder } from "../support/files";
import { startServer } from "../support/server";
import { perceptron } from "../support/tunable";

test("a tuned row is previewed, saved and applied from its plans, and is planned again once they are gone", async () => {
  const server = await startServer({ preview: true });
  onTestFinished(() => server.stop());
  const document = server.open("untitled:tuning", perceptron());
  const { uri, text: original } = document;
  const request = <Result>(name: string, params: object) =>
    server.connection.sendRequest<Result>(`graphwright/${name}`, { ...params, workDoneToken: "tuning" });
  const progress: string[] = [];
  server.connection.onUnhandledProgress(({ value }) => progress.push(value.message));

  const report = await request<TuningReport>("tune", { uri, goal: { target: "coreml", prefer: "size" } });
  expect(report.table.rows.map(({ id }) => id)).toEqual(["original", "fitted", "float16"]);
  expect([report.recommended, report.charts.map(({ title }) => title)]).toEqual(["float16", ["Accuracy"]]);
  const [, fitted, half] = report.candidates.map(({ action }) => action!);
  expect(progress.splice(0).join()).toContain("float16: measuring candidate 1");

  expect((await request<Preview>("preview", fitted)).gain).toContain("1 node");
  const preview = await request<Preview>("preview", half);
  expect(preview.gain).toContain(report.table.rows[2].cells.at(-1)!.value);
  const path = scratchFolder()("tuned.recipe.json");
  await request("saveRecipe", { uri, path, action: half });
  expect(JSON.parse(readFileSync(path, "utf8")).passes.at(-1)).toMatchObject({ pass: "float16", plan: {} });
  document.edit(await request("edits", half));
  expect(document.text).toMatch(/float16\[128,128\]/);
  expect(document.text).not.toContain("Identity");
  expect(progress.splice(0).join()).not.toContain("Measuring");

  document.replace(document.text, original);
  const later = { ...half, version: document.version };
  await expect(request("saveRecipe", { uri, path, action: later })).rejects.toThrow("have changed");
  expect((await request<Preview>("preview", later)).budget!.miss).toBeUndefined();
  expect(progress.join()).toContain("Measuring");
  await expect(request("tune", { uri, goal: { target: "cpu", prefer: "size", minSqnr: "much" } })).rejects.toThrow(
    "Give a number",
  );
});
