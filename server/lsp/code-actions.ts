import {
  type CancellationToken,
  type CodeAction,
  CodeActionKind,
  CodeActionTriggerKind,
  type Command,
  MessageType,
  ShowMessageNotification,
  type WorkspaceEdit,
} from "vscode-languageserver/node";
import type { Choice } from "../ide/actions";
import { UserError } from "../ir/errors";
import {
  type ActionRef,
  APPLY_COMMAND,
  EXTRACT_COMMAND,
  MAKE_RULE_COMMAND,
  NOTES_COMMAND,
  PREVIEW_COMMAND,
  type TextEdit,
  type TextSelection,
  withoutLinks,
} from "../protocol";
import { editsFor, editsToApply } from "./action-requests";
import { handled } from "./handlers";
import type { Workspace } from "./workspace";

const PASS_KIND = `${CodeActionKind.Source}.graphwright`;

export const codeActionProvider = {
  codeActionKinds: [CodeActionKind.QuickFix, CodeActionKind.Refactor, PASS_KIND],
  resolveProvider: true,
};

/** A code action is resolved before the user has settled on it, so its notes and its new tensors wait in a command. */
export const executeCommandProvider = { commands: [NOTES_COMMAND, APPLY_COMMAND] };

type Action = Omit<CodeAction, "data"> & { data?: ActionRef };

export function registerCodeActions(workspace: Workspace): void {
  const { connection, capabilities } = workspace;
  const support = capabilities.textDocument?.codeAction;
  const resolved = support?.resolveSupport?.properties ?? [];
  const resolvesEdits = resolved.includes("edit");
  // A client that cannot take a command in place of an edit has to get each edit whole, before it is chosen.
  const takesCommand = capabilities.workspace?.applyEdit === true && (!resolvesEdits || resolved.includes("command"));
  const writes = takesCommand ? "nowhere" : "storage";

  // An action on the whole model previews first wherever the client can show that. Other clients get a command if
  // they can, since one that is resolved later is lost when the actions are listed anew meanwhile.
  const sourceAction = (ref: ActionRef): Action => {
    const kind = `${PASS_KIND}.${ref.source}`;
    if (workspace.hasPreview) return inClient(kind, ref.title, PREVIEW_COMMAND, ref);
    const isCommand = takesCommand && resolvesEdits && !ref.question;
    return isCommand ? { title: ref.title, kind, command: commandApplying(ref) } : actionFor(kind, ref);
  };

  const resolve = async (action: Action, token: CancellationToken): Promise<Action> => {
    if (!action.data) return action;
    const { data } = action;
    const { edits, notes } = await editsFor(workspace, data, writes, token);
    if (!edits) return { ...action, command: commandApplying(data) };
    const edit = editOf(workspace, data, edits);
    if (notes.length === 0) return { ...action, edit };
    return { ...action, edit, command: { title: "Show the notes", command: NOTES_COMMAND, arguments: [notes] } };
  };

  const showNotes = async (notes: readonly unknown[]): Promise<void> => {
    if (notes.length === 0) return;
    const message = withoutLinks(notes.join(" "));
    await connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Info, message });
  };

  const apply = async (action: ActionRef, token: CancellationToken): Promise<void> => {
    const { edits, notes } = await editsToApply(workspace, action, token);
    const { applied } = await connection.workspace.applyEdit({
      label: action.title,
      edit: editOf(workspace, action, edits),
    });
    if (!applied) throw new UserError("The editor did not accept the change.");
    await showNotes(notes);
  };

  connection.onExecuteCommand(
    handled(async ({ command, arguments: parameters = [] }, token) => {
      const argument: unknown = parameters[0];
      if (command === NOTES_COMMAND && Array.isArray(argument)) await showNotes(argument);
      if (command === APPLY_COMMAND) await apply(argument as ActionRef, token);
    }),
  );

  connection.onCodeAction(
    handled(async ({ textDocument, range, context: { only, triggerKind } }, token) => {
      const session = workspace.session(textDocument.uri);
      // The lightbulb asks after every keystroke, and again when new diagnostics come.
      await (triggerKind === CodeActionTriggerKind.Automatic ? session.ready() : session.offers());
      const { uri, version } = session.state;
      const [choices, passes] = await Promise.all([
        session.threadUntil(token).call("choices", range),
        session.thread.call("passActions"),
      ]);
      const actions = [
        ...choices.flatMap((choice) => actionsFor(choice, { uri, version, range }, workspace.hasPreview)),
        ...passes.map(sourceAction),
      ].filter(
        ({ kind = "", disabled, command }) =>
          (only?.some((wanted) => `${kind}.`.startsWith(`${wanted}.`)) ?? true) &&
          (!disabled || support?.disabledSupport === true) &&
          (!command || command.command === APPLY_COMMAND || workspace.hasPreview),
      );
      if (resolvesEdits) return actions;
      // This client cannot ask for an edit later. An action that turns out not to apply is left out.
      const complete: Action[] = [];
      for (const action of actions) {
        const { data, ...listed } = action;
        try {
          // Running the model for a mere list would take minutes.
          if (!data?.measures) complete.push(await resolve(action, token));
          else if (takesCommand) complete.push({ ...listed, command: commandApplying(data) });
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
        }
      }
      return complete;
    }),
  );
  connection.onCodeActionResolve(handled(resolve));
}

