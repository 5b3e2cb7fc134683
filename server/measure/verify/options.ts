import type { Model } from "../../ir/model";
import type { RuntimeChoice } from "../../runtime/choice";
import type { Values } from "../../runtime/messages";
import type { Runtime } from "../../runtime/runtime";
import type { Budget } from "./report";

/** With a budget, outputs are judged by it and not by the tolerances, and their float types may differ. */
export interface VerifyOptions extends Budget {
  /** The paths of the samples, as `readSamples` takes them. Without any, inputs are generated. */
  readonly inputs?: string | readonly string[] | undefined;
  /** Sizes of symbolic dimensions. They are tried first, and are kept wherever the original refuses others. */
  readonly dims?: Readonly<Record<string, number>> | undefined;
  /** For actions that change inputs or outputs on purpose: what the models have in common is compared. */
  readonly allowInterfaceChange?: boolean | "sizes" | undefined;
  /** The result's names for inputs and outputs of the original, where it does not record them itself. */
  readonly rename?: Readonly<Record<string, string>> | undefined;
  /** Allows no rounding difference. */
  readonly exact?: boolean | undefined;
  /** Also reports the error of every value that the models share. */
  readonly values?: boolean | undefined;
  /**
   * With a budget: gives a model that errs on the CPU as the result would on a device, if those differ. It runs with the
   * runtime's optimizer off.
   */
  readonly onDevice?: ((result: Model, feeds: readonly Values[]) => Promise<Model | undefined>) | undefined;
  /** Leaves out the run at the runtime's default optimization level. */
  readonly skipOptimizedRun?: boolean | undefined;
  /** The limit on each run. The default is two minutes. */
  readonly timeoutSeconds?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((message: string) => void) | undefined;
  /** Which runtime to start, or one to use and leave running, which serves one verification at a time. */
  readonly runtime?: Runtime | RuntimeChoice | undefined;
}
