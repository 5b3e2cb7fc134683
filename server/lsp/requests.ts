import type { Notifications } from "../protocol";
import { registerActionRequests } from "./action-requests";
import { onRequest } from "./handlers";
import { registerFileRequests } from "./file-requests";
import { measure, setMeasurements } from "./measuring";
import { registerPairRequests } from "./pair-requests";
import { registerSampleRequests } from "./sample-requests";
import { registerTuningRequests } from "./tuning-requests";
import { registerValueRequests } from "./value-requests";
import type { Workspace } from "./workspace";

/** Graphwright's own requests, which `server/protocol` describes. */
export function registerRequests(workspace: Workspace): void {
  const { connection, jobs } = workspace;
  registerFileRequests(workspace);
  registerActionRequests(workspace);
  registerTuningRequests(workspace);
  registerValueRequests(workspace);
  registerSampleRequests(workspace);
  registerPairRequests(workspace);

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

  onRequest(connection, "graphwright/profile", async ({ uri }, token, reporter) => {
    const { report } = await measure(
      workspace,
      uri,
      "Profiling",
      token,
      (job, state) => job.call("profileDocument", state),
      reporter,
    );
    return report;
  });

  onRequest(connection, "graphwright/saveTrace", async ({ uri, path }) => {
    const { state } = workspace.session(uri);
    await jobs.run("Saving the trace", undefined, (job) => job.call("saveTrace", state, path));
    return null;
  });

  onRequest(connection, "graphwright/clearMeasurements", async ({ uri }) => {
    await setMeasurements(workspace, uri, {});
    return null;
  });

  connection.onNotification("graphwright/targetChanged" satisfies keyof Notifications, () => workspace.refreshAll());
  connection.onNotification("graphwright/trustGranted" satisfies keyof Notifications, () => {
    workspace.setEnvironment({ trusted: true });
  });
}
