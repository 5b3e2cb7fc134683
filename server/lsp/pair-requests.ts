import { basename } from "node:path";
import type { CancellationToken, WorkDoneProgressReporter } from "vscode-languageserver/node";
import { modelPathOf } from "../ide/document-uri";
import type { PairResult, PairSource } from "../ide/model-pair";
import type { DocumentState } from "../ide/snapshot";
import type { ValueSubjects } from "../ide/value-errors";
import { required } from "../ir/errors";
import { quoted } from "../ir/wording";
import type { ComparedFile, ModelPair } from "../protocol";
import { runAction } from "./action-requests";
import { comparedSource, graphThreadOf } from "./graph-requests";
import { onRequest } from "./handlers";
import type { JobThread } from "./jobs";
import { setMeasurements } from "./measuring";
import type { Workspace } from "./workspace";

/** The requests that run the two models of a preview or a comparison. */
export function registerPairRequests(workspace: Workspace): void {
  const onPair =
    <Result>(title: string, work: (job: JobThread, source: PairSource) => Promise<PairResult<Result>>) =>
    async (pair: ModelPair, token: CancellationToken, reporter?: WorkDoneProgressReporter): Promise<Result> => {
      if ("action" in pair) {
        const done = await runAction(
          workspace,
          pair.action,
          title,
          token,
          async (job, request) => {
            const { result, outcome } = await work(job, request);
            return { result, ...required(outcome, "the action's outcome") };
          },
          reporter,
        );
        return done.result;
      }
      const [before, after] = [comparedSource(workspace, pair.before), comparedSource(workspace, pair.after)];
      const source = { before, after, environment: workspace.environment };
      return (await workspace.jobs.run(title, token, (job) => work(job, source), reporter)).result;
    };

  onRequest(
    workspace.connection,
    "graphwright/measureSpeedup",
    onPair("Timing both models", (job, source) => job.call("measurePair", source)),
  );

  onRequest(workspace.connection, "graphwright/verifyPair", (pair, token, reporter) =>
    onPair("Running both models", (job, source) => job.call("verifyPair", source, pair.budget))(pair, token, reporter),
  );

  onRequest(workspace.connection, "graphwright/compareValues", async (pair, token, reporter) => {
    const subjects = subjectsOf(workspace, pair);
    const compare = onPair("Comparing the values", (job, source) => job.call("compareValues", source, subjects));
    const { report, errors, measurements } = await compare(pair, token, reporter);
    for (const [uri, added] of measurements) {
      const state = workspace.openDocuments.find((open) => open.uri === uri);
      if (state) await setMeasurements(workspace, uri, { ...state.measurements, ...added });
    }
    if ("session" in pair && pair.session !== undefined)
      await graphThreadOf(pair.session)?.call("setGraphErrors", errors);
    return report;
  });
}

function subjectsOf(workspace: Workspace, pair: ModelPair): ValueSubjects {
  if ("action" in pair) {
    const titles = { before: "the document", after: `the result of “${pair.action.title}”` };
    const before = pair.action.redoes ? undefined : workspace.sessionFor(pair.action).state;
    return { titles, documents: { before, after: undefined } };
  }
  const { before, after } = pair;
  // A document whose unsaved text is the other side does not show the file.
  const documentOf = ({ path, editedIn }: ComparedFile, other: ComparedFile): DocumentState | undefined =>
    workspace.openDocuments.find(({ uri }) =>
      editedIn ? uri === editedIn : modelPathOf(uri) === path && uri !== other.editedIn,
    );
  const titleOf = ({ path }: ComparedFile): string => quoted(basename(path));
  return {
    titles: { before: titleOf(before), after: titleOf(after) },
    documents: { before: documentOf(before, after), after: documentOf(after, before) },
  };
}
