// The language server's thread only routes: each document lives in a worker, and each long job gets one.
import { createConnection, DidChangeConfigurationNotification, TextDocumentSyncKind } from "vscode-languageserver/node";
import { messageOf } from "../ir/errors";
import { codeActionProvider, registerCodeActions } from "./code-actions";
import { registerCodeLenses } from "./code-lenses";
import { registerGraphRequests } from "./graph-requests";
import { languageCapabilities, refreshInlayHints, registerLanguageFeatures } from "./language-features";
import { executeCommandProvider, registerNotes } from "./notes";
import { registerRequests } from "./requests";
import { fieldOf, settingsFrom } from "./settings";
import { Workspace } from "./workspace";

const SECTION = "graphwright";
const TIDY_STORAGE_AFTER_MS = 60_000;

const connection = createConnection();

connection.onInitialize((params) => {
  const workspace = new Workspace(connection, params);
  workspace.jobs.warmUp();
  registerLanguageFeatures(workspace);
  registerCodeActions(workspace);
  registerCodeLenses(workspace);
  registerNotes(connection);
  registerRequests(workspace);
  registerGraphRequests(workspace);
  followSettings(workspace);

  const { jobs, environment } = workspace;
  const tidy = (): Promise<void> =>
    jobs.run("Tidying storage", undefined, (job) => job.call("tidyStorage", environment.storage));
  setTimeout(() => void tidy().catch(log), TIDY_STORAGE_AFTER_MS);

  return {
    serverInfo: { name: "Graphwright" },
    capabilities: {
      textDocumentSync: TextDocumentSyncKind.Incremental,
      codeActionProvider,
      codeLensProvider: {},
      executeCommandProvider,
      ...languageCapabilities,
    },
  };
});

connection.listen();

function log(error: unknown): void {
  connection.console.error(messageOf(error));
}

function followSettings(workspace: Workspace): void {
  const support = workspace.capabilities.workspace;
  const adopt = (section: unknown): void => {
    workspace.setEnvironment({ settings: settingsFrom(section, workspace.root) });
    refreshInlayHints(workspace);
  };
  const ask = (): void => void connection.workspace.getConfiguration(SECTION).then(adopt).catch(log);

  connection.onInitialized(() => {
    if (support?.configuration) ask();
    if (support?.didChangeConfiguration?.dynamicRegistration) {
      connection.client.register(DidChangeConfigurationNotification.type, { section: SECTION }).catch(log);
    }
  });
  connection.onDidChangeConfiguration(({ settings }) => {
    const pushed = fieldOf(settings, SECTION);
    if (pushed !== undefined) adopt(pushed);
    else if (support?.configuration) ask();
  });
}
