import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { CodeAction, TextEdit } from "vscode-languageserver";
import type { ActionRef } from "../../../server/protocol";
import type { startServer } from "../../support/server";
import { peakMemoryOf } from "../measure";
import type { Measurement } from "./report";

type Server = Awaited<ReturnType<typeof startServer>>;
export type Action = Pick<ActionRef, "source" | "key">;

/** Writing this to `clear_refs` makes Linux count a process's peak memory from now on. */
const RESET_PEAK = "5";

export const FIRST_FINDINGS = "First diagnostics and all findings";

/**
 * Opens a model as the editor does, and waits for its findings. Each step has the peak of the whole server while it
 * ran, with whatever the earlier ones left in memory.
 */
export async function measureOpening(server: Server, path: string) {
  const { connection, pid } = server;
  const steps = new Map<string, Measurement>();
  async function step<Result>(name: string, work: () => Promise<Result>) {
    writeFileSync(`/proc/${pid}/clear_refs`, RESET_PEAK);
    const start = performance.now();
    const result = await work();
    steps.set(name, { seconds: (performance.now() - start) / 1000, megabytes: peakMemoryOf(pid) });
    return result;
  }

  const { text } = await step("Open as text", () =>
    connection.sendRequest<{ text: string }>("graphwright/openModel", { path }),
  );
  const document = server.open(`graphwright:${pathToFileURL(path).pathname}.view`, text);
  const findings = () => document.request("graphwright/passActions", { uri: document.uri });
  await step(FIRST_FINDINGS, () => Promise.all([document.diagnostics(), findings()]));
  return { document, findings, step, steps };
}

/** Opens a model, types, asks for the edit of each action, applies the last one and saves to `output`. */
export async function measureSession(server: Server, path: string, actions: Map<string, Action>, output: string) {
  const { connection } = server;
  const { document, findings, step, steps } = await measureOpening(server, path);
  const { text } = document;
  // The models of weights have no Add.
  const [call] = (/= Add \(\w+, /.exec(text.slice(text.length >> 1)) ?? /= Mul \(\w+, /.exec(text))!;
  await step("Diagnostics after a keystroke", () => {
    document.replace(call, call.replace(/Add|Mul/, "Sub"));
    return document.diagnostics();
  });
  await step("Findings after those", findings);

  let edits: TextEdit[] = [];
  for (const [title, action] of actions) {
    const data: ActionRef = { ...action, title, uri: document.uri, version: document.version };
    const { edit } = await step(`Edit of ${title}`, () =>
      connection.sendRequest<CodeAction>("codeAction/resolve", { title, data }),
    );
    // An empty edit makes no new version, so there would be no findings to wait for.
    if (edit?.changes?.[document.uri].length) edits = edit.changes[document.uri];
  }
  await step("Applying the last edit, to its findings", async () => {
    if (edits.length > 0) document.edit(edits);
    await Promise.all([document.diagnostics(), findings()]);
  });
  await step("Save", () => connection.sendRequest("graphwright/saveModel", { path: output, text: document.text }));
  await document.close();
  return steps;
}