const commandApplying = (ref: ActionRef): Command => ({ title: ref.title, command: APPLY_COMMAND, arguments: [ref] });

function inClient(kind: string, title: string, command: string, argument: unknown): Action {
  return { title, kind, command: { title, command, arguments: [argument] } };
}

/** Only the client can ask a question, and it then shows a preview. */
function actionFor(kind: string, ref: ActionRef): Action {
  return ref.question ? inClient(kind, ref.title, PREVIEW_COMMAND, ref) : { title: ref.title, kind, data: ref };
}

function actionsFor(choice: Choice, selection: TextSelection, hasPreview: boolean): Action[] {
  const { QuickFix, RefactorRewrite, RefactorExtract } = CodeActionKind;
  const preview = (kind: string, ref: ActionRef): Action =>
    inClient(kind, `Preview: ${ref.title}`, PREVIEW_COMMAND, ref);
  switch (choice.kind) {
    case "refused":
      return [{ title: choice.title, kind: QuickFix, disabled: { reason: choice.reason } }];
    case "fix": {
      const { ref, isPreferred, canPreview, isWholeModel } = choice;
      if (isWholeModel && hasPreview) return [inClient(QuickFix, ref.title, PREVIEW_COMMAND, ref)];
      return [
        { title: ref.title, kind: QuickFix, isPreferred, data: ref },
        ...(canPreview ? [preview(QuickFix, ref)] : []),
      ];
    }
    case "refactoring":
      if (choice.isWholeModel && hasPreview)
        return [inClient(RefactorRewrite, choice.ref.title, PREVIEW_COMMAND, choice.ref)];
      return [
        actionFor(RefactorRewrite, choice.ref),
        ...(choice.ref.question ? [] : [preview(RefactorRewrite, choice.ref)]),
      ];
    case "measured": {
      const { title, ref, isFix } = choice;
      const kind = isFix ? QuickFix : RefactorRewrite;
      return [hasPreview ? inClient(kind, title, PREVIEW_COMMAND, ref) : { title, kind, data: ref }];
    }
    case "extract":
      return [
        inClient(RefactorExtract, choice.title, EXTRACT_COMMAND, selection),
        inClient(RefactorExtract, "Make a Rule from the Selection…", MAKE_RULE_COMMAND, selection),
      ];
  }
}

/** The version is checked again, since the text may have changed while the job ran. */
function editOf(workspace: Workspace, action: ActionRef, edits: TextEdit[]): WorkspaceEdit {
  return workspace.editOf(workspace.sessionFor(action).state, edits);
}
