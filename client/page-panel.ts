import { type Disposable, type TextDocument, Uri, ViewColumn, type WebviewPanel, window, workspace } from "vscode";
import type { FromWebview, PageKind, PreviewStatus, ToWebview } from "../server/messages";
import { reveal } from "./documents";
import { complain } from "./notices";
import { showScriptedPage } from "./pages";

/** What a page was made from. */
export interface Origin {
  /** Kept as an object, because a document that is closed and opened again counts its versions anew. */
  readonly document: TextDocument;
  readonly version: number;
  readonly settings: string;
}

export function originOf(document: TextDocument, version = document.version): Origin {
  return { document, version, settings: presentSettings() };
}

function presentSettings(): string {
  return JSON.stringify(workspace.getConfiguration("graphwright"));
}

/** One tab beside the model that shows a page about it, and tells that page when it is out of date. */
export abstract class PagePanel<Content extends { readonly origin: Origin }> implements Disposable {
  private panel: WebviewPanel | undefined;
  private content: Content | undefined;
  private readonly listeners: Disposable[];

  constructor(
    private readonly extension: Uri,
    private readonly kind: PageKind,
    private readonly title: string,
  ) {
    const onChange = (document: TextDocument): void => {
      if (document === this.content?.origin.document) this.postStatus();
    };
    this.listeners = [
      workspace.onDidChangeTextDocument(({ document }) => onChange(document)),
      workspace.onDidCloseTextDocument(onChange),
      workspace.onDidChangeConfiguration(() => this.postStatus()),
    ];
  }

  /** What a page that has just loaded needs to be told. */
  protected abstract messagesFor(content: Content): ToWebview[];
  protected abstract receive(message: FromWebview, content: Content): Promise<void>;
  /** Called when the content is replaced, or its tab is closed. */
  protected release?(content: Content): void;

  dispose(): void {
    this.close();
    for (const listener of this.listeners) listener.dispose();
  }

  protected open(content: Content): void {
    this.setContent(content);
    if (this.panel) this.panel.reveal();
    else this.panel = this.createPanel();
    this.postAll(content);
  }

  protected close(): void {
    this.panel?.dispose();
  }

  protected post(message: ToWebview): void {
    void this.panel?.webview.postMessage(message);
  }

  /** Whether the page still fits its document. If not, the page is told so. */
  protected isCurrent({ origin }: Content): boolean {
    const status = statusOf(origin);
    if (status.kind === "outdated") this.post({ type: "status", status });
    return status.kind === "current";
  }

  private createPanel(): WebviewPanel {
    const panel = window.createWebviewPanel(`graphwright.${this.kind}`, this.title, ViewColumn.Beside);
    panel.iconPath = Uri.joinPath(this.extension, "media/graph.svg");
    panel.webview.onDidReceiveMessage((message: FromWebview) => {
      if (this.content) this.dispatch(message, this.content).catch(complain);
    });
    panel.onDidDispose(() => {
      this.panel = undefined;
      this.setContent(undefined);
    });
    showScriptedPage(panel.webview, this.extension, this.kind);
    return panel;
  }

  private async dispatch(message: FromWebview, content: Content): Promise<void> {
    if (message.type === "ready") this.postAll(content);
    else if (message.type !== "reveal") await this.receive(message, content);
    else if (this.isCurrent(content)) await reveal(content.origin.document, message.range);
  }

  private setContent(content: Content | undefined): void {
    if (this.content) this.release?.(this.content);
    this.content = content;
  }

  private postAll(content: Content): void {
    for (const message of this.messagesFor(content)) this.post(message);
    this.postStatus();
  }

  private postStatus(): void {
    if (this.content) this.post({ type: "status", status: statusOf(this.content.origin) });
  }
}

function statusOf({ document, version, settings }: Origin): PreviewStatus {
  const outdated = (event: string): PreviewStatus => ({ kind: "outdated", reason: `${event} since this was shown.` });
  if (document.isClosed) return outdated("The model has been closed");
  if (document.version !== version) return outdated("The model has changed");
  return settings === presentSettings() ? { kind: "current" } : outdated("The settings have changed");
}
