import { TextEdit, Uri, workspace, WorkspaceEdit } from "vscode";
import type { ActionRef, FromWebview, Preview, ToWebview } from "../server/messages";
import { showEditor, toRange } from "./documents";
import type { LanguageServer } from "./language-server";
import { messageOf, unlessCancelled } from "./notices";
import { type Origin, originOf, PagePanel } from "./page-panel";
import { Verifier } from "./verifier";

interface Shown {
  readonly origin: Origin;
  readonly action: ActionRef;
  readonly preview: Preview;
  readonly verifier: Verifier;
}

/** The one panel that shows an action's before and after, verifies it, and applies it. */
export class PreviewPanel extends PagePanel<Shown> {
  private latestRequest = 0;

  constructor(
    extension: Uri,
    private readonly server: LanguageServer,
  ) {
    super(extension, "preview", "Graphwright Preview");
  }

  async show(action: ActionRef): Promise<void> {
    const request = ++this.latestRequest;
    const origin = originOf(await workspace.openTextDocument(Uri.parse(action.uri)), action.version);
    const preview = await unlessCancelled(`Previewing: ${action.title}`, (token) =>
      this.server.request("graphwright/preview", action, token),
    );
    if (!preview || request !== this.latestRequest) return;
    const verifier = new Verifier(this.server, { uri: action.uri, action }, (message) => this.post(message));
    this.open({ origin, action, preview, verifier });
  }

  protected messagesFor({ preview: { title, gain, comparison, charts }, verifier }: Shown): ToWebview[] {
    return [{ type: "show", title, gain, comparison, charts }, verifier.message];
  }

  protected async receive(message: FromWebview, shown: Shown): Promise<void> {
    if (message.type === "cancel") shown.verifier.cancel();
    if (message.type === "refresh") return this.refresh(shown);
    if (!this.isCurrent(shown)) return;
    if (message.type === "apply") return this.apply(shown);
    if (message.type === "verify") return shown.verifier.run(message.asksForInputs);
    if (message.type === "choose") return this.show(message.action);
  }

  protected override release({ verifier }: Shown): void {
    verifier.cancel();
  }

  private async apply({ origin: { document }, preview }: Shown): Promise<void> {
    const edit = new WorkspaceEdit();
    edit.set(
      document.uri,
      preview.edits.map(({ range, newText }) => new TextEdit(toRange(range), newText)),
    );
    if (!(await workspace.applyEdit(edit))) throw new Error("The editor did not accept the change.");
    this.close();
    await showEditor(document, false);
  }

  private async refresh({ action }: Shown): Promise<void> {
    try {
      const { version } = await workspace.openTextDocument(Uri.parse(action.uri));
      await this.show({ ...action, version });
    } catch (error) {
      this.post({ type: "status", status: { kind: "outdated", reason: messageOf(error) } });
    }
  }
}
