import { basename } from "node:path";
import type { CancellationToken, WorkDoneProgressReporter } from "vscode-languageserver/node";
import { isView } from "../ide/document-uri";
import type { Edits, Writes } from "../ide/edits";
import type { ActionRequest } from "../ide/perform";
import type { Outcome } from "../ide/preview";
import { VIEW_SOURCE } from "../ide/view-fixes";
import { required, UserError } from "../ir/errors";
import { counted } from "../ir/wording";
import type { ActionRef, TextEdit } from "../protocol";
import { stepsOf } from "../passes/recipes/recipe";
import { onRequest } from "./handlers";
import type { JobThread } from "./jobs";
import { setMeasurements } from "./measuring";
import type { Workspace } from "./workspace";

/** Runs `work` as a job, with the plans that the document's session has kept for the action. */
export async function runAction<Result extends Outcome>(
  workspace: Workspace,
  action: ActionRef,
  title: string,
  token: CancellationToken | undefined,
  work: (job: JobThread, request: ActionRequest) => Promise<Result>,
  reporter?: WorkDoneProgressReporter,
): Promise<Result> {
  const { actions } = workspace.sessionFor(action);
  const result = await actions.run(action, (request) =>
    workspace.jobs.run(title, token, (job) => work(job, request), reporter),
  );
  if (workspace.openDocuments.some(({ uri }) => uri === action.uri))
    workspace.leases.hold(action.uri, JSON.stringify(result.replay));
  return result;
}

export function editsFor(
  workspace: Workspace,
  action: ActionRef,
  writes: Writes,
  token: CancellationToken | undefined,
  reporter?: WorkDoneProgressReporter,
): Promise<Edits> {
  if (action.source !== VIEW_SOURCE)
    return runAction(
      workspace,
      action,
      action.title,
      token,
      (job, request) => job.call("editsFor", request, writes),
      reporter,
    );
  const { state } = workspace.sessionFor(action);
  return workspace.jobs.run(action.title, token, (job) => job.call("editsForViewFix", state, action));
}

/** For an action that the user has settled on. Its new tensors are stored, or written beside a text file. */
export async function editsToApply(
  workspace: Workspace,
  action: ActionRef,
  token: CancellationToken,
  reporter?: WorkDoneProgressReporter,
): Promise<{ edits: TextEdit[]; notes: readonly string[] }> {
  // Cancelling ends the worker, which would leave half a data file in the user's folder, so that step has no token.
  const first = await editsFor(workspace, action, isView(action.uri) ? "storage" : "nowhere", token, reporter);
  const { edits, notes } = first.edits ? first : await editsFor(workspace, action, "anywhere", undefined, reporter);
  return { edits: required(edits, "the action's edit"), notes };
}

/** The requests that list, preview, verify, apply and record actions. */
export function registerActionRequests(workspace: Workspace): void {
  const { connection, jobs } = workspace;

  onRequest(connection, "graphwright/passActions", ({ uri }) => workspace.session(uri).passActions());

  onRequest(connection, "graphwright/answer", ({ action, answer }) =>
    workspace.sessionFor(action).thread.call("answered", action, answer),
  );

  onRequest(connection, "graphwright/preview", async (action, token, reporter) => {
    const session = workspace.sessionFor(action);
    await session.actions.forgetOutdated(action, () => session.thread.call("runsKey"));
    const { preview, measurements } = await runAction(
      workspace,
      action,
      action.title,
      token,
      (job, request) => job.call("previewOf", request),
      reporter,
    );
    if (measurements && workspace.openDocuments.some(({ uri }) => uri === action.uri))
      await setMeasurements(workspace, action.uri, {
        ...workspace.session(action.uri).state.measurements,
        ...measurements,
      });
    return preview;
  });

  onRequest(
    connection,
    "graphwright/edits",
    async (action, token, reporter) => (await editsToApply(workspace, action, token, reporter)).edits,
  );

  onRequest(connection, "graphwright/drawPlaces", async ({ action, ...wanted }, token) => {
    const { drawn } = await runAction(workspace, action, "Drawing the change", token, (job, request) =>
      job.call("drawPlaces", request, wanted),
    );
    return drawn;
  });

  onRequest(connection, "graphwright/verify", async ({ uri, action, inputs, budget }, token, reporter) => {
    const title = "Running both models";
    if (!action) {
      const { state } = workspace.session(uri);
      return jobs.run(title, token, (job) => job.call("verifyDocument", state, inputs, budget), reporter);
    }
    const { verification } = await runAction(
      workspace,
      action,
      title,
      token,
      (job, request) => job.call("verifyAction", request, inputs),
      reporter,
    );
    return verification;
  });

  onRequest(connection, "graphwright/saveRecipe", async ({ uri, path, action }) => {
    const { actions } = workspace.session(uri);
    const { recipe, hasOtherEdits } = action
      ? { recipe: actions.replayOf(action), hasOtherEdits: false }
      : actions.history;
    if (!recipe) throw new UserError("The model, its samples or the settings have changed since that was planned.");
    if (recipe.length === 0) throw new UserError("No action has been applied to this model since it was opened.");
    await jobs.run("Saving the recipe", undefined, (job) =>
      job.call("writeRecipe", path, recipe, workspace.environment.storage),
    );
    const saved = `Saved ${counted(stepsOf(recipe).length, "pass", "passes")} to ${basename(path)}.`;
    return { notes: [hasOtherEdits ? `${saved} The edits that you typed are not part of it.` : saved] };
  });
}
