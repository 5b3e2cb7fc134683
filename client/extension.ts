import { commands, type ExtensionContext, type TextDocument, window, workspace } from "vscode";
import { type ActionRef, PREVIEW_COMMAND, VIEW_SCHEME } from "../server/messages";
import { LANGUAGE_ID, LanguageServer } from "./language-server";
import { MODEL_EDITOR, ModelEditor } from "./model-editor";
import { ModelFileSystem } from "./model-file-system";
import { complain } from "./notices";
import { optimize } from "./optimize";
import { PreviewPanel } from "./preview-panel";
import { REVISION_SCHEME, Revisions } from "./revisions";
import { StatusBar } from "./status-bar";
import { convertSavedText, followRenames, reopenPlaceholders } from "./view-keeping";

let runningServer: LanguageServer | undefined;

export function activate(context: ExtensionContext): void {
  const server = (runningServer = new LanguageServer(context));
  const fileSystem = new ModelFileSystem(server);
  const panel = new PreviewPanel(context.extensionUri, server);

  // The extension loads in every window, so the server waits for the first model.
  const startIfModel = ({ languageId }: TextDocument): void => {
    if (languageId === LANGUAGE_ID) server.start();
  };

  context.subscriptions.push(
    panel,
    new StatusBar(server),
    workspace.registerFileSystemProvider(VIEW_SCHEME, fileSystem, { isCaseSensitive: process.platform === "linux" }),
    workspace.registerTextDocumentContentProvider(REVISION_SCHEME, new Revisions(server)),
    window.registerCustomEditorProvider(MODEL_EDITOR, new ModelEditor(context.extensionUri, fileSystem), {
      supportsMultipleEditorsPerDocument: true,
    }),
    commands.registerCommand(PREVIEW_COMMAND, (action: ActionRef) => panel.show(action).catch(complain)),
    commands.registerCommand("graphwright.optimize", () => optimize(server, panel).catch(complain)),
    workspace.onDidOpenTextDocument(startIfModel),
    workspace.onDidRenameFiles((event) => followRenames(event).catch(complain)),
    workspace.onDidSaveTextDocument((document) => convertSavedText(document, fileSystem).catch(complain)),
  );
  workspace.textDocuments.forEach(startIfModel);
  reopenPlaceholders().catch(complain);
}

export async function deactivate(): Promise<void> {
  await runningServer?.dispose();
}
