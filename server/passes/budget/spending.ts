// What a run of several passes has spent of a budget.
import { cloneModel } from "../../ir/clone";
import type { Model } from "../../ir/model";
import type { Changes, PassRequest, Runs } from "../pass";
import type { Accuracy, PassResult } from "../result";
import { sampleOfWeights } from "./weights-sample";

const RETRAINED = "The weights are not those that the plan was measured on.";

export class Spending {
  /** What the last pass with a budget has measured. */
  measured: { readonly pass: string; readonly accuracy: Accuracy } | undefined;
  private earlier: Runs["earlier"];
  private pending: { readonly reference: Model | undefined; readonly weights: string | undefined } | undefined;

  /** `passes` is the number of the run's steps that have a budget. */
  constructor(private readonly passes: number) {}

  get isMissed(): boolean {
    return this.measured?.accuracy.isMet === false;
  }

  /** Before a pass with a budget. It gives the request to plan with. A plan that `isReplayed` comes from a file. */
  begin(model: Model, request: PassRequest, isReplayed: boolean): PassRequest {
    const { earlier } = this;
    const reference = earlier?.model ?? (this.passes > 1 ? cloneModel(model).model : undefined);
    this.pending = { reference, weights: isReplayed ? sampleOfWeights(model) : undefined };
    return earlier ? { ...request, runs: { runtime: "wasm", inputs: [], ...request.runs, earlier } } : request;
  }

  /** After every pass. It gives notes for the user. */
  end(pass: string, { accuracy }: PassResult, changes: Changes): string[] {
    const { reference, weights } = this.pending ?? {};
    this.pending = undefined;
    if (!accuracy) {
      if (changes === "interface") this.earlier = undefined;
      if (changes === "numbers" && this.measured)
        this.measured = { ...this.measured, accuracy: { ...this.measured.accuracy, isOutdated: true } };
      return [];
    }
    const isReplayed = weights !== undefined;
    const isRetrained = isReplayed && weights !== accuracy.plan.weights;
    this.measured = { pass, accuracy: { ...accuracy, isReplayed, isOutdated: accuracy.isOutdated || isRetrained } };
    this.earlier = reference && { model: reference, budget: accuracy.budget };
    return isRetrained ? [RETRAINED] : [];
  }
}
