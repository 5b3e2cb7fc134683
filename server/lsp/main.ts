// The language server's thread only routes: documents live in workers, and each long job gets one.
import { createConnection, DidChangeConfigurationNotification, TextDocumentSyncKind } from "vscode-languageserver/node";
import { messageOf } from "../ir/errors";
import { codeActionProvider, executeCommandProvider, registerCodeActions } from "./code-actions";
import { registerCodeLenses } from "./code-lenses";
import { registerGraphRequests } from "./graph-requests";
import { languageCapabilities, refreshInlayHints, registerLanguageFeatures } from "./language-features";
import { MessageGate } from "./message-gate";
import { registerRequests } from "./requests";
import { fieldOf, settingsFrom } from "./settings";
import { Workspace } from "./workspace";

const SECTION = "graphwright";
const [FIRST_TIDY_AFTER_MS, TIDY_EVERY_MS, TIDY_RETRY_MS] = [60_000, 900_000, 30_000];

const gate = new MessageGate();
const connection = createConnection({ messageStrategy: gate });

connection.onInitialize((params) => {
  const workspace = new Workspace(connection, params);
  workspace.jobs.warmUp();
  registerLanguageFeatures(workspace);
  registerCodeActions(workspace);
  registerCodeLenses(workspace);
  registerRequests(workspace);
  registerGraphRequests(workspace);
  followSettings(workspace);
  keepStorageTidy(workspace);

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

function keepStorageTidy({ jobs, leases, environment }: Workspace): void {
  const tidy = (): void => {
    // Beside another job it would take a worker of its own, just when memory is shortest.
    if (jobs.isBusy) return void setTimeout(tidy, TIDY_RETRY_MS);
    leases.renew();
    jobs.run("Tidying storage", undefined, (job) => job.call("tidyStorage", environment.storage)).catch(log);
    setTimeout(tidy, TIDY_EVERY_MS);
  };
  setTimeout(tidy, FIRST_TIDY_AFTER_MS);
}

function followSettings(workspace: Workspace): void {
  const support = workspace.capabilities.workspace;
  const adopt = (section: unknown): void => {
    workspace.setEnvironment({ settings: settingsFrom(section, workspace.root) });
    refreshInlayHints(workspace);
  };
  // What the client sends meanwhile is meant for the settings that it has, and not for the defaults or the old ones.
  const ask = (): void => gate.holdUntil(connection.workspace.getConfiguration(SECTION).then(adopt).catch(log));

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
