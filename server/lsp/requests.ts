import { basename } from "node:path";
import type { CancellationToken } from "vscode-languageserver/node";
import type { Notifications, Requests } from "../messages";
import type { JobThread } from "./jobs";
import { handled, type Workspace } from "./workspace";

/** Graphwright's own requests, which `server/messages` describes. */
export function registerRequests(workspace: Workspace): void {
  const { connection, jobs } = workspace;
  const on = <Name extends keyof Requests>(
    name: Name,
    handler: (params: Requests[Name]["params"], token: CancellationToken) => Promise<Requests[Name]["result"]>,
  ): unknown => connection.onRequest(name, handled(handler));

  // Saves take turns, because models in one folder may share data files. Nothing is opened halfway through one.
  let lastSave: Promise<unknown> = Promise.resolve();
  const save = async (
    path: string,
    work: (job: JobThread) => Promise<readonly string[]>,
  ): Promise<{ notes: readonly string[] }> => {
    const saving = lastSave.then(() => jobs.run(`Saving ${basename(path)}`, undefined, work));
    lastSave = saving.catch(() => undefined);
    const notes = await saving;
    workspace.refreshAll();
    return { notes };
  };

  on("graphwright/openModel", async ({ path }, token) => {
    await lastSave;
    const text = await jobs.run(`Opening ${basename(path)}`, token, (job) =>
      job.call("openModel", path, workspace.environment),
    );
    return { text };
  });

  on("graphwright/saveModel", ({ path, text }) =>
    save(path, (job) => job.call("saveModel", text, path, workspace.environment.storage)),
  );

  on("graphwright/keepSpare", async ({ path }, token) => {
    const { storage } = workspace.environment;
    await jobs.run(`Keeping a spare of ${basename(path)}`, token, (job) => job.call("keepSpare", path, storage));
    return null;
  });

  on("graphwright/preview", (action, token) => {
    const { state } = workspace.sessionFor(action);
    return jobs.run(action.title, token, (job) => job.call("previewOf", state, action));
  });

  on("graphwright/drawPlaces", (wanted, token) => {
    const { state } = workspace.sessionFor(wanted.action);
    return jobs.run("Drawing the change", token, (job) => job.call("drawPlaces", state, wanted));
  });

  on("graphwright/verify", ({ uri, action, inputs }, token) => {
    const { state } = action ? workspace.sessionFor(action) : workspace.session(uri);
    return jobs.run("Running both models", token, (job) => job.call("verifyDocument", state, action, inputs));
  });

  on("graphwright/extract", ({ path, range, ...document }) => {
    const { state } = workspace.sessionFor(document);
    return save(path, (job) => job.call("extractSelection", state, range, path));
  });

  on("graphwright/passActions", ({ uri }) => workspace.session(uri).passActions());

  on("graphwright/targets", (_, token) => jobs.run("Listing the targets", token, (job) => job.call("builtInTargets")));

  on("graphwright/acceleratorSummary", ({ uri, target }, token) => {
    const { state } = workspace.session(uri);
    return jobs.run("Judging the model", token, (job) => job.call("acceleratorReport", state, target));
  });

  on("graphwright/exportParts", ({ uri, folder }) => {
    const { state } = workspace.session(uri);
    return jobs.run("Exporting the partitions", undefined, (job) => job.call("exportDocumentParts", state, folder));
  });

  connection.onNotification("graphwright/targetChanged" satisfies keyof Notifications, () => workspace.refreshAll());
  connection.onNotification("graphwright/trustGranted" satisfies keyof Notifications, () => {
    workspace.setEnvironment({ trusted: true });
  });
}
