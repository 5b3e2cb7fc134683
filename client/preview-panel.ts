import { commands, TextEdit, Uri, workspace, WorkspaceEdit } from "vscode";
import type { ActionRef, LeftOut, Preview, Step } from "../server/protocol";
import { showEditor, toRange } from "./documents";
import { SHOW_OVERLAY_COMMAND } from "./graph/graph-views";
import type { LanguageServer } from "./language-server";
import { messageOf, unlessCancelled } from "./notices";
import { type Origin, originOf, PagePanel } from "./page-panel";
import { PairJobs } from "./pair-jobs";
import { PlaceDrawer } from "./place-drawer";
import type { Samples } from "./samples";
import { Verifier } from "./verifier";

interface Shown {
  readonly origin: Origin;
  readonly action: ActionRef;
  readonly preview: Preview;
  readonly verifier: Verifier;
  readonly drawer: PlaceDrawer;
  readonly choice: Choice | undefined;
}

/** Records that the user has picked a plan in a chart, in place of the one that the settings lead to. */
interface Choice {
  /** The action before the first such pick. */
  readonly asked: ActionRef;
  /** The `planSettings` under which the chart was drawn. */
  readonly settings: string;
}

/** The settings that choose a plan, or that change the plans among which it is chosen. */
function planSettings(): string {
  const settings = workspace.getConfiguration("graphwright");
  return JSON.stringify(["budget", "dims", "fences"].map((name) => settings.get(name)));
}

/** The one panel that shows an action's before and after, verifies it, and applies it. */
export class PreviewPanel extends PagePanel<Shown> {
  private latestRequest = 0;
  /** True while another preview loads or this one is being applied. The page's actions are ignored meanwhile. */
  private isBusy = false;
  private readonly jobs: PairJobs;

  constructor(
    extension: Uri,
    private readonly server: LanguageServer,
    samples: Samples,
  ) {
    super(extension, "preview", "Preview of");
    this.jobs = new PairJobs(server, this.notify);
    this.on("job", ({ action }, command) => this.jobs.obey(command, this.isBusy ? undefined : { action }));
    this.on("cancel", ({ verifier }) => verifier.cancel());
    this.on("showOverlay", async ({ action }, { overlay }) => {
      await commands.executeCommand(SHOW_OVERLAY_COMMAND, action.uri, overlay);
    });
    this.on("refresh", (shown) => this.refresh(shown));
    this.onWhileCurrent("step", ({ drawer }, { step }) => drawer.goTo(step));
    this.onWhileCurrent("choose", (shown, action) => this.choose(shown, action));
    const onWhileIdle: typeof this.on = (name, handler) =>
      this.onWhileCurrent(name, (shown, params) => (this.isBusy ? undefined : handler(shown, params)));
    onWhileIdle("leaveOut", (shown) => this.leaveOut(shown));
    onWhileIdle("putBack", (shown, { index }) => this.revise(shown, shown.action.leftOut?.toSpliced(index, 1) ?? []));
    onWhileIdle("pickSamples", async ({ action }) => {
      if (await samples.pick(Uri.parse(action.uri))) await this.show({ ...action, picks: undefined });
    });
    onWhileIdle("apply", (shown) => this.whileBusy(() => this.apply(shown)));
    onWhileIdle("verify", ({ verifier }, { asksForInputs }) => verifier.run(asksForInputs));
  }

  async show(action: ActionRef, step?: Step, choice?: Choice): Promise<void> {
    await this.whileBusy(async (isLatest) => {
      const origin = originOf(await workspace.openTextDocument(Uri.parse(action.uri)), action.version);
      const preview = await unlessCancelled(`Previewing: ${action.title}`, (token, onProgress) =>
        this.server.request("graphwright/preview", action, token, onProgress),
      );
      if (!preview || !isLatest()) return;
      const verifier = new Verifier(this.server, { uri: action.uri, action }, this.notify);
      this.open({
        origin,
        action,
        preview,
        verifier,
        drawer: new PlaceDrawer(this.server, action, this.notify, step),
        choice,
      });
    });
  }

  protected postContent({ preview: { edits, ...preview }, verifier, drawer }: Shown): void {
    this.notify("busy", { isBusy: this.isBusy });
    this.notify("preview", { preview: { ...preview, hasEdits: edits?.length !== 0 }, step: drawer.step });
    verifier.show();
  }

  protected override release({ verifier, drawer }: Shown): void {
    verifier.cancel();
    drawer.cancel();
    this.jobs.cancel();
  }

  /** The page stays busy until the latest of the requests that overlap has ended. */
  private async whileBusy(work: (isLatest: () => boolean) => Promise<void>): Promise<void> {
    const request = ++this.latestRequest;
    const isLatest = (): boolean => request === this.latestRequest;
    this.notify("busy", { isBusy: (this.isBusy = true) });
    try {
      await work(isLatest);
    } finally {
      if (isLatest()) this.notify("busy", { isBusy: (this.isBusy = false) });
    }
  }

  private choose({ action, choice }: Shown, chosen: ActionRef): Promise<void> {
    return this.show(chosen, undefined, choice ?? { asked: { ...action, leftOut: [] }, settings: planSettings() });
  }

  private async leaveOut(shown: Shown): Promise<void> {
    const { action, drawer } = shown;
    const place = drawer.step && drawer.drawn(drawer.step);
    if (!place || place.objection !== undefined) return;
    const { title, names, keys } = place;
    await this.revise(shown, [...(action.leftOut ?? []), { title, names, keys }]);
  }

  private revise({ action, drawer, choice }: Shown, leftOut: readonly LeftOut[]): Promise<void> {
    return this.show({ ...action, leftOut }, drawer.step, choice);
  }

  private async apply({ origin: { document }, action, preview }: Shown): Promise<void> {
    const edits =
      preview.edits ??
      (await unlessCancelled(`Applying: ${action.title}`, (token, onProgress) =>
        this.server.request("graphwright/edits", action, token, onProgress),
      ));
    if (!edits) return;
    if (document.version !== action.version) throw new Error("The text has changed since this preview.");
    const edit = new WorkspaceEdit();
    edit.set(
      document.uri,
      edits.map(({ range, newText }) => new TextEdit(toRange(range), newText)),
    );
    if (!(await workspace.applyEdit(edit))) throw new Error("The editor did not accept the change.");
    this.close();
    await showEditor(document, false);
  }

  private async refresh(shown: Shown): Promise<void> {
    const choice = shown.choice?.settings === planSettings() ? shown.choice : undefined;
    const action = shown.choice && !choice ? shown.choice.asked : shown.action;
    try {
      const { uri, version } = await this.reopen(shown);
      // A pick is one of the old plan's points.
      await this.show({ ...action, picks: undefined, uri: uri.toString(), version }, undefined, choice);
    } catch (error) {
      this.notify("status", { kind: "outdated", reason: messageOf(error) });
    }
  }
}
