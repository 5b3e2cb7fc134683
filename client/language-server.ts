import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import {
  type CancellationToken,
  type Disposable,
  EventEmitter,
  type ExtensionContext,
  window,
  workspace,
} from "vscode";
import {
  CloseAction,
  type CloseHandlerResult,
  ErrorAction,
  ErrorCodes,
  LanguageClient,
  ResponseError,
  TransportKind,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import {
  type InitializationOptions,
  type Notifications,
  type Requests,
  type ServerNotifications,
  VIEW_SCHEME,
} from "../server/protocol";
import { middleware } from "./middleware";
import type { OnProgress } from "./notices";
import { PROTO_LANGUAGE_IDS } from "./view-uri";

export const LANGUAGE_ID = "onnx";
export const RULES_LANGUAGE_ID = "onnx-rules";
export const SERVED_SCHEMES = ["file", "untitled", VIEW_SCHEME];

/** A server that stops this often is probably stopped by an open model, and would only stop again. */
const [MAX_STOPS, WITHIN_MINUTES] = [5, 3];
/** Lets the client finish with a lost connection before it makes a new one. */
const RESTART_AFTER_MS = 200;
const LOST_CONNECTION_CODES: readonly number[] = [
  ErrorCodes.PendingResponseRejected,
  ErrorCodes.ConnectionInactive,
  ErrorCodes.MessageWriteError,
];

class ServerStopped extends Error {}

/**
 * The connection to the language server, with its own requests typed. VS Code holds the text, so a crash loses no
 * edits.
 */
export class LanguageServer implements Disposable {
  private readonly measured = new EventEmitter<ServerNotifications["graphwright/measured"]>();
  readonly onMeasured = this.measured.event;
  private readonly client: LanguageClient;
  private readonly trustListener: Disposable;
  private stopTimes: number[] = [];
  private restart: Promise<void> | undefined;
  private isLeftStopped = false;

  constructor(context: ExtensionContext) {
    this.client = new LanguageClient(
      "graphwright",
      "Graphwright",
      { module: context.asAbsolutePath("dist/server.js"), transport: TransportKind.ipc },
      {
        documentSelector: [
          ...SERVED_SCHEMES.map((scheme) => ({ scheme, language: LANGUAGE_ID })),
          ...[...PROTO_LANGUAGE_IDS, RULES_LANGUAGE_ID].map((language) => ({ scheme: "file", language })),
        ],
        // This is a function so that a restarted server learns of trust that was granted in the meantime.
        initializationOptions: (): InitializationOptions => ({
          storage: context.globalStorageUri.fsPath,
          trusted: workspace.isTrusted,
          preview: true,
          diagnosticsInHover: true,
        }),
        middleware,
        errorHandler: {
          // Writing fails only when the server is gone, which `closed` deals with.
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => this.recover(),
        },
      },
    );
    this.client.onNotification(
      "graphwright/measured" satisfies keyof ServerNotifications,
      (params: ServerNotifications["graphwright/measured"]) => this.measured.fire(params),
    );
    this.trustListener = workspace.onDidGrantWorkspaceTrust(() => void this.tell("graphwright/trustGranted"));
  }

  /** Does nothing if the server runs already. The client shows its own message when a start fails. */
  start(): void {
    this.isLeftStopped = false;
    this.client.start().catch(() => undefined);
  }

  /** Starts the server if need be, unless it has stopped too often. `onProgress` is told what a job is doing. */
  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
    token?: CancellationToken,
    onProgress?: OnProgress,
  ): Promise<Requests[Method]["result"]> {
    await this.restart;
    if (this.isLeftStopped) {
      throw new ServerStopped("Graphwright's server is not running. Saving or opening a model starts it again.");
    }
    const workDoneToken = randomUUID();
    const listener =
      onProgress &&
      this.client.onProgress(WorkDoneProgress.type, workDoneToken, (progress) => {
        if (progress.kind === "report" && progress.message !== undefined) onProgress(progress.message);
      });
    const sent = listener ? { ...params, workDoneToken } : params;
    try {
      return await (token ? this.client.sendRequest(method, sent, token) : this.client.sendRequest(method, sent));
    } catch (error) {
      if (error instanceof ResponseError && !LOST_CONNECTION_CODES.includes(error.code)) throw error;
      throw new ServerStopped("Graphwright's server stopped before it had finished. Try again.", { cause: error });
    } finally {
      listener?.dispose();
    }
  }

  /** Starts the server in any case, and asks again if it stops meanwhile. The request must be safe to make twice. */
  async requestWithRetry<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
  ): Promise<Requests[Method]["result"]> {
    const attempt = (): Promise<Requests[Method]["result"]> => {
      if (this.isLeftStopped) this.start();
      return this.request(method, params);
    };
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ServerStopped)) throw error;
      await delay(RESTART_AFTER_MS);
      return attempt();
    }
  }

  /** Sends a notification, unless the server has not started. It learns the present state when it starts. */
  async tell(method: keyof Notifications): Promise<void> {
    if (this.client.needsStop()) await this.client.sendNotification(method, {});
  }

  async dispose(): Promise<void> {
    this.trustListener.dispose();
    await this.client.dispose();
  }

  /**
   * Restarts a server that has stopped. The library's default would give up for good, and leave the user unable to
   * save.
   */
  private recover(): CloseHandlerResult {
    const now = Date.now();
    this.stopTimes = [...this.stopTimes.filter((time) => now - time < WITHIN_MINUTES * 60_000), now];
    this.isLeftStopped = this.stopTimes.length >= MAX_STOPS;
    if (this.isLeftStopped) {
      const message = `Graphwright's server has stopped ${this.stopTimes.length} times in ${WITHIN_MINUTES} minutes, perhaps for lack of memory, so it was not restarted. Unsaved edits are kept, and saving still works.`;
      void window.showErrorMessage(message, "Restart").then((choice) => choice && this.start());
    } else {
      void window.showWarningMessage("Graphwright's server stopped, and is restarting. Unsaved edits are kept.");
      this.restart = delay(RESTART_AFTER_MS).then(() => this.start());
    }
    return { action: CloseAction.DoNotRestart, handled: true, message: "The server stopped." };
  }
}
