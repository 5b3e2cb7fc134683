import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { commands, type Disposable, Uri, ViewColumn, type WebviewPanel, window } from "vscode";
import type { GraphOrigin } from "../../server/messages";
import { fileBehind, modelInView } from "../documents";
import type { LanguageServer } from "../language-server";
import { complain, messageOf } from "../notices";
import { showMessagePage } from "../pages";
import { compareGraphs } from "./compared-graphs";
import { DocumentGraph } from "./document-graph";
import { fillGraphTab, type GraphContent } from "./graph-tab";

const VIEW_TYPE = "graphwright.graph";
const MODEL_ENDINGS = ["onnx", "onnxtxt", "onnxtext", "onnxjson", "json", "txtpb", "textproto", "prototxt", "pbtxt"];

/** The commands that show a model's graph, or compare two. */
export class GraphViews implements Disposable {
  /** The tabs of documents, by their URI. */
  private readonly tabs = new Map<string, WebviewPanel>();
  private readonly registrations = [
    commands.registerCommand("graphwright.showGraph", () => this.show().catch(complain)),
    // The Explorer passes the clicked file, and then all that are selected.
    commands.registerCommand("graphwright.compareWith", (clicked?: Uri, selected?: unknown) =>
      this.compareWith(clicked, selected).catch(complain),
    ),
    commands.registerCommand("graphwright.compareWithGit", (clicked?: Uri) =>
      this.compareWithGit(clicked).catch(complain),
    ),
    window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: (tab, state?: { origin: GraphOrigin }) => this.restore(tab, state?.origin),
    }),
  ];

  constructor(
    private readonly extension: Uri,
    private readonly server: LanguageServer,
  ) {}

  /** The tabs stay, so that the next window can restore them. */
  dispose(): void {
    for (const registration of this.registrations) registration.dispose();
  }

  private async show(): Promise<void> {
    const uri = modelInView().uri.toString();
    const known = this.tabs.get(uri);
    if (known) known.reveal();
    else await this.open({ uri }, newTab(ViewColumn.Beside));
  }

  private async compareWith(clicked: Uri | undefined, selected: unknown): Promise<void> {
    const model = modelFile(clicked);
    const others = (Array.isArray(selected) ? selected : []).filter(
      (uri): uri is Uri => uri instanceof Uri && uri.fsPath !== model.fsPath,
    );
    const other = others.length === 1 ? others[0] : await askForModel(model);
    if (other) await this.open({ before: model.fsPath, after: modelFile(other).fsPath }, newTab(ViewColumn.Active));
  }

  private async compareWithGit(clicked: Uri | undefined): Promise<void> {
    await this.open({ after: modelFile(clicked).fsPath }, newTab(ViewColumn.Active));
  }

  private async restore(tab: WebviewPanel, origin: GraphOrigin | undefined): Promise<void> {
    const closed = new AbortController();
    tab.onDidDispose(() => closed.abort());
    try {
      const isShown = origin && (await this.open(origin, () => (closed.signal.aborted ? undefined : tab)));
      if (!isShown) tab.dispose();
    } catch (error) {
      if (!closed.signal.aborted)
        showMessagePage(tab.webview, this.extension, "This comparison could not be made again", messageOf(error));
    }
  }

  /** Asks for the tab only once there is something to show in it. */
  private async open(origin: GraphOrigin, tabFor: (title: string) => WebviewPanel | undefined): Promise<boolean> {
    const { server, tabs } = this;
    const session = randomUUID();
    // A server that has stopped has no worker left to end.
    const endWorker = (): void => void server.request("graphwright/closeGraph", { session }).catch(() => undefined);
    const content: GraphContent | undefined =
      "uri" in origin
        ? new DocumentGraph(server, session, Uri.parse(origin.uri))
        : await compareGraphs(server, session, origin).catch((error: unknown) => {
            endWorker();
            throw error;
          });
    const end = (): void => {
      endWorker();
      content?.dispose?.();
    };
    const tab = content && tabFor(content.title);
    if (!content || !tab) {
      end();
      return false;
    }
    fillGraphTab(tab, this.extension, server, content);
    tab.onDidDispose(end);
    if ("uri" in origin) {
      tabs.set(origin.uri, tab);
      tab.onDidDispose(() => tabs.get(origin.uri) === tab && tabs.delete(origin.uri));
    }
    return true;
  }
}

function newTab(column: ViewColumn): (title: string) => WebviewPanel {
  return (title) => window.createWebviewPanel(VIEW_TYPE, title, column, { retainContextWhenHidden: true });
}

function modelFile(clicked: Uri | undefined): Uri {
  const file = fileBehind(clicked ?? modelInView().uri);
  if (!file) throw new Error("Save the model first.");
  return file;
}

async function askForModel(first: Uri): Promise<Uri | undefined> {
  const chosen = await window.showOpenDialog({
    title: `Compare ${basename(first.fsPath)} with`,
    defaultUri: Uri.joinPath(first, ".."),
    openLabel: "Compare",
    filters: { "ONNX models": MODEL_ENDINGS },
  });
  return chosen?.[0];
}
