// "Make a Rule from the Selection": adds the start of a rule to a rules file, and lets the settings name that file.
import { basename, isAbsolute } from "node:path";
import {
  ConfigurationTarget,
  Range,
  Selection,
  TextEditorRevealType,
  Uri,
  ViewColumn,
  window,
  workspace,
  WorkspaceEdit,
} from "vscode";
import type { TextSelection } from "../server/protocol";
import { besideModel, isModel } from "./documents";
import type { LanguageServer } from "./language-server";
import { inform } from "./notices";

const ENDING = "onnxrules";

/** From the palette there is no argument, and the selection is the active editor's. */
export async function makeRule(server: LanguageServer, given: TextSelection | undefined): Promise<void> {
  const selection = given?.range ? given : activeSelection();
  if (!selection) {
    inform("Select the nodes of the pattern in a model's text first.");
    return;
  }
  // Nodes that make no pattern are refused before the user is asked anything.
  const request = (existing: string): Promise<{ text: string }> =>
    server.request("graphwright/makeRule", { ...selection, existing });
  await request("");
  const file = await pickFile(Uri.parse(selection.uri));
  if (!file) return;
  const creation = new WorkspaceEdit();
  creation.createFile(file, { ignoreIfExists: true });
  await workspace.applyEdit(creation);
  const document = await workspace.openTextDocument(file);
  const [existing, wasDirty] = [document.getText(), document.isDirty];
  const { text } = await request(existing);

  const editor = await window.showTextDocument(document, { viewColumn: ViewColumn.Beside, preview: false });
  const end = document.positionAt(existing.length);
  if (!(await editor.edit((edit) => edit.insert(end, text))))
    throw new Error("The editor did not accept the new rule.");
  if (!wasDirty) await document.save();
  // The placeholder operator is what the user changes first.
  const line = document.lineAt(Math.max(0, document.lineCount - 3));
  const operator = /(?<== )\S+/.exec(line.text);
  if (operator)
    editor.selection = new Selection(
      line.lineNumber,
      operator.index,
      line.lineNumber,
      operator.index + operator[0].length,
    );
  editor.revealRange(new Range(end, line.range.end), TextEditorRevealType.InCenterIfOutsideViewport);
  await addToSetting(file);
}

function activeSelection(): TextSelection | undefined {
  const editor = window.activeTextEditor;
  if (!editor || !isModel(editor.document) || editor.selection.isEmpty) return undefined;
  const { uri, version } = editor.document;
  const { start, end } = editor.selection;
  const plain = ({ line, character }: typeof start): TextSelection["range"]["start"] => ({ line, character });
  return { uri: uri.toString(), version, range: { start: plain(start), end: plain(end) } };
}

function namedPaths(): string[] {
  const paths = workspace.getConfiguration("graphwright").get("rules");
  return Array.isArray(paths) ? paths.filter((path) => typeof path === "string") : [];
}

function namedFiles(): Uri[] {
  const root = workspace.workspaceFolders?.[0]?.uri;
  return namedPaths().flatMap((path) => (isAbsolute(path) ? Uri.file(path) : root ? Uri.joinPath(root, path) : []));
}

async function pickFile(model: Uri): Promise<Uri | undefined> {
  const items = namedFiles().map((file) => ({
    file,
    label: basename(file.fsPath),
    description: workspace.asRelativePath(file),
  }));
  const other = { file: undefined, label: "Another file…" };
  const picked =
    items.length > 0
      ? await window.showQuickPick([...items, other], { placeHolder: "Choose the file to add the rule to" })
      : other;
  if (picked !== other) return picked?.file;
  const defaultUri = besideModel(model, `.${ENDING}`);
  return window.showSaveDialog({
    title: "Save the rule in a rules file",
    filters: { "ONNX rules": [ENDING] },
    ...(defaultUri && { defaultUri }),
  });
}

/** A workspace's settings are shared, so a file in the workspace goes there by its relative path. */
async function addToSetting(file: Uri): Promise<void> {
  if (namedFiles().some((each) => each.toString() === file.toString())) return;
  const settings = workspace.getConfiguration("graphwright");
  const isInside = workspace.isTrusted && workspace.getWorkspaceFolder(file)?.index === 0;
  const isShared = isInside || (workspace.isTrusted && settings.inspect("rules")?.workspaceValue !== undefined);
  const path = isInside ? workspace.asRelativePath(file, false) : file.fsPath;
  await settings.update(
    "rules",
    [...namedPaths(), path],
    isShared ? ConfigurationTarget.Workspace : ConfigurationTarget.Global,
  );
  inform(`Added ${basename(file.fsPath)} to the setting graphwright.rules.`);
}
