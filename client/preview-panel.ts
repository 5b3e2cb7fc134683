import {
  type Disposable,
  Range,
  Selection,
  type TextDocument,
  type TextEditor,
  TextEdit,
  TextEditorRevealType,
  Uri,
  ViewColumn,
  type WebviewPanel,
  window,
  workspace,
  WorkspaceEdit,
} from "vscode";
import type {
  ActionRef,
  FromWebview,
  Preview,
  PreviewStatus,
  Range as PlainRange,
  ToWebview,
} from "../server/messages";
import type { LanguageServer } from "./language-server";
import { complain, messageOf, unlessCancelled } from "./notices";
import { showPreviewPage } from "./pages";
import { textTabs } from "./tabs";

interface Shown {
  readonly action: ActionRef;
  /** Kept as an object, because a document that is closed and opened again counts its versions anew. */
  readonly document: TextDocument;
  readonly preview: Preview;
}

/** The one panel that shows an action's before and after, and applies it. */
export class PreviewPanel implements Disposable {
  private panel: WebviewPanel | undefined;
  private shown: Shown | undefined;
  private latestRequest = 0;
  private readonly listeners: Disposable[];

  constructor(
    private readonly extension: Uri,
    private readonly server: LanguageServer,
  ) {
    const onChange = (document: TextDocument): void => {
      if (document === this.shown?.document) this.post({ type: "status", status: statusOf(this.shown) });
    };
    this.listeners = [
      workspace.onDidChangeTextDocument(({ document }) => onChange(document)),
      workspace.onDidCloseTextDocument(onChange),
    ];
  }

  async show(action: ActionRef): Promise<void> {
    const request = ++this.latestRequest;
    const document = await workspace.openTextDocument(Uri.parse(action.uri));
    const preview = await unlessCancelled(`Previewing: ${action.title}`, (token) =>
      this.server.request("graphwright/preview", action, token),
    );
    if (!preview || request !== this.latestRequest) return;
    this.shown = { action, document, preview };
    if (this.panel) this.panel.reveal();
    else this.panel = this.createPanel();
    this.postPreview(this.shown);
  }

  dispose(): void {
    this.panel?.dispose();
    for (const listener of this.listeners) listener.dispose();
  }

  private createPanel(): WebviewPanel {
    const panel = window.createWebviewPanel("graphwright.preview", "Graphwright Preview", ViewColumn.Beside);
    panel.iconPath = Uri.joinPath(this.extension, "media/graph.svg");
    panel.webview.onDidReceiveMessage((message: FromWebview) => {
      if (this.shown) this.receive(message, this.shown).catch(complain);
    });
    panel.onDidDispose(() => (this.panel = this.shown = undefined));
    showPreviewPage(panel.webview, this.extension);
    return panel;
  }

  private async receive(message: FromWebview, shown: Shown): Promise<void> {
    switch (message.type) {
      case "ready": {
        this.postPreview(shown);
        return;
      }
      case "apply":
        return this.apply(shown);
      case "refresh":
        return this.refresh(shown);
      case "reveal":
        return reveal(shown, message.range);
    }
  }

  private async apply(shown: Shown): Promise<void> {
    const status = statusOf(shown);
    if (status.kind === "outdated") {
      this.post({ type: "status", status });
      return;
    }
    const edit = new WorkspaceEdit();
    edit.set(
      shown.document.uri,
      shown.preview.edits.map(({ range, newText }) => new TextEdit(toRange(range), newText)),
    );
    if (!(await workspace.applyEdit(edit))) throw new Error("The editor did not accept the change.");
    this.panel?.dispose();
    await showEditor(shown.document, false);
  }

  private async refresh({ action }: Shown): Promise<void> {
    try {
      const { version } = await workspace.openTextDocument(Uri.parse(action.uri));
      await this.show({ ...action, version });
    } catch (error) {
      this.post({ type: "status", status: { kind: "outdated", reason: messageOf(error) } });
    }
  }

  private postPreview(shown: Shown): void {
    const { title, gain, comparison } = shown.preview;
    this.post({ type: "show", title, gain, comparison });
    this.post({ type: "status", status: statusOf(shown) });
  }

  private post(message: ToWebview): void {
    void this.panel?.webview.postMessage(message);
  }
}

function statusOf({ action, document }: Shown): PreviewStatus {
  if (document.isClosed) return { kind: "outdated", reason: "The model was closed after this preview was made." };
  if (document.version === action.version) return { kind: "current" };
  return { kind: "outdated", reason: "The model has changed since this preview was made." };
}

/** Leaves the focus in the drawing, so that the keyboard can go on to the next box. */
async function reveal(shown: Shown, place: PlainRange): Promise<void> {
  if (statusOf(shown).kind === "outdated") return;
  const editor = await showEditor(shown.document, true);
  const range = toRange(place);
  editor.selection = new Selection(range.end, range.start);
  editor.revealRange(range, TextEditorRevealType.InCenterIfOutsideViewport);
}

function showEditor(document: TextDocument, preserveFocus: boolean): Thenable<TextEditor> {
  const open = textTabs().find(({ uri }) => uri.toString() === document.uri.toString());
  return window.showTextDocument(document, { viewColumn: open?.tab.group.viewColumn ?? ViewColumn.One, preserveFocus });
}

function toRange({ start, end }: PlainRange): Range {
  return new Range(start.line, start.character, end.line, end.character);
}
