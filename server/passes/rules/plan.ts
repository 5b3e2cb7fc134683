// The plan of the pass says what running has shown, so that `apply` and a recipe need no runtime.
import { createHash } from "node:crypto";
import * as v from "valibot";
import { keyOfNode } from "../../ir/finding";
import type { Site } from "./rewriter";

const SAMPLE_BYTES = 64;

export const checkSchema = v.object({
  rule: v.string(),
  digest: v.string(),
  /** The places at which the rule's two sides agree, by `keyOfSite`. */
  agreed: v.array(v.string()),
  /** Why the first of the other places could not be run. */
  obstacle: v.optional(v.string()),
});

export type Check = v.InferOutput<typeof checkSchema>;

/** A retrained model has the same names, so the key also has a few bytes of each constant. */
export function keyOfSite({ root, offer, context }: Site): string {
  const hash = createHash("sha256");
  for (const value of offer.absorbs?.flatMap(({ inputs }) => inputs) ?? []) {
    const content = context.constant(value)?.content;
    if (content) hash.update(content.read(0, Math.min(content.byteLength, SAMPLE_BYTES)));
  }
  return `${keyOfNode(context.model, root)} ${hash.digest("hex").slice(0, 8)}`;
}
