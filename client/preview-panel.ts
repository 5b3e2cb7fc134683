import { TextEdit, Uri, workspace, WorkspaceEdit } from "vscode";
import type { ActionRef, FromWebview, LeftOut, Preview, Step, ToWebview } from "../server/messages";
import { showEditor, toRange } from "./documents";
import type { LanguageServer } from "./language-server";
import { messageOf, unlessCancelled } from "./notices";
import { type Origin, originOf, PagePanel } from "./page-panel";
import { PlaceDrawer } from "./place-drawer";
import { Verifier } from "./verifier";

interface Shown {
  readonly origin: Origin;
  readonly action: ActionRef;
  readonly preview: Preview;
  readonly verifier: Verifier;
  readonly drawer: PlaceDrawer;
}

/** The one panel that shows an action's before and after, verifies it, and applies it. */
export class PreviewPanel extends PagePanel<Shown> {
  private latestRequest = 0;
  /** While a place is being left out or put back, what is shown is no longer what the user wants applied. */
  private isRevising = false;

  constructor(
    extension: Uri,
    private readonly server: LanguageServer,
  ) {
    super(extension, "preview", "Graphwright Preview");
  }

  async show(action: ActionRef, step?: Step): Promise<void> {
    const request = ++this.latestRequest;
    const origin = originOf(await workspace.openTextDocument(Uri.parse(action.uri)), action.version);
    const preview = await unlessCancelled(`Previewing: ${action.title}`, (token) =>
      this.server.request("graphwright/preview", action, token),
    );
    if (!preview || request !== this.latestRequest) return;
    const post = (message: ToWebview): void => this.post(message);
    const verifier = new Verifier(this.server, { uri: action.uri, action }, post);
    this.open({ origin, action, preview, verifier, drawer: new PlaceDrawer(this.server, action, post, step) });
  }

  protected messagesFor({ preview: { edits, ...preview }, verifier, drawer }: Shown): ToWebview[] {
    return [{ type: "show", ...preview, hasEdits: edits.length > 0, step: drawer.step }, verifier.message];
  }

  protected async receive(message: FromWebview, shown: Shown): Promise<void> {
    if (message.type === "cancel") shown.verifier.cancel();
    if (message.type === "refresh") return this.refresh(shown);
    if (!this.isCurrent(shown)) return;
    if (message.type === "step") return shown.drawer.goTo(message.step);
    if (this.isRevising) return;
    if (message.type === "leaveOut") return this.leaveOut(shown);
    if (message.type === "putBack") return this.revise(shown, shown.action.leftOut?.toSpliced(message.index, 1) ?? []);
    if (message.type === "apply") return this.apply(shown);
    if (message.type === "verify") return shown.verifier.run(message.asksForInputs);
    if (message.type === "choose") return this.show(message.action);
  }

  protected override release({ verifier, drawer }: Shown): void {
    verifier.cancel();
    drawer.cancel();
  }

  private async leaveOut(shown: Shown): Promise<void> {
    const { action, drawer } = shown;
    const place = drawer.step && drawer.drawn(drawer.step);
    if (!place || place.objection !== undefined) return;
    const { title, names, keys } = place;
    await this.revise(shown, [...(action.leftOut ?? []), { title, names, keys }]);
  }

  private async revise({ action, drawer }: Shown, leftOut: readonly LeftOut[]): Promise<void> {
    this.post({ type: "busy", isBusy: (this.isRevising = true) });
    try {
      await this.show({ ...action, leftOut }, drawer.step);
    } finally {
      this.post({ type: "busy", isBusy: (this.isRevising = false) });
    }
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
