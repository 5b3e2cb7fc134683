import { basename } from "node:path";
import type { Notifications } from "../messages";
import { onRequest } from "./handlers";
import type { JobThread } from "./jobs";
import type { Workspace } from "./workspace";

/** Graphwright's own requests, which `server/messages` describes. */
export function registerRequests(workspace: Workspace): void {
  const { connection, jobs } = workspace;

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

  onRequest(connection, "graphwright/openModel", async ({ path }, token) => {
    await lastSave;
    const text = await jobs.run(`Opening ${basename(path)}`, token, (job) =>
      job.call("openModel", path, workspace.environment),
    );
    return { text };
  });

  onRequest(connection, "graphwright/saveModel", ({ path, text }) =>
    save(path, (job) => job.call("saveModel", text, path, workspace.environment.storage)),
  );

  onRequest(connection, "graphwright/keepSpare", async ({ path }, token) => {
    const { storage } = workspace.environment;
    await jobs.run(`Keeping a spare of ${basename(path)}`, token, (job) => job.call("keepSpare", path, storage));
    return null;
  });

  onRequest(connection, "graphwright/preview", (action, token) => {
    const { state } = workspace.sessionFor(action);
    return jobs.run(action.title, token, (job) => job.call("previewOf", state, action));
  });

  onRequest(connection, "graphwright/drawPlaces", (wanted, token) => {
    const { state } = workspace.sessionFor(wanted.action);
    return jobs.run("Drawing the change", token, (job) => job.call("drawPlaces", state, wanted));
  });

  onRequest(connection, "graphwright/verify", ({ uri, action, inputs }, token) => {
    const { state } = action ? workspace.sessionFor(action) : workspace.session(uri);
    return jobs.run("Running both models", token, (job) => job.call("verifyDocument", state, action, inputs));
  });

  onRequest(connection, "graphwright/extract", ({ path, range, ...document }) => {
    const { state } = workspace.sessionFor(document);
    return save(path, (job) => job.call("extractSelection", state, range, path));
  });

  onRequest(connection, "graphwright/passActions", ({ uri }) => workspace.session(uri).passActions());

  onRequest(connection, "graphwright/targets", (_, token) =>
    jobs.run("Listing the targets", token, (job) => job.call("builtInTargets")),
  );

  onRequest(connection, "graphwright/acceleratorSummary", ({ uri, target }, token) => {
    const { state } = workspace.session(uri);
    return jobs.run("Judging the model", token, (job) => job.call("acceleratorReport", state, target));
  });

  onRequest(connection, "graphwright/exportParts", ({ uri, folder }) => {
    const { state } = workspace.session(uri);
    return jobs.run("Exporting the partitions", undefined, (job) => job.call("exportDocumentParts", state, folder));
  });

  connection.onNotification("graphwright/targetChanged" satisfies keyof Notifications, () => workspace.refreshAll());
  connection.onNotification("graphwright/trustGranted" satisfies keyof Notifications, () => {
    workspace.setEnvironment({ trusted: true });
  });
}
