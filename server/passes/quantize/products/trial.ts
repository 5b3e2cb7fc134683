// The best case of the schemes `dynamic` and `weights` in size and speed, which takes no sample to build.
import { Spill } from "../../../formats/files/spill";
import { cloneModel } from "../../../ir/clone";
import { Editor } from "../../../ir/editor";
import type { Model } from "../../../ir/model";
import type { Target } from "../../../targets/target";
import { prepare } from "../prepare";
import type { QuantizeRequest } from "../scheme";
import { acceptanceOf } from "./acceptance";
import { Candidates } from "./candidates";
import { findLayers } from "./layers";
import { dialectFor, treatmentsFor } from "./offers";
import type { ProductsPlan } from "./plan";
import { treat } from "./treated";

/**
 * A copy in which each layer has the fewest bits that the target takes, the nearest codes, and no further care. A model
 * without layers has none.
 */
export function roundedToNearest(
  original: Model,
  scheme: ProductsPlan["scheme"],
  target: Target,
  request: QuantizeRequest,
): Model | undefined {
  const leastBits = request.bits ?? 4;
  const dialect = dialectFor(scheme, target, leastBits);
  const { model } = cloneModel(original);
  prepare(new Editor(model), request, dialect.leastOpset);
  const layers = findLayers(model, dialect.tiesTables);
  if (layers.length === 0) return undefined;
  const plain = treatmentsFor(scheme, target, leastBits).filter(
    ({ smooths, rotates, scalesTokens }) => !smooths && !rotates && !scalesTokens,
  );
  const [candidates, spill] = [new Candidates(model, dialect, request.keep), new Spill()];
  const treated = [...acceptanceOf(candidates, layers, plain, target)].flatMap(
    ([
      layer,
      {
        treatments: [first],
      },
    ]) => (first ? treat(layer, first, undefined, dialect, spill) : []),
  );
  return candidates.build(treated).model;
}
