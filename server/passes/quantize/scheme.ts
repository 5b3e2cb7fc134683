// What the pass hands to a scheme. A scheme plans with the bench, and applies its plan without one.
import * as v from "valibot";
import type { Target } from "../../targets/target";
import type { Bench } from "../budget/bench";
import { budgetOptions } from "../budget/options";
import { choice, type Option } from "../options/option";
import { sharedOptions } from "../options/shared";
import type { PassRequest } from "../pass";

/** The budget in dB if the user states none. */
export const DEFAULT_SQNR = 25;

/** Whom the pass serves if no target is named. */
export const USUAL_TARGET = "cpu";

export const schemes = ["dynamic", "static", "weights"] as const;
export type Scheme = (typeof schemes)[number];

const bits: Option<4 | 8 | undefined> = {
  help: "The fewest bits for a weight. With 4 it chooses the scheme `weights`, where layers get 8 as the budget needs.",
  default: undefined,
  runsPass: "last",
  schema: v.picklist([4, 8], "Give 4 or 8."),
  text: { placeholder: "bits", choices: ["4", "8"], read: (typed) => Number(typed) },
};

export const options = {
  scheme: choice(["auto", ...schemes], {
    help: "What to quantize: `dynamic` int8, `static` QDQ, or the `weights` alone. `auto` goes by the target and the model.",
    placeholder: "scheme",
    runsPass: "last",
  }),
  bits,
  ...budgetOptions,
  ...sharedOptions("target", "skip"),
};

export type QuantizeRequest = PassRequest<typeof options>;

export interface Job {
  /** Its model is the user's, and must not change. */
  readonly bench: Bench;
  readonly target: Target;
  readonly request: QuantizeRequest;
}

/** The schemes whose results the target runs, though maybe not faster than float. */
export function schemesOf({ definition: { precisions = {}, operators } }: Target): Scheme[] {
  const takesBlocks = Object.hasOwn(operators, "com.microsoft.MatMulNBits");
  return schemes.filter((scheme) => precisions[scheme] || (scheme === "weights" && takesBlocks));
}
