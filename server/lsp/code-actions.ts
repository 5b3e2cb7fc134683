import {
  type CancellationToken,
  type CodeAction,
  CodeActionKind,
  type WorkspaceEdit,
} from "vscode-languageserver/node";
import type { Choice } from "../ide/actions";
import { type ActionRef, PREVIEW_COMMAND } from "../messages";
import { handled, type Workspace } from "./workspace";

const PASS_KIND = `${CodeActionKind.Source}.graphwright`;

export const codeActionProvider = { codeActionKinds: [CodeActionKind.QuickFix, PASS_KIND], resolveProvider: true };

type Action = Omit<CodeAction, "data"> & { data?: ActionRef };

export function registerCodeActions(workspace: Workspace): void {
  const { connection, capabilities } = workspace;
  const support = capabilities.textDocument?.codeAction;
  const resolvesEdits = support?.resolveSupport?.properties.includes("edit") === true;

  const resolve = async (action: Action, token: CancellationToken): Promise<Action> =>
    action.data ? { ...action, edit: await editFor(workspace, action.data, token) } : action;

  connection.onCodeAction(
    handled(async ({ textDocument, range, context: { only } }, token) => {
      const session = workspace.session(textDocument.uri);
      await session.offers();
      const [choices, passes] = await Promise.all([
        session.thread.call("choices", range),
        session.thread.call("passActions"),
      ]);
      const actions = [
        ...choices.flatMap((choice) => quickFixes(choice, workspace.hasPreview)),
        ...passes.map((ref): Action => ({ title: ref.title, kind: `${PASS_KIND}.${ref.source}`, data: ref })),
      ].filter(
        ({ kind = "", disabled }) =>
          (only?.some((wanted) => `${kind}.`.startsWith(`${wanted}.`)) ?? true) &&
          (!disabled || support?.disabledSupport === true),
      );
      if (resolvesEdits) return actions;
      // This client cannot ask for an edit later.
      const complete: Action[] = [];
      for (const action of actions) complete.push(await resolve(action, token));
      return complete;
    }),
  );
  connection.onCodeActionResolve(handled(resolve));
}

function quickFixes(choice: Choice, hasPreview: boolean): Action[] {
  const kind = CodeActionKind.QuickFix;
  if (choice.kind === "refused") return [{ title: choice.title, kind, disabled: { reason: choice.reason } }];
  const { ref, isPreferred, canPreview } = choice;
  const fix = { title: ref.title, kind, isPreferred, data: ref };
  const title = `Preview: ${ref.title}`;
  return canPreview && hasPreview
    ? [fix, { title, kind, command: { title, command: PREVIEW_COMMAND, arguments: [ref] } }]
    : [fix];
}

async function editFor(workspace: Workspace, action: ActionRef, token: CancellationToken): Promise<WorkspaceEdit> {
  const { state } = workspace.sessionFor(action);
  const edits = await workspace.jobs.run(action.title, token, (job) => job.call("editsFor", state, action));
  const { uri, version } = workspace.sessionFor(action).state;
  const checksVersions = workspace.capabilities.workspace?.workspaceEdit?.documentChanges === true;
  return checksVersions
    ? { documentChanges: [{ textDocument: { uri, version }, edits }] }
    : { changes: { [uri]: edits } };
}
