import { type TextDocument, type Uri, workspace, WorkspaceEdit } from "vscode";

function splitFirstLine(text: string): [first: string, rest: string] {
  const end = text.indexOf("\n");
  return [text.slice(0, end), text.slice(end)];
}

/** Views that were printed in an untrusted workspace. Their `@base` records the links that could not be followed. */
export class UntrustedViews {
  private readonly printed = new Map<string, string>();

  note(view: Uri, text: string): void {
    if (!workspace.isTrusted) this.printed.set(view.toString(), text);
  }

  /** Gives a view with unsaved edits the base of `trustedText`, provided that every id means the same in both. */
  async rebase(document: TextDocument, trustedText: string): Promise<void> {
    const [oldBase, oldRest] = splitFirstLine(this.printed.get(document.uri.toString()) ?? "");
    const [newBase, newRest] = splitFirstLine(trustedText);
    const { text, range } = document.lineAt(0);
    if (text !== oldBase || newBase === oldBase || newRest !== oldRest) return;
    const edit = new WorkspaceEdit();
    edit.replace(document.uri, range, newBase);
    await workspace.applyEdit(edit);
  }
}
