// The actions that need an answer from the user before the server can carry them out.
import { commands, type TextDocument, Uri, window } from "vscode";
import type { ActionRef, TextSelection } from "../server/messages";
import { besideModel } from "./documents";
import type { LanguageServer } from "./language-server";
import { inform, withPatience } from "./notices";
import type { PreviewPanel } from "./preview-panel";

export async function askSize(panel: PreviewPanel, action: ActionRef): Promise<void> {
  const answer = await window.showInputBox({
    title: action.title,
    prompt: "The size to write into the model",
    validateInput: (text) => (/^\s*[1-9]\d{0,14}\s*$/.test(text) ? undefined : "Give a whole number from 1 up."),
  });
  if (answer === undefined) return;
  const size = Number(answer);
  await panel.show({ ...action, size, title: action.title.replace("another size", String(size)) });
}

export async function extract(server: LanguageServer, selection: TextSelection): Promise<void> {
  const defaultUri = besideModel(Uri.parse(selection.uri), ".part.onnx");
  const file = await window.showSaveDialog({
    title: "Save the selected nodes as a model",
    filters: { "ONNX model": ["onnx", "onnxtxt", "onnxjson", "txtpb"] },
    ...(defaultUri && { defaultUri }),
  });
  if (!file) return;
  const request = server.request("graphwright/extract", { ...selection, path: file.fsPath });
  await openResult(Uri.file(file.fsPath), (await withPatience("Extracting the selection", request)).notes);
}

export async function exportPartitions(server: LanguageServer, { uri }: TextDocument): Promise<void> {
  const defaultUri = besideModel(uri, ".parts");
  // A dialog for saving, because one for opening can only choose a folder that exists.
  const folder = await window.showSaveDialog({
    title: "Name a folder for the partitions",
    saveLabel: "Export",
    ...(defaultUri && { defaultUri }),
  });
  if (!folder) return;
  const request = server.request("graphwright/exportParts", { uri: uri.toString(), folder: folder.fsPath });
  const { manifest, notes } = await withPatience("Exporting the partitions", request);
  await openResult(Uri.file(manifest), notes);
}

async function openResult(file: Uri, notes: readonly string[]): Promise<void> {
  notes.forEach(inform);
  await commands.executeCommand("vscode.open", file, { preview: false });
}
