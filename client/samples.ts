// Lets the user choose the samples that a model runs on. The server remembers them.
import { basename } from "node:path";
import {
  type Disposable,
  type FileRenameEvent,
  FileType,
  type QuickPickItem,
  QuickPickItemKind,
  StatusBarAlignment,
  Uri,
  window,
  workspace,
} from "vscode";
import { fileBehind, isModel } from "./documents";
import type { LanguageServer } from "./language-server";
import { fileNameOf } from "./model-tabs";
import { complain, inform, unlessCancelled } from "./notices";

export const PICK_SAMPLES_COMMAND = "graphwright.pickSamples";

const SAMPLE_ENTRY = /\.np[yz]$|^input_\d+\.pb$|^test_data_set_\d+$/i;
const MAX_NEIGHBOURS = 200;

interface Choice extends QuickPickItem {
  readonly paths?: () => Promise<readonly string[] | undefined>;
}

/** The commands that choose and clear samples, and the entry in the status bar that names the present ones. */
export class Samples implements Disposable {
  private readonly item = window.createStatusBarItem("graphwright.samples", StatusBarAlignment.Left);
  private readonly listeners: Disposable[];
  private readonly offered = new Set<string>();

  constructor(private readonly server: LanguageServer) {
    this.item.name = "Graphwright Samples";
    this.item.command = PICK_SAMPLES_COMMAND;
    this.listeners = [
      window.onDidChangeActiveTextEditor(() => void this.refresh()),
      server.onMeasured(() => void this.refresh()),
      workspace.onDidRenameFiles((event) => this.followRenames(event).catch(complain)),
    ];
    void this.refresh();
  }

  dispose(): void {
    for (const part of [this.item, ...this.listeners]) part.dispose();
  }

  /**
   * For work that measures: if samples lie beside a model that has none, the user is asked once. Gives false if the user
   * backs out.
   */
  async offer(model: Uri): Promise<boolean> {
    const uri = model.toString();
    if (this.offered.has(uri) || (await this.server.request("graphwright/samples", { uri })).length > 0) return true;
    if ((await samplesBeside(model)).length > 0 && !(await this.pick(model, true))) return false;
    this.offered.add(uri);
    return true;
  }

  /** Gives whether the user has chosen. */
  async pick(model: Uri, offersNone = false): Promise<boolean> {
    const present = await this.server.request("graphwright/samples", { uri: model.toString() });
    const choices: Choice[] = [
      ...(await samplesBeside(model)),
      { label: "", kind: QuickPickItemKind.Separator },
      {
        label: "$(file) Files…",
        description: ".npz files, or .npy files named after the inputs",
        paths: () => askForSamples(model, "files"),
      },
      {
        label: "$(folder) Folder…",
        description: "of .npz files, .npy files or test_data_set_N folders",
        paths: () => askForSamples(model, "folder"),
      },
      ...(present.length > 0 || offersNone
        ? [
            {
              label: "$(clear-all) Generated inputs",
              description: offersNone ? "They prove less than samples do" : "Forget the samples",
              paths: () => Promise.resolve([]),
            },
          ]
        : []),
    ];
    const now = present.length > 0 ? namesOf(present) : "generated inputs";
    const choice = await window.showQuickPick(choices, {
      placeHolder: `Samples for ${fileNameOf(model)}, which now runs on ${now}`,
    });
    const paths = await choice?.paths?.();
    if (paths && paths.length + present.length > 0) await this.set(model, paths);
    return paths !== undefined;
  }

  async set(model: Uri, paths: readonly string[]): Promise<void> {
    const count = await rememberSamples(this.server, model, paths);
    if (count === undefined) return;
    const samples =
      count === 0 ? "generated inputs" : `${count} sample${count === 1 ? "" : "s"} from ${namesOf(paths)}`;
    inform(`${fileNameOf(model)} now runs on ${samples}.`);
  }

  private async refresh(): Promise<void> {
    const document = window.activeTextEditor?.document;
    const uri = document && isModel(document) ? document.uri.toString() : undefined;
    const paths = uri && (await this.server.request("graphwright/samples", { uri }).catch(() => undefined));
    if (document !== window.activeTextEditor?.document) return;
    if (!paths) {
      this.item.hide();
      return;
    }
    // A backslash keeps a file's name from being read as an icon.
    this.item.text = `$(database) ${paths.length > 0 ? namesOf(paths).replaceAll("$(", "\\$(") : "No samples"}`;
    this.item.tooltip = `${paths.length > 0 ? `Runs use ${paths.join(", ")}` : "Runs use generated inputs"}. Click to choose samples.`;
    this.item.show();
  }

  /** The server runs only while a model is open, and no other rename should start it. */
  private async followRenames({ files }: FileRenameEvent): Promise<void> {
    if (!workspace.textDocuments.some(isModel)) return;
    const renames = files.map(({ oldUri, newUri }) => ({ from: oldUri.fsPath, to: newUri.fsPath }));
    await this.server.request("graphwright/followRenames", { renames });
    await this.refresh();
  }
}

/** Gives the number of samples, or `undefined` if the user cancels. It fails, and changes nothing, if they do not suit. */
export function rememberSamples(
  server: LanguageServer,
  model: Uri,
  paths: readonly string[],
): Promise<number | undefined> {
  return unlessCancelled("Reading the samples", (token) =>
    server.request("graphwright/setSamples", { uri: model.toString(), paths }, token),
  );
}

export async function askForSamples(model: Uri, kind: "files" | "folder"): Promise<string[] | undefined> {
  const file = fileBehind(model);
  const picked = await window.showOpenDialog({
    title: kind === "files" ? "Choose .npz files, or an .npy file for each input" : "Choose a folder of samples",
    openLabel: "Use as Samples",
    canSelectFiles: kind === "files",
    canSelectFolders: kind === "folder",
    canSelectMany: true,
    ...(kind === "files" && { filters: { "NumPy arrays": ["npz", "npy"] } }),
    ...(file && { defaultUri: Uri.joinPath(file, "..") }),
  });
  return picked?.map(({ fsPath }) => fsPath);
}

function namesOf([first = "", ...others]: readonly string[]): string {
  return basename(first) + (others.length > 0 ? ` and ${others.length} more` : "");
}

/** The archives and the folders of samples that lie beside the model. Those that are named after it come first. */
async function samplesBeside(model: Uri): Promise<Choice[]> {
  const file = fileBehind(model);
  if (!file) return [];
  const folder = Uri.joinPath(file, "..");
  const entriesOf = (uri: Uri): Thenable<[string, FileType][]> =>
    workspace.fs.readDirectory(uri).then(undefined, () => []);
  const stem = basename(file.fsPath).replace(/\..*/, "");
  const entries = (await entriesOf(folder))
    .filter(([name, type]) => !name.startsWith(".") && (type & FileType.Directory || /\.npz$/i.test(name)))
    .sort(([a], [b]) => Number(b.startsWith(stem)) - Number(a.startsWith(stem)) || a.localeCompare(b))
    .slice(0, MAX_NEIGHBOURS);
  const choices = entries.map(async ([name, type]): Promise<Choice[]> => {
    const uri = Uri.joinPath(folder, name);
    const isFolder = (type & FileType.Directory) !== 0;
    if (isFolder && !(await entriesOf(uri)).some(([inner]) => SAMPLE_ENTRY.test(inner))) return [];
    const label = `$(${isFolder ? "folder" : "file"}) ${name.replaceAll("$(", "\\$(")}`;
    return [{ label, paths: () => Promise.resolve([uri.fsPath]) }];
  });
  return (await Promise.all(choices)).flat();
}
