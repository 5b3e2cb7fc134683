// ONNX Runtime's attention kernels broadcast a mask along fewer axes than their operators allow.
import type { Shape } from "../../analysis/shapes";
import type { Operand } from "../operand";
import type { Probe } from "../probe";
import type { Check } from "./check";

/** `fits` gets the shapes of the mask and the query. A node passes where one of them is unknown. */
function ofMask(demand: string, fits: (mask: Shape, query: Shape, probe: Probe) => boolean): Check {
  return {
    demand,
    test: (probe) => {
      const shapeOf = (operand: Operand | undefined): Shape | undefined =>
        operand && probe.context.frame.shapes.shapeOf(operand.value);
      const [at, query] = [probe.inputs[probe.node.is("Attention") ? 3 : 5], probe.inputs[0]];
      const [maskShape, queryShape] = [shapeOf(at), shapeOf(query)];
      if (!at || !query || !maskShape || !queryShape || fits(maskShape, queryShape, probe)) return undefined;
      return { at, actual: `${at.describe()}, and ${query.describe()}` };
    },
  };
}

export const attentionChecks = {
  "mask-has-every-query": ofMask(
    "the mask must have a row for each query",
    (mask, query) => (mask.at(-2) ?? 1) !== 1 || (query.at(-2) ?? 1) === 1,
  ),
  // A batch of unknown size may always be 1.
  "mask-has-every-head": ofMask(
    "the mask must have an entry for each head and each batch item",
    (mask, query, probe) => {
      const [batch] = query;
      const lacksItems = mask[0] === 1 && typeof batch === "number" && batch > 1;
      return !lacksItems && (mask[1] !== 1 || probe.number("num_heads") === 1);
    },
  ),
} satisfies Record<string, Check>;
