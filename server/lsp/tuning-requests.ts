import { onRequest } from "./handlers";
import type { Workspace } from "./workspace";

export function registerTuningRequests(workspace: Workspace): void {
  const { connection, jobs } = workspace;

  onRequest(connection, "graphwright/sizesToFix", ({ uri, target }, token) => {
    const { state } = workspace.session(uri);
    return jobs.run("Judging the model", token, (job) => job.call("sizesForFit", state, target));
  });

  onRequest(connection, "graphwright/tune", async ({ uri, goal }, token, reporter) => {
    const { state, actions } = workspace.session(uri);
    const keep = actions.keeper();
    const { report, outcomes } = await jobs.run(
      "Tuning",
      token,
      (job) => job.call("tuneDocument", state, goal),
      reporter,
    );
    for (const [action, outcome] of outcomes) keep(action, outcome);
    if (workspace.openDocuments.some((each) => each.uri === uri)) workspace.leases.hold(uri, JSON.stringify(outcomes));
    return report;
  });
}
