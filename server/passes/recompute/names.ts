import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { RECOMPUTE_PREFIX } from "../../rewrite/facts";

/** Starts the name of each output of a copy or a fence. It is all that marks them, and other passes go by it too. */
export const PREFIX = RECOMPUTE_PREFIX;
export const FENCE_PREFIX = `${PREFIX}fence_`;

export function isOfPlan({ outputs }: Node): boolean {
  return outputs.some((output) => output?.name.startsWith(PREFIX));
}

export function hasPlan({ graph }: Model): boolean {
  return graph.nodes.some(isOfPlan);
}
