// The actions that need an answer from the user before the server can carry them out.
import { dirname, isAbsolute, resolve } from "node:path";
import { commands, type TextDocument, ThemeIcon, Uri, window } from "vscode";
import type { ActionRef, TextSelection } from "../server/protocol";
import { besideModel } from "./documents";
import type { LanguageServer } from "./language-server";
import { pathOf } from "./model-tabs";
import { inform, messageOf, withDelayedProgress } from "./notices";
import type { TargetPicker } from "./target-picker";

const MODEL_FILES = { "ONNX model": ["onnx", "onnxtxt", "onnxjson", "txtpb"] };

/** The action once its questions, if it has any, are answered; or nothing, if the user backs out. */
export async function withAnswer(server: LanguageServer, action: ActionRef): Promise<ActionRef | undefined> {
  const { title, question } = action;
  if (!question) return action;
  const complete = (answer: string): Promise<ActionRef> => server.request("graphwright/answer", { action, answer });
  const answer = question.isModelFile
    ? await askForModel(title, Uri.parse(action.uri))
    : question.choices.length > 0
      ? await window.showQuickPick(question.choices, { title, placeHolder: question.help })
      : await window.showInputBox({
          title,
          prompt: question.help,
          value: question.suggestion ?? "",
          validateInput: (text) => complete(text).then(() => undefined, messageOf),
        });
  return answer === undefined ? undefined : withAnswer(server, await complete(answer));
}

async function askForModel(title: string, beside: Uri): Promise<string | undefined> {
  const sibling = besideModel(beside, "");
  const picked = await window.showOpenDialog({
    title,
    filters: MODEL_FILES,
    ...(sibling && { defaultUri: Uri.joinPath(sibling, "..") }),
  });
  return picked?.[0]?.fsPath;
}

export async function extract(server: LanguageServer, selection: TextSelection): Promise<void> {
  const defaultUri = besideModel(Uri.parse(selection.uri), ".part.onnx");
  const file = await window.showSaveDialog({
    title: "Save the selected nodes as a model",
    filters: MODEL_FILES,
    ...(defaultUri && { defaultUri }),
  });
  if (!file) return;
  const request = server.request("graphwright/extract", { ...selection, path: file.fsPath });
  await openResult(Uri.file(file.fsPath), (await withDelayedProgress("Extracting the selection", () => request)).notes);
}

export async function exportPartitions(
  server: LanguageServer,
  picker: TargetPicker,
  { uri }: TextDocument,
): Promise<void> {
  if (!(await picker.require())) return;
  const folder = await askForFolder(`Export the partitions of ${pathOf(uri)}`, besideModel(uri, ".parts"));
  if (folder === undefined) return;
  const request = server.request("graphwright/exportParts", { uri: uri.toString(), folder });
  const { manifest, notes } = await withDelayedProgress("Exporting the partitions", () => request);
  await openResult(Uri.file(manifest), notes);
}

/**
 * Asks the user to type a folder's path. A save dialog would refuse a folder that exists, and an open dialog one that
 * does not.
 */
async function askForFolder(title: string, proposal: Uri | undefined): Promise<string | undefined> {
  const box = Object.assign(window.createInputBox(), {
    title,
    prompt: "A new or empty folder",
    value: proposal?.fsPath ?? "",
    ignoreFocusOut: true,
    buttons: [{ iconPath: new ThemeIcon("folder-opened"), tooltip: "Browse…" }],
  });
  const answer = await new Promise<"typed" | "browse" | undefined>((settle) => {
    box.onDidAccept(() => {
      if (proposal ? box.value.trim() !== "" : isAbsolute(box.value.trim())) settle("typed");
      else box.validationMessage = "Give the folder's full path.";
    });
    box.onDidTriggerButton(() => settle("browse"));
    box.onDidHide(() => settle(undefined));
    box.show();
  });
  box.dispose();
  if (answer !== "browse") return answer && resolve(dirname(proposal?.fsPath ?? ""), box.value.trim());
  const picked = await window.showOpenDialog({
    title,
    openLabel: "Export",
    canSelectFiles: false,
    canSelectFolders: true,
    ...(proposal && { defaultUri: Uri.joinPath(proposal, "..") }),
  });
  return picked?.[0]?.fsPath;
}

async function openResult(file: Uri, notes: readonly string[]): Promise<void> {
  notes.forEach(inform);
  await commands.executeCommand("vscode.open", file, { preview: false });
}
