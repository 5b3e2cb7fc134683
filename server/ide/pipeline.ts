// The default pipeline as one action, which does what `graphwright optimize` does without `--passes`.
import { listed } from "../ir/wording";
import type { ActionRef } from "../messages";
import { defaultPipeline } from "../passes/registry";

export const PIPELINE_SOURCE = "pipeline";

type Offer = Omit<ActionRef, "uri" | "version">;

/** Puts the pipeline first, if any of its passes has an offer. */
export function withPipeline(actions: readonly Offer[]): readonly Offer[] {
  const names = defaultPipeline.map(({ codes }) => codes.source);
  if (!actions.some(({ source, key }) => key === undefined && names.includes(source))) return actions;
  return [{ source: PIPELINE_SOURCE, title: `Optimize with ${listed(names, names.length)}` }, ...actions];
}
