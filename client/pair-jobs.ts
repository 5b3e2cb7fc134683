import type {
  ModelPair,
  PairJobCommand,
  PairJobStates,
  SpeedupReport,
  ValuesReport,
  Verification,
} from "../server/protocol";
import type { LanguageServer } from "./language-server";
import type { Notify } from "./page-connection";
import { PageJob } from "./page-job";

type Subject = ModelPair & Pick<PairJobCommand, "budget">;

/** The jobs of one preview or comparison that run its two models. */
export class PairJobs {
  private readonly jobs: Record<keyof PairJobStates, Pick<PageJob<Subject, never>, PairJobCommand["verb"]>>;

  constructor(server: LanguageServer, notify: Notify) {
    this.jobs = {
      speedup: new PageJob<ModelPair, SpeedupReport>(
        (pair, token, onProgress) => server.request("graphwright/measureSpeedup", pair, token, onProgress),
        (state) => notify("speedup", state),
      ),
      values: new PageJob<ModelPair, ValuesReport>(
        (pair, token, onProgress) => server.request("graphwright/compareValues", pair, token, onProgress),
        (state) => notify("values", state),
      ),
      verification: new PageJob<Subject, Verification>(
        (pair, token, onProgress) => server.request("graphwright/verifyPair", pair, token, onProgress),
        (state) => notify("verification", state),
      ),
    };
  }

  /** Without a pair, the page is not ready to start a job. */
  async obey({ name, verb, budget }: PairJobCommand, pair: ModelPair | undefined): Promise<void> {
    if (verb !== "start") this.jobs[name][verb]();
    else if (pair) await this.jobs[name].start({ ...pair, budget });
  }

  /** For when the models have changed, or their page has closed. */
  cancel(): void {
    for (const job of Object.values(this.jobs)) job.cancel();
  }
}
