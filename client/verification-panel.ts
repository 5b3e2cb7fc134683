import { basename } from "node:path";
import type { TextDocument, Uri } from "vscode";
import { fileBehind } from "./documents";
import type { LanguageServer } from "./language-server";
import { type Origin, originOf, PagePanel } from "./page-panel";
import { Verifier } from "./verifier";

interface Shown {
  readonly origin: Origin;
  readonly title: string;
  readonly verifier: Verifier;
}

/** Compares the text in the editor with the file on disk, by running both. */
export class VerificationPanel extends PagePanel<Shown> {
  constructor(
    extension: Uri,
    private readonly server: LanguageServer,
  ) {
    super(extension, "verification", "Verification of");
    this.on("refresh", async (shown) => this.show(await this.reopen(shown)));
    this.on("cancel", ({ verifier }) => verifier.cancel());
    this.onWhileCurrent("verify", ({ verifier }, { asksForInputs, budget }) => verifier.run(asksForInputs, budget));
  }

  async show(document: TextDocument): Promise<void> {
    const file = fileBehind(document.uri);
    if (!file) throw new Error("This model has not been saved yet, so there is nothing to compare it with.");
    const name = basename(file.fsPath).replaceAll("`", "ˋ");
    const title = `The text against the saved \`${name}\`${document.isDirty ? "" : " (nothing is unsaved)"}`;
    const verifier = new Verifier(this.server, { uri: document.uri.toString() }, this.notify);
    this.open({ origin: originOf(document), title, verifier });
    await verifier.run(false);
  }

  protected postContent({ title, verifier }: Shown): void {
    this.notify("title", { title });
    verifier.show();
  }

  protected override release({ verifier }: Shown): void {
    verifier.cancel();
  }
}
