// Asks the target about the nodes of each treatment, before any sample runs.
import { Spill } from "../../../formats/files/spill";
import { Tensor } from "../../../ir/tensor";
import { currentJudge } from "../../../targets/judge";
import type { Target } from "../../../targets/target";
import { isHarmful } from "../../../targets/verdict";
import { failuresOf } from "../../legalize/verdicts";
import type { Candidates } from "./candidates";
import type { Layer } from "./layers";
import { suits, treat } from "./treated";
import type { Treatment } from "./treatments";

export interface Acceptance {
  readonly treatments: Treatment[];
  /** Why the target refuses the first treatment that it does, as a clause. */
  refusal?: string;
}

export function acceptanceOf(
  candidates: Candidates,
  layers: readonly Layer[],
  treatments: readonly Treatment[],
  target: Target,
): Map<Layer, Acceptance> {
  const { dialect } = candidates;
  const before = currentJudge(candidates.model, target);
  const entries = layers.map((layer) => {
    const failures = layer.readers.flatMap(({ node }) => failuresOf(before.verdictOf(node)));
    const acceptance: Acceptance = { treatments: [] };
    const fit = { smoothing: Tensor.of("float", [layer.width], new Float32Array(layer.width).fill(1)) };
    return { layer, acceptance, fit, causes: new Set(failures.map(({ cause }) => cause)) };
  });
  for (const treatment of treatments) {
    const readsTables = dialect.tiesTables || !treatment.form.startsWith("blocks");
    const suited = entries.filter(({ layer }) => suits(layer, treatment) && (readsTables || !layer.lookups[0]));
    if (suited.length === 0) continue;
    const spill = new Spill();
    const { model, added } = candidates.build(
      suited.map(({ layer, fit }) => treat(layer, treatment, fit, dialect, spill)),
    );
    const after = currentJudge(model, target);
    for (const [index, { acceptance, causes }] of suited.entries()) {
      const failures = (added[index] ?? []).flatMap((node) => failuresOf(after.verdictOf(node)));
      // A layer that is off the target already, as for its shapes, loses nothing by the same causes.
      const failure = failures.find((each) => !causes.has(each.cause) || isHarmful(each));
      if (failure) acceptance.refusal ??= `${target.title} refuses its quantized form for ${failure.title}`;
      else acceptance.treatments.push(treatment);
    }
  }
  return new Map(entries.map(({ layer, acceptance }) => [layer, acceptance]));
}
