import { Uri } from "vscode";
import type { ActionRef, Verification } from "../server/protocol";
import type { LanguageServer } from "./language-server";
import { messageOf } from "./notices";
import type { Notify } from "./page-connection";
import { PageJob } from "./page-job";
import { askForSamples, rememberSamples } from "./samples";

interface Subject {
  readonly uri: string;
  readonly action?: ActionRef;
  readonly budget?: string | undefined;
}

/** The job that verifies one pair of models. */
export class Verifier extends PageJob<Subject, Verification> {
  /** Counts runs and cancellations, so that samples that are chosen after a later one start nothing. */
  private latestRequest = 0;

  constructor(
    private readonly server: LanguageServer,
    private readonly subject: Subject,
    notify: Notify,
  ) {
    super(
      (pair, token, onProgress) => server.request("graphwright/verify", pair, token, onProgress),
      (state) => notify("verification", state),
    );
  }

  async run(asksForInputs: boolean, budget?: string): Promise<void> {
    const request = ++this.latestRequest;
    try {
      if (asksForInputs && !(await this.pickSamples())) return;
      if (request === this.latestRequest) await this.start({ ...this.subject, budget });
    } catch (error) {
      if (request === this.latestRequest) this.stop({ kind: "failed", reason: messageOf(error) });
    }
  }

  override cancel(): void {
    this.latestRequest++;
    if (this.isRunning) this.stop({ kind: "failed", reason: "Cancelled." });
  }

  /** Gives whether the user has chosen some. The model remembers them. */
  private async pickSamples(): Promise<boolean> {
    const model = Uri.parse(this.subject.uri);
    const paths = await askForSamples(model, "files");
    return paths !== undefined && (await rememberSamples(this.server, model, paths)) !== undefined;
  }
}
