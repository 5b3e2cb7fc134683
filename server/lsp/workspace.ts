import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type ClientCapabilities,
  type Connection,
  type InitializeParams,
  LSPErrorCodes,
  ResponseError,
  TextDocuments,
  type TextEdit,
  type WorkspaceEdit,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { ignoringFileErrors } from "../formats/files/file-errors";
import { isView } from "../ide/document-uri";
import type { DocumentState, Environment } from "../ide/snapshot";
import type { ActionRef, InitializationOptions } from "../protocol";
import { updateDocument } from "./content-changes";
import { DocumentPool } from "./document-pool";
import { DocumentSession } from "./document-session";
import { Jobs } from "./jobs";
import { fieldOf, settingsFrom } from "./settings";
import { isLargeText } from "./threads";
import { ViewLeases } from "./view-leases";

/** The open documents, and what the client has told us. */
export class Workspace {
  readonly jobs: Jobs;
  readonly leases: ViewLeases;
  readonly capabilities: ClientCapabilities;
  readonly hasPreview: boolean;
  readonly hasDiagnosticsInHover: boolean;
  /** The folder to which paths in the settings are relative. */
  readonly root: string;
  environment: Environment;
  /** Called with the URI of each document that the client opens. */
  onOpen: ((uri: string) => void) | undefined;
  private readonly linksCodes: boolean;
  private readonly pool = new DocumentPool();
  private readonly sessions = new Map<string, DocumentSession>();

  constructor(
    readonly connection: Connection,
    { capabilities, initializationOptions, workspaceFolders }: InitializeParams,
  ) {
    const option = (name: keyof InitializationOptions): unknown => fieldOf(initializationOptions, name);
    const storage = option("storage");
    this.root = workspaceFolders?.[0] ? URI.parse(workspaceFolders[0].uri).fsPath : process.cwd();
    this.jobs = new Jobs(connection, () => this.openDocuments.some(({ text }) => isLargeText(text)));
    this.capabilities = capabilities;
    this.linksCodes = capabilities.textDocument?.publishDiagnostics?.codeDescriptionSupport === true;
    this.hasPreview = option("preview") === true;
    this.hasDiagnosticsInHover = option("diagnosticsInHover") === true;
    this.environment = {
      storage: typeof storage === "string" ? storage : temporaryStorage(),
      trusted: option("trusted") === true,
      settings: settingsFrom(undefined, this.root),
    };
    this.leases = new ViewLeases(this.environment.storage);
    // This comes before the removal of a temporary storage, which a new lease would make again.
    process.prependListener("exit", () => this.leases.leave(this.openDocuments));

    const documents = new TextDocuments({ create: TextDocument.create, update: updateDocument });
    documents.onDidOpen(({ document }) => this.onOpen?.(document.uri));
    documents.onDidChangeContent(({ document }) => this.change(document));
    documents.onDidClose(({ document: { uri } }) => {
      this.sessions.get(uri)?.close();
      this.sessions.delete(uri);
      this.leases.close(uri);
    });
    documents.listen(connection);
  }

  session(uri: string): DocumentSession {
    const session = this.sessions.get(uri);
    // A tab may close while a request is under way, and with this code clients show no error.
    if (!session) throw new ResponseError(LSPErrorCodes.ContentModified, "The document is not open.");
    return session;
  }

  /** The document of an action, provided that it is still as it was when the action was offered. */
  sessionFor({ uri, version }: Pick<ActionRef, "uri" | "version">): DocumentSession {
    const session = this.session(uri);
    if (session.state.version === version) return session;
    throw new ResponseError(LSPErrorCodes.ContentModified, "The text has changed since this action was offered.");
  }

  /** A client that can check the version refuses the edit if the text has moved on. */
  editOf({ uri, version }: Pick<ActionRef, "uri" | "version">, edits: TextEdit[]): WorkspaceEdit {
    return this.capabilities.workspace?.workspaceEdit?.documentChanges
      ? { documentChanges: [{ textDocument: { uri, version }, edits }] }
      : { changes: { [uri]: edits } };
  }

  setEnvironment(changes: Partial<Environment>): void {
    const environment = { ...this.environment, ...changes };
    if (JSON.stringify(environment) === JSON.stringify(this.environment)) return;
    this.environment = environment;
    for (const session of this.sessions.values()) session.update({ ...session.state, environment });
  }

  get openDocuments(): DocumentState[] {
    return Array.from(this.sessions.values(), ({ state }) => state);
  }

  refreshAll(): void {
    for (const session of this.sessions.values()) session.refresh();
  }

  private change(document: TextDocument): void {
    const { uri, version } = document;
    const state = { uri, version, text: document.getText(), environment: this.environment };
    const session = this.sessions.get(uri);
    if (isView(uri) && session) this.leases.hold(uri, state.text);
    else if (isView(uri)) this.leases.open(state);
    if (session) session.update({ ...session.state, ...state });
    else this.sessions.set(uri, new DocumentSession(state, this.connection, this.pool, this.jobs, this.linksCodes));
  }
}

/** It is made when it is first written to. Text files never need it, and so work where it cannot be made. */
function temporaryStorage(): string {
  const folder = join(tmpdir(), `graphwright-${randomUUID()}`);
  process.on("exit", () => ignoringFileErrors(() => rmSync(folder, { recursive: true, force: true })));
  return folder;
}
