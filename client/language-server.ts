import { type CancellationToken, type Disposable, type ExtensionContext, workspace } from "vscode";
import { LanguageClient, TransportKind } from "vscode-languageclient/node";
import { type InitializationOptions, type Notifications, type Requests, VIEW_SCHEME } from "../server/messages";

export const LANGUAGE_ID = "onnx";
export const SERVED_SCHEMES = ["file", "untitled", VIEW_SCHEME];

/** The connection to the language server, with its own requests typed. */
export class LanguageServer implements Disposable {
  private readonly client: LanguageClient;
  private readonly trustListener: Disposable;

  constructor(context: ExtensionContext) {
    this.client = new LanguageClient(
      "graphwright",
      "Graphwright",
      { module: context.asAbsolutePath("dist/server.js"), transport: TransportKind.ipc },
      {
        documentSelector: SERVED_SCHEMES.map((scheme) => ({ scheme, language: LANGUAGE_ID })),
        // A function, so that a restarted server learns of trust that was granted in the meantime.
        initializationOptions: (): InitializationOptions => ({
          storage: context.globalStorageUri.fsPath,
          trusted: workspace.isTrusted,
          preview: true,
        }),
      },
    );
    this.trustListener = workspace.onDidGrantWorkspaceTrust(() => void this.tell("graphwright/trustGranted"));
  }

  /** Does nothing if the server runs already. The client shows its own message when a start fails. */
  start(): void {
    this.client.start().catch(() => undefined);
  }

  /** Starts the server if need be. */
  request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
    token?: CancellationToken,
  ): Promise<Requests[Method]["result"]> {
    return token ? this.client.sendRequest(method, params, token) : this.client.sendRequest(method, params);
  }

  /** A server that does not run yet needs no news. */
  async tell(method: keyof Notifications): Promise<void> {
    if (this.client.needsStop()) await this.client.sendNotification(method, {});
  }

  async dispose(): Promise<void> {
    this.trustListener.dispose();
    await this.client.dispose();
  }
}
