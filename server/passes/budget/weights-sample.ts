import { createHash } from "node:crypto";
import type { Model } from "../../ir/model";
import { allTensors } from "../../ir/walk";

const SAMPLED_BYTES = 256;

/** A digest of the start of each weight. Training moves nearly every number, so it tells a retrained model at little cost. */
export function sampleOfWeights(model: Model): string {
  const starts = allTensors(model)
    .filter(({ byteLength, problem, strings }) => byteLength >= SAMPLED_BYTES && problem === undefined && !strings)
    .map(({ content }) => Buffer.from(content.read(0, SAMPLED_BYTES)).toString("base64"));
  return createHash("sha256")
    .update([...new Set(starts)].sort().join())
    .digest("hex")
    .slice(0, 16);
}
