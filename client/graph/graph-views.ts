import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { commands, type Disposable, Uri, ViewColumn, type WebviewPanel, window } from "vscode";
import type { GraphSide } from "../../server/messages";
import { besideModel, fileBehind, modelInView } from "../documents";
import type { LanguageServer } from "../language-server";
import { complain, unlessCancelled } from "../notices";
import { DocumentGraph } from "./document-graph";
import { copyFromGit } from "./git-version";
import { type GraphContent, openGraphTab } from "./graph-tab";

type Sides = Record<GraphSide, { readonly path: string; readonly title: string }>;

/** The commands that show a model's graph, or compare two. */
export class GraphViews implements Disposable {
  /** By their document's URI, or for a comparison by its session. */
  private readonly tabs = new Map<string, WebviewPanel>();
  private readonly commands = [
    commands.registerCommand("graphwright.showGraph", () => this.show()),
    // The Explorer passes the clicked file, and then all that are selected.
    commands.registerCommand("graphwright.compareWith", (clicked?: Uri, selected?: unknown) =>
      this.compareWith(clicked, selected).catch(complain),
    ),
    commands.registerCommand("graphwright.compareWithGit", (clicked?: Uri) =>
      this.compareWithGit(clicked).catch(complain),
    ),
  ];

  constructor(
    private readonly extension: Uri,
    private readonly server: LanguageServer,
  ) {}

  dispose(): void {
    for (const each of [...this.commands, ...this.tabs.values()]) each.dispose();
  }

  private show(): void {
    const { uri } = modelInView();
    const known = this.tabs.get(uri.toString());
    const session = randomUUID();
    if (known) known.reveal();
    else this.open(uri.toString(), session, new DocumentGraph(this.server, session, uri), ViewColumn.Beside);
  }

  private async compareWith(clicked: Uri | undefined, selected: unknown): Promise<void> {
    const model = modelFile(clicked);
    const others = (Array.isArray(selected) ? selected : []).filter(
      (uri): uri is Uri => uri instanceof Uri && uri.fsPath !== model.fsPath,
    );
    const other = others.length === 1 ? others[0] : await askForModel(model);
    if (!other) return;
    const sideOf = ({ fsPath }: Uri): Sides[GraphSide] => ({
      path: fsPath,
      title: basename(model.fsPath) === basename(other.fsPath) ? fsPath : basename(fsPath),
    });
    await this.compare({ before: sideOf(model), after: sideOf(other) });
  }

  private async compareWithGit(clicked: Uri | undefined): Promise<void> {
    const model = modelFile(clicked);
    const name = basename(model.fsPath);
    const folder = await mkdtemp(join(tmpdir(), "graphwright-"));
    const tidy = (): void => void rm(folder, { recursive: true, force: true }).catch(complain);
    let tab: WebviewPanel | undefined;
    try {
      const before = { path: await copyFromGit(this.server, model, folder), title: `${name} (HEAD)` };
      tab = await this.compare({ before, after: { path: model.fsPath, title: name } });
    } finally {
      if (tab) tab.onDidDispose(tidy);
      else tidy();
    }
  }

  private async compare({ before, after }: Sides): Promise<WebviewPanel | undefined> {
    const { server } = this;
    const session = randomUUID();
    const changes = await unlessCancelled(`Comparing ${before.title} with ${after.title}`, (token) =>
      server.request("graphwright/compareGraphs", { session, before: before.path, after: after.path }, token),
    ).catch((error: unknown) => {
      this.end(session);
      throw error;
    });
    if (!changes) return undefined;
    const content: GraphContent = {
      title: `${basename(before.title)} ↔ ${basename(after.title)}`,
      exportPath: besideModel(Uri.file(after.path), ".svg"),
      start: () => Promise.resolve({ titles: { before: before.title, after: after.title }, changes }),
      sourceOf: (side) => Promise.resolve({ session, side }),
      describe: ({ side, id }) => server.request("graphwright/describeBox", { session, side, id }),
    };
    return this.open(session, session, content, ViewColumn.Active);
  }

  private open(key: string, session: string, content: GraphContent, column: ViewColumn): WebviewPanel {
    const tab = openGraphTab(this.extension, this.server, content, column);
    this.tabs.set(key, tab);
    tab.onDidDispose(() => {
      this.tabs.delete(key);
      this.end(session);
    });
    return tab;
  }

  /** A server that has stopped has no worker left to end. */
  private end(session: string): void {
    this.server.request("graphwright/closeGraph", { session }).catch(() => undefined);
  }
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
    filters: { "ONNX models": ["onnx", "onnxtxt", "onnxtext"] },
  });
  return chosen?.[0];
}
